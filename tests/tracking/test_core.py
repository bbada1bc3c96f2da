"""The trackers' shared parts, against SciPy, brute force and textbook formulas."""

import math

import numpy as np
import pytest
import scipy.optimize

from faunabench.common.compiled import kernel
from faunabench.tracking.core import geometry, kalman, records
from faunabench.tracking.core.launch import new_store
from faunabench.tracking.core.matching import match
from faunabench.tracking.core.neighbours import find_touching
from faunabench.tuning.assignment import linear_sum_assignment


def box(*edges):
    return np.rec.array([edges], records.BOX)[0]


@kernel
def filter_step(track, seen, warp, trust):
    if track.hits == 0:
        kalman.start(track, seen, kalman.XYWH)
    else:
        kalman.predict(track, kalman.XYWH)
        kalman.follow_camera(track, warp)
        kalman.correct(track, seen, kalman.XYWH, trust)
    track.hits += 1


@kernel
def compiled_match(store, pairs):
    match(store, pairs, 0.0)


@kernel
def compiled_find_touching(windows, spots, reach, cells, pairs):
    return find_touching(windows, spots, reach, cells, pairs)


@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_dense_assignment_equals_scipys_even_on_ties(levels):
    rng = np.random.default_rng(levels)
    for _ in range(300):
        cost = rng.integers(0, levels, rng.integers(0, 9, 2)) / levels
        expected = scipy.optimize.linear_sum_assignment(cost)
        np.testing.assert_array_equal(linear_sum_assignment(cost), expected)


@pytest.mark.parametrize("density", [0.1, 0.4, 1.0])
@pytest.mark.parametrize("levels", [3, 10**6])
def test_sparse_matching_gains_as_much_as_scipys(density, levels):
    rng = np.random.default_rng(levels)
    for _ in range(200):
        shape = rng.integers(1, 16, 2)
        listed = rng.random(shape) < density
        gain = rng.integers(-levels // 3, levels, shape) / levels * listed
        store = new_store(16, 16, 0, (1, 0))
        store.tracks["detection"] = store.detections["track"] = records.NONE
        pairs = store.pairs[: listed.sum()]
        (pairs["track"], pairs["detection"]), pairs["gain"] = listed.nonzero(), gain[listed]

        compiled_match(store, pairs)

        tracks = np.flatnonzero(store.tracks["detection"] >= 0)
        detections = store.tracks["detection"][tracks]
        best = gain.clip(0)[scipy.optimize.linear_sum_assignment(gain.clip(0), maximize=True)]
        assert store.detections["track"][detections].tolist() == tracks.tolist()
        assert (gain[tracks, detections] > 0).all()
        assert gain[tracks, detections].sum() == pytest.approx(best.sum())


@pytest.mark.parametrize("reach", [0.0, 0.4])
@pytest.mark.parametrize("largest", [10, 100, 2000])
def test_the_grid_finds_the_pairs_that_brute_force_does(reach, largest):
    rng = np.random.default_rng(largest)
    corners, sizes = rng.uniform(-500, 500, (2, 200, 2)), rng.uniform(1, largest, (2, 200, 2))
    spots = np.zeros((2, 200), records.SPOT)
    spots["owner"] = np.arange(200)
    for name, edge in zip(records.BOX.names, np.dstack([corners, corners + sizes]).T, strict=True):
        spots["box"][name] = edge.T
    pairs = np.zeros(201 * 200, records.PAIR)

    count = compiled_find_touching(spots[0], spots[1], reach, np.zeros(200, int), pairs)

    low, high = corners[1] - reach * sizes[1], corners[1] + (1 + reach) * sizes[1]
    touch = (corners[0, :, None] < high) & (low < (corners[0] + sizes[0])[:, None])
    expected = list(map(tuple, np.argwhere(touch.all(axis=2))))
    assert expected
    assert sorted(pairs[["track", "detection"]][:count].tolist()) == expected


# The boxes meet in 2 x 1 and cover 8 + 16 - 2. Their hull is 6 x 5; their centres lie (2, 2) apart.
ASPECT = (2 / math.pi * (math.atan(2) - math.atan(1))) ** 2


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("iou", 2 / 22),
        ("hmiou", 2 / 22 * 1 / 5),
        ("giou", (2 / 22 - 8 / 30 + 1) / 2),
        ("diou", (2 / 22 - 8 / 61 + 1) / 2),
        ("ciou", (2 / 22 - 8 / 61 - ASPECT**2 / (20 / 22 + ASPECT) + 1) / 2),
    ],
)
def test_overlap_measures(kind, expected):
    a, b = box(0, 0, 4, 2), box(2, 1, 6, 5)
    measured = geometry.similarity(a, b, geometry.iou(a, b, 0), geometry.OVERLAPS.index(kind))
    assert measured == pytest.approx(expected)


def test_buffered_iou_widens_both_boxes():
    a, b = box(0, 0, 10, 10), box(12, 0, 22, 10)
    assert geometry.iou(a, b, 0) == 0
    assert geometry.iou(a, b, 0.3) == pytest.approx(4 / 28)  # from -3 to 13, and from 9 to 25


@pytest.mark.parametrize("trust", [0.0, 0.8])
def test_the_split_filter_equals_a_textbook_one_of_eight_states(trust):
    rng = np.random.default_rng(0)
    step, see = np.eye(8) + np.eye(8, k=4), np.eye(4, 8)
    warp = np.array([[1.01, -0.02, 3], [0.02, 1.01, -2]])
    turn = np.kron(np.eye(4), warp[:, :2])

    def noise(position, velocity):
        return np.diag((np.tile(mean[2:4], 4) * np.repeat([position / 20, velocity / 160], 4)) ** 2)

    mean = np.array([100.0, 50, 40, 20, 0, 0, 0, 0])
    covariance = noise(2, 10)
    track = np.zeros(1, records.TRACK).view(np.recarray)[0]
    filter_step(track, box(80, 40, 120, 60), warp, trust)
    for _ in range(20):
        mean, covariance = step @ mean, step @ covariance @ step.T + noise(1, 1)
        mean, covariance = turn @ mean, turn @ covariance @ turn.T
        mean[:2] += warp[:, 2]
        x, y, w, h = measured = mean[:4] + rng.normal(0, 2, 4)
        spread = see @ (covariance + noise(1 - trust, 0)) @ see.T
        gain = covariance @ see.T @ np.linalg.inv(spread)
        mean, covariance = mean + gain @ (measured - mean[:4]), covariance - gain @ spread @ gain.T

        filter_step(track, box(x - w / 2, y - h / 2, x + w / 2, y + h / 2), warp, trust)

        np.testing.assert_allclose(geometry.centred(track.box), mean[:4], rtol=1e-9)
