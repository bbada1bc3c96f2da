"""Tracking scores, from TrackEval's metric classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Count, Identity

from faunabench.data.boxes import Boxes
from faunabench.evaluation.pairing import overlaps

RATIOS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1")
MORE_RATIOS = ("DetRe", "DetPr", "AssRe", "AssPr", "LocA", "MOTP", "IDR", "IDP")
MORE_COUNTS = ("Frag", "CLR_FP", "CLR_FN", "IDs", "GT_IDs", "Dets", "GT_Dets")
COUNTS_VERSION = 1
_POOLED = ("HOTA_TP", "HOTA_FN", "HOTA_FP", "AssA", "IDTP")  # what the summary lacks for pooling


def score_sequences(pairs: Mapping[str, tuple[Boxes, Boxes]]) -> dict[str, Any]:
    """Score paired truth and tracks: `{"combined": {...}, "sequences": {NAME: {...}}}`.

    Ratios are in percent. The combined row pools counts; it is not a mean over sequences.
    Under `"counts"` is what else it takes to pool any other choice of sequences.
    """
    quiet = {"PRINT_CONFIG": False}
    metrics = [HOTA(), CLEAR(dict(quiet)), Identity(dict(quiet)), Count()]
    results: dict[str, dict[str, Any]] = {}
    for name, (truth, tracks) in pairs.items():
        data = _metric_input(truth, tracks)
        results[name] = {}
        for metric in metrics:
            results[name] |= metric.eval_sequence(data)
    combined: dict[str, Any] = {}
    for metric in metrics:
        combined |= metric.combine_sequences(results)
    return {
        "combined": _summary(combined),
        "sequences": {name: _summary(result) for name, result in results.items()},
        "counts": {
            "version": COUNTS_VERSION,
            "sequences": {
                name: {field: np.asarray(result[field]).tolist() for field in _POOLED}
                for name, result in results.items()
            },
        },
    }


def pooled_hota(pairs: list[tuple[Boxes, Boxes]]) -> dict[str, float]:
    """HOTA, DetA and AssA alone. Unlike IDF1, they stay quick where each box has its own id."""
    metric = HOTA()
    results = {
        index: metric.eval_sequence(_metric_input(*each)) for index, each in enumerate(pairs)
    }
    pooled = metric.combine_sequences(results)
    return {name: 100 * float(np.mean(pooled[name])) for name in RATIOS[:3]}


def _metric_input(truth: Boxes, tracks: Boxes) -> dict[str, Any]:
    """What TrackEval's datasets hand to its metrics, less the frames that are wholly empty."""
    frames = np.flatnonzero(np.diff(truth.offsets) + np.diff(tracks.offsets)).tolist()
    data: dict[str, Any] = {"num_timesteps": len(frames)}
    for side, boxes in (("gt", truth), ("tracker", tracks)):
        identities, ids = np.unique(boxes.ids, return_inverse=True)
        data[f"{side}_ids"] = [ids[boxes.rows(index)] for index in frames]
        data[f"num_{side}_ids"] = len(identities)
        data[f"num_{side}_dets"] = len(boxes)
    true_boxes, track_boxes = truth.xyxy, tracks.xyxy
    data["similarity_scores"] = [
        overlaps(true_boxes[truth.rows(index)], track_boxes[tracks.rows(index)]) for index in frames
    ]
    return data


def _summary(result: Mapping[str, Any]) -> dict[str, float]:
    """HOTA's fields hold one value per IoU threshold; the score is their mean."""
    return {
        name: 100 * float(np.mean(result[name]))
        if name in RATIOS + MORE_RATIOS
        else int(result[name])
        for name in (*RATIOS, "IDSW", *MORE_RATIOS, *MORE_COUNTS)
    }
