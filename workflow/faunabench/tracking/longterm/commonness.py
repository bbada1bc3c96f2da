"""How likely a box is when nothing is known of it: what every link is measured against."""

import math

import numpy as np

from faunabench.tracking.longterm.regression import Student, fit_student
from faunabench.tracking.longterm.scene import BOTTOM, LEFT, RIGHT, SCORE, TOP, Scene

SAMPLES = 5000


def learn_commonness(scene: Scene) -> tuple[np.ndarray, float]:
    """Each box's log density if it could be anywhere, and the area over which boxes are found."""
    spots = scene.spots
    point, unit = spots["point"], float(np.median(spots["size"]))
    area = float((np.ptp(spots["x"]) + 3 * unit) * (np.ptp(spots["y"]) + 3 * unit))
    height, width = point[:, BOTTOM] - point[:, TOP], point[:, RIGHT] - point[:, LEFT]
    total = -math.log(area) - np.log(height) - np.log(width)
    given = point[:, BOTTOM] / math.sqrt(area)  # seen from the side, what is lower is larger
    few = slice(None, None, len(spots) // SAMPLES + 1)
    for values in (np.log(height), np.log(width), point[:, SCORE]):
        y, ones = values - np.median(values[few]), np.ones((len(spots), 1), np.float32)
        a = np.column_stack([ones, given - np.median(given[few])])
        prior = Student(np.zeros(2), np.array([-2.0]), 3.0)
        total += fit_student(y[few], a[few], ones[few], prior).log_density(y, a, ones)
        given = y
    return total.astype(np.float32), area
