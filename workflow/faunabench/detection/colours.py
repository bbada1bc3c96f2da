"""YOLOX's change of colours, which MOTRv2 and MOTIP use too."""

import cv2
import numpy as np

HSV_SHIFTS = np.array([5, 30, 30])  # at most


def draw_shifts(rng: np.random.Generator) -> np.ndarray:
    """Of hue, saturation and value. Each is 0 half of the time."""
    return (rng.uniform(-1, 1, 3) * HSV_SHIFTS * rng.integers(2, size=3)).astype(int)


def recoloured(image: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    table = np.arange(256)[:, None] + shifts
    table[:, 0] %= 180
    hsv = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), table.clip(0, 255).astype(np.uint8)[None])
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
