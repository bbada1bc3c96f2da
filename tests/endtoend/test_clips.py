import numpy as np
import pytest

from faunabench.endtoend.augmentation import WHOLE, augment, fitted_size, pseudo_track
from faunabench.endtoend.clips import Frame, clip_frames, clip_starts
from faunabench.endtoend.motip.trajectories import draw_quiz
from faunabench.endtoend.recipes import make_recipe

MOTRV2, MOTIP = (make_recipe(name, {"size": 200}) for name in ("motrv2", "motip"))


def test_strides_and_starts():
    rng = np.random.default_rng(0)
    assert (len(clip_starts(100, MOTRV2)), len(clip_starts(100, MOTIP))) == (95, 61)
    assert {clip_frames(0, 100, MOTRV2, rng)[1] for _ in range(300)} == set(range(1, 12))
    assert {clip_frames(94, 100, MOTRV2, rng)[-1] for _ in range(100)} == {98, 99}
    assert {clip_frames(0, 100, MOTIP, rng)[-1] for _ in range(100)} == {39, 78}
    assert clip_frames(0, 7, MOTIP, rng).tolist() == list(range(7))


def test_the_size_at_inference():
    assert fitted_size((1920, 1080), 800, 800) == (1422, 800)
    assert fitted_size((3072, 1000), 800, 800) == (1536, 500)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("still", [False, True])
def test_boxes_and_proposals_stay_on_their_animal(seed, still):
    rng, image = np.random.default_rng(seed), np.zeros((200, 320, 3), np.uint8)
    image[70:120, 100:180] = 255
    box = np.array([[100.0, 70, 180, 120]])
    frame = Frame(image, box, np.array([7]), np.column_stack([box, [0.8]]))
    windows = pseudo_track(frame, MOTRV2, rng) if still else [WHOLE] * 2
    frames = augment([frame] * len(windows), windows, MOTRV2, rng)
    assert len({each.image.shape for each in frames}) == 1
    for each in frames:
        rows, columns = np.nonzero(each.image.max(axis=2) > 127)
        drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        limits = np.tile(each.image.shape[1::-1], 2)
        assert each.xyxy[0].clip(0, limits) == pytest.approx(drawn, abs=1)
        assert each.proposals[0] == pytest.approx([*each.xyxy[0], 0.8]) and each.ids == [7]
    assert still == (not np.allclose(frames[0].xyxy, frames[-1].xyxy))


def test_a_box_that_leaves_a_pseudo_track_is_dropped():
    frame = Frame(np.zeros((100, 100, 3), np.uint8), np.array([[0.0, 0, 9, 9]]), np.array([0]))
    windows = [WHOLE, np.array([0.1, 0.1, 1, 1])]
    frames = augment([frame] * 2, windows, MOTIP, np.random.default_rng(0))
    assert [len(each.ids) for each in frames] == [1, 0]


def quiz(seed=0, words=50, drop=0, switch=0):
    """Animal 5 is in all of six frames, and animal 8 arrives in the third."""
    ids, times = np.array([5] * 6 + [8] * 4), np.r_[0:6, 2:6]
    rng = np.random.default_rng(seed)
    return ids, times, draw_quiz(ids, times, rng, words=words, drop=drop, switch=switch)


def test_an_animal_is_newborn_until_the_history_has_it():
    for seed in range(40):
        ids, times, (history, words, asked, answers) = quiz(seed, drop=seed % 2)
        for row, answer in zip(asked, answers, strict=True):
            earlier = words[(ids[history] == ids[row]) & (times[history] < times[row])]
            assert {answer} == (set(earlier) or {50})
    assert len(quiz()[2].asked) == 9
    assert min(len(quiz(seed, drop=1)[2].history) for seed in range(20)) < 5


def test_a_switch_puts_an_animal_under_another_word_in_the_history_alone():
    ids, _, (history, words, asked, answers) = quiz(switch=1, seed=1)
    assert len(set(words[ids[history] == 5])) > 1
    assert len(set(answers[ids[asked] == 5])) == 1


def test_animals_beyond_the_dictionary_are_left_out():
    ids, _, drawn = quiz(words=1)
    assert len(set(ids[drawn.asked])) == 1
