"""Tracks drawn on a sequence's frames."""

import colorsys
from collections.abc import Iterator

import cv2
import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence

_GOLDEN_RATIO = 0.618034  # steps round the colour wheel that keep neighbouring ids apart


def draw_tracks(sequence: Sequence, tracks: Boxes, long_side: int) -> Iterator[np.ndarray]:
    """Yield each frame, resized, with a box and a number on each tracked animal."""
    corners = tracks.xyxy
    for index, pixels in enumerate(sequence.frames(), sequence.first_frame - tracks.first_frame):
        scale = long_side / max(pixels.shape)
        smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        picture = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=smoothing)
        rows = tracks.rows(index) if 0 <= index < tracks.n_frames else slice(0)
        boxes = (scale * corners[rows]).clip(-long_side, 2 * long_side).round().astype(int)
        for identity, box in zip(tracks.ids[rows].tolist(), boxes.tolist(), strict=True):
            _draw_box(picture, box, identity)
        yield picture


def _draw_box(picture: np.ndarray, box: list[int], identity: int) -> None:
    colour = [255 * part for part in colorsys.hsv_to_rgb(identity * _GOLDEN_RATIO % 1, 0.65, 1)]
    left, top, right, bottom = box
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(str(identity), font, 0.45, 1)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, 2)
    cv2.rectangle(picture, (left, top), (left + width + 4, top + height + 5), colour, cv2.FILLED)
    corner = (left + 2, top + height + 2)
    cv2.putText(picture, str(identity), corner, font, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
