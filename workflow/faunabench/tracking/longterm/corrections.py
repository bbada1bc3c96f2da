"""Making the tracks agree with a person's answers, by the swaps that cost least."""

from collections.abc import Sequence

import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.tracking.longterm.scene import NONE, Chains, chains_of
from faunabench.tracking.longterm.solver import Solver
from faunabench.tracking.longterm.swaps import is_swap, swap_gains
from faunabench.tracking.review import Answer, Sighting


def find_rows(boxes: Boxes, answers: Sequence[Answer]) -> np.ndarray:
    """(answers, 2) the earlier and the later box that each points at."""
    rows = [sorted(_row(boxes, answer, each) for each in answer.sightings) for answer in answers]
    return np.array(rows, int).reshape(-1, 2)


def _row(boxes: Boxes, answer: Answer, sighting: Sighting) -> int:
    index = sighting.frame - boxes.first_frame
    rows = boxes.rows(index) if 0 <= index < boxes.n_frames else slice(0, 0)
    xywh = boxes.xywh[rows]
    away = abs(xywh[:, :2] + xywh[:, 2:] / 2 - (sighting.x, sighting.y))
    inside = np.flatnonzero((away <= xywh[:, 2:] / 2 + 1).all(axis=1))
    if not len(inside):
        place = f"{sighting.x}, {sighting.y}"
        raise InputError(f"{answer.source}: frame {sighting.frame} has no detection at {place}")
    return rows.start + inside[np.hypot(*away[inside].T).argmin()]


def apply_answers(solver: Solver, answers: Sequence[Answer], rows: np.ndarray) -> None:
    """In time order. Afterwards, no rival that contradicts an answer is left."""
    frames, same = solver.scene.spots["frame"], np.array([each.same for each in answers], bool)
    order = np.argsort(rows[:, 1], kind="stable")
    for count, index in enumerate(order, 1):
        chains = chains_of(solver.links)
        tracks = chains.tracks_by_row(len(frames))
        first, second = tracks[rows[index]]
        if NONE in (first, second):
            raise InputError(f"{answers[index].source}: with this box there are too many animals")
        if (first == second) == same[index]:
            continue
        others = [second] if same[index] else range(len(chains.offsets) - 1)
        swaps = _swaps_between(solver, chains, first, others, np.arange(*frames[rows[index]]))
        so_far = order[:count]
        swaps = swaps[_agreeing(swaps, tracks, frames, rows[so_far], same[so_far])]
        if not len(swaps):
            cause = "contradicts the other answers, or the number of animals"
            raise InputError(f"{answers[index].source}: {cause}")
        best = swap_gains(solver.judge(), swaps, True).argmax()
        solver.reconsider(solver.swap(swaps[[best]]))
    tracks = chains_of(solver.links).tracks_by_row(len(frames))
    left = _agreeing(solver.swaps, tracks, frames, rows, same)
    solver.swaps, solver.gains = solver.swaps[left], solver.gains[left]


def _swaps_between(
    solver: Solver, chains: Chains, track: int, others: Sequence[int], cuts: np.ndarray
) -> np.ndarray:
    """Every swap of the track with one of the others, just after one of the frames `cuts`."""

    def links(rows: np.ndarray) -> np.ndarray:
        later = np.searchsorted(solver.scene.spots["frame"][rows], cuts, side="right")
        return np.r_[NONE, rows, NONE][np.column_stack([later, later + 1])]

    partners = [chains.track(other) for other in others]
    partners += [] if solver.animals else [np.zeros(0, int)]  # which cuts the track
    own = links(chains.track(track))
    swaps = np.unique(np.vstack([np.hstack([own, links(rows)]) for rows in partners]), axis=0)
    i, j, k, m = swaps.T
    return swaps[is_swap(i, j, k, m, solver.animals > 0)]


def _agreeing(
    swaps: np.ndarray, tracks: np.ndarray, frames: np.ndarray, rows: np.ndarray, same: np.ndarray
) -> np.ndarray:
    """A mask of the swaps after which all these answers would hold."""
    one, other = tracks[swaps[:, :2]].max(axis=1), tracks[swaps[:, 2:]].max(axis=1)
    cut = np.append(frames, -1)[swaps[:, ::2]].max(axis=1)

    def track_of(row: int) -> np.ndarray:
        moved = (frames[row] > cut) & ((tracks[row] == one) | (tracks[row] == other))
        return np.where(moved, one + other - tracks[row], tracks[row])

    agreeing = np.ones(len(swaps), bool)
    for (earlier, later), verdict in zip(rows, same, strict=True):
        agreeing &= (track_of(earlier) == track_of(later)) == verdict
    return agreeing
