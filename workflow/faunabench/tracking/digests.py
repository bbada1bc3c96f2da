"""Recognising data by its content, wherever it is stored and whatever it is called."""

import hashlib
import json
from typing import Any

import numpy as np

from faunabench.data.boxes import Boxes


def digest(*parts: Any) -> str:
    """Hash arrays, and anything that JSON can hold."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(repr(part.shape).encode())
            hashed.update(np.ascontiguousarray(part).data)
        else:
            hashed.update(json.dumps(part, sort_keys=True).encode())
    return hashed.hexdigest()[:20]


def boxes_digest(boxes: Boxes) -> str:
    return digest(boxes.frames, boxes.xywh, boxes.ids, boxes.scores)
