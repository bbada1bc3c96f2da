"""The rules by which scores and words become tracks, on networks that are told what to say."""

import numpy as np
import pytest
import torch

from faunabench.common.parameters import resolve
from faunabench.endtoend.detr.network import Guesses
from faunabench.endtoend.families import FAMILIES
from faunabench.endtoend.recipes import RUNNING, make_recipe

LEFT, RIGHT = [0.2, 0.5, 0.1, 0.1], [0.6, 0.5, 0.1, 0.1]


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def start(family, recipe=None, **values):
    model = FAMILIES[family].build(make_recipe(f"{family}-tiny", {}) | (recipe or {}))
    return model, FAMILIES[family].runtime(model, resolve(family, RUNNING[family], values))


class Motrv2:
    def __init__(self, **values):
        self.model, self.runtime = start("motrv2", {"queries": 0}, **values)

    def step(self, proposed=(), tracked=()):
        """Each is a list of boxes with scores. Returns the ids that are written."""
        boxes, scores = zip(*proposed, *tracked, strict=True)
        logits, boxes = torch.tensor(scores).logit(), torch.tensor(boxes)
        self.model.guess = lambda *_: Guesses(logits[None], boxes[None], torch.ones(len(boxes), 64))
        proposals = torch.tensor([[*box, 1.0] for box, _ in proposed]).reshape(-1, 5)
        return self.runtime.step(None, proposals, 0).ids.tolist()


def test_a_track_is_born_hidden_and_dropped_on_its_twentieth_miss():
    tracker = Motrv2()
    assert tracker.step([(LEFT, 0.59), (RIGHT, 0.61)]) == [1]
    for _ in range(19):
        assert tracker.step(tracked=[(LEFT, 0.4)]) == []
    assert tracker.runtime.tracks.anchors.tolist() == [pytest.approx(RIGHT)]
    assert tracker.step(tracked=[(RIGHT, 0.51)]) == [1]
    for _ in range(20):
        tracker.step(tracked=[(RIGHT, 0.4)])
    assert tracker.step([(RIGHT, 0.9)]) == [2]


@pytest.mark.parametrize("remedy, written", [(False, [3, 1, 2]), (True, [2])])
def test_the_remedy_leaves_an_animal_to_the_query_that_was_there(remedy, written):
    tracker = Motrv2(remedy=remedy)
    tracker.step([(LEFT, 0.9), (RIGHT, 0.9)])
    assert tracker.step([(RIGHT, 0.95)], [(RIGHT, 0.9), (RIGHT, 0.6)]) == written
    if remedy:
        assert tracker.runtime.tracks.anchors[0].tolist() == pytest.approx(LEFT)


class Motip:
    """With three words; the fourth means newborn."""

    def __init__(self, **values):
        self.model, self.runtime = start("motip", {"words": 3}, **values)

    def step(self, *detections):
        """Each is a box, a score and its words' probabilities."""
        boxes, scores, chances = (torch.tensor(each) for each in zip(*detections, strict=True))
        self.model.seq_decoder.id_decoder.forward = lambda *_: chances.log()
        return self.runtime.step((scores, boxes, torch.ones(len(boxes), 64)), None, 0).ids.tolist()


NEW = [0.0, 0, 0, 1]


def test_words_go_one_to_one_and_newborns_need_a_high_score():
    tracker = Motip()
    assert tracker.step((LEFT, 0.9, NEW), (RIGHT, 0.9, NEW), (LEFT, 0.5, NEW)) == [1, 2]
    assert tracker.step((LEFT, 0.4, [0.6, 0.4, 0, 0]), (RIGHT, 0.4, [0.9, 0.1, 0, 0])) == [2, 1]
    conflicts = tracker.runtime.notes()["id_conflicts"]
    assert conflicts["boxes"] == 5 and conflicts["counts"][11] == 1 > conflicts["counts"][13]
    assert tracker.step((LEFT, 0.9, [0.1, 0, 0.9, 0])) == [3]  # a word that is not in the history


def test_the_word_seen_longest_ago_is_used_again_under_a_new_id():
    tracker = Motip()
    assert tracker.step(*[(LEFT, score, NEW) for score in (0.9, 0.7, 0.8, 0.95)]) == [1, 2, 3]
    assert "1 boxes were left out" in tracker.runtime.notes()["warnings"][0]
    assert tracker.step((LEFT, 0.9, [1.0, 0, 0, 0]), (RIGHT, 0.9, NEW)) == [1, 4]
    history = tracker.runtime.history
    assert history.times[history.words == 1].tolist() == [2]
    assert tracker.step((RIGHT, 0.9, [0, 1.0, 0, 0])) == [4]


@pytest.mark.parametrize("remedy, ids", [(False, [2, 1]), (True, [1, 2])])
def test_the_remedy_keeps_the_id_of_a_still_box(remedy, ids):
    tracker = Motip(remedy=remedy)
    tracker.step((LEFT, 0.9, NEW), (RIGHT, 0.9, NEW))
    assert tracker.step((LEFT, 0.9, [0.3, 0.7, 0, 0]), (RIGHT, 0.9, [0.7, 0.3, 0, 0])) == ids


def test_the_history_spans_one_frame_less_than_a_clip():
    tracker = Motip()
    for _ in range(15):
        tracker.step((LEFT, 0.9, [1.0, 0, 0, 0]))
    assert np.array_equal(tracker.runtime.history.times, np.arange(6, 16))
