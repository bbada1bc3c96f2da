"""What a track's past says at each of its boxes. Read backwards, its future does the same."""

import math
from typing import NamedTuple

import numpy as np

from faunabench.common.compiled import compiled, inlined_part
from faunabench.tracking.core.records import Record
from faunabench.tracking.longterm.scene import COORDINATES, SCORE, Links, Scene

FORWARD, BACKWARD = 0, 1
MEMORIES = (0.25, 0.75, 0.96)  # how much of each moving average is left after a frame
HISTORY = np.dtype(
    [
        ("lead", np.float32, (COORDINATES, len(MEMORIES))),  # of the box over each average
        ("unrest", np.float32, COORDINATES),  # recent change in a frame, in body sizes
        ("pace", np.float32),  # the same for the centre, over longer
        ("dash", np.float32),  # and over the last step or two
        ("age", np.int32),  # boxes since the track's start or its last jump
    ]
)


class Habits(NamedTuple):
    """What is usual in the whole video, for a track that has no past."""

    unrest: np.ndarray
    sprint: float  # a fast step, in body sizes


def learn_habits(scene: Scene, links: Links) -> Habits:
    """`links` join neighbouring frames only."""
    spots = scene.spots
    rows = np.flatnonzero(links.after >= 0)
    rows = rows[:: len(rows) // 20_000 + 1]
    first, second = spots[rows], spots[links.after[rows]]
    change = abs(second["point"] - first["point"])
    change[:, 1:] /= first["size"][:, None]
    change = np.vstack([change, np.full(COORDINATES, 0.1)])
    typical = np.minimum(change, np.quantile(change, 0.95, axis=0)).mean(axis=0)
    return Habits(
        (typical + 0.002).astype(np.float32), float(np.quantile(change[:, 1:].max(axis=1), 0.98))
    )


@inlined_part
def begin(now: Record, habits: Habits) -> None:
    """Make `now` the history of a track's first box."""
    for c in range(COORDINATES):
        now.unrest[c] = habits.unrest[c]
        for k in range(len(MEMORIES)):
            now.lead[c, k] = 0
    now.pace, now.dash, now.age = habits.unrest[-1], habits.unrest[-1], 0


@inlined_part
def advance(last: Record, past: Record, spot: Record, now: Record, habits: Habits) -> None:
    """Make `now` the history at `spot`, which follows `last`. It may be `past` itself."""
    gap = abs(spot.frame - last.frame)
    step = math.sqrt((spot.x - last.x) ** 2 + (spot.y - last.y) ** 2) / last.size
    if step > 0.5 + 2.5 * habits.sprint * gap:  # a jump
        return begin(now, habits)
    for k in range(len(MEMORIES)):  # a gap counts as crossed at an even pace
        left = MEMORIES[k] if gap == 1 else MEMORIES[k] ** gap
        share = MEMORIES[k] * (1 - left) / ((1 - MEMORIES[k]) * gap)
        for c in range(COORDINATES):
            now.lead[c, k] = left * past.lead[c, k] + share * (spot.point[c] - last.point[c])
    youth, span = 1 / (past.age + 1.5), math.sqrt(gap)
    for c in range(COORDINATES):
        change = abs(spot.point[c] - last.point[c]) / (span if c == SCORE else span * last.size)
        now.unrest[c] = past.unrest[c] + max(0.35, youth) * (change - past.unrest[c])
    now.pace = past.pace + max(0.08, youth) * (step / span - past.pace)
    now.dash = past.dash + 0.7 * (step / span - past.dash)
    now.age = past.age + 1
    return None


@inlined_part
def extend(spots: np.ndarray, history: np.ndarray, habits: Habits, previous: int, row: int) -> None:
    """Fill in `history[row]`, given the row before it in its track, if any."""
    if previous < 0:
        begin(history[row], habits)
    else:
        advance(spots[previous], history[previous], spots[row], history[row], habits)


@compiled
def recall(scene: Scene, links: Links, habits: Habits, histories: np.ndarray) -> None:
    """Fill the (2, rows) `histories` for both directions."""
    n = len(scene.spots)
    for row in range(n):
        extend(scene.spots, histories[FORWARD], habits, links.before[row], row)
    for row in range(n - 1, -1, -1):
        extend(scene.spots, histories[BACKWARD], habits, links.after[row], row)
