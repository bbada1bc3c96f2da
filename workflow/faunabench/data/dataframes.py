"""Boxes as pandas data frames, with the columns of a MOT table."""

from typing import Any

import numpy as np
import pandas as pd

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.rows import COLUMNS, checked_boxes

NAMES = list(COLUMNS[:7])


def to_frame(boxes: Boxes) -> pd.DataFrame:
    columns = boxes.frames, boxes.ids, *boxes.xywh.T, boxes.scores
    return pd.DataFrame(dict(zip(NAMES, columns, strict=True)))


def from_frame(table: Any, what: str, first_frame: int = 1) -> Boxes:
    """From a data frame, whose `id` and `score` are optional, or an array in the columns' order."""
    if isinstance(table, pd.DataFrame):
        if missing := [name for name in NAMES if name not in {*table, "id", "score"}]:
            raise InputError(f"{what}: has no column {', '.join(missing)}")
        table = table[[name for name in COLUMNS if name in table]]
        names = list(table)
    try:
        rows = np.array(table, float, ndmin=2)
    except TypeError, ValueError:
        raise InputError(f"{what}: is not a table of numbers") from None
    if not isinstance(table, pd.DataFrame):
        rows = rows[:, : len(COLUMNS)] if rows.size else np.zeros((0, 6))
        names = list(COLUMNS[: rows.shape[1]])
        if rows.ndim != 2 or len(names) < 6:
            raise InputError(f"{what}: needs the columns {', '.join(NAMES[:6])}")
    boxes = checked_boxes(what, rows, names)
    return boxes.spanning(min(first_frame, boxes.first_frame), 0)
