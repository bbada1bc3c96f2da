"""The shape of a simulated animal."""

import numpy as np


def ellipse_boxes(centres: np.ndarray, headings: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """Left, top, width and height round ellipses whose half length and half width are `bodies`."""
    cos, sin = np.cos(headings)[..., None], np.sin(headings)[..., None]
    half = np.hypot(bodies * cos, bodies[..., ::-1] * sin)
    return np.concatenate([centres - half, 2 * half], axis=-1)
