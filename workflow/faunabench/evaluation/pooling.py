"""Scores of any weighting of the videos or images, from matches that were made once."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from scipy.sparse import coo_array

from faunabench.data.images import LabelledImage
from faunabench.evaluation.detections import IOU_THRESHOLDS, average_precision, match

_RECALLS = np.linspace(0, 1, 101)  # where COCO reads precision
# Where the paired test cuts a detector's ranking, in detections per true box.
_CUTS = np.r_[np.linspace(0, 0.7, 8), np.linspace(0.75, 1.1, 8), 1.2, 1.35, 1.5, 2, 4, np.inf]


class Results(Protocol):
    """One method's results on some items: videos or images."""

    values: dict[str, float]  # on all items, by metric; the first metric ranks methods
    tallies: np.ndarray  # (items, ...) counts that add up over items

    def scores(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each metric, (k,), as if each item were there as often as the (k, items) weights say."""

    def merit(self, totals: np.ndarray) -> np.ndarray:
        """(k,) the ranking metric or a close stand-in, from (k, ...) sums of tallies."""


class TrackResults:
    """Pools as TrackEval's `combine_sequences` does."""

    def __init__(self, scores: Mapping[str, Any], names: list[str]) -> None:
        """`scores` is what `score_sequences` returned; `names` orders all of its sequences."""
        rows = [scores["sequences"][name] | scores["counts"]["sequences"][name] for name in names]
        counts = {field: np.array([row[field] for row in rows], float) for field in rows[0]}
        counts["association"] = counts["AssA"] * counts["HOTA_TP"]
        counts["union"] = counts["HOTA_TP"] + counts["HOTA_FN"] + counts["HOTA_FP"]
        self.counts = counts
        self.tallies = np.stack([counts["association"], counts["union"]], axis=1)
        metrics = self.scores(np.ones((1, len(names))))
        self.values = {metric: scores["combined"][metric] for metric in metrics}

    def scores(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        total = {field: weights @ values for field, values in self.counts.items()}
        errors = total["CLR_FN"] + total["CLR_FP"] + total["IDSW"]
        return {
            "HOTA": self.merit(np.tensordot(weights, self.tallies, 1)),
            "DetA": 100 * _ratio(total["HOTA_TP"], total["union"]).mean(axis=1),
            "AssA": 100 * _ratio(total["association"], total["HOTA_TP"]).mean(axis=1),
            "MOTA": 100 * _ratio(total["GT_Dets"] - errors, total["GT_Dets"]),
            "IDF1": 100 * _ratio(total["IDTP"], (total["GT_Dets"] + total["Dets"]) / 2),
            "IDSW": total["IDSW"],
        }

    def merit(self, totals: np.ndarray) -> np.ndarray:
        """HOTA, the root of DetA times AssA: the true positives cancel."""
        return 100 * np.sqrt(_ratio(totals[:, 0], totals[:, 1])).mean(axis=1)


class DetectionResults:
    """Pools as COCO's `accumulate` does."""

    def __init__(self, images: list[LabelledImage], detections: Mapping[str, np.ndarray]) -> None:
        self.values = average_precision(images, detections)
        self.true_boxes = np.array([len(image.xywh) for image in images])
        matches = match(images, detections)
        hits, false_alarms = matches.hits, matches.false_alarms

        def by_image(place: np.ndarray, keep: np.ndarray, places: int) -> coo_array:
            cells = (matches.image[keep], place[keep])
            return coo_array((np.ones(keep.sum()), cells), shape=(len(images), places))

        # Precision peaks only where a run of hits ends, whatever the weights. So one step of the
        # curve can hold a run of false alarms and the run of hits after it.
        self.steps = []
        for hit, false_alarm in zip(hits, false_alarms, strict=True):
            step = np.cumsum(np.diff(hit, prepend=False) & ~hit)
            steps = step.max(initial=0) + 1
            self.steps.append([by_image(step, kind, steps).tocsc() for kind in (hit, false_alarm)])

        ranks = np.arange(1, len(matches.image) + 1)
        cut = np.searchsorted(_CUTS, ranks / max(self.true_boxes.sum(), 1))
        above = [
            [by_image(cut, keep, len(_CUTS)).toarray().cumsum(axis=1) for keep in kind]
            for kind in (hits, false_alarms)
        ]
        self.tallies = np.moveaxis(np.array(above), 2, 0)  # (images, 2, thresholds, cuts)

    def scores(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """NaN where there is no true box."""
        true_boxes = weights @ self.true_boxes
        by_threshold = {}
        for threshold, steps in zip(IOU_THRESHOLDS, self.steps, strict=True):
            hits, false_alarms = ((weights @ counts).cumsum(axis=1) for counts in steps)
            area = _area(_ratio(hits, true_boxes[:, None]), _ratio(hits, hits + false_alarms))
            by_threshold[threshold] = np.where(true_boxes > 0, 100 * area, np.nan)
        mean = np.mean(list(by_threshold.values()), axis=0)
        return {"AP": mean, "AP50": by_threshold[50], "AP75": by_threshold[75]}

    def merit(self, totals: np.ndarray) -> np.ndarray:
        """AP by trapezoids between the cuts.

        They are cuts by rank, not score, so two detectors' counts mix whatever their scales.
        """
        hits, precision = totals[:, 0], 1 - _ratio(totals[:, 1], totals[:, 0] + totals[:, 1])
        areas = np.einsum("ktc,ktc->k", np.diff(hits), precision[..., 1:] + precision[..., :-1]) / 2
        return 100 * areas / len(IOU_THRESHOLDS) / max(self.true_boxes.sum(), 1)


def _area(recall: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(k,) COCO's area under (k, steps) curves: the best precision at or beyond each recall."""
    best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    steps = np.array([np.searchsorted(curve, _RECALLS) for curve in recall])
    return np.take_along_axis(np.pad(best, ((0, 0), (0, 1))), steps, axis=1).mean(axis=1)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)
