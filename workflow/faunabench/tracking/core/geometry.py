"""Boxes and how much they overlap."""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.records import Four, Record

OVERLAPS = ("iou", "hmiou", "giou", "diou", "ciou")
IOU, HMIOU, GIOU, DIOU, CIOU = range(5)


@part
def place(box: Record, left: float, top: float, right: float, bottom: float) -> None:
    box.left, box.top, box.right, box.bottom = left, top, right, bottom


@part
def place_centred(box: Record, x: float, y: float, width: float, height: float) -> None:
    place(box, x - width / 2, y - height / 2, x + width / 2, y + height / 2)


@part
def centred(box: Record) -> Four:
    """The centre's x and y, the width and the height."""
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    return x, y, box.right - box.left, box.bottom - box.top


@part
def warp_corners(box: Record, warp: np.ndarray) -> None:
    place(
        box,
        warp[0, 0] * box.left + warp[0, 1] * box.top + warp[0, 2],
        warp[1, 0] * box.left + warp[1, 1] * box.top + warp[1, 2],
        warp[0, 0] * box.right + warp[0, 1] * box.bottom + warp[0, 2],
        warp[1, 0] * box.right + warp[1, 1] * box.bottom + warp[1, 2],
    )


@part
def iou(a: Record, b: Record, buffer: float) -> float:
    """Intersection over union, once each box has grown by `buffer` times its size on every side."""
    aw, ah, bw, bh = a.right - a.left, a.bottom - a.top, b.right - b.left, b.bottom - b.top
    ax, ay, bx, by = buffer * aw, buffer * ah, buffer * bw, buffer * bh
    width = min(a.right + ax, b.right + bx) - max(a.left - ax, b.left - bx)
    height = min(a.bottom + ay, b.bottom + by) - max(a.top - ay, b.top - by)
    if not (width > 0 and height > 0):
        return 0.0
    growth = (1 + 2 * buffer) * (1 + 2 * buffer)
    return width * height / ((aw * ah + bw * bh) * growth - width * height)


@part
def similarity(a: Record, b: Record, overlap: float, kind: int) -> float:
    """One of OVERLAPS, scaled to lie between 0 and 1, given the boxes' IoU."""
    if kind == IOU:
        return overlap
    (ax, ay, aw, ah), (bx, by, bw, bh) = centred(a), centred(b)
    hull_width = max(a.right, b.right) - min(a.left, b.left)
    hull_height = max(a.bottom, b.bottom) - min(a.top, b.top)
    if kind == HMIOU:
        return overlap * max(ah + bh - hull_height, 0.0) / hull_height
    if kind == GIOU:
        penalty = 1 - (aw * ah + bw * bh) / (1 + overlap) / (hull_width * hull_height)
    else:
        penalty = ((ax - bx) ** 2 + (ay - by) ** 2) / (hull_width**2 + hull_height**2)
    if kind == CIOU:
        aspect = (2 / math.pi * (math.atan(aw / ah) - math.atan(bw / bh))) ** 2
        penalty += aspect * aspect / (1 - overlap + aspect + 1e-7)
    return (overlap - penalty + 1) / 2
