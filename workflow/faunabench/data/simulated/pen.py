"""Simulated pen videos, in which animals overlap, turn sharply and hide under a roof."""

from collections.abc import Iterator

import numpy as np
lazy import cv2

from faunabench.data.boxes import Boxes
from faunabench.data.simulated.bodies import ellipse_boxes

SIZE = np.array([384, 224])  # width, height
FRAME_RATE = 15
BODY = np.array([21.0, 9.0])  # half the length and half the width of an average animal
ROOF = np.array([64, 72])
LEAST_VISIBLE = 0.3  # the share of its box that an animal must show to be in the truth


class Pen:
    frame_rate, size = FRAME_RATE, tuple(SIZE.tolist())

    def make(
        self, random: np.random.Generator, number: int, frames: int, animals: int
    ) -> tuple[Boxes, Iterator[np.ndarray]]:
        roof = random.integers(30, SIZE - ROOF - 30)
        bodies = BODY * random.uniform(0.85, 1.15, (animals, 1))
        scene = *_walk(random, frames, animals), bodies, roof
        return true_boxes(*scene), film(random, *scene)


def _walk(random: np.random.Generator, frames: int, animals: int) -> tuple[np.ndarray, np.ndarray]:
    """(frames, animals, 2) centres and (frames, animals) headings in radians."""
    low, high = 1.2 * BODY[0], SIZE - 1.2 * BODY[0]
    centre = random.uniform(low, high, (animals, 2))
    heading = aim = random.uniform(-np.pi, np.pi, animals)
    speed = pace = random.uniform(0, 3, animals)
    centres, headings = [], []
    for _ in range(frames):
        startled = random.random(animals) < 0.03
        pace = np.where(startled, random.choice([0, 1.5, 3, 7], animals), pace)
        aim = aim + random.normal(0, np.where(startled, 2.0, 0.05))
        at_wall = ((centre <= low) | (centre >= high)).any(axis=1)
        inwards = np.arctan2(*(SIZE / 2 - centre).T[::-1]) + random.normal(0, 0.6, animals)
        aim = np.where(at_wall, inwards, aim)
        heading = heading + np.angle(np.exp(1j * (aim - heading))).clip(-0.45, 0.45)
        speed = 0.7 * speed + 0.3 * pace

        apart = centre[:, None] - centre
        distance = np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9
        jostle = (apart / distance * np.maximum(2.4 * BODY[1] - distance, 0)).sum(axis=1)
        step = speed[:, None] * np.c_[np.cos(heading), np.sin(heading)] + 0.2 * jostle
        centre = (centre + step).clip(low, high)
        centres.append(centre)
        headings.append(heading)
    return np.array(centres), np.array(headings)


def true_boxes(
    centres: np.ndarray, headings: np.ndarray, bodies: np.ndarray, roof: np.ndarray
) -> Boxes:
    xywh = ellipse_boxes(centres, headings, bodies)
    low, sides = xywh[..., :2], xywh[..., 2:]
    covered = np.minimum(low + sides, roof + ROOF) - np.maximum(low, roof)
    visible = 1 - covered.clip(0).prod(axis=2) / sides.prod(axis=2) >= LEAST_VISIBLE
    frames, animals = np.nonzero(visible)
    return Boxes.from_rows(frames + 1, xywh[visible], animals + 1, n_frames=len(centres))


def film(
    random: np.random.Generator,
    centres: np.ndarray,
    headings: np.ndarray,
    bodies: np.ndarray,
    roof: np.ndarray,
    marks: int = 0,
) -> Iterator[np.ndarray]:

    def oval(
        picture: np.ndarray, at: np.ndarray, half: np.ndarray, angle: float, colour: np.ndarray
    ) -> None:
        box = (at.tolist(), (2 * half).tolist(), float(np.degrees(angle)))
        cv2.ellipse(picture, box, colour.tolist(), cv2.FILLED, cv2.LINE_AA)

    stains = cv2.resize(random.normal(0, 12, (7, 12)), SIZE.tolist(), interpolation=cv2.INTER_CUBIC)
    floor = random.uniform(80, 110) + random.uniform(-6, 6, 3) + stains[..., None]
    floor[:, :: random.integers(12, 20)] -= 25  # slats
    coats = np.array([165, 170, 215]) + random.normal(0, 10, (len(bodies), 1))
    if marks:
        coats = (coats + random.normal(0, marks, coats.shape)).clip(0, 255)
    for places, angles in zip(centres, headings, strict=True):
        picture = (floor + random.normal(0, 3, floor.shape[:2])[..., None]).clip(0, 255)
        picture = picture.astype(np.uint8)
        for at, angle, body, coat in zip(places, angles, bodies, coats, strict=True):
            head = at + 0.6 * body[0] * np.array([np.cos(angle), np.sin(angle)])
            oval(picture, at, body, angle, 0.6 * coat)
            oval(picture, at, body - 1.5, angle, coat)
            oval(picture, head, body * [0.25, 0.55], angle, 0.85 * coat)
        cv2.rectangle(picture, roof.tolist(), (roof + ROOF).tolist(), (50, 85, 60), cv2.FILLED)
        cv2.putText(picture, "SIMULATED", (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.8, (230, 230, 230))
        yield picture
