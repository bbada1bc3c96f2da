"""Appearance without pretrained weights: an animal's pixels, turned to its body's axis."""

import math
import tempfile
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from faunabench.common.compiled import compiled, part
from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.tracking.cue_names import OWN, PATCHES
from faunabench.tracking.longterm import looks
from faunabench.tracking.methods import longterm

SIDE = 40  # pixels of the square round a box
ALONG, ACROSS = 12, 6  # cells of a patch


class Patches:
    name, width = PATCHES, 3 * ALONG * ACROSS + 2

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        """Yield each frame's rows."""
        for index, frame in enumerate(frames):
            xywh = detections.xywh[detections.rows(index)]
            sides = np.ceil(1.25 * xywh[:, 2:].max(axis=1).clip(2, max(frame.shape))).astype(int)
            centres = (xywh[:, :2] + xywh[:, 2:] / 2 - 0.5).clip(0, frame.shape[1::-1])
            squares = np.empty((len(xywh), SIDE, SIDE, 3), np.uint8)
            for square, side, centre in zip(squares, sides.tolist(), centres.tolist(), strict=True):
                cut = cv2.getRectSubPix(frame, (side, side), centre)
                smoothing = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
                square[:] = cv2.resize(cut, (SIDE, SIDE), interpolation=smoothing)
            yield _describe(squares, sides)


class OwnModel:
    """Patches, projected onto what tells this video's animals apart. It needs no labels."""

    name, width = OWN, looks.WIDTH

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        values = resolve(OWN, longterm.PARAMETERS)
        kept = longterm.usable(detections, values["min_score"])
        if not kept.any():
            yield np.ones((len(detections), self.width))
            return
        with tempfile.TemporaryFile() as file:
            for batch in Patches().embed(frames, detections):
                file.write(batch.tobytes())
            file.flush()
            patches = np.memmap(file, np.float32, "r").reshape(-1, Patches.width)
            solver = longterm.link(detections.select(kept), 0, values, np.zeros(0, int))
            taught = patches if kept.all() else patches[kept]
            everything = np.ones(len(taught), bool)
            model = looks.learn_projection(taught, solver.scene, solver.stretches(), everything)
            yield looks.project(patches, *model)


@compiled
def _describe(squares: np.ndarray, sides: np.ndarray) -> np.ndarray:
    rows = np.empty((len(squares), 3 * ALONG * ACROSS + 2), np.float32)
    cells = np.empty((ALONG, ACROSS, 3))
    for index, square in enumerate(squares):
        x, y, angle, length, breadth, skew = _pose(square)
        cos, sin = math.cos(angle), math.sin(angle)
        cells[:] = 0
        for u in range(2 * ALONG):
            for v in range(2 * ACROSS):
                a, b = length * ((u + 0.5) / ALONG - 1), breadth * ((v + 0.5) / ACROSS - 1)
                column = min(max(round(x + a * cos - b * sin), 0), SIDE - 1)
                line = min(max(round(y + a * sin + b * cos), 0), SIDE - 1)
                for channel in range(3):
                    cells[u // 2, v // 2, channel] += square[line, column, channel] / (4 * 255)
        # The heavier end goes first. Where that is unclear, the two ways round are blended.
        forwards = (1 + math.tanh(30 * skew)) / 2
        rows[index, :-2] = (forwards * cells + (1 - forwards) * cells[::-1, ::-1]).ravel()
        rows[index, -2], rows[index, -1] = (
            math.log(length * sides[index]),
            math.log(breadth / length),
        )
    return rows


@compiled
def _pose(square: np.ndarray) -> tuple[float, float, float, float, float, float]:
    """Centre, axis, half length, half breadth and skew of what differs from the square's rim."""
    rim = np.concatenate((square[0, ::3], square[-1, ::3], square[::3, 0], square[::3, -1]))
    floor = [np.median(rim[:, channel]) for channel in range(3)]
    weights = np.zeros((SIDE, SIDE))
    for line in range(SIDE):
        for column in range(SIDE):
            if math.hypot(line - (SIDE - 1) / 2, column - (SIDE - 1) / 2) < SIDE / 2:
                for channel in range(3):
                    weights[line, column] += abs(square[line, column, channel] - floor[channel])
    weights = np.clip(4 * weights / (weights.max() + 1) - 1, 1e-6, 1)  # nearly a silhouette
    weights /= weights.sum()
    x, y = _moment(weights, 0, 0, 0, 1), _moment(weights, 0, 0, math.pi / 2, 1)
    xx, yy = _moment(weights, x, y, 0, 2), _moment(weights, x, y, math.pi / 2, 2)
    twice_xy = 2 * _moment(weights, x, y, math.pi / 4, 2) - xx - yy
    angle, spread = math.atan2(twice_xy, xx - yy) / 2, math.hypot(twice_xy, xx - yy)
    long, short = math.sqrt((xx + yy + spread) / 2 + 1), math.sqrt((xx + yy - spread) / 2 + 1)
    return x, y, angle, 1.9 * long, 1.7 * short, _moment(weights, x, y, angle, 3) / long**3


@part
def _moment(weights: np.ndarray, x: float, y: float, angle: float, order: int) -> float:
    """About a point, along a direction."""
    cos, sin, total = math.cos(angle), math.sin(angle), 0.0
    for line in range(SIDE):
        for column in range(SIDE):
            along = (column - x) * cos + (line - y) * sin
            total += (
                weights[line, column]
                * along
                * (along if order > 1 else 1)
                * (along if order > 2 else 1)
            )
    return total
