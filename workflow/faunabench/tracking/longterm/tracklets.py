"""Tracklets: runs of boxes in neighbouring frames, linked only where there is no doubt."""

import numpy as np

from faunabench.common.compiled import compiled
from faunabench.tracking.longterm.history import FORWARD, extend
from faunabench.tracking.longterm.motion import Motion, evidence
from faunabench.tracking.longterm.scene import NONE, Links, Scene

MARGIN = 4.0  # by which a link's evidence must exceed that of every rival, and of no link


@compiled
def find_tracklets(scene: Scene, motion: Motion, histories: np.ndarray) -> Links:
    spots, offsets, n = scene.spots, scene.offsets, len(scene.spots)
    links, history = Links(np.full(n, NONE), np.full(n, NONE)), histories[FORWARD]
    reach = (0.3 + 4 * motion.reach[1]) ** 2
    crowd = np.diff(offsets).max()
    partner, best, second = (
        np.empty((2, crowd), np.int64),
        np.empty((2, crowd)),
        np.empty((2, crowd)),
    )
    for frame in range(len(offsets) - 1):
        previous, first, end = offsets[max(frame - 1, 0)], offsets[frame], offsets[frame + 1]
        partner[:], best[:], second[:] = NONE, -2.0, -2.0
        for i in range(previous, first):
            a = spots[i]
            for j in range(first, end):
                if (a.x - spots[j].x) ** 2 + (a.y - spots[j].y) ** 2 < reach * a.size**2:
                    gain = evidence(spots, history[i], motion, i, j)
                    for side, place, other in ((0, i - previous, j), (1, j - first, i)):
                        second[side, place] = max(second[side, place], min(gain, best[side, place]))
                        if gain > best[side, place]:
                            best[side, place], partner[side, place] = gain, other
        for j in range(first, end):
            i = partner[1, j - first]
            if i != NONE and partner[0, i - previous] == j:
                rival = max(second[0, i - previous], second[1, j - first])
                if best[1, j - first] > rival + MARGIN:
                    links.after[i], links.before[j] = j, i
            extend(spots, history, motion.habits, links.before[j], j)
    return links
