"""Tracks drawn on a sequence's frames."""

import colorsys
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from faunabench.data.boxes import Boxes, to_xyxy
from faunabench.data.sequence import Sequence

_GOLDEN_RATIO = 0.618034  # steps round the colour wheel that keep neighbouring ids apart


def draw_tracks(sequence: Sequence, tracks: Boxes, long_side: int) -> Iterator[np.ndarray]:
    """Yield each frame, resized, with a box and a number on each tracked animal."""
    for index, pixels in enumerate(sequence.frames(), sequence.first_frame - tracks.first_frame):
        yield draw_frame(pixels, tracks, index, long_side)


def draw_frame(pixels: np.ndarray, tracks: Boxes, index: int, long_side: int) -> np.ndarray:
    scale = long_side / max(pixels.shape)
    smoothing = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    picture = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=smoothing)
    rows = tracks.rows(index) if 0 <= index < tracks.n_frames else slice(0)
    boxes = (scale * to_xyxy(tracks.xywh[rows])).clip(-long_side, 2 * long_side).round().astype(int)
    for identity, box in zip(tracks.ids[rows].tolist(), boxes.tolist(), strict=True):
        _draw_box(picture, box, identity)
    return picture


def colour_of(identity: Any, brightness: float) -> tuple[float, float, float]:
    """Red, green and blue, from 0 to 1."""
    return colorsys.hsv_to_rgb(identity * _GOLDEN_RATIO % 1, 0.65, brightness)


def _draw_box(picture: np.ndarray, box: list[int], identity: int) -> None:
    colour = [255 * part for part in colour_of(identity, 1)[::-1]]
    left, top, right, bottom = box
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(str(identity), font, 0.45, 1)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, 2)
    cv2.rectangle(picture, (left, top), (left + width + 4, top + height + 5), colour, cv2.FILLED)
    corner = (left + 2, top + height + 2)
    cv2.putText(picture, str(identity), corner, font, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
