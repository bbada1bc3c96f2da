"""TrackEval's metric classes on our boxes: the peer of the scorer, in tests and benchmarks."""

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Count, Identity

from faunabench.data.boxes import Boxes
from faunabench.evaluation.overlap import overlaps


def trackevals_scores(pairs: dict[str, tuple[Boxes, Boxes]]) -> tuple[dict, dict]:
    """The combined result, and each sequence's."""
    quiet = {"PRINT_CONFIG": False}
    inputs = {name: _metric_input(*pair) for name, pair in pairs.items()}
    sequences, combined = {name: {} for name in pairs}, {}
    for metric in (HOTA(), CLEAR(dict(quiet)), Identity(dict(quiet)), Count()):
        for name, data in inputs.items():
            sequences[name] |= metric.eval_sequence(data)
        combined |= metric.combine_sequences(sequences)
    return combined, sequences


def _metric_input(truth: Boxes, tracks: Boxes) -> dict:
    frames = range(truth.n_frames)
    data = {"num_timesteps": truth.n_frames}
    for side, boxes in (("gt", truth), ("tracker", tracks)):
        identities, ids = np.unique(boxes.ids, return_inverse=True)
        data[f"{side}_ids"] = [ids[boxes.rows(index)] for index in frames]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(identities), len(boxes)
    true_boxes, track_boxes = truth.xyxy, tracks.xyxy
    data["similarity_scores"] = [
        overlaps(true_boxes[truth.rows(index)], track_boxes[tracks.rows(index)]) for index in frames
    ]
    return data
