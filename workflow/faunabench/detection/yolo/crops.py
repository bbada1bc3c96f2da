"""Augmentation that a CPU can afford: one warp into a window smaller than the image."""

import cv2
import numpy as np

from faunabench.detection.family import Sample

GREY = 114  # what YOLOs pad with
WINDOW = np.array([2 / 3, 1 / 2])  # width and height, as shares of the network's input size
MAX_SIDE = 384  # windows stop growing at this input size, and so does the cost of a step
MIN_VISIBLE = 0.25  # the share of a box that must lie in the window for it to count


def augment(sample: Sample, size: int, whole: bool, rng: np.random.Generator) -> Sample:
    """Zoom, flip, crop and recolour. With `whole`, the window is as large as may be."""
    extent = np.array(sample.image.shape[1::-1], float)
    fit = size / extent.max()
    window = np.ceil(np.minimum(extent * fit, (1 if whole else WINDOW) * min(size, MAX_SIDE)))
    spread = 0.1 if whole else 0.3
    scale = fit * np.exp(rng.uniform(-spread, spread) + rng.uniform(-spread, spread, 2) / 3)

    # The window stays inside the image, or the image inside the window. Most windows are drawn
    # round an animal, because sparse scenes would otherwise teach little but background.
    slack = extent * scale - window
    corner = rng.random(2) * slack
    if len(sample.xyxy) and rng.random() < 0.5:
        centre = rng.choice(sample.xyxy).reshape(2, 2).mean(axis=0)
        corner = centre * scale - rng.uniform(0.1, 0.9, 2) * window
        corner = corner.clip(np.minimum(slack, 0), np.maximum(slack, 0))
    shift = -corner
    flipped = rng.random(2) < (0.5, 0.0 if whole else 0.25)
    scale, shift = np.where(flipped, -scale, scale), np.where(flipped, window - shift, shift)

    # OpenCV's coordinates are those of pixel centres; boxes' are those of pixel edges.
    matrix = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
    width, height = window.astype(int)
    image = cv2.warpAffine(sample.image, matrix, (width, height), borderValue=(GREY,) * 3)
    corners = np.sort(sample.xyxy.reshape(-1, 2, 2) * scale + shift, axis=1)
    visible = corners.clip(0, window)
    area, visible_area = (np.diff(box, axis=1).prod(axis=(1, 2)) for box in (corners, visible))
    xyxy = visible[visible_area > MIN_VISIBLE * area].reshape(-1, 4)
    return Sample(_recolour(image, rng), xyxy.astype(np.float32))


def _recolour(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random saturation (at times none, as under infrared light), tint, contrast and brightness."""
    saturation = 0.0 if rng.random() < 0.15 else rng.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    gain = rng.uniform(0.7, 1.3) * rng.uniform(0.95, 1.05, (3, 1))
    return cv2.transform(image, np.column_stack([gain * mix, np.full(3, rng.uniform(-20, 20))]))
