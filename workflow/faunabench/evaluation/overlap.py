"""Every true box and track box that overlap, and the best one-to-one choice among them."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from faunabench.data.boxes import Boxes

EPSILON = float(np.finfo(float).eps)
MATCH_IOU = 0.5  # of CLEAR and of the identity scores
BLOCK_PAIRS = 2**16  # that are tested at a time
CLEAR_LEAD = 1e-12  # a lead in gain that rounding cannot undo


def ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between (..., 4) left, top, right and bottom, rounded as TrackEval's are."""
    low = np.maximum(first[..., :2], second[..., :2])
    sides = np.maximum(np.minimum(first[..., 2:], second[..., 2:]) - low, 0)
    shared = sides[..., 0] * sides[..., 1]
    areas = [(box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1]) for box in (first, second)]
    return shared / np.maximum(areas[0] + areas[1] - shared, EPSILON)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) IoUs of each box with each."""
    return ious(first[:, None], second)


@dataclass(frozen=True)
class Overlaps:
    """Pairs, in the order of their true boxes. Truth and tracks span the same frames."""

    truth: Boxes
    tracks: Boxes
    true_rows: np.ndarray
    track_rows: np.ndarray
    ious: np.ndarray

    @property
    def offsets(self) -> np.ndarray:
        """Frame index t owns the pairs `offsets[t]:offsets[t + 1]`."""
        return np.searchsorted(self.true_rows, self.truth.offsets)

    def select(self, keep: np.ndarray) -> Overlaps:
        columns = self.true_rows[keep], self.track_rows[keep], self.ious[keep]
        return Overlaps(self.truth, self.tracks, *columns)

    def rivalry(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the sum of `values` over its true box's pairs and its track box's."""
        true, track = (np.bincount(at, values)[at] for at in (self.true_rows, self.track_rows))
        return true + track

    def frames_of(self, pairs: np.ndarray) -> list[int]:
        indices = self.truth.frames[self.true_rows[pairs]] - self.truth.first_frame
        return np.unique(indices).tolist()

    def assign(self, frame: int, pairs: slice, gains: np.ndarray) -> np.ndarray:
        """Which of a frame's pairs are chosen. The matrix is TrackEval's, so ties fall alike."""
        true, found = self.truth.rows(frame), self.tracks.rows(frame)
        rows, columns = self.true_rows[pairs] - true.start, self.track_rows[pairs] - found.start
        costs = np.zeros((true.stop - true.start, found.stop - found.start))
        costs[rows, columns] = -gains
        partners = np.full(len(costs), -1)
        assigned, targets = linear_sum_assignment(costs)
        partners[assigned] = targets
        return partners[rows] == columns

    def best(self, gains: np.ndarray) -> np.ndarray:
        """The mask of the pairs that gain most in all.

        A pair that gains more than all its rivals together is certain, which settles most frames.
        """
        chosen, waiting = np.zeros(len(gains), bool), np.arange(len(gains))
        while len(waiting):
            rest = self.select(waiting)
            certain = 3 * gains[waiting] > rest.rivalry(gains[waiting]) + CLEAR_LEAD
            if not certain.any():
                break
            chosen[waiting[certain]] = True
            waiting = waiting[rest.rivalry(certain) == 0]
        offsets = self.offsets
        for frame in self.frames_of(waiting):
            pairs = slice(offsets[frame], offsets[frame + 1])
            chosen[pairs] = self.assign(frame, pairs, gains[pairs])
        return chosen

    def loyal(self, animals: np.ndarray, ids: np.ndarray, forever: bool = False) -> np.ndarray:
        """The mask of CLEAR's matches. `animals` and `ids` number each side's rows from 0.

        An animal keeps the track that it had in the last frame with both truth and tracks, or
        else `forever` the last that it had.
        """
        active = np.flatnonzero(np.diff(self.truth.offsets) * np.diff(self.tracks.offsets))
        previous = dict(zip(active[1:].tolist(), active.tolist(), strict=False))
        animal, track, offsets = animals[self.true_rows], ids[self.track_rows], self.offsets
        chosen = self.rivalry(np.ones(len(animal))) == 2
        held, since = np.full(animals.max(initial=0) + 1, -1), 0
        for frame in self.frames_of(~chosen):
            pairs = slice(offsets[frame], offsets[frame + 1])
            if not forever:
                held[:], since = -1, offsets[previous.get(frame, frame)]
            before = since + np.flatnonzero(chosen[since : pairs.start])
            held[animal[before]], since = track[before], pairs.start
            gains = 1000 * (held[animal[pairs]] == track[pairs]) + self.ious[pairs]
            chosen[pairs] = self.assign(frame, pairs, gains)
        return chosen


def find_overlaps(truth: Boxes, tracks: Boxes) -> Overlaps:
    """Each true box meets only the track boxes that come near it from left to right."""
    first, second = truth.xyxy.T.copy(), tracks.xyxy.T.copy()
    # With the frames laid side by side, one sorted list serves all. Each pixel of slack is safe.
    lefts, widest = np.r_[first[0], second[0], 0], tracks.xywh[:, 2].max(initial=0) + 1
    span = np.ptp(np.r_[lefts, first[2]]) + 2 * widest
    places = span * tracks.frames + second[0]
    order = np.argsort(places, kind="stable")
    starts, ends = (
        np.searchsorted(places[order], span * truth.frames + edge)
        for edge in (first[0] - widest, first[2] + 1)
    )
    areas = [(box[2] - box[0]) * (box[3] - box[1]) for box in (first, second)]
    counts, parts = ends - starts, []
    cuts = np.searchsorted(counts.cumsum(), np.arange(BLOCK_PAIRS, counts.sum(), BLOCK_PAIRS))
    for block in np.split(np.arange(len(truth)), cuts):
        a, skipped = np.repeat(block, counts[block]), ends[block] - counts[block].cumsum()
        b = order[np.arange(len(a)) + np.repeat(skipped, counts[block])]
        height = np.minimum(first[3, a], second[3, b]) - np.maximum(first[1, a], second[1, b])
        a, b, height = a[height > 0], b[height > 0], height[height > 0]
        shared = height * (
            np.minimum(first[2, a], second[2, b]) - np.maximum(first[0, a], second[0, b])
        )
        a, b, shared = a[shared > 0], b[shared > 0], shared[shared > 0]
        parts.append((a, b, shared / np.maximum(areas[0][a] + areas[1][b] - shared, EPSILON)))
    return Overlaps(truth, tracks, *map(np.concatenate, zip(*parts, strict=True)))


def find_mutual_overlaps(boxes: Boxes) -> Overlaps:
    """Among one set's own boxes. Each pair comes both ways round."""
    found = find_overlaps(boxes, boxes)
    return found.select(found.true_rows != found.track_rows)
