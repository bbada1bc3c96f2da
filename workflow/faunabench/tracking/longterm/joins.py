"""Joining tracklets into tracks, and dropping the false ones, in one flow over the whole video."""

import numpy as np

from faunabench.common.compiled import compiled
from faunabench.tracking.longterm.flow import cheapest_flow
from faunabench.tracking.longterm.motion import LONGEST, Motion, mutual_evidence
from faunabench.tracking.longterm.rates import Rates, edge_cost, link_gain
from faunabench.tracking.longterm.scene import DROPPED, NONE, Chains, Links, Scene

SCANNED = 300  # later tracklets that are looked at for each end, or more in a crowd
CANDIDATES = 8  # of those, the nearest in space and time
ABSENCE = 20.0  # the cost of any join that is not among them

Candidates = tuple[np.ndarray, np.ndarray, np.ndarray]  # earlier and later tracklets, and gains
Choice = tuple[
    np.ndarray, np.ndarray, np.ndarray
]  # a mask of the kept; earlier and later tracklets


def join_tracklets(
    scene: Scene,
    tracklets: Links,
    chains: Chains,
    histories: np.ndarray,
    motion: Motion,
    rates: Rates,
    worth: np.ndarray,
    animals: int,
) -> Links:
    """`worth` is the gain of keeping each tracklet. `animals` is 0 if they come and go."""
    frames = scene.spots["frame"]
    firsts, lasts = chains.firsts, chains.lasts
    following = np.searchsorted(frames[firsts], frames[lasts], side="right")
    candidates = _candidates(scene, histories, motion, rates, firsts, lasts, following)
    entries = _edge_costs(rates, frames[firsts].astype(int))
    exits = _edge_costs(rates, rates.frames - 1 - frames[lasts].astype(int))
    if animals:
        count = min(animals, len(firsts))
        kept, earlier, later = _closed(candidates, worth, entries, exits, following, count)
    else:
        kept, earlier, later = _open(candidates, worth, entries, exits)

    links = Links(tracklets.before.copy(), tracklets.after.copy())
    links.after[lasts[earlier]], links.before[firsts[later]] = firsts[later], lasts[earlier]
    dropped = chains.rows[~kept[chains.owners]]
    links.before[dropped] = links.after[dropped] = DROPPED
    return links


def _solve(sources: np.ndarray, **edges: tuple) -> dict[str, np.ndarray]:
    """Each kind of edge has tails, heads, costs and room. Returns which of each carry flow."""
    kinds = [np.broadcast_arrays(*columns) for columns in edges.values()]
    tails, heads, costs, room = (np.concatenate(column) for column in zip(*kinds, strict=True))
    used = cheapest_flow(tails, heads, costs, room, sources) > 0
    return dict(zip(edges, np.split(used, np.cumsum([len(k[0]) for k in kinds])), strict=False))


def _open(
    candidates: Candidates, worth: np.ndarray, entries: np.ndarray, exits: np.ndarray
) -> Choice:
    """Each end goes to a later start, to its own (which drops the tracklet), or out of view."""
    (earlier, later, gains), n = candidates, len(worth)
    ends, starts, sink = np.arange(n), n + np.arange(n), 2 * n
    used = _solve(
        ends,
        joins=(earlier, starts[later], -gains - entries[later], 1),
        drops=(ends, starts, worth - entries, 1),
        exits=(ends, sink, exits, 1),
        starts=(starts, sink, 0.0, 1),
    )
    return ~used["drops"], earlier[used["joins"]], later[used["joins"]]


def _closed(
    candidates: Candidates,
    worth: np.ndarray,
    entries: np.ndarray,
    exits: np.ndarray,
    following: np.ndarray,
    animals: int,
) -> Choice:
    """One path for each animal. A chain of waiting nodes lets any end reach any later start."""
    (earlier, later, gains), n = candidates, len(worth)
    waits, sink = 1 + 3 * np.arange(n), 1 + 3 * n
    starts, ends, leaving = waits + 1, waits + 2, np.flatnonzero(following < n)
    used = _solve(
        np.zeros(animals, int),
        entries=(0, starts, entries, 1),
        tracklets=(starts, ends, -worth, 1),
        joins=(ends[earlier], starts[later], -gains, 1),
        departures=(ends[leaving], waits[following[leaving]], ABSENCE, 1),
        waits=(waits[:-1], waits[1:], 0.0, animals),
        returns=(waits, starts, 0.0, 1),
        exits=(ends, sink, exits, 1),
    )
    absent = leaving[used["departures"]]
    absent = absent[np.argsort(following[absent], kind="stable")]  # the first to go is first back
    return (
        used["tracklets"],
        np.r_[earlier[used["joins"]], absent],
        np.r_[later[used["joins"]], np.flatnonzero(used["returns"])],
    )


@compiled
def _edge_costs(rates: Rates, frames: np.ndarray) -> np.ndarray:
    return np.array([edge_cost(rates, each) for each in frames])


@compiled
def _candidates(
    scene: Scene,
    histories: np.ndarray,
    motion: Motion,
    rates: Rates,
    firsts: np.ndarray,
    lasts: np.ndarray,
    following: np.ndarray,
) -> Candidates:
    """`following` is, for each tracklet, the first one that starts after its end."""
    spots, n, count = scene.spots, len(firsts), 0
    starts, scanned = spots[firsts], max(SCANNED, 10 * np.diff(scene.offsets).max())
    pairs, gains = np.empty((2, n * CANDIDATES), np.int64), np.empty(n * CANDIDATES)
    rarity = np.exp(rates.gap / 2) * motion.reach
    nearest, remoteness = np.empty(CANDIDATES, np.int64), np.empty(CANDIDATES)
    for earlier in range(n):
        end = spots[lasts[earlier]]
        nearest[:], remoteness[:] = NONE, np.inf
        for later in range(following[earlier], min(following[earlier] + scanned, n)):
            start = starts[later]
            gap = min(start.frame - end.frame, LONGEST)
            usual = end.size * motion.reach[gap]
            far = ((start.x - end.x) ** 2 + (start.y - end.y) ** 2) / usual**2
            remote, place = (1 + far) * rarity[gap], CANDIDATES - 1
            if remote < remoteness[place]:
                while place and remote < remoteness[place - 1]:
                    nearest[place], remoteness[place] = nearest[place - 1], remoteness[place - 1]
                    place -= 1
                nearest[place], remoteness[place] = later, remote
        for place in range(CANDIDATES):
            later = nearest[place]
            if later != NONE:
                i, j = lasts[earlier], firsts[later]
                gain = link_gain(
                    spots, rates, i, j, mutual_evidence(spots, histories, motion, i, j)
                )
                if gain > -ABSENCE:
                    pairs[0, count], pairs[1, count], gains[count] = earlier, later, gain
                    count += 1
    return pairs[0, :count], pairs[1, :count], gains[:count]
