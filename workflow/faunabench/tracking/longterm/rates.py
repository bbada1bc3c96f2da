"""How often the detector misses and invents, and animals jump, enter and leave.

All is learned from the tracks so far, and stated as costs: negative logarithms of chances.
"""

import math
from typing import NamedTuple

import numpy as np

from faunabench.common.compiled import compiled, part
from faunabench.tracking.longterm.motion import LONGEST, Motion, mutual_evidence
from faunabench.tracking.longterm.scene import DROPPED, NONE, SCORE, Chains, Links, Scene

LASTING = 10  # frames; a false alarm seldom makes a tracklet this long
BRIEF = 16  # frames; gaps of 1, brief gaps and long ones each have their own chance of a jump


class Rates(NamedTuple):
    gap: np.ndarray  # (LONGEST + 1,) of a gap's length, if a frame is missed at all
    missed: np.ndarray  # for each row, of a miss beside it
    found: np.ndarray  # for each row, of no miss beside it
    jump: np.ndarray  # (3,) chances
    leap: float  # a jump's typical length, in pixels
    area: float
    turnover: float  # of an animal entering or leaving
    frames: int


def first_rates(scene: Scene, area: float) -> Rates:
    n = len(scene.spots)
    return Rates(
        gap=_gap_costs(np.zeros(0, int)),
        missed=np.full(n, -math.log(0.05), np.float32),
        found=np.full(n, -math.log(0.95), np.float32),
        jump=np.array([1e-4, 1e-2, 1e-2]),
        leap=math.sqrt(area) / 5,
        area=area,
        turnover=7.0,
        frames=len(scene.offsets) - 1,
    )


@part
def jump_evidence(spots: np.ndarray, rates: Rates, earlier: int, later: int) -> float:
    """For a jump between these rows, with its chance. Lengths have heavy tails."""
    a, b = spots[earlier], spots[later]
    far = 1 + ((a.x - b.x) ** 2 + (a.y - b.y) ** 2) / rates.leap**2
    density = rates.area / (math.pi * rates.leap**2 * far * far)
    return math.log(rates.jump[gap_kind(b.frame - a.frame)] * density)


@part
def gap_kind(gap: int) -> int:
    return int(gap > 1) + int(gap > BRIEF)


@part
def link_gain(spots: np.ndarray, rates: Rates, earlier: int, later: int, walk: float) -> float:
    """The log odds of a link, given the evidence `walk` that the animal moved as usual."""
    gap = spots[later].frame - spots[earlier].frame
    walk += math.log(1 - rates.jump[gap_kind(gap)])
    gain = np.logaddexp(walk, jump_evidence(spots, rates, earlier, later))
    if gap == 1:
        return gain - (rates.found[earlier] + rates.found[later]) / 2
    cost = rates.gap[min(gap, LONGEST)] + (2 * math.log(gap / LONGEST) if gap > LONGEST else 0)
    return gain - cost - (rates.missed[earlier] + rates.missed[later]) / 2


@part
def edge_cost(rates: Rates, frames: int) -> float:
    """Of a track that starts or ends this many frames inside the video."""
    return min(rates.turnover, 2.0 * math.sqrt(frames))


def learn_rates(
    scene: Scene, links: Links, histories: np.ndarray, motion: Motion, rates: Rates
) -> Rates:
    spots = scene.spots
    earlier = np.flatnonzero(links.after >= 0)
    later = links.after[earlier]
    gaps = spots["frame"][later] - spots["frame"][earlier]
    misses = _chance_by_score(spots, np.r_[earlier, later], np.tile(gaps > 1, 2))

    # A track's history restarts at a step that is too long, so only those and gaps can be jumps.
    odd = (gaps > 1) | (histories[0]["age"][later] == 0)
    jumped = _jump_chances(scene, histories, motion, rates, earlier[odd], later[odd])
    kinds = (gaps > 1).astype(int) + (gaps > BRIEF)
    jumps = np.bincount(kinds[odd], jumped, 3) + 0.1
    lengths = np.hypot(*(spots[axis][earlier[odd]] - spots[axis][later[odd]] for axis in "xy"))
    leap = np.median(np.append(lengths[jumped > 0.5], [rates.leap] * 2))

    inside = (spots["frame"] > 3) & (spots["frame"] < rates.frames - 4)
    turnover = 1 + sum((side[inside] == NONE).sum() for side in links) / 2
    kept = (links.after != DROPPED).sum()
    return rates._replace(
        gap=_gap_costs(gaps[gaps > 1]),
        missed=-np.log(misses, dtype=np.float32),
        found=-np.log(1 - misses, dtype=np.float32),
        jump=jumps / (np.bincount(kinds, minlength=3) + np.array([100, 5, 5])),
        leap=float(max(leap, np.median(spots["size"][::97]))),
        turnover=float(np.log((kept + 100) * (rates.frames + 10) / turnover**2) / 2),
    )


def learn_trust(scene: Scene, tracklets: Chains) -> np.ndarray:
    """Each box's log odds of being an animal. A score is worth how often its boxes last."""
    lasting = np.diff(tracklets.offsets)[tracklets.owners] >= LASTING
    shares = _chance_by_score(scene.spots, tracklets.rows, lasting)
    shares = (shares / shares.max()).clip(0.02, 0.95)
    return np.log(shares / (1 - shares)) - 0.5


def _gap_costs(gaps: np.ndarray) -> np.ndarray:
    """Counted in octaves, and interpolated. Every octave is taken to have been seen once."""
    edges = 2 ** np.arange(int(math.log2(LONGEST)) + 1)
    counts = np.histogram(gaps.clip(max=LONGEST), edges + 0.5)[0] + 1.0
    costs = -np.log(counts / counts.sum() / np.diff(edges))
    middles = np.sqrt((edges[:-1] + 1) * edges[1:])
    return np.interp(np.log(np.arange(LONGEST + 1).clip(1)), np.log(middles), costs)


def _chance_by_score(spots: np.ndarray, rows: np.ndarray, events: np.ndarray) -> np.ndarray:
    """For every row, the share of events among `rows` of about its score."""
    bins = (spots["point"][:, SCORE] * 1.5 + 8).astype(np.intp)
    usual = (events.sum() + 1) / (len(events) + 20)
    seen, happened = np.bincount(bins[rows], minlength=16), np.bincount(bins[rows], events, 16)
    return ((happened + 20 * usual) / (seen + 20))[bins]


@compiled
def _jump_chances(
    scene: Scene,
    histories: np.ndarray,
    motion: Motion,
    rates: Rates,
    earlier: np.ndarray,
    later: np.ndarray,
) -> np.ndarray:
    chances = np.empty(len(earlier))
    for index in range(len(earlier)):
        i, j = earlier[index], later[index]
        walk = mutual_evidence(scene.spots, histories, motion, i, j)
        chances[index] = 1 / (1 + math.exp(walk - jump_evidence(scene.spots, rates, i, j)))
    return chances
