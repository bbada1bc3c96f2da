"""A simulated arena of wasps that walk on floor and ceiling, rest, and jump, some at once.

Its size, rate and head count are WaspMOT's. The paper states no speeds or rates of jumps, so those
are assumed. Lengths are in millimetres.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy import cv2

from faunabench.data.boxes import Boxes
from faunabench.data.simulated.bodies import ellipse_boxes

FRAME_RATE = 25
ARENA = np.array([35.0, 19.6875])  # 16 by 9
BODY = np.array([0.3, 0.12])  # half the length and half the width
CROWDS = (-6, 7, 0, -2, 3, -4, 5, 1, -1, 1)  # around 21: from 15 to 28, and 21.4 on average
SPECIES = ((0.09, 0.6), (0.06, 1.4))  # by turns: the step in a frame, and the share of jumps
LEAP = 2.5  # a jump's median length
EGGS = ARENA / 2 + 1.5 * np.stack(np.meshgrid(*[np.arange(-2, 3)] * 2), axis=2).reshape(-1, 2)
_SPRITE = 48  # pixels along a body, before it is placed


@dataclass(frozen=True)
class Arena:
    width: int = 1920  # pixels
    jumps: int = 4  # of an average wasp, in a video
    marks: int = 0  # the contrast of each wasp's own spots, in grey levels

    frame_rate = FRAME_RATE

    @property
    def size(self) -> tuple[int, int]:
        return self.width // 2 * 2, round(self.width * 9 / 32) * 2

    def make(
        self, random: np.random.Generator, number: int, frames: int, animals: int
    ) -> tuple[Boxes, Iterator[np.ndarray]]:
        animals = max(1, animals + round(CROWDS[number % len(CROWDS)] * animals / 21))
        step, share = SPECIES[number % len(SPECIES)]
        takeoffs = _takeoffs(random, frames, animals, self.jumps * share)
        centres, headings, above, seen = _walk(random, takeoffs, step)
        scale = self.width / ARENA[0]
        when, who = np.nonzero(seen)
        xywh = ellipse_boxes(scale * centres, headings, scale * BODY)[seen]
        truth = Boxes.from_rows(when + 1, xywh, who + 1, n_frames=frames)
        return truth, self._film(random, scale * centres, headings, above, seen)

    def _film(
        self,
        random: np.random.Generator,
        centres: np.ndarray,
        headings: np.ndarray,
        above: np.ndarray,
        seen: np.ndarray,
    ) -> Iterator[np.ndarray]:

        scale = self.width / ARENA[0]
        floor = cv2.resize(
            random.normal(205, 5, (18, 32)), self.size, interpolation=cv2.INTER_CUBIC
        )
        for egg in (scale * EGGS).round().astype(int).tolist():
            cv2.circle(floor, egg, round(0.28 * scale), 175, cv2.FILLED)
        floor = floor.astype(np.uint8)
        cv2.putText(floor, "SIMULATED", (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, 60)
        sprites = [_sprite(random, self.marks) for _ in range(seen.shape[1])]
        reach, zoom = int(1.5 * BODY[0] * scale) + 2, 2 * BODY[0] * scale / _SPRITE
        blurs = [0.4 / zoom, 0.4 / zoom + 1.5]  # on the floor, and out of focus on the ceiling
        looks = [[cv2.GaussianBlur(sprite, (0, 0), blur) for blur in blurs] for sprite in sprites]
        for frame, visible in enumerate(seen):
            picture = floor.copy()
            for wasp in sorted(np.flatnonzero(visible), key=lambda wasp: above[frame, wasp]):
                left, top = corner = (centres[frame, wasp].astype(int) - reach).clip(0)
                window = picture[top : top + 2 * reach, left : left + 2 * reach]
                angle, middle = -np.degrees(headings[frame, wasp]), (_SPRITE, _SPRITE)
                warp = cv2.getRotationMatrix2D(middle, angle, zoom)
                warp[:, 2] += centres[frame, wasp] - 0.5 - corner - middle
                look = looks[wasp][int(above[frame, wasp])]
                shade, cover = cv2.split(cv2.warpAffine(look, warp, window.shape[::-1]))
                noise = random.normal(0, 3, window.shape)
                window[:] = (window * (1 - cover) + shade + noise * cover).clip(0, 255)
            yield cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)


def _sprite(random: np.random.Generator, marks: float) -> np.ndarray:
    """A wasp that faces right: its shade times its cover, and its cover."""
    y, x = np.mgrid[-_SPRITE:_SPRITE, -_SPRITE:_SPRITE] / (_SPRITE / 2)
    y = y * BODY[0] / BODY[1]
    cover = x**2 + (y * (1 + 0.25 * x)) ** 2 < 1  # narrower at the head
    shade = np.where(x > 0.55, 45.0, 80.0)
    for along, across in random.uniform(-0.65, 0.65, (3, 2)):
        shade += marks * np.exp(-(((x - along) / 0.2) ** 2) - ((y - across) / 0.5) ** 2)
    return np.dstack([shade * cover, cover]).astype(np.float32)


def _takeoffs(random: np.random.Generator, frames: int, animals: int, jumps: float) -> np.ndarray:
    """(frames, animals) mask. Three jumps in ten come in a fright that takes about three wasps."""
    chance = jumps / frames
    fright = random.random((frames, 1)) < 0.1 * chance * animals
    takeoffs = random.random((frames, animals)) < np.where(fright, 3 / animals, 0.7 * chance)
    takeoffs[:2] = takeoffs[-6:] = False
    return takeoffs


def _walk(random: np.random.Generator, takeoffs: np.ndarray, step: float) -> list[np.ndarray]:
    """For each frame and wasp: centre, heading, whether on the ceiling, whether it can be seen."""
    animals, low, high = takeoffs.shape[1], BODY[0], ARENA - BODY[0]
    centre, heading = (
        random.uniform(low, high, (animals, 2)),
        random.uniform(-np.pi, np.pi, animals),
    )
    above, resting = random.random((2, animals)) < 0.3
    turn, speed, flight = np.zeros((3, animals))
    history = []
    for jumping in takeoffs:
        on_egg = ~above & (abs(centre[:, None] - EGGS).max(axis=2).min(axis=1) < 0.3)
        resting ^= random.random(animals) < np.where(resting, 0.02, np.where(on_egg, 0.1, 0.01))
        speed = 0.7 * speed + 0.3 * ~resting * step * random.uniform(0.4, 1.6, animals)
        turn = 0.8 * turn + random.normal(0, 0.06, animals)
        inwards = np.arctan2(*(ARENA / 2 - centre).T[::-1])
        at_wall = ((centre <= low) | (centre >= high)).any(axis=1)
        heading = heading + speed / step * turn + 0.2 * at_wall * np.sin(inwards - heading)

        apart = centre[:, None] - centre
        distance = np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9
        touching = np.maximum(2 * BODY[0] - distance, 0) * (above[:, None] == above)[..., None]
        move = speed[:, None] * np.c_[np.cos(heading), np.sin(heading)]
        move += 0.2 * (apart / distance * touching).sum(axis=1)
        flight = np.maximum(flight - 1, 0)
        for wasp in np.flatnonzero(jumping):
            way = random.uniform(-np.pi, np.pi)
            move[wasp] = LEAP * random.lognormal(0, 0.6) * np.array([np.cos(way), np.sin(way)])
            heading[wasp], flight[wasp] = random.uniform(-np.pi, np.pi), random.integers(1, 5)
            above[wasp] = random.random() < 0.3
        centre = (centre + move).clip(low, high)
        history.append((centre, heading, above.copy(), flight == 0))
    return [np.array(column) for column in zip(*history, strict=True)]
