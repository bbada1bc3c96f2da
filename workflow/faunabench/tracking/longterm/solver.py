"""From detections to identities: link, learn from those links, and link again."""

from typing import Self

import numpy as np

from faunabench.tracking.longterm.commonness import learn_commonness
from faunabench.tracking.longterm.history import HISTORY, learn_habits, recall
from faunabench.tracking.longterm.joins import join_tracklets
from faunabench.tracking.longterm.looks import MEMORY, NO_LOOKS, average_looks, learn_looks
from faunabench.tracking.longterm.motion import learn_motion
from faunabench.tracking.longterm.rates import first_rates, learn_rates, learn_trust
from faunabench.tracking.longterm.scene import NONE, Chains, Links, Scene, chains_of, nearest_links
from faunabench.tracking.longterm.swaps import (
    HORIZON,
    Judge,
    choose_witnesses,
    find_swaps,
    make_swaps,
)
from faunabench.tracking.longterm.tracklets import find_tracklets

FALSE_ALARM = 3.0  # the cost of calling a tracklet false, beyond its boxes' trust
LEAST_GAIN = 0.05  # of a swap that is made
SURE = -4.0  # a link is beyond doubt if no swap of it gains more


class Solver:
    """`links` is the answer so far."""

    def __init__(self, scene: Scene, hindsight: float) -> None:
        self.scene, self.animals, self._hindsight = scene, 0, hindsight
        self.links = self.tracklets = nearest_links(scene)
        self.trust = np.zeros(len(scene.spots))
        self.looks = NO_LOOKS
        self.swaps, self.gains = np.zeros((0, 4), np.int64), np.zeros(0)  # the rival answers
        self._histories = np.zeros((2, len(scene.spots)), HISTORY)
        self._habits = learn_habits(scene, self.links)
        self._commonness, area = learn_commonness(scene)
        self._rates = first_rates(scene, area)
        self._learn_motion()

    def link(self, animals: int, duplicate_cost: float, certain: np.ndarray) -> None:
        """Link anew, and learn from the result.

        `animals` is 0 if they come and go. The rows in `certain` are not dropped.
        """
        scene, histories, self.animals = self.scene, self._histories, animals
        self.tracklets = find_tracklets(scene, self._motion, histories)
        recall(scene, self.tracklets, self._habits, histories)
        chains = chains_of(self.tracklets)
        self.trust = learn_trust(scene, chains)
        self.trust[certain] = 1e4
        trust, shadow = (
            np.add.reduceat(values[chains.rows], chains.offsets[:-1])
            for values in (self.trust, scene.spots["shadow"])
        )
        # A count keeps most duplicates out by itself.
        duplicate = duplicate_cost * (0.5 if self.animals else 1) * shadow / np.diff(chains.offsets)
        worth = FALSE_ALARM + trust - duplicate
        self.links = join_tracklets(
            scene, self.tracklets, chains, histories, self._motion, self._rates, worth, self.animals
        )
        self._learn_motion()
        self._rates = learn_rates(scene, self.links, histories, self._motion, self._rates)

    def _learn_motion(self) -> None:
        recall(self.scene, self.links, self._habits, self._histories)
        self._motion = learn_motion(
            self.scene, chains_of(self.links), self._histories, self._habits, self._commonness
        )

    def look(self, embeddings: np.ndarray) -> Self:
        self.looks = learn_looks(embeddings, self.scene, self.links, self.stretches())
        return self

    def refine(self, passes: int) -> Self:
        """Make the swaps that gain, best first, and list the rival answers that remain."""
        changed = np.ones(len(self.trust) + 1, bool)
        for remaining in range(passes, -1, -1):
            self.reconsider(changed)
            best = np.argsort(-self.gains)[: (self.gains > LEAST_GAIN).sum()]
            if not (remaining and len(best)):
                break
            changed = self.swap(self.swaps[best])
        return self

    def swap(self, swaps: np.ndarray) -> np.ndarray:
        """Returns a mask of the rows whose swaps must be reconsidered."""
        changed = make_swaps(self.links, swaps, HORIZON + MEMORY * (self.looks.weight > 0))
        recall(self.scene, self.links, self._habits, self._histories)
        average_looks(self.links, self.looks)
        return changed

    def reconsider(self, changed: np.ndarray) -> None:
        valid = ~changed[self.swaps].any(axis=1)
        swaps, gains = find_swaps(self.judge(), self.links, changed)
        self.swaps, self.gains = np.r_[self.swaps[valid], swaps], np.r_[self.gains[valid], gains]

    def judge(self) -> Judge:
        chains = chains_of(self.links)
        return Judge(
            self.scene,
            self._histories,
            self._motion,
            self._rates,
            self.looks,
            choose_witnesses(self._motion, self._hindsight),
            chains.rows,
            chains.places_by_row(len(self.trust)),
            self.animals > 0,
        )

    def stretches(self) -> Chains:
        """The tracks, cut wherever there is doubt."""
        before, after = self.links.before.copy(), self.links.after.copy()
        for earlier, later in self.swaps[self.gains > SURE].reshape(-1, 2, 2).transpose(1, 2, 0):
            after[earlier[earlier != NONE]] = before[later[later != NONE]] = NONE
        return chains_of(Links(before, after))
