"""Appearance, learned from the video: what stays in a track and differs between animals."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import eigh

from faunabench.common.compiled import compiled, part
from faunabench.tracking.longterm.history import BACKWARD, FORWARD
from faunabench.tracking.longterm.scene import Chains, Links, Scene

WIDTH = 24  # of a look
MEMORY = 100  # clear views, over which a track's look is averaged
CLEAR = 0.1  # a box with more IoU than this with another shows parts of both animals
SAMPLES = 20_000
MOST_WEIGHT = 12.0
LEAST_SEPARATION = 1.0  # in standard deviations; below it, looks count for nothing


class Looks(NamedTuple):
    views: np.ndarray  # (rows, width) of unit length, or 0 where the view is not clear
    means: np.ndarray  # (2, rows, width) of the track so far, in each direction
    weight: float


NO_LOOKS = Looks(np.zeros((0, 0), np.float32), np.zeros((2, 0, 0), np.float32), 0.0)


def learn_projection(
    embeddings: np.ndarray, scene: Scene, stretches: Chains, among: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A centre and a matrix: Fisher's discriminant, from the rows in the mask `among`.

    Two boxes of a stretch are one animal, and two boxes of a frame are different ones.
    """

    random, frames, width = np.random.default_rng(0), scene.spots["frame"], embeddings.shape[1]
    usable = among & (scene.spots["overlap"] <= CLEAR)
    rows, owners = (column[usable[stretches.rows]] for column in (stretches.rows, stretches.owners))
    if len(rows) < 2:
        return np.zeros(width), np.eye(width, min(width, WIDTH))
    picks = np.sort(random.integers(len(rows), size=min(SAMPLES, 4 * len(rows))))

    def differences(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The scatter of differences within groups, which are sorted."""
        own = groups[picks]
        others = random.integers(groups.searchsorted(own), groups.searchsorted(own, "right"))
        apart = embeddings[rows[picks]] - embeddings[rows[others]]
        return (apart.T @ apart).astype(float) / max((others != picks).sum(), 1)

    same, different = differences(rows, owners), differences(np.sort(rows), frames[np.sort(rows)])
    same += (0.01 * np.trace(same) / width + 1e-9) * np.eye(width)
    ratios, axes = eigh(different, same, subset_by_index=(max(width - WIDTH, 0), width - 1))
    telling = np.sqrt(1 - 1 / ratios.clip(1.001))  # the share of an axis that is identity
    return embeddings[rows[picks]].mean(axis=0), axes * telling


def project(embeddings: np.ndarray, centre: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """To vectors of unit length."""
    views = embeddings @ matrix.astype(np.float32) - (centre @ matrix).astype(np.float32)
    return views / (np.linalg.norm(views, axis=1, keepdims=True) + np.float32(1e-12))


def learn_looks(embeddings: np.ndarray, scene: Scene, links: Links, stretches: Chains) -> Looks:
    """The weight comes from each half of the video, with looks learned from the other half."""
    clear = (scene.spots["overlap"] <= CLEAR)[:, None]

    def learned_from(among: np.ndarray) -> Looks:
        views = clear * project(embeddings, *learn_projection(embeddings, scene, stretches, among))
        looks = Looks(views, np.zeros((2, *views.shape), np.float32), 1.0)
        average_looks(links, looks)
        return looks

    early = np.arange(len(clear)) < len(clear) // 2
    losses = np.concatenate(
        [_losses(scene, links, learned_from(half), ~half) for half in (early, ~early)]
    )
    if len(losses) < 50 or losses.mean() <= LEAST_SEPARATION * losses.std():
        return NO_LOOKS
    weight = min(2 * losses.mean() / (losses.var() + 1e-9), MOST_WEIGHT)  # as for two Gaussians
    return learned_from(early | True)._replace(weight=float(weight))


@part
def likeness(looks: Looks, earlier: int, later: int) -> float:
    """From 1 for the same look to -1 for unrelated ones; near 0 if little has been seen."""
    total = 0.0
    for k in range(looks.means.shape[2]):
        a, b = looks.means[FORWARD, earlier, k], looks.means[BACKWARD, later, k]
        total += 2 * a * b - (a * a + b * b) / 2
    return total


@compiled
def average_looks(links: Links, looks: Looks) -> None:
    n, width = looks.views.shape
    for direction, neighbours in ((FORWARD, links.before), (BACKWARD, links.after)):
        sums = looks.means[direction]
        for step in range(n):
            row = step if direction == FORWARD else n - 1 - step
            kept = 1 - 1 / MEMORY if looks.views[row].any() else 1.0
            for k in range(width):
                past = sums[neighbours[row], k] if neighbours[row] >= 0 else 0.0
                sums[row, k] = kept * past + looks.views[row, k]
        for total in sums:
            total /= math.sqrt((total * total).sum()) + 3


@compiled
def _losses(scene: Scene, links: Links, looks: Looks, among: np.ndarray) -> np.ndarray:
    """The likeness that is lost if a track and its nearest neighbour exchange their futures."""
    spots, losses = scene.spots, []
    for i in np.flatnonzero(among & (links.after >= 0))[:: len(spots) // SAMPLES + 1]:
        nearest, least, frame = -1, np.inf, spots[i].frame
        for k in range(scene.offsets[frame], scene.offsets[frame + 1]):
            distance = (spots[i].x - spots[k].x) ** 2 + (spots[i].y - spots[k].y) ** 2
            if k != i and links.after[k] >= 0 and distance < least:
                nearest, least = k, distance
        if nearest >= 0:
            j, m = links.after[i], links.after[nearest]
            kept = likeness(looks, i, j) + likeness(looks, nearest, m)
            losses.append(kept - likeness(looks, i, m) - likeness(looks, nearest, j))
    return np.array(losses)
