"""Simulated pen videos, in which animals overlap, turn sharply and hide under a roof."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from faunabench.common.files import staged_folder
from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence

SIZE = np.array([384, 224])  # width, height
FRAME_RATE = 15
BODY = np.array([21.0, 9.0])  # half the length and half the width of an average animal
ROOF = np.array([64, 72])
LEAST_VISIBLE = 0.3  # the share of its box that an animal must show to be in the truth


def planned_sequences(folder: Path, videos: int, frames: int) -> list[Sequence]:
    """The sequences that `simulate` writes, which a study needs to know beforehand."""
    paths = [folder / f"simulated-{number}" for number in range(1, videos + 1)]
    return [
        Sequence(
            path.name, path, path / "gt/gt.txt", None, path / "video.mp4", frames, simulated=True
        )
        for path in paths
    ]


def simulate(folder: Path, videos: int, frames: int, animals: int, seed: int) -> None:
    from faunabench.data.mot import write_mot
    from faunabench.data.video import write_video

    with staged_folder(folder) as scratch:
        for number, sequence in enumerate(planned_sequences(scratch, videos, frames)):
            assert sequence.pixels and sequence.truth_file
            random = np.random.default_rng([seed, number])
            roof = random.integers(30, SIZE - ROOF - 30)
            bodies = BODY * random.uniform(0.85, 1.15, (animals, 1))
            centres, headings = _walk(random, frames, animals)
            pictures = _film(random, centres, headings, bodies, roof)
            write_video(sequence.pixels, pictures, FRAME_RATE)
            write_mot(sequence.truth_file, _truth(centres, headings, bodies, roof))
            (sequence.path / "seqinfo.ini").write_text(
                f"[Sequence]\nname={sequence.name}\nframeRate={FRAME_RATE}\nseqLength={frames}\n"
                f"imWidth={SIZE[0]}\nimHeight={SIZE[1]}\nanimals={animals}\nsimulated=true\n"
            )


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


def _truth(
    centres: np.ndarray, headings: np.ndarray, bodies: np.ndarray, roof: np.ndarray
) -> Boxes:
    cos, sin = np.cos(headings)[..., None], np.sin(headings)[..., None]
    half = np.hypot(bodies * cos, bodies[:, ::-1] * sin)  # of the box round an ellipse
    covered = np.minimum(centres + half, roof + ROOF) - np.maximum(centres - half, roof)
    visible = 1 - covered.clip(0).prod(axis=2) / (2 * half).prod(axis=2) >= LEAST_VISIBLE
    frames, animals = np.nonzero(visible)
    xywh = np.concatenate([centres - half, 2 * half], axis=2)[visible]
    return Boxes.from_rows(frames + 1, xywh, animals + 1, n_frames=len(centres))


def _film(
    random: np.random.Generator,
    centres: np.ndarray,
    headings: np.ndarray,
    bodies: np.ndarray,
    roof: np.ndarray,
) -> Iterator[np.ndarray]:
    import cv2

    def oval(
        picture: np.ndarray, at: np.ndarray, half: np.ndarray, angle: float, colour: np.ndarray
    ) -> None:
        box = (at.tolist(), (2 * half).tolist(), float(np.degrees(angle)))
        cv2.ellipse(picture, box, colour.tolist(), cv2.FILLED, cv2.LINE_AA)

    stains = cv2.resize(random.normal(0, 12, (7, 12)), SIZE.tolist(), interpolation=cv2.INTER_CUBIC)
    floor = random.uniform(80, 110) + random.uniform(-6, 6, 3) + stains[..., None]
    floor[:, :: random.integers(12, 20)] -= 25  # slats
    coats = np.array([165, 170, 215]) + random.normal(0, 10, (len(bodies), 1))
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
