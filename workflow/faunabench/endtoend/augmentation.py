"""One random view for all frames of a clip. Each frame is resampled only once."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from faunabench.detection.colours import draw_shifts, recoloured
from faunabench.endtoend.clips import Clip, Frame

LONG_SIDE = 1536 / 800  # at most, in units of `size`

Window = np.ndarray  # left, top, right and bottom, as fractions of an image
WHOLE = np.array([0.0, 0, 1, 1])


def fitted_size(extent: Any, short_side: float, size: int) -> tuple[int, int]:
    """The width and height at which the network sees an image of this extent."""
    scale = min(short_side / min(extent), LONG_SIDE * size / max(extent))
    return max(1, int(extent[0] * scale)), max(1, int(extent[1] * scale))


def pseudo_track(frame: Frame, recipe: Mapping[str, Any], rng: np.random.Generator) -> list[Window]:
    """Windows on a still image, each of which cuts one more strip off the last, on both axes."""
    extent = np.array(frame.image.shape[1::-1])
    strip = np.ceil(rng.random() * recipe["shift"] * extent) / extent
    sides = (1 - strip) ** np.arange(recipe["clip"])[:, None]
    corner = rng.integers(2, size=2) * (1 - sides)
    windows = list(np.concatenate([corner, corner + sides], axis=1))
    return windows[::-1] if rng.random() < recipe["reverse_chance"] else windows


def augment(
    clip: Clip, windows: list[Window], recipe: Mapping[str, Any], rng: np.random.Generator
) -> Clip:
    """Crop, resize, flip and recolour what each frame shows through its window."""
    extent = np.array(clip[0].image.shape[1::-1])
    crop = _crop(extent, rng) if rng.random() < recipe["crop_chance"] else WHOLE
    views = [np.tile(w[:2], 2) + crop * np.tile(w[2:] - w[:2], 2) for w in windows]
    if not all(_inside(f.xyxy, f, v).any() for f, v in zip(clip, views, strict=True)):
        crop, views = WHOLE, windows
    short_side = rng.choice(recipe["zooms"]) * recipe["size"]
    size = fitted_size(extent * (crop[2:] - crop[:2]), short_side, recipe["size"])
    flip, trim = rng.random() < 0.5, recipe["trim_boxes"] or crop is not WHOLE
    shifts = draw_shifts(rng)
    frames = [_through(f, v, size, flip, trim) for f, v in zip(clip, views, strict=True)]
    return [frame._replace(image=recoloured(frame.image, shifts)) for frame in frames]


def _crop(extent: np.ndarray, rng: np.random.Generator) -> Window:
    """Sides of 800 to 1200 pixels, out of the image at a short side of 800, 1000 or 1200."""
    resized = extent * rng.choice([800, 1000, 1200]) / extent.min()
    sides = np.minimum(rng.uniform(800, resized.clip(800, 1200)) / resized, 1)
    corner = rng.random(2) * (1 - sides)
    return np.concatenate([corner, corner + sides])


def _inside(xyxy: np.ndarray, frame: Frame, view: Window) -> np.ndarray:
    limits = view * np.tile(frame.image.shape[1::-1], 2)
    return (np.minimum(xyxy[:, 2:4], limits[2:]) > np.maximum(xyxy[:, :2], limits[:2])).all(axis=1)


def _through(frame: Frame, view: Window, size: tuple[int, int], flip: bool, trim: bool) -> Frame:
    start, end = (view[[2, 1, 0, 3]] if flip else view).reshape(2, 2) * frame.image.shape[1::-1]
    scale = size / (end - start)
    # OpenCV counts from the centre of the first pixel, and boxes from its corner.
    matrix = np.column_stack([np.diag(scale), (0.5 - start) * scale - 0.5])
    image = cv2.warpAffine(frame.image, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    def moved(rows: np.ndarray) -> np.ndarray:
        points = np.sort((rows[:, :4].reshape(-1, 2, 2) - start) * scale, axis=1)
        points = points.clip(0, size) if trim else points
        return np.column_stack([points.reshape(-1, 4), rows[:, 4:]])

    kept, proposed = (_inside(rows, frame, view) for rows in (frame.xyxy, frame.proposals))
    return Frame(image, moved(frame.xyxy[kept]), frame.ids[kept], moved(frame.proposals[proposed]))
