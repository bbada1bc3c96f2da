"""What a person should know of the answer: each join's confidence, the doubts, a wrong count."""

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.tracking.longterm.scene import NONE, Chains
from faunabench.tracking.longterm.solver import Solver
from faunabench.tracking.review import JOIN

DOUBTFUL = 0.98  # the confidence under which a moment is listed
MOMENT = 25  # frames: doubts about two animals that are closer than this are one moment


def list_joins(solver: Solver, chains: Chains, boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """The links between tracklets or with a rival, and the moments of doubt; both worst first."""
    n, links, frames = len(boxes), solver.links, boxes.frames
    tracks = chains.tracks_by_row(n)
    # Each swap casts doubt on both of its links. A link keeps its strongest rival.
    order = np.argsort(-np.r_[solver.gains, solver.gains], kind="stable")
    swaps = np.r_[solver.swaps, solver.swaps[:, [2, 3, 0, 1]]][order]
    rows, strongest = np.unique(swaps[:, 0], return_index=True)
    gains, rivals = np.full(n + 1, -np.inf), np.full(n + 1, NONE)
    gains[rows] = np.r_[solver.gains, solver.gains][order][strongest]
    rivals[rows] = tracks[swaps[strongest, 2:]].max(axis=1)

    joined = (links.after != solver.tracklets.after) | (gains[:n] > -np.inf)
    earlier = np.flatnonzero(joined & (links.after >= 0))
    earlier = earlier[np.argsort(-gains[earlier], kind="stable")]
    joins = np.zeros(len(earlier), JOIN)
    joins["frame"], joins["confidence"] = frames[earlier], (1 - np.tanh(gains[earlier] / 2)) / 2
    joins["animal"], joins["rival"] = tracks[earlier] + 1, rivals[earlier] + 1
    _point_at(joins, boxes, earlier, links.after[earlier])

    worst, first, last = _moments(joins[joins["confidence"] < DOUBTFUL])
    doubts, places = joins[worst], chains.places_by_row(n)
    ends = [
        [_clear_view(solver, chains, tracks[row], places[row], step) for row in rows]
        for rows, step in ((earlier[first], -1), (links.after[earlier[last]], 1))
    ]
    _point_at(doubts, boxes, *np.array(ends, int))
    return joins, doubts


def _point_at(joins: np.ndarray, boxes: Boxes, earlier: np.ndarray, later: np.ndarray) -> None:
    for end, rows in (("from", earlier), ("to", later)):
        joins[f"{end}_frame"] = boxes.frames[rows]
        joins[f"{end}_x"], joins[f"{end}_y"] = (boxes.xywh[rows, :2] + boxes.xywh[rows, 2:] / 2).T


def _moments(joins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each moment, as indices: its worst join, and that animal's first and last join in it."""
    pairs = np.sort(np.column_stack([joins["animal"], joins["rival"]]), axis=1)
    order = np.lexsort((joins["frame"], *pairs.T))
    reached = joins["to_frame"][order][:-1] + MOMENT
    apart = np.diff(pairs[order], axis=0).any(axis=1) | (joins["frame"][order][1:] > reached)
    moments = []
    for moment in np.split(order, np.flatnonzero(apart) + 1) if len(order) else []:
        own = moment[joins["animal"][moment] == joins["animal"][moment.min()]]
        moments.append((moment.min(), own[0], own[-1]))
    worst, first, last = np.array(sorted(moments), int).reshape(-1, 3).T
    return worst, first, last


def _clear_view(solver: Solver, chains: Chains, track: int, place: int, step: int) -> int:
    """The track's nearest row in that direction where others overlap it little, or else least."""
    rows = chains.track(track)[place - chains.offsets[track] :: step][:MOMENT]
    return rows[solver.scene.spots["overlap"][rows].clip(0.1).argmin()]


def check_count(solver: Solver) -> list[str]:
    """A message if the detections contradict the number of animals."""
    sure = np.bincount(solver.scene.spots["frame"], solver.trust > 0).astype(int)
    kept = np.bincount(solver.scene.spots["frame"], solver.links.after >= NONE).astype(int)
    usual, most = int(np.quantile(sure, 0.8)), np.sort(kept)[-1 - len(kept) // 500]
    told = f"told of {solver.animals} animals, but"
    if solver.animals and usual > solver.animals:
        return [f"{told} a fifth of the frames show {usual} or more; the surplus is left out"]
    if most < solver.animals or (solver.animals and sure.max() < solver.animals):
        seen = min(most, sure.max())
        return [f"{told} hardly a frame shows more than {seen}; some identities will be wrong"]
    return []
