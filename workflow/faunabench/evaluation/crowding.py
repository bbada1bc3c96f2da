"""What makes a scene hard: how much its boxes overlap, and how far they move."""

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.evaluation.overlap import find_mutual_overlaps, ious


def largest_overlaps(boxes: Boxes) -> np.ndarray:
    """(n,) each box's largest IoU with another of its frame; 0 if it is alone."""
    found, largest = find_mutual_overlaps(boxes), np.zeros(len(boxes))
    np.maximum.at(largest, found.true_rows, found.ious)
    return largest


def shifts(truth: Boxes) -> np.ndarray:
    """1 - IoU of an animal's boxes, wherever it is in two adjacent frames."""
    order, corners = np.argsort(truth.ids, kind="stable"), truth.xyxy
    goes_on = (np.diff(truth.ids[order]) == 0) & (np.diff(truth.frames[order]) == 1)
    return 1 - ious(corners[order[:-1][goes_on]], corners[order[1:][goes_on]])
