"""The compiled HOTA against TrackEval's."""

import numpy as np
import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequences import find_sequences
from faunabench.evaluation.pairing import pair
from faunabench.evaluation.tracks import score_sequences
from faunabench.tuning.hota import pooled_hota, renumbered


def assert_equals_trackeval(pairs):
    expected = score_sequences({str(k): both for k, both in enumerate(pairs)})["combined"]["HOTA"]
    ours = pooled_hota(tuple(map(renumbered, both)) for both in pairs)
    assert ours == pytest.approx(expected, abs=1e-9, rel=0)
    return ours


def crowd(rng, identities, presence):
    """Boxes on a coarse grid: many ties, IoUs right on a threshold, and boxes without area."""
    frames, ids = np.nonzero(rng.random((15, identities)) < presence)
    xywh = rng.integers(0, [3, 2, 4, 3], (len(ids), 4)) * 10
    return Boxes.from_rows(frames + 1, xywh, ids * 7, n_frames=15)


def test_a_track_that_breaks_halfway():
    """Every box is found, so DetA is 1; each half is half of the animal, so AssA is 1/2."""
    frames, xywh = [1, 2, 3, 4], [[0, 0, 10, 10]] * 4
    pairs = [(Boxes.from_rows(frames, xywh, 1), Boxes.from_rows(frames, xywh, [1, 1, 2, 2]))]
    assert pooled_hota(pairs) == pytest.approx(100 * 0.5**0.5)


@pytest.mark.parametrize("seed", range(20))
def test_crowds_with_ties_and_empty_frames(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 16, (2, 2))
    assert_equals_trackeval([(crowd(rng, n, 0.7), crowd(rng, m, 0.5)) for n, m in sizes])


@pytest.mark.parametrize("presence", [(0, 1), (1, 0), (0, 0)])
def test_a_sequence_with_an_empty_side(presence):
    rng = np.random.default_rng(0)
    empty = crowd(rng, 3, presence[0]), crowd(rng, 3, presence[1])
    assert pooled_hota([empty]) == 0
    assert_equals_trackeval([empty, (crowd(rng, 3, 1), crowd(rng, 3, 1))])


@pytest.mark.parametrize(
    ("name", "tracker", "known"), [("pigs23", "published", 73.641), ("mot17", "MPNTrack", 49.031)]
)
def test_real_tracks(shared, name, tracker, known):
    folder = shared / "data" / name
    pairs = [
        pair(
            sequence, sequence.truth(), read_mot(folder / f"trackers/{tracker}/{sequence.name}.txt")
        )
        for sequence in find_sequences(folder)
    ]
    assert assert_equals_trackeval(pairs) == pytest.approx(known, abs=5e-4)
