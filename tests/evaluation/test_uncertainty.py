import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from faunabench.data.boxes import Boxes
from faunabench.data.images import LabelledImage
from faunabench.evaluation.detections import average_precision
from faunabench.evaluation.pooling import DetectionResults, TrackResults
from faunabench.evaluation.tracks import score_sequences
from faunabench.evaluation.uncertainty import compare, holm


class Mean:
    """Results whose one metric is a plain mean, for which there are textbook answers."""

    def __init__(self, numbers):
        self.tallies = np.array(numbers, float)
        self.values = {"mean": self.tallies.mean()}

    def scores(self, weights):
        return {"mean": weights @ self.tallies / weights.sum(axis=1)}

    def merit(self, totals):
        return totals / len(self.tallies)


def compared(units=None, seed=0, **results):
    items = len(next(iter(results.values())).tallies)
    return compare(results, units or list(map(str, range(items))), [{}] * items, seed)


def scenes(random, count):
    images = []
    for number in range(count):
        animals = random.integers(0, 12)
        xywh = np.c_[random.uniform(0, 250, (animals, 2)), random.uniform(20, 90, (animals, 2))]
        crowds = np.array([[0, 0, 120, 120.0]] * (number % 3 == 0)).reshape(-1, 4)
        images.append(LabelledImage(str(number), Path(), 400, 300, xywh, crowds=crowds))
    return images


def detect(random, images, noise):
    found = {}
    for image in images:
        boxes = np.r_[image.xywh, image.xywh[:2], [[10, 10, 30, 30]]]
        found[image.name] = np.c_[random.normal(boxes, noise).clip(1), random.random(len(boxes))]
    return found


def tracked(random, noise, frames):
    frame, identity = np.indices((frames, 3)).reshape(2, -1)
    xywh = np.c_[40 * identity, frame, np.full((len(frame), 2), 30)]
    tracks = Boxes.from_rows(frame + 1, random.normal(xywh, noise), identity + 3 * (frame > 4))
    return Boxes.from_rows(frame + 1, xywh, identity), tracks.select(random.random(len(xywh)) < 0.9)


def test_weighted_ap_equals_hotcoco_on_repeated_images():
    random = np.random.default_rng(0)
    images = scenes(random, 12)
    found = detect(random, images, 3)
    weights = np.r_[np.ones((1, 12), int), random.integers(0, 4, (4, 12))]
    ours = DetectionResults(images, found).scores(weights)
    for row, copies in enumerate(weights):
        repeated = [image for image, n in zip(images, copies, strict=True) for _ in range(n)]
        expected = average_precision(repeated, found)
        assert {name: ours[name][row] for name in ours} == pytest.approx(expected, abs=1e-9)


def test_weighted_tracking_scores_equal_trackeval_on_repeated_videos():
    random = np.random.default_rng(0)
    pairs = {
        name: tracked(random, 3, frames) for name, frames in zip("abc", (8, 20, 12), strict=True)
    }
    pairs["c"] = (pairs["c"][0], pairs["c"][1].select(np.zeros(len(pairs["c"][1]), bool)))
    ours = TrackResults(score_sequences(pairs), list("abc")).scores(np.array([[2.0, 1, 1]]))
    expected = score_sequences(pairs | {"a again": pairs["a"]})["combined"]
    assert list(ours) == ["HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW"]
    for name, values in ours.items():
        assert values[0] == pytest.approx(expected[name], abs=1e-9)


def test_the_paired_test_equals_swapping_videos_under_trackeval():
    random = np.random.default_rng(3)
    runs = [{name: tracked(random, noise, 8) for name in "abcd"} for noise in (2.0, 2.1)]

    def gap(swaps):
        first, second = (
            score_sequences(
                {n: runs[side ^ swap][n] for n, swap in zip("abcd", swaps, strict=True)}
            )
            for side in (0, 1)
        )
        return abs(first["combined"]["HOTA"] - second["combined"]["HOTA"])

    gaps = np.array([gap((*swaps, 0)) for swaps in itertools.product((0, 1), repeat=3)])
    x, y = (TrackResults(score_sequences(run), list("abcd")) for run in runs)
    pair = compared(x=x, y=y)["pairs"].iloc[0]
    assert pair["difference"] == pytest.approx(gaps[0])
    assert 1 / 8 < pair["p"] == np.mean(gaps >= gaps[0]) < 1


@pytest.mark.parametrize(("count", "tolerance"), [(9, 1e-12), (16, 0.02)])
def test_p_equals_scipys_permutation_test(count, tolerance):
    x, y = np.random.default_rng(count).normal([[0.4], [0]], 1, (2, count))
    expected = stats.permutation_test(
        (x - y,), np.mean, permutation_type="samples", n_resamples=1e6
    )
    p = compared(x=Mean(x), y=Mean(y))["pairs"]["p"][0]
    assert p == pytest.approx(expected.pvalue, abs=tolerance)


@pytest.mark.parametrize("count", [2, 3, 25])
def test_the_interval_of_a_mean_is_students(count):
    numbers = np.random.default_rng(0).normal(50, 1, count)
    expected = stats.ttest_1samp(numbers, 0).confidence_interval()
    row = compared(x=Mean(numbers))["intervals"].iloc[0]
    assert row["high"] - row["low"] == pytest.approx(expected.high - expected.low, rel=0.04)


def test_more_frames_of_the_same_videos_add_no_certainty():
    few = compared(x=Mean([1, 5, 9]), y=Mean([0, 3, 4]))
    frames = {"x": Mean([1, 5, 9] * 50), "y": Mean([0, 3, 4] * 50)}
    many = compared(units=list("012") * 50, **frames)
    assert many["pairs"]["p"][0] == 2 / 2**3
    assert many["intervals"].equals(few["intervals"])


def test_one_unit_gives_no_interval_and_no_p():
    tables = compared(units=["video"] * 2, x=Mean([1, 2]), y=Mean([3, 4]))
    assert tables["intervals"][["low", "high"]].isna().all(axis=None)
    pair = tables["pairs"].iloc[0]
    assert pair[["better", "worse", "difference"]].tolist() == ["y", "x", 2]
    assert pair[["low", "high", "p", "p_holm"]].isna().all()


def test_detectors_differ_by_their_boxes_and_not_by_their_scale_of_scores():
    random = np.random.default_rng(0)
    images = scenes(random, 10)
    good = detect(random, images, 1)
    found = {
        "good": good,
        "timid": {name: rows * [1, 1, 1, 1, 0.01] for name, rows in good.items()},
        "poor": detect(random, images, 6),
        "blind": {},
    }
    tables = compared(**{label: DetectionResults(images, each) for label, each in found.items()})
    pairs = tables["pairs"].set_index(["better", "worse"])
    assert pairs.loc["good", "timid"][["difference", "low", "high", "p"]].tolist() == [0, 0, 0, 1]
    assert pairs.loc["good", "poor"]["low"] > 0
    assert pairs.loc["good", "poor"]["p"] < 0.01


def test_the_stand_in_for_ap_follows_ap():
    random = np.random.default_rng(0)
    images = scenes(random, 60)
    for noise in (1, 3, 6):
        results = DetectionResults(images, detect(random, images, noise))
        merit = results.merit(results.tallies.sum(axis=0)[None])
        assert merit[0] == pytest.approx(results.values["AP"], abs=2)


def test_a_group_without_animals_has_no_ap():
    image = LabelledImage("a", Path(), 99, 99, np.array([[0, 0, 9, 9.0]]))
    images = [image, replace(image, name="b", xywh=np.zeros((0, 4)))]
    results = {"x": DetectionResults(images, {"a": np.array([[0, 0, 9, 9, 1.0]])})}
    groups = compare(results, ["a", "b"], [{"pen": "full"}, {"pen": "vacant"}], 0)["groups"]
    assert groups["AP"].tolist() == pytest.approx([100, np.nan], nan_ok=True)


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])
