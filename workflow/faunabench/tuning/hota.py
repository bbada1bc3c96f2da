"""HOTA (Luiten et al., IJCV 2021) in compiled code, as the objective of a search.

It equals `evaluation.tracks`, whose NumPy form would double the time of a trial. That one reports
the scores, because loading numba takes longer than scoring most videos.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faunabench.common.compiled import compiled
from faunabench.data.boxes import Boxes
from faunabench.evaluation.overlap import CLEAR_LEAD, EPSILON
from faunabench.evaluation.tracks import THRESHOLDS
from faunabench.tuning.assignment import linear_sum_assignment


class Side(NamedTuple):
    offsets: np.ndarray
    xywh: np.ndarray
    ids: np.ndarray
    lengths: np.ndarray  # each id's number of boxes


class Overlaps(NamedTuple):
    """Every true box and track box that overlap, sorted by frame."""

    offsets: np.ndarray  # by frame
    rows: np.ndarray  # the true box's place in its frame
    columns: np.ndarray  # the track box's
    ious: np.ndarray


def renumbered(boxes: Boxes) -> Boxes:
    return replace(boxes, ids=np.unique(boxes.ids, return_inverse=True)[1])


def pooled_hota(pairs: Iterable[tuple[Boxes, Boxes]]) -> float:
    """HOTA in percent over (truth, tracks) pairs, each on the same frames.

    Ids serve as indices, as a tracker's can. Pass any others through `renumbered`.
    """
    hits, association, boxes = np.zeros(len(THRESHOLDS)), np.zeros(len(THRESHOLDS)), 0
    for pair in pairs:
        truth, tracks = map(_side, pair)
        overlaps = _find_overlaps(truth, tracks)
        couples, shared, lengths = _couple(truth, tracks, overlaps)
        alignment = shared / (lengths - shared)
        counts = _count_matches(truth, tracks, overlaps, couples, alignment)
        hits += counts.sum(axis=0)
        association += (counts**2 / np.maximum(1, lengths[:, None] - counts)).sum(axis=0)
        boxes += len(truth.ids) + len(tracks.ids)
    # DetA is hits / (boxes - hits) and AssA is association / hits.
    return float(100 * np.sqrt(association / np.maximum(1, boxes - hits)).mean())


def _side(boxes: Boxes) -> Side:
    return Side(boxes.offsets, np.ascontiguousarray(boxes.xywh), boxes.ids, np.bincount(boxes.ids))


@compiled
def _find_overlaps(truth: Side, tracks: Side) -> Overlaps:
    """IoUs are rounded as TrackEval's are, so that ties fall the same way."""
    n_frames, a, b = len(truth.offsets) - 1, truth.xywh, tracks.xywh
    offsets, count = np.zeros(n_frames + 1, np.int64), 0
    room = 4 * len(a)
    rows, columns, ious = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    near = np.empty(len(b) + 1, np.int64)
    for frame in range(n_frames):
        first_a, end_a = truth.offsets[frame], truth.offsets[frame + 1]
        first_b, end_b = tracks.offsets[frame], tracks.offsets[frame + 1]
        while count + (end_a - first_a) * (end_b - first_b) > len(ious):
            rows, columns = np.concatenate((rows, rows)), np.concatenate((columns, columns))
            ious = np.concatenate((ious, ious))
        for i in range(first_a, end_a):
            left, top, right, bottom = a[i, 0], a[i, 1], a[i, 0] + a[i, 2], a[i, 1] + a[i, 3]
            area, n_near = (right - left) * (bottom - top), 0
            for j in range(first_b, end_b):  # without branches, which could not be predicted
                near[n_near] = j
                across = (b[j, 0] < right) & (left < b[j, 0] + b[j, 2])
                n_near += across & (b[j, 1] < bottom) & (top < b[j, 1] + b[j, 3])
            for k in range(n_near):
                j = near[k]
                x0, y0, x1, y1 = b[j, 0], b[j, 1], b[j, 0] + b[j, 2], b[j, 1] + b[j, 3]
                other = (x1 - x0) * (y1 - y0)
                if min(area, other) > EPSILON:
                    common = (min(right, x1) - max(left, x0)) * (min(bottom, y1) - max(top, y0))
                    rows[count], columns[count] = i - first_a, j - first_b
                    ious[count] = common / (area + other - common)
                    count += 1
        offsets[frame + 1] = count
    return Overlaps(offsets, rows[:count], columns[:count], ious[:count])


@compiled
def _couple(
    truth: Side, tracks: Side, overlaps: Overlaps
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the couples of an animal and a track that ever overlap.

    Returns each overlap's couple; and for each couple, the sum of its IoUs, discounted by those of
    its rivals, and the number of boxes that its two members have.
    """
    offsets, rows, columns, ious = overlaps
    numbers, count = np.full((len(truth.lengths), len(tracks.lengths)), -1, np.int32), 0
    couples, most = np.empty(len(ious), np.int32), min(len(ious), numbers.size)
    shared, lengths = np.zeros(most), np.zeros(most)
    row_sum, column_sum = np.zeros(len(truth.ids)), np.zeros(len(tracks.ids))
    for frame in range(len(offsets) - 1):
        first_a, first_b = truth.offsets[frame], tracks.offsets[frame]
        for k in range(offsets[frame], offsets[frame + 1]):
            row_sum[first_a + rows[k]] += ious[k]
            column_sum[first_b + columns[k]] += ious[k]
        for k in range(offsets[frame], offsets[frame + 1]):
            i, j = first_a + rows[k], first_b + columns[k]
            animal, track = truth.ids[i], tracks.ids[j]
            if numbers[animal, track] < 0:
                numbers[animal, track] = count
                lengths[count] = truth.lengths[animal] + tracks.lengths[track]
                count += 1
            couples[k] = numbers[animal, track]
            rivals = column_sum[j] + row_sum[i] - ious[k]
            if rivals > EPSILON:
                shared[couples[k]] += ious[k] / rivals
    return couples, shared[:count], lengths[:count]


@compiled
def _count_matches(
    truth: Side, tracks: Side, overlaps: Overlaps, couples: np.ndarray, alignment: np.ndarray
) -> np.ndarray:
    """(couples, thresholds) matches. Each frame favours the couples that align over the video."""
    offsets, rows, columns, ious = overlaps
    counts = np.zeros((len(alignment), len(THRESHOLDS)))
    for frame in range(len(offsets) - 1):
        start, stop = offsets[frame], offsets[frame + 1]
        gains = np.empty(stop - start)
        for k in range(start, stop):
            gains[k - start] = alignment[couples[k]] * ious[k]
        n = truth.offsets[frame + 1] - truth.offsets[frame]
        m = tracks.offsets[frame + 1] - tracks.offsets[frame]
        partner = _assign(rows[start:stop], columns[start:stop], gains, n, m)
        for k in range(start, stop):
            if partner[rows[k]] == columns[k]:
                for level in range(len(THRESHOLDS)):
                    counts[couples[k], level] += ious[k] >= THRESHOLDS[level]
    return counts


@compiled
def _assign(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray, n: int, m: int) -> np.ndarray:
    """Each row's column in the assignment that gains most, or -1.

    A pair that gains more than all its rivals together is in every best assignment. Taking such
    pairs settles most frames. The others get the whole problem, so that ties fall as SciPy's do.
    """
    partner, totals = np.full(n + m, -1), np.empty(n + m)  # the rows, then the columns
    waiting, n_waiting = np.arange(len(gains)), len(gains)
    while n_waiting:
        totals[:] = 0
        for k in waiting[:n_waiting]:
            totals[rows[k]] += gains[k]
            totals[n + columns[k]] += gains[k]
        for k in waiting[:n_waiting]:
            if 3 * gains[k] > totals[rows[k]] + totals[n + columns[k]] + CLEAR_LEAD:
                partner[rows[k]], partner[n + columns[k]] = columns[k], rows[k]
        before, n_waiting = n_waiting, 0
        for k in waiting[:before]:
            waiting[n_waiting] = k
            n_waiting += (partner[rows[k]] < 0) & (partner[n + columns[k]] < 0)
        if n_waiting == before:
            cost = np.zeros((n, m))
            for k in range(len(gains)):
                cost[rows[k], columns[k]] = -gains[k]
            for row, column in zip(*linear_sum_assignment(cost)):  # noqa: B905
                partner[row] = column
            break
    return partner[:n]
