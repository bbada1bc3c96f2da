"""What the id decoder is asked about a clip, with trajectories dropped and switched."""

import math
from typing import NamedTuple

import numpy as np


class Quiz(NamedTuple):
    """Rows refer to the clip's tokens."""

    history: np.ndarray  # rows
    words: np.ndarray  # of the history
    asked: np.ndarray  # rows
    answers: np.ndarray  # the word of each that is asked; the last word means newborn


def draw_quiz(
    ids: np.ndarray,
    times: np.ndarray,
    rng: np.random.Generator,
    *,
    words: int,
    drop: float,
    switch: float,
) -> Quiz:
    """`ids` and `times` give each token's animal and frame. Animals beyond `words` are left out."""
    animals, animal = np.unique(ids, return_inverse=True)
    frames = times.max(initial=0) + 1
    grid = np.full((len(animals), frames), -1)
    grid[animal, times] = np.arange(len(ids))
    grid = rng.permutation(grid)[:words]
    word = rng.permutation(words)[: len(grid), None]
    written = np.where(grid >= 0, word, words)[:, :-1]

    for index in np.flatnonzero(rng.random(len(grid)) < drop):
        start = rng.integers(frames)
        grid[index, start : start + math.ceil((frames - 1 - start) * rng.random())] = -1
    known = np.logical_or.accumulate(grid >= 0, axis=1)[:, :-1]
    history, asked = grid[:, :-1].copy(), grid[:, 1:]
    for column in history.T:
        picked = np.flatnonzero(rng.random(len(column)) < switch)
        if len(picked) == 1:
            picked = np.unique([picked[0], rng.integers(len(column))])
        column[picked] = rng.permutation(column[picked])
    answers = np.where(known, word, words)
    return Quiz(
        history[history >= 0], written[history >= 0], asked[asked >= 0], answers[asked >= 0]
    )
