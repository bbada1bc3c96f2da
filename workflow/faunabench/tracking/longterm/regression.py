"""Linear regression with heavy tails, whose spread depends on features too."""

import math
from typing import NamedTuple

import numpy as np

FLOOR = 0.004  # in body sizes: boxes that agree more closely than this agree no better
PRIOR_SAMPLES = 10.0
TAILS = (1.5, 2.0, 3.0, 4.5, 7.0)  # the degrees of freedom to choose from


class Student(NamedTuple):
    """y - shift @ a, over exp(spread @ b), follows Student's t with `tails` degrees of freedom."""

    shift: np.ndarray
    spread: np.ndarray
    tails: float

    def surprise(self, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.log1p(self.squares(y, a, b) / self.tails)

    def squares(self, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return ((y - a @ self.shift) ** 2 + FLOOR**2) * np.exp(-2 * (b @ self.spread))

    def log_density(self, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        tail = (self.tails + 1) / 2 * self.surprise(y, a, b)
        return log_peak(self.tails) - b @ self.spread - tail


def log_peak(tails: float) -> float:
    """The standard t density's logarithm at 0."""
    return math.lgamma((tails + 1) / 2) - math.lgamma(tails / 2) - math.log(tails * math.pi) / 2


def fit_student(y: np.ndarray, a: np.ndarray, b: np.ndarray, prior: Student) -> Student:
    """Fisher scoring, from the prior and drawn to it. The first column of `b` is all ones."""
    if not len(y):
        return prior
    fit, pull = prior, PRIOR_SAMPLES * np.eye(b.shape[1])
    start = np.log(np.median(prior.squares(y, a, b)) / 0.6) / 2 * len(y) / (len(y) + PRIOR_SAMPLES)
    fit = fit._replace(spread=fit.spread + start * np.eye(b.shape[1])[0])
    information = b.T @ b
    for step in range(5):
        squares, tails = fit.squares(y, a, b), fit.tails
        weights = (tails + 1) / (tails + squares)
        gradient = b.T @ (weights * squares - 1) - pull @ (fit.spread - prior.spread)
        weighted = a.T * (weights * np.exp(-2 * (b @ fit.spread)))
        ridge = PRIOR_SAMPLES * np.eye(a.shape[1])
        fit = Student(
            np.linalg.solve(weighted @ a + ridge, weighted @ y + ridge @ prior.shift),
            fit.spread + np.linalg.solve(2 * tails / (tails + 3) * information + pull, gradient),
            _likeliest_tails(squares) if step == 2 else tails,
        )
    return fit


def _likeliest_tails(squares: np.ndarray) -> float:
    return max(TAILS, key=lambda t: log_peak(t) - (t + 1) / 2 * np.log1p(squares / t).mean())
