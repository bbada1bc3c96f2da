import numpy as np
import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.sequences import find_sequences
from faunabench.data.simulated.arena import Arena
from faunabench.evaluation.events import count_events, identity_counts
from faunabench.evaluation.pairing import read_pairs
from faunabench.evaluation.tracks import score_sequences


def events(*lefts):
    """Each animal's left edge in each frame, or None. Boxes are 10 pixels wide."""
    rows = [
        (frame, [left, 0, 10, 10], animal)
        for animal, own in enumerate(lefts)
        for frame, left in enumerate(own, 1)
        if left is not None
    ]
    return count_events(Boxes.from_rows(*zip(*rows, strict=True)))


@pytest.mark.parametrize(
    ("path", "jumps"),
    [([0, 15], 0), ([0, 16], 1), ([0, None, None, 16], 1), ([0, None, None, None, 16], 0)],
)
def test_a_jump_is_far_and_fast(path, jumps):
    assert events(path)["jumps"] == jumps


@pytest.mark.parametrize(("later", "simultaneous"), [(5, 2), (6, 0)])
def test_simultaneous_jumps(later, simultaneous):
    found = events([0] + [50] * 9, [500] * (1 + later) + [550] * (9 - later))
    assert (found["jumps"], found["simultaneous_jumps"]) == (2, simultaneous)


def test_an_occlusion_is_counted_once_while_it_lasts():
    assert events([0] * 7, [9, 5, 4, 3, 6, 4, 9])["occlusions"] == 2


def test_idf1_over_time_is_trackevals_on_the_shortened_video(shared):
    sequences = find_sequences(shared / "data/pigs23")
    [pair] = read_pairs(sequences, shared / "data/pigs23/trackers/published").values()
    lengths = np.array([300, 1260])
    for length, (right, total) in zip(lengths, identity_counts(*pair, lengths), strict=True):
        shortened = tuple(boxes.select(boxes.frames <= length) for boxes in pair)
        expected = score_sequences({"": shortened})["combined"]["IDF1"]
        assert 100 * right / total == pytest.approx(expected)


def test_the_simulated_arena_has_waspmots_head_counts_and_jumps():
    truths = [Arena().make(np.random.default_rng(n), n, 200, 21)[0] for n in range(10)]
    counts = [count_events(truth) for truth in truths]
    tracks = [each["tracks"] for each in counts]
    assert (min(tracks), max(tracks), sum(tracks)) == (15, 28, 214)
    assert 2 < sum(each["jumps"] for each in counts) / 214 < 4  # of 4, as short leaps do not count
