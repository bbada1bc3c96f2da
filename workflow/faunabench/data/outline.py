"""A pen's outline, outside which animals are the neighbours'."""

import re
from pathlib import Path

import numpy as np
lazy from matplotlib.path import Path as Polygon

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
lazy from faunabench.data.formats.labelme import read_polygon

Outline = tuple[tuple[float, float], ...]  # corners, in pixels


def outline_file(given: str, sequence: str) -> Path | None:
    """The file that holds this sequence's outline; None if `given` lists the corners itself."""
    if re.fullmatch(r"[-\d.,;\s]+", given) and not Path(given).exists():
        return None
    path = Path(given).expanduser()
    return path / f"{sequence}.json" if path.is_dir() else path


def read_outline(given: str, sequence: str) -> Outline:
    """`given` is `x,y x,y x,y ...`, a labelme file, or a folder with SEQUENCE.json for each."""
    if file := outline_file(given, sequence):
        corners = read_polygon(file)
    else:
        try:
            corners = np.array(re.split(r"[,;\s]+", given.strip(" ;")), float).reshape(-1, 2)
        except ValueError:
            corners = np.zeros((0, 2))
    if len(corners) < 3 or np.abs(corners).max() <= 1:
        raise InputError(f"{given}: an outline needs three or more corners, each x,y in pixels")
    return tuple(map(tuple, corners.tolist()))


def within(boxes: Boxes, outline: Outline | None) -> Boxes:
    """Those whose centre is inside."""
    if not outline:
        return boxes
    return boxes.select(Polygon(outline).contains_points(boxes.xywh[:, :2] + boxes.xywh[:, 2:] / 2))
