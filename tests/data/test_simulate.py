import numpy as np
import pytest

from faunabench.data.sequences import find_sequences
from faunabench.data.simulate import simulate
from faunabench.evaluation.overlap import overlaps


@pytest.fixture(scope="module")
def sequence(tmp_path_factory):
    simulate(folder := tmp_path_factory.mktemp("pen"), videos=1, frames=200, animals=8, seed=0)
    return find_sequences(folder)[0]


def test_it_is_labelled_as_simulated(sequence):
    assert sequence.simulated and "simulated" in sequence.name


def test_animals_overlap_and_hide(sequence):
    truth = sequence.truth()
    frames = [truth.xyxy[truth.rows(index)] for index in range(truth.n_frames)]
    assert max(np.triu(overlaps(boxes, boxes), 1).max() for boxes in frames) > 0.3
    assert min(map(len, frames)) < max(map(len, frames)) == 8


def test_the_truth_covers_the_animals_in_the_pixels(sequence):
    truth = sequence.truth()
    inside = total = 0
    for index, pixels in enumerate(sequence.frames()):
        pink = pixels[..., 2].astype(int) - pixels[..., 1] > 30
        boxed = np.zeros_like(pink)
        for left, top, right, bottom in truth.xyxy[truth.rows(index)].round().astype(int):
            boxed[top:bottom, left:right] = True
        inside, total = inside + (pink & boxed).sum(), total + pink.sum()
    assert inside / total > 0.95  # the rest are the tails of hidden animals


def test_the_seed_decides_everything(tmp_path):
    def video(name, seed):
        simulate(tmp_path / name, videos=1, frames=5, animals=3, seed=seed)
        return (tmp_path / name / "simulated-1/video.mp4").read_bytes()

    assert video("first", 1) == video("again", 1) != video("other", 2)
