"""`longterm` on scenes whose answer is known, and on real recordings."""

import importlib
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.simulate import simulate
from faunabench.data.simulated.arena import Arena
from faunabench.tracking.longterm.flow import cheapest_flow
from faunabench.tracking.method import Cues
from faunabench.tracking.methods.longterm import METHOD

FRAMES = 400


def lanes(animals=3):
    """Rows of frame, left, top, width, height, score and animal. Each sways in its own lane."""
    frame, animal = np.mgrid[1 : FRAMES + 1, :animals].reshape(2, -1)
    left, side = 300 + 100 * np.sin(frame / 40 + animal), np.full(len(frame), 40)
    return np.column_stack([frame, left, 200 * animal, side, side, 0 * left + 0.9, animal])


def detected(rows):
    """With the jitter of a detector, in boxes and scores."""
    return rows + np.random.default_rng(0).normal(0, [0, 1, 1, 1, 1, 0.02, 0], rows.shape)


def without(rows, animal, first, last):
    return rows[(rows[:, 6] != animal) | (rows[:, 0] < first) | (rows[:, 0] > last)]


def track(rows, animals=None, **changes):
    boxes = Boxes.from_rows(rows[:, 0], rows[:, 1:5], scores=rows[:, 5], n_frames=FRAMES)
    values = resolve("longterm", METHOD.parameters, changes)
    return METHOD.run(boxes, Cues(animals=animals), values)


def ids_by_lane(tracks):
    lane = np.rint(tracks.xywh[:, 1] / 200)
    return [len(set(tracks.ids[lane == each])) for each in np.unique(lane)]


def test_with_a_count_an_animal_is_known_after_a_long_absence():
    tracks = track(without(detected(lanes()), 1, 100, 300), animals=3)
    assert ids_by_lane(tracks) == [1, 1, 1] and not tracks.warnings
    assert len(tracks) == 3 * FRAMES - 201  # it was hidden, so nothing is filled in


def test_a_jump_keeps_the_identity():
    rows = detected(lanes())
    rows[(rows[:, 6] == 1) & (rows[:, 0] > 200), 1] += 400
    assert ids_by_lane(track(rows, animals=3)) == [1, 1, 1]


def test_without_a_count_animals_come_and_go():
    rows = without(without(detected(lanes(4)), 0, 101, FRAMES), 3, 1, 300)
    tracks = track(rows)
    assert ids_by_lane(tracks) == [1] * 4 and len(set(tracks.ids)) == 4


@pytest.mark.parametrize("animals", [None, 3])
def test_false_alarms_and_duplicates_are_dropped(animals):
    rows = detected(lanes())
    rng = np.random.default_rng(0)
    stray, inside = rng.choice(rows[60:-60], (2, 60)) * [1, 1, 1, 0.8, 0.8, 0.4, 1]
    stray[:, 1:3] = rng.uniform(0, 900, (60, 2))
    tracks = track(np.r_[rows, stray, inside], animals)
    assert len(tracks) == len(rows) and tracks.scores.min() > 0.7


def test_misses_are_filled_and_marked_by_a_score_of_zero():
    truth, missed = lanes(), np.arange(3 * FRAMES) % 20 == 10
    tracks = track(detected(truth)[~missed], animals=3)
    filled = tracks.select(tracks.scores == 0)
    assert filled.frames.tolist() == truth[missed, 0].tolist()
    np.testing.assert_allclose(filled.xywh, truth[missed, 1:5], atol=3)
    assert len(track(detected(truth)[~missed], animals=3, fill=False)) == (~missed).sum()


def test_smoothing_removes_jitter():
    def error(**changes):
        tracks = track(detected(lanes()), animals=3, **changes)
        in_lanes = np.lexsort((tracks.xywh[:, 1], tracks.frames))
        return np.std(tracks.xywh[in_lanes] - lanes()[:, 1:5])

    assert error(smooth=False) == pytest.approx(1, abs=0.05) and error() < 0.7


@pytest.mark.parametrize(("animals", "message"), [(2, "show 3 or more"), (5, "more than 3")])
def test_a_count_that_the_detections_contradict(animals, message):
    tracks = track(detected(lanes()), animals)
    assert message in tracks.warnings[0] and len(set(tracks.ids)) <= animals


@pytest.mark.parametrize("animals", [1, 4, 9])
def test_exactly_so_many_identities_and_none_in_two_places(animals):
    rng = np.random.default_rng(animals)
    rows = rng.uniform([1, 0, 0, 5, 5, 0.2], [FRAMES, 300, 300, 60, 60, 1], (3000, 6))
    rows[:, 0] = rows[:, 0].round()
    tracks = track(rows, animals)
    assert set(tracks.ids) == set(range(1, animals + 1))
    assert len(set(zip(tracks.frames, tracks.ids, strict=True))) == len(tracks)


@pytest.mark.parametrize("seed", range(5))
def test_the_flow_costs_as_little_as_scipys_assignment(seed):
    n, rng = 30, np.random.default_rng(seed)
    costs, (tails, heads) = rng.normal(0, 1, (n, n)), np.mgrid[:n, n : 2 * n].reshape(2, -1)
    edges = np.r_[tails, n : 2 * n], np.r_[heads, [2 * n] * n], np.r_[costs.ravel(), np.zeros(n)]
    flow = cheapest_flow(*edges, np.ones(n * n + n, int), np.arange(n))
    assert flow @ edges[2] == pytest.approx(costs[linear_sum_assignment(costs)].sum())


@pytest.fixture
def scores(cli, tmp_path):
    """Track and evaluate. Returns each sequence's scores beside its entry in run.json."""

    def run(folder, *options, tracker="longterm"):
        cli("track", folder, "--tracker", tracker, "-o", tmp_path / "out", *options)
        found = json.loads(cli("evaluate", folder, tmp_path / "out", "--json"))["sequences"]
        records = json.loads((tmp_path / "out/run.json").read_text())["sequences"]
        return {name: row | records[name] for name, row in found.items()}

    return run


def test_appearance_counts_only_if_animals_differ(scores, tmp_path):
    arena, results = Arena(width=640, jumps=12), {}
    for marks in (0, 20):
        simulate(tmp_path / str(marks), 1, 600, 21, 0, replace(arena, marks=marks))
        [results[marks]] = scores(tmp_path / str(marks), "--oracle").values()
    [blind] = scores(tmp_path / "0", "--oracle", "--set=with_appearance=false").values()
    assert results[0]["appearance_weight"] == 0 and results[0]["IDF1"] == blind["IDF1"] < 95
    assert 100 - results[20]["IDF1"] < (100 - blind["IDF1"]) / 2


def test_real_clips(scores, shared):
    found = scores(shared / "data/videos", "--oracle", "--animals=truth")
    assert [(row["IDs"], row["IDSW"], row["without"]) for row in found.values()] == [
        (animals, 0, []) for animals in (10, 3, 2)
    ]


@pytest.fixture
def benchmark(shared):
    return importlib.import_module("identities")


def test_a_third_of_the_best_peers_errors_on_the_identity_set(benchmark):
    found, peers = benchmark.identity_scores(1), benchmark.best_peer("identity", "IDF1")
    assert len(found) == 16 and found.mean() >= 95 and (found >= peers[found.index] - 1).all()


def test_five_points_over_the_best_peer_on_real_detections(benchmark):
    assert benchmark.dance_scores().mean() >= 67.1


def test_the_least_confident_tenth_holds_most_wrong_joins(benchmark):
    assert benchmark.count_wrong_joins(benchmark.cases(1))["in the tenth, %"] > 50
