"""Recognising boxes by their content."""

import hashlib

import numpy as np

from faunabench.common.digests import digest
from faunabench.data.boxes import Boxes

_MIXERS = np.frombuffer(hashlib.sha512(b"boxes").digest(), "<u8")[:5] | 1


def boxes_digest(boxes: Boxes) -> str:
    return digest(boxes.first_frame, boxes.offsets, boxes.xywh, boxes.ids, boxes.scores)


def box_keys(boxes: Boxes) -> np.ndarray:
    """A 48-bit hash of each box's frame and place, whatever its id and score. Sorted."""
    rows = np.column_stack([boxes.frames - boxes.first_frame, 100 * boxes.xywh])
    mixed = rows.round().astype(np.int64).view(np.uint64) @ _MIXERS
    return np.sort((mixed ^ (mixed >> 32)) * _MIXERS[0] >> 16).astype(np.int64)
