"""What a detector gets wrong in each image: misses, false alarms and poor boxes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from faunabench.data.boxes import to_xyxy
from faunabench.data.images import LabelledImage
from faunabench.evaluation.detections import Matches, match
from faunabench.evaluation.overlap import ious

GOOD_IOU = 0.75


class Errors(NamedTuple):
    """One image's faulty boxes, each (n, 4): left, top, width, height."""

    misses: np.ndarray  # true boxes that no detection matches at IoU 0.5
    false_alarms: np.ndarray  # detections that match no true box
    poor_boxes: np.ndarray  # detections that match one, but below GOOD_IOU

    @property
    def total(self) -> int:
        return sum(map(len, self))


class Failures(NamedTuple):
    threshold: float | None  # the least score that counts; None without detections
    errors: list[Errors]  # by image


def find_failures(images: list[LabelledImage], detections: Mapping[str, np.ndarray]) -> Failures:
    """Detectors score on different scales, so each is judged at the threshold of its best F1."""
    matches = match(images, detections, most=max(map(len, detections.values()), default=1) or 1)
    threshold = _best_threshold(matches, sum(len(image.xywh) for image in images))
    kept = matches.rows[:, 4] >= (threshold or 0)
    order = np.flatnonzero(kept)[np.argsort(matches.image[kept], kind="stable")]
    by_image = np.split(order, np.searchsorted(matches.image[order], np.arange(1, len(images))))
    boxes, truth, false_alarms = matches.rows[:, :4], matches.truth[0], matches.false_alarms[0]
    errors = []
    for image, own in zip(images, by_image, strict=True):
        hits = own[truth[own] >= 0]
        iou = ious(to_xyxy(boxes[hits]), to_xyxy(image.xywh[truth[hits]]))
        errors.append(
            Errors(
                misses=np.delete(image.xywh, truth[hits], axis=0),
                false_alarms=boxes[own[false_alarms[own]]],
                poor_boxes=boxes[hits[iou < GOOD_IOU]],
            )
        )
    return Failures(threshold, errors)


def count_errors(images: list[LabelledImage], detections: Mapping[str, np.ndarray]) -> np.ndarray:
    """(images,) misses, false alarms and poor boxes together."""
    return np.array([errors.total for errors in find_failures(images, detections).errors])


def _best_threshold(matches: Matches, true_boxes: int) -> float | None:
    scores = matches.rows[:, 4]
    if not len(scores):
        return None
    hits, false_alarms = matches.hits[0].cumsum(), matches.false_alarms[0].cumsum()
    f1 = 2 * hits / np.maximum(hits + false_alarms + true_boxes, 1)
    cuts = np.flatnonzero(np.diff(scores, append=-np.inf))  # no threshold parts equal scores
    return float(scores[cuts[f1[cuts].argmax()]])
