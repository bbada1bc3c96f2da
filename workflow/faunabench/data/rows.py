"""From rows of numbers to boxes, with the checks that every source of them passes."""

from collections.abc import Collection
from typing import Any

import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes

MAX_FRAME = 50_000_000  # 19 days at 30 frames a second
MAX_FRAME_BOXES = 10_000
COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class")
_DEFAULTS = {"id": -1.0, "score": 1.0, "class": -1.0}
_GIVE_SIZE = "points need a size: give --point-size PIXELS, or pointSize in seqinfo.ini"


def checked_boxes(source: object, rows: np.ndarray, names: Collection[str]) -> Boxes:
    """From numbers that did not come from text, with the same checks."""
    if fault := first_invalid(rows, names, None):
        raise InputError(f"{source}, box {fault[0] + 1}: {fault[1]}")
    return as_boxes(source, rows, names, None)


def as_boxes(
    source: object, rows: np.ndarray, names: Collection[str], point_size: float | None
) -> Boxes:
    column = _columns(rows, names)
    xywh = np.column_stack([column[name] for name in COLUMNS[2:6]])
    if point_size:
        points = (xywh[:, 2:] <= 0).all(axis=1)
        xywh[points] = np.pad(
            xywh[points, :2] - point_size / 2, [(0, 0), (0, 2)], constant_values=point_size
        )
    if len(xywh) and not xywh[:, 2:].any():
        raise InputError(f"{source}: no box has a size; {_GIVE_SIZE}")
    if len(xywh) > 1 and 0 < max(xywh.max(), -xywh.min()) <= 1:
        place = f"{source}, frame {column['frame'].min():.0f} and on"
        raise InputError(f"{place}: the boxes are fractions of the image; give them in pixels")
    first = int(column["frame"].min(initial=1))
    boxes = Boxes.from_rows(
        column["frame"], xywh, column["id"], column["score"], column["class"], first_frame=first
    )
    if len(boxes) > MAX_FRAME_BOXES and (counts := np.diff(boxes.offsets)).max() > MAX_FRAME_BOXES:
        place = f"{source}, frame {counts.argmax() + first}"
        raise InputError(f"{place}: has more than the limit of {MAX_FRAME_BOXES:,} boxes")
    return boxes


def _columns(rows: np.ndarray, names: Collection[str]) -> dict[str, Any]:
    column: dict[str, Any] = _DEFAULTS | dict(zip(names, rows.T, strict=True))
    for side, near, far in (("width", "left", "right"), ("height", "top", "bottom")):
        if side not in column:
            column[side] = column[far] - column[near] if far in column else np.full(len(rows), -1)
    return column


def first_invalid(
    table: np.ndarray, names: Collection[str], point_size: float | None
) -> tuple[int, str] | None:
    """A row whose numbers make no sense, and why."""
    column = _columns(table, names)
    frames, ids = np.asarray(column["frame"]), np.asarray(column["id"])
    sides = np.minimum(column["width"], column["height"])
    sized = bool(point_size) & (np.maximum(column["width"], column["height"]) <= 0)
    with np.errstate(invalid="ignore"):
        faults = {
            "a value is NaN or infinite": ~np.isfinite(table),
            "the frame is not a whole number from 0": (frames < 0) | (frames != frames.round()),
            f"the frame is past the limit of {MAX_FRAME:,}": frames > MAX_FRAME,
            "the id is not a whole number": (ids != ids.round()) | (np.abs(ids) > 2**53),
            f"width or height is negative or missing; {_GIVE_SIZE}": (sides < 0) & ~sized,
        }
    for cause, bad in faults.items():
        if bad.any():
            row = int(bad.nonzero()[0][0])
            return row, f"{cause} (frame {frames[row]:g})"
    return None
