"""A simulated pen in which no animal rests or gives way, so that they keep crossing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.data.simulated import pen

STEP = 0.1, 0.15  # the least and most of its own length that an animal moves in a frame
TURN = 0.35  # radians in a frame, at most
MARGIN = 45  # pixels from a wall, within which an animal turns back


@dataclass(frozen=True)
class Crossing:
    marks: int = 20  # how much the coats differ, in levels of each colour
    frame_rate, size = pen.Pen.frame_rate, pen.Pen.size

    def make(
        self, random: np.random.Generator, number: int, frames: int, animals: int
    ) -> tuple[Boxes, Iterator[np.ndarray]]:
        bodies = pen.BODY * random.uniform(0.85, 1.15, (animals, 1))
        speed = 2 * bodies[:, :1] * random.uniform(*STEP, (animals, 1))
        centre = random.uniform(MARGIN, pen.SIZE - MARGIN, (animals, 2))
        heading = aim = random.uniform(-np.pi, np.pi, animals)
        centres, headings = [], []
        for _ in range(frames):
            aim = aim + random.normal(0, np.where(random.random(animals) < 0.05, 1.5, 0.05))
            near_wall = (np.abs(centre - pen.SIZE / 2) > pen.SIZE / 2 - MARGIN).any(axis=1)
            aim = np.where(near_wall, np.arctan2(*(pen.SIZE / 2 - centre).T[::-1]), aim)
            heading = heading + np.angle(np.exp(1j * (aim - heading))).clip(-TURN, TURN)
            centre = centre + speed * np.c_[np.cos(heading), np.sin(heading)]
            centres.append(centre)
            headings.append(heading)
        scene = np.array(centres), np.array(headings), bodies, -2 * pen.ROOF  # out of sight
        return pen.true_boxes(*scene), pen.film(random, *scene, self.marks)
