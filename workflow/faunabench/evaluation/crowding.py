"""What makes a scene hard: how much its boxes overlap, and how far they move."""

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.evaluation.pairing import overlaps


def largest_overlaps(boxes: Boxes) -> np.ndarray:
    """(n,) each box's largest IoU with another of its frame; 0 if it is alone."""
    corners, largest = boxes.xyxy, np.zeros(len(boxes))
    for index in np.flatnonzero(np.diff(boxes.offsets) > 1).tolist():
        rows = boxes.rows(index)
        iou = overlaps(corners[rows], corners[rows])
        np.fill_diagonal(iou, 0)
        largest[rows] = iou.max(axis=1)
    return largest


def shifts(truth: Boxes) -> np.ndarray:
    """1 - IoU of an animal's boxes, wherever it is in two adjacent frames."""
    corners, found = truth.xyxy, [np.zeros(0)]
    labelled = np.diff(truth.offsets) > 0
    for index in np.flatnonzero(labelled[:-1] & labelled[1:]).tolist():
        before, after = truth.rows(index), truth.rows(index + 1)
        same = truth.ids[before, None] == truth.ids[after]
        found.append(1 - overlaps(corners[before], corners[after])[same])
    return np.concatenate(found)
