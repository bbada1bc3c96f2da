"""HOTA (Luiten et al., IJCV 2021) in compiled code, as the objective of a search.

It equals TrackEval's to 1e-9. Reported scores still come from TrackEval.
"""

from collections.abc import Iterable

import numpy as np

from faunabench.common.compiled import compiled
from faunabench.data.boxes import Boxes
from faunabench.tracking.core.assignment import linear_sum_assignment

EPS = float(np.finfo(float).eps)
THRESHOLDS = np.arange(0.05, 0.99, 0.05) - EPS  # on IoU, with TrackEval's allowance for rounding


def pooled_hota(pairs: Iterable[tuple[Boxes, Boxes]]) -> float:
    """HOTA in percent over (truth, tracks) pairs, each on the same frames."""
    hits, association, boxes = np.zeros(len(THRESHOLDS)), np.zeros(len(THRESHOLDS)), 0
    for truth, tracks in pairs:
        counts, shares = _association(truth, tracks)
        hits += counts.sum(axis=0)
        association += (counts * shares).sum(axis=0)
        boxes += len(truth) + len(tracks)
    # DetA is hits / (boxes - hits) and AssA is association / hits.
    return float(100 * np.sqrt(association / np.maximum(1, boxes - hits)).mean())


def _association(truth: Boxes, tracks: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """For each matched (animal, track) and threshold: the matches, and their Jaccard index."""
    animal, animal_length = _identities(truth)
    track, track_length = _identities(tracks)
    sides = (truth.offsets, truth.xyxy, animal), (tracks.offsets, tracks.xyxy, track)
    alignment = np.zeros((len(animal_length), len(track_length)))
    _accumulate_overlap(*sides, alignment)
    partner, iou = _match(*sides, alignment, animal_length, track_length)

    hit = iou >= THRESHOLDS[0]
    pairs, pair = np.unique(animal[hit] * len(track_length) + partner[hit], return_inverse=True)
    strictest = np.searchsorted(THRESHOLDS, iou[hit], side="right") - 1
    n = len(THRESHOLDS)
    histogram = np.bincount(pair * n + strictest, minlength=len(pairs) * n).reshape(-1, n)
    counts = histogram[:, ::-1].cumsum(axis=1)[:, ::-1]
    pair_animal, pair_track = np.divmod(pairs, len(track_length))
    lengths = animal_length[pair_animal] + track_length[pair_track]
    return counts, counts / (lengths[:, None] - counts)


def _identities(boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """Each row's identity, renumbered from 0, and each identity's number of boxes."""
    identities, lengths = np.unique(boxes.ids, return_counts=True)
    return np.searchsorted(identities, boxes.ids), lengths


Side = tuple[np.ndarray, np.ndarray, np.ndarray]  # frame offsets, xyxy, identities


@compiled
def _accumulate_overlap(truth: Side, tracks: Side, overlap: np.ndarray) -> None:
    """Add each frame's IoUs to (animals, tracks) totals, discounted by those of their rivals."""
    for frame in range(len(truth[0]) - 1):
        animals, found = _in_frame(truth, frame), _in_frame(tracks, frame)
        ious = _ious(animals[0], found[0])
        n, m = ious.shape
        row_sum, column_sum = np.zeros(n), np.zeros(m)
        for i in range(n):
            for j in range(m):
                row_sum[i] += ious[i, j]
                column_sum[j] += ious[i, j]
        for i in range(n):
            for j in range(m):
                rivals = column_sum[j] + row_sum[i] - ious[i, j]
                if ious[i, j] > 0 and rivals > EPS:
                    overlap[animals[1][i], found[1][j]] += ious[i, j] / rivals


@compiled
def _match(
    truth: Side,
    tracks: Side,
    overlap: np.ndarray,
    animal_length: np.ndarray,
    track_length: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each true box's track and IoU (0 if none), favouring pairs that align over the video."""
    partner, partner_iou = np.full(len(truth[2]), -1), np.zeros(len(truth[2]))
    for frame in range(len(truth[0]) - 1):
        animals, found = _in_frame(truth, frame), _in_frame(tracks, frame)
        ious = _ious(animals[0], found[0])
        cost = np.zeros(ious.shape)
        for i, animal in enumerate(animals[1]):
            for j, track in enumerate(found[1]):
                if ious[i, j] > 0:
                    shared = overlap[animal, track]
                    alignment = shared / (animal_length[animal] + track_length[track] - shared)
                    cost[i, j] = -alignment * ious[i, j]
        rows, columns = linear_sum_assignment(cost)
        for k in range(len(rows)):
            row = truth[0][frame] + rows[k]
            partner[row], partner_iou[row] = found[1][columns[k]], ious[rows[k], columns[k]]
    return partner, partner_iou


@compiled
def _in_frame(side: Side, frame: int) -> tuple[np.ndarray, np.ndarray]:
    offsets, xyxy, identities = side
    start, stop = offsets[frame], offsets[frame + 1]
    return xyxy[start:stop], identities[start:stop]


@compiled
def _ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(n, m) IoUs of xyxy boxes, rounded as TrackEval's are so that ties fall the same way."""
    ious = np.zeros((len(a), len(b)))
    for i in range(len(a)):
        area = (a[i, 2] - a[i, 0]) * (a[i, 3] - a[i, 1])
        for j in range(len(b)):
            width = min(a[i, 2], b[j, 2]) - max(a[i, 0], b[j, 0])
            height = min(a[i, 3], b[j, 3]) - max(a[i, 1], b[j, 1])
            if min(width, height) > 0:
                other = (b[j, 2] - b[j, 0]) * (b[j, 3] - b[j, 1])
                if min(area, other) > EPS:
                    ious[i, j] = width * height / (area + other - width * height)
    return ious
