"""Every score equals that of TrackEval's metric classes, also on ties, gaps and empty sides."""

import numpy as np
import pytest
from trackeval_peer import trackevals_scores

from faunabench.data.boxes import Boxes
from faunabench.evaluation.tracks import score_sequences


def scene(rng, on_a_grid):
    """A crowd that walks, and tracks that miss, stray and switch."""
    frames, animals = rng.integers(1, 40), rng.integers(1, 9)
    places = rng.uniform(-20, 40, (animals, 2)) + rng.normal(0, 2, (frames, animals, 2)).cumsum(0)
    pair = []
    for noise, pace in ((0, frames), (3, rng.integers(3, 20))):
        present = rng.random((frames, animals)) < rng.choice([0, 0.6, 0.9, 0.9, 1, 1])
        present[rng.random(frames) < 0.1] = False
        time, who = np.nonzero(present)
        xywh = np.c_[places[present], np.full((len(who), 2), 30)] + rng.normal(
            0, noise, (len(who), 4)
        )
        xywh = (xywh / 10).round() * 10 if on_a_grid else xywh
        ids = 3 * ((who + time // pace) % (animals + 1))
        pair.append(Boxes.from_rows(time + 1, xywh, ids, n_frames=frames))
    return tuple(pair)


@pytest.mark.parametrize("seed", range(60))
def test_every_score(seed):
    rng = np.random.default_rng(seed)
    pairs = {name: scene(rng, on_a_grid=seed % 2) for name in "abc"}
    combined, theirs = trackevals_scores(pairs)
    ours = score_sequences(pairs)
    for row, expected in [
        (ours["combined"], combined),
        *((ours["sequences"][n], theirs[n]) for n in pairs),
    ]:
        assert len(row) == 21
        for key, value in row.items():
            factor = 100 if isinstance(value, float) else 1
            assert value == pytest.approx(factor * np.mean(expected[key]), abs=1e-9), key
