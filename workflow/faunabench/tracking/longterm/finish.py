"""From linked detections to the boxes that are written: smoothed, and filled where missed."""

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.tracking.longterm.scene import Chains

NEIGHBOURS = np.array([1, 2, 3, 4])  # on each side, from which a box is predicted
SAMPLES = 20_000


def finish_tracks(detections: Boxes, chains: Chains, smooth: bool, fillable: np.ndarray) -> Boxes:
    """A gap is filled only between two rows of the mask `fillable`."""
    rows, ids = chains.rows, chains.owners + 1
    frames, xywh = detections.frames[rows], detections.xywh[rows]
    # Each track has its own stretch of one clock, so that no difference in time spans two tracks.
    clock = frames + ids * 2 * (detections.n_frames + 1)
    if smooth and np.ptp(detections.scores):  # boxes without scores were drawn, not detected
        xywh = _smoothed(xywh, clock)
    gaps = np.diff(clock)
    between_sure = fillable[rows[1:]] & fillable[rows[:-1]]
    missed = np.flatnonzero(_merely_missed(xywh, clock, detections.n_frames) & between_sure)
    before = np.repeat(missed, gaps[missed] - 1)
    steps = 1 + np.arange(len(before)) - np.searchsorted(before, before)
    between = xywh[before] + (xywh[before + 1] - xywh[before]) * (steps / gaps[before])[:, None]
    return Boxes.from_rows(
        np.r_[frames, frames[before] + steps],
        np.r_[xywh, between],
        np.r_[ids, ids[before]],
        np.r_[detections.scores[rows], np.zeros(len(before))],
        detections.classes[np.r_[rows, rows[before]]],
        first_frame=detections.first_frame,
        n_frames=detections.n_frames,
    )


def _smoothed(xywh: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """Move each box toward what its neighbours predict, by the share of the gap that is jitter."""
    reach = NEIGHBOURS[-1]
    inner = reach + np.flatnonzero(clock[2 * reach :] - clock[: -2 * reach] <= 3 * reach)
    if len(inner) < 100:
        return xywh
    size, few = (
        np.sqrt(xywh[inner, 2] * xywh[inner, 3]),
        slice(None, None, len(inner) // SAMPLES + 1),
    )
    centred = np.column_stack([xywh[:, :2] + xywh[:, 2:] / 2, xywh[:, 2:]])
    for values in centred.T:
        # How far each box lies from the line between its k-th neighbours.
        bends = np.empty((len(inner), reach), np.float32)
        for k in NEIGHBOURS:
            share = (clock[inner] - clock[inner - k]) / (clock[inner + k] - clock[inner - k])
            line = values[inner - k] + share * (values[inner + k] - values[inner - k])
            bends[:, k - 1] = (values[inner] - line) / size
        limit = 3 * np.quantile(abs(bends[few, 0]), 0.68)
        calm = bends[few][abs(bends[few, 0]) <= limit].astype(float)
        spread = calm.T @ calm / len(calm) + 1e-12 * np.eye(reach)
        weights = np.linalg.solve(spread, np.ones(reach))
        weights, error = weights / weights.sum(), 1 / weights.sum()
        # Jitter adds 1.5 times its variance to each bend; smooth motion adds 8 times more at k = 2.
        jitter = (8 * spread[0, 0] - spread[1, 1]) / 10.5
        values[inner] -= (
            np.clip(jitter / error, 0, 1) * (bends @ weights).clip(-limit, limit) * size
        )
    sides = np.maximum(centred[:, 2:], xywh[:, 2:] / 2)
    return np.column_stack([centred[:, :2] - sides / 2, sides])


def _merely_missed(xywh: np.ndarray, clock: np.ndarray, n_frames: int) -> np.ndarray:
    """For each step along the tracks, whether it is a gap to fill."""
    gaps = np.diff(clock)
    centres, sizes = xywh[:, :2] + xywh[:, 2:] / 2, np.sqrt(xywh[:, 2] * xywh[:, 3])
    moved = np.hypot(*np.diff(centres, axis=0).T) / sizes[1:]
    missing = gaps[(gaps > 1) & (gaps <= n_frames)] - 1
    # A detector's misses get rarer with length. Where gaps stop getting rarer, animals were hidden.
    counts = np.bincount(np.log2(missing).astype(int), minlength=32)
    octave = 0
    while counts[octave] and counts[octave + 1] <= counts[octave] + np.sqrt(counts[octave]):
        if not _predictable(centres, sizes, clock, 2**octave):
            break
        octave += 1
    sprint = np.quantile(np.append(moved[gaps == 1], 0), 0.99)
    return (gaps > 1) & (gaps <= min(2**octave, n_frames)) & (moved < 0.5 + sprint * gaps)


def _predictable(centres: np.ndarray, sizes: np.ndarray, clock: np.ndarray, half: int) -> bool:
    """Whether animals mostly lie midway between their places `half` frames before and after."""
    middle = np.arange(0, len(clock), len(clock) // SAMPLES + 1)
    first, last = (
        np.searchsorted(clock, clock[middle] + side).clip(max=len(clock) - 1)
        for side in (-half, half)
    )
    seen = (clock[first] == clock[middle] - half) & (clock[last] == clock[middle] + half)
    error = np.hypot(*((centres[first] + centres[last]) / 2 - centres[middle]).T) / sizes[middle]
    return bool(seen.any() and np.quantile(error[seen], 0.6) < 0.25)
