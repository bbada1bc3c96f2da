"""Exchanging the futures of two tracks, judged by their histories, by looks and by farther boxes.

The flow knows only the two tracklets of a join, and in an encounter those are the least telling.
A swap is four rows: links i -> j and k -> m become i -> m and k -> j. Any of them may be NONE.
"""

from typing import Any, NamedTuple

import numpy as np

from faunabench.common.compiled import compiled, inlined_part, part
from faunabench.tracking.longterm.history import BACKWARD, FORWARD, advance
from faunabench.tracking.longterm.looks import Looks, likeness
from faunabench.tracking.longterm.motion import LONGEST, Motion, evidence, mutual_evidence
from faunabench.tracking.longterm.rates import Rates, edge_cost, link_gain
from faunabench.tracking.longterm.scene import DROPPED, NONE, Links, Scene

# The pairs of boxes that vouch for a link: how many boxes before it, how many after, their weight.
WITNESSES = np.array(
    [
        *[(0, 0, 8), (1, 1, 4), (3, 3, 4), (7, 7, 4), (15, 15, 4)],
        *[(0, 3, 3), (3, 0, 3), (1, 8, 3), (8, 1, 3), (4, 16, 2), (16, 4, 2)],
    ],
    float,
)
AFTERMATH, AFTERMATH_WEIGHT = 4, 0.75  # the steps on each side that a new history explains anew
HORIZON = 20  # boxes on either side, within which a swap changes the gains of others
HOPELESS = -12.0  # a swap that loses this much on the links' own boxes is not examined further
UNLIKELY = 300.0  # nor is one that makes the links this much more remote
UNLINKED = 30.0  # the remoteness of a track's start or end
PATIENCE = 100  # frames for which a track that ends or starts is offered, if animals come and go


class Judge(NamedTuple):
    scene: Scene
    histories: np.ndarray
    motion: Motion
    rates: Rates
    looks: Looks
    witnesses: np.ndarray
    rows: np.ndarray  # as in Chains
    places: np.ndarray  # each row's index in `rows`
    closed: bool


def choose_witnesses(motion: Motion, hindsight: float) -> np.ndarray:
    """Boxes between which an animal moves well over `hindsight` body sizes only add noise."""
    witnesses = WITNESSES.copy()
    reach = motion.reach[witnesses[1:, :2].sum(axis=1).astype(int) + 1]
    witnesses[1:, 2] *= np.exp(-((reach / max(hindsight, 1e-6)) ** 2))
    return witnesses[witnesses[:, 2] > 0.2]


@part
def _gain(judge: Judge, i: int, j: int, witnesses: int) -> float:
    """The log odds that row j follows row i."""
    spots, rates, histories = judge.scene.spots, judge.rates, judge.histories
    if i == NONE:
        return 0.0 if j == NONE else -edge_cost(rates, spots[j].frame)
    if j == NONE:
        return -edge_cost(rates, rates.frames - 1 - spots[i].frame)
    total, weights = 0.0, 0.0
    for back, on, weight in judge.witnesses[:witnesses]:
        earlier = judge.rows[judge.places[i] - min(int(back), histories[FORWARD, i].age)]
        later = judge.rows[judge.places[j] + min(int(on), histories[BACKWARD, j].age)]
        total += weight * mutual_evidence(spots, histories, judge.motion, earlier, later)
        weights += weight
    looks = judge.looks.weight * likeness(judge.looks, i, j)
    return link_gain(spots, rates, i, j, total / weights) + looks


@part
def _aftermath(judge: Judge, i: int, j: int, room: np.ndarray) -> float:
    """How much likelier the steps beside a new link become, with the history that it gives them."""
    spots, motion, scratch, total = judge.scene.spots, judge.motion, room[0], 0.0
    if i == NONE or j == NONE:
        return total
    for direction, last, row, onward in ((FORWARD, i, j, 1), (BACKWARD, j, i, -1)):
        history = judge.histories[direction]
        advance(spots[last], history[last], spots[row], scratch, motion.habits)
        if not (scratch.age and history[row].age):  # a jump, which leaves no history to compare
            continue
        for _ in range(min(AFTERMATH, judge.histories[1 - direction, row].age)):
            last, row = row, judge.rows[judge.places[row] + onward]
            total += evidence(spots, scratch, motion, last, row)
            total -= evidence(spots, history[last], motion, last, row)
            advance(spots[last], scratch, spots[row], scratch, motion.habits)
    return AFTERMATH_WEIGHT * total / 2


@compiled
def swap_gains(judge: Judge, swaps: np.ndarray, thorough: bool) -> np.ndarray:
    """What each swap gains: by all witnesses if `thorough`, or else by the links' own boxes."""
    witnesses = len(judge.witnesses) if thorough else 1
    gains, known = np.empty(len(swaps)), np.full(len(judge.places), np.nan, np.float32)
    scratch = judge.histories[0, :1].copy()
    for index, (i, j, k, m) in enumerate(swaps):
        gains[index] = _gain(judge, i, m, witnesses) + _gain(judge, k, j, witnesses)
        if thorough:
            gains[index] += _aftermath(judge, i, m, scratch) + _aftermath(judge, k, j, scratch)
        for earlier, later in ((i, j), (k, m)):
            if earlier == NONE or np.isnan(known[earlier]):
                gain = _gain(judge, earlier, later, witnesses)
                if earlier != NONE:
                    known[earlier] = gain
            else:
                gain = known[earlier]
            gains[index] -= gain
    return gains


def find_swaps(judge: Judge, links: Links, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The plausible swaps that have a row in the mask `wanted`, and their gains."""
    swaps = _near_swaps(judge.scene, links, judge.motion.reach, judge.closed, wanted)
    gains = swap_gains(judge, swaps, False)
    swaps, gains = swaps[gains > HOPELESS], gains[gains > HOPELESS]
    return swaps, swap_gains(judge, swaps, True)


@inlined_part
def _remoteness(spots: np.ndarray, reach: np.ndarray, i: int, j: int) -> float:
    if i == NONE or j == NONE:
        return UNLINKED
    a, b = spots[i], spots[j]
    usual = a.size * reach[min(b.frame - a.frame, LONGEST)]
    return 1 + ((a.x - b.x) ** 2 + (a.y - b.y) ** 2) / usual**2


@compiled
def _near_swaps(
    scene: Scene, links: Links, reach: np.ndarray, closed: bool, wanted: np.ndarray
) -> np.ndarray:
    """Sweep through time, and pair each link, as it begins, with those that span the same step."""
    spots, offsets, frames = scene.spots, scene.offsets, len(scene.offsets) - 1
    patience = frames if closed else PATIENCE
    firsts, entered = np.flatnonzero(links.before == NONE), 0
    spanning = [(0, 0, -1, 0.0, False)]  # rows, the frame it lasts to, remoteness, whether wanted
    swaps = [(0, 0, 0, 0)]  # both first entries only give the lists their types
    for frame in range(-1, frames):
        n = 0
        for index in range(len(spanning)):
            if spanning[index][2] > frame:
                spanning[n], n = spanning[index], n + 1
        del spanning[n:]
        while entered < len(firsts) and spots[firsts[entered]].frame - patience <= frame:
            j, entered = firsts[entered], entered + 1
            spanning.append((NONE, j, spots[j].frame + 0, UNLINKED, wanted[j]))
        for i in range(offsets[max(frame, 0)], offsets[frame + 1]):
            j = links.after[i]
            if j != DROPPED:
                until = frame + patience if j == NONE else spots[j].frame
                asked = wanted[i] or wanted[j]
                spanning.append((i, j, until, _remoteness(spots, reach, i, j), asked))
                if asked and not closed and j != NONE and until > frame + 1:
                    swaps.append((i, j, NONE, NONE))  # which cuts the link
        for newer in range(n, len(spanning)):
            i, j, _, remote, asked = spanning[newer]
            for older in range(newer):
                k, m, _, other_remote, other_asked = spanning[older]
                if (asked or other_asked) and is_swap(i, j, k, m, closed):
                    crossed = _remoteness(spots, reach, i, m) * _remoteness(spots, reach, k, j)
                    if crossed < UNLIKELY * remote * other_remote:
                        swaps.append((i, j, k, m))
    return np.array(swaps)[1:]


@part
def is_swap(i: Any, j: Any, k: Any, m: Any, closed: bool) -> Any:
    """Whether it changes anything, and in a closed set leaves the number of tracks alone."""
    merges = ((i == NONE) & (m == NONE)) | ((k == NONE) & (j == NONE))
    return (i != k) & (j != m) & ((merges & closed) == 0)


@compiled
def make_swaps(links: Links, swaps: np.ndarray, horizon: int) -> np.ndarray:
    """Make each swap, unless an earlier one was near. Returns a mask of the rows near any.

    The mask has a last entry, false, for the row NONE.
    """
    near = np.zeros(len(links.after) + 1, np.bool_)
    for i, j, k, m in swaps:
        if near[i] or near[j] or near[k] or near[m]:
            continue
        for earlier, later in ((i, m), (k, j)):
            for row, onward in ((earlier, links.before), (later, links.after)):
                for _ in range(horizon):
                    if row != NONE:
                        near[row], row = True, onward[row]
        for earlier, later in ((i, m), (k, j)):
            if earlier != NONE:
                links.after[earlier] = later
            if later != NONE:
                links.before[later] = earlier
    return near
