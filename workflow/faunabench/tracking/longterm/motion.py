"""How a box and its score change over a gap, learned from the tracks so far.

Each coordinate is predicted in turn, from the track's history and the coordinates before it.
"""

from typing import Any, NamedTuple

import numpy as np

from faunabench.common.compiled import compiled, inlined_part, part
from faunabench.tracking.core.records import Record
from faunabench.tracking.longterm.history import BACKWARD, FORWARD, MEMORIES, Habits
from faunabench.tracking.longterm.regression import FLOOR, Student, fit_student, log_peak
from faunabench.tracking.longterm.scene import (
    BOTTOM,
    COORDINATES,
    LEFT,
    RIGHT,
    SCORE,
    TOP,
    Chains,
    Scene,
    distances,
)

GAPS = 2 ** np.arange(10)  # fitted; those between are interpolated
LONGEST = int(GAPS[-1])  # a longer gap counts as this one
SAMPLES = 1500  # for each gap and direction
OPPOSITE = (SCORE, TOP, BOTTOM, RIGHT, LEFT)
SHIFTS, SPREADS = 2 * len(MEMORIES) + 2, 11  # features of each
WEIGHTS = np.dtype(
    [
        ("shift", np.float32, SHIFTS),
        ("spread", np.float32, SPREADS),
        ("tails", np.float32),
        ("peak", np.float32),
    ]
)


class Motion(NamedTuple):
    habits: Habits
    weights: np.ndarray  # (LONGEST + 1, COORDINATES) WEIGHTS, by gap
    reach: np.ndarray  # (LONGEST + 1,) a longish way to go in that gap, in body sizes
    commonness: np.ndarray  # for each row, the log density of such a box anywhere in the video


@inlined_part
def _log(value: Any) -> Any:
    """To 0.004, from the bits of a positive float32. The library's takes most of a link's time."""
    bits = np.float32(value).view(np.int32)
    fraction = np.float32(bits & 0x7FFFFF) * np.float32(2**-23)
    bulge = np.float32(0.3466) * fraction * (np.float32(1) - fraction)
    return (np.float32((bits >> 23) - 127) + fraction + bulge) * np.float32(0.693147)


@inlined_part
def _exp(value: Any) -> Any:
    """To 0.3%, likewise."""
    power = min(max(value * np.float32(1.442695), np.float32(-60)), np.float32(60))
    fraction = power - np.floor(power)
    power -= np.float32(0.34) * fraction * (np.float32(1) - fraction)
    return np.int32((power + np.float32(127)) * np.float32(2**23)).view(np.float32)


@inlined_part
def describe(
    source: Record, past: Record, target: Record, habits: Habits, c: int, surprise: Any
) -> tuple[Any, tuple, tuple]:
    """Coordinate c's change, the features of its expected change, and those of its spread."""
    scale, other = np.float32(1) if c == SCORE else 1 / source.size, OPPOSITE[c]
    pair = scale if c != SCORE else np.float32(0)
    known = scale if other < c else np.float32(0)
    unrest = (past.unrest[c] + np.float32(0.002)) / habits.unrest[c]
    shifts = (
        past.lead[c, 0] * scale,
        past.lead[c, 1] * scale,
        past.lead[c, 2] * scale,
        past.lead[other, 0] * pair,
        past.lead[other, 1] * pair,
        past.lead[other, 2] * pair,
        (past.lead[c, 0] + past.lead[other, 0]) * pair * unrest / (unrest + np.float32(2)),
        (target.point[other] - source.point[other]) * known,
    )
    spreads = (
        np.float32(1),
        _log(unrest),
        _log((past.pace + np.float32(0.002)) / habits.unrest[RIGHT]),
        _log((past.dash + np.float32(0.01)) / habits.unrest[RIGHT]),
        _log(abs(past.lead[c, 1] + past.lead[other, 1]) * scale / habits.unrest[c] + np.float32(1)),
        np.float32(2) / np.float32(past.age + 1),
        np.float32(3) * source.overlap,
        np.float32(3) * target.overlap,
        np.float32(1) - source.point[SCORE] / np.float32(2),
        np.float32(1) - target.point[SCORE] / np.float32(2) if c != SCORE else np.float32(0),
        np.float32(surprise),
    )
    return (target.point[c] - source.point[c]) * scale, shifts, spreads


@inlined_part
def evidence(spots: np.ndarray, past: Record, motion: Motion, row: int, other: int) -> float:
    """How much likelier `other` is as this row's animal than as any box, as a logarithm."""
    source, target = spots[row], spots[other]
    gap = min(abs(target.frame - source.frame), LONGEST)
    total, surprise = -4 * _log(source.size) - motion.commonness[other], np.float32(0)
    for c in range(COORDINATES):
        weights = motion.weights[gap, c]
        miss, shifts, spreads = describe(source, past, target, motion.habits, c, surprise)
        spread = np.float32(0)
        for k in range(SHIFTS):
            miss -= weights.shift[k] * shifts[k]
        for k in range(SPREADS):
            spread += weights.spread[k] * spreads[k]
        square = (miss * miss + np.float32(FLOOR**2)) * _exp(np.float32(-2) * spread)
        own = _log(np.float32(1) + square / weights.tails)
        total += weights.peak - spread - (weights.tails + 1) / 2 * own
        surprise = carried(surprise, own, c)
    return total


@inlined_part
def carried(surprise: Any, own: Any, c: int) -> Any:
    """How surprising the edges up to c were. After one surprise, another is likelier."""
    return own * np.float32(c != SCORE) + surprise * np.float32(0.6)


@part
def mutual_evidence(
    spots: np.ndarray, histories: np.ndarray, motion: Motion, earlier: int, later: int
) -> float:
    forward = evidence(spots, histories[FORWARD, earlier], motion, earlier, later)
    return (forward + evidence(spots, histories[BACKWARD, later], motion, later, earlier)) / 2


def learn_motion(
    scene: Scene, chains: Chains, histories: np.ndarray, habits: Habits, commonness: np.ndarray
) -> Motion:
    spots = scene.spots
    fits = [Student(np.zeros(SHIFTS), -2.5 * np.eye(SPREADS)[0], 3.0)] * COORDINATES
    table, reach = np.zeros((len(GAPS), COORDINATES), WEIGHTS), [0.1]
    for level, gap in enumerate(GAPS):
        earlier, later = _pairs(spots, chains, int(gap), SAMPLES * (3 if gap == 1 else 1))
        changes, shifts, spreads = _design(spots, histories, habits, earlier, later)
        surprise = np.zeros(2 * len(earlier))
        for c, prior in enumerate(fits):
            spreads[c, :, -1] = surprise
            prior = prior._replace(spread=prior.spread + 0.35 * np.eye(SPREADS)[0])
            fits[c] = fit = fit_student(changes[c], shifts[c], spreads[c], prior)
            table[level, c] = *fit, log_peak(fit.tails)
            surprise = carried(surprise, fit.surprise(changes[c], shifts[c], spreads[c]), c)
        moved = np.append(distances(spots, earlier, later), [1.5 * reach[-1]] * 10)
        reach.append(max(np.quantile(moved, 0.9), reach[-1] if level else 0.05))
    weights = _between(table.view(np.float32)).astype(np.float32).view(WEIGHTS)
    return Motion(habits, weights, _between(np.array(reach[1:])[:, None])[:, 0].copy(), commonness)


def _between(fitted: np.ndarray) -> np.ndarray:
    """From a row for each of GAPS to a row for each gap."""
    place = np.log2(np.arange(LONGEST + 1).clip(1))
    below = place.astype(int).clip(max=len(GAPS) - 2)
    share = (place - below)[:, None]
    return (1 - share) * fitted[below] + share * fitted[below + 1]


@compiled
def _pairs(
    spots: np.ndarray, chains: Chains, gap: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` pairs of rows of one track, `gap` frames apart, spread over the tracks."""
    rows, offsets = chains
    pairs, n = np.empty((2, count), np.int64), 0
    stride, track = max(1.0, len(rows) / count), 0
    for sample in range(min(count, len(rows))):
        first = int(sample * stride)
        while offsets[track + 1] <= first:
            track += 1
        wanted, second = spots[rows[first]].frame + gap, min(first + gap, offsets[track + 1] - 1)
        while spots[rows[second]].frame > wanted:
            second -= 1
        if spots[rows[second]].frame == wanted:
            pairs[0, n], pairs[1, n], n = rows[first], rows[second], n + 1
    return pairs[0, :n], pairs[1, :n]


@compiled
def _design(
    spots: np.ndarray, histories: np.ndarray, habits: Habits, earlier: np.ndarray, later: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `describe` gives for each coordinate and pair, read in both directions."""
    shape = COORDINATES, 2 * len(earlier)
    changes, shifts = np.empty(shape), np.empty((*shape, SHIFTS))
    spreads = np.empty((*shape, SPREADS))
    for sample in range(shape[1]):
        index, direction = divmod(sample, 2)
        row, other = earlier[index], later[index]
        if direction == BACKWARD:
            row, other = other, row
        for c in range(COORDINATES):
            changes[c, sample], a, b = describe(
                spots[row], histories[direction, row], spots[other], habits, c, np.float32(0)
            )
            for k in range(SHIFTS):
                shifts[c, sample, k] = a[k]
            for k in range(SPREADS):
                spreads[c, sample, k] = b[k]
    return changes, shifts, spreads
