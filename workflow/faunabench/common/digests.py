"""Recognising data by its content, wherever it is stored and whatever it is called."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

SAMPLES = 16
_BLOCK = 2**16  # bytes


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


def sample_digest(array: np.ndarray) -> str:
    """Hash the shape and a few rows of an array that may be gigabytes."""
    return digest(array.shape, array[:: len(array) // SAMPLES + 1])


def pixels_digest(files: list[Path]) -> str:
    """Hash the size of a video or of every image, and a block from the middle of a few."""
    blocks = []
    for path in files[:: len(files) // SAMPLES + 1]:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _BLOCK) // 2)
            blocks.append(np.frombuffer(file.read(_BLOCK), np.uint8))
    return digest([path.stat().st_size for path in files], *blocks)
