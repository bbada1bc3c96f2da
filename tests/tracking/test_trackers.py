"""The seven trackers, on scenes small enough to work out on paper.

Animals are squares of side 100 in a row, so two that lie d apart have IoU (100 - d) / (100 + d).
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from boxmot11 import make_case, paper_values

from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequences import find_sequences
from faunabench.evaluation.pairing import pair
from faunabench.evaluation.tracks import score_sequences
from faunabench.tracking.method import Cues
from faunabench.tracking.methods import METHODS
from faunabench.tracking.methods.declare import OUTPUT_FILTER

ROOT = Path(__file__).parents[2]
WITHOUT_PIXELS = [name for name in METHODS if name != "mcbyte"]
every_tracker = pytest.mark.parametrize("name", WITHOUT_PIXELS)
every_online_tracker = pytest.mark.parametrize(
    "name", [name for name in WITHOUT_PIXELS if not METHODS[name].offline]
)


class Seen(NamedTuple):
    x: float
    score: float = 0.9
    look: int = 0  # animals of different looks have orthogonal embeddings
    width: float = 100
    height: float = 100


STILL, GONE = [[Seen(0)]], [[]]


def track(name, scene, pans=None, **changes):
    """`scene` lists each frame's detections; `pans`, how far the picture moves in each frame."""
    rows = [(frame, *seen) for frame, found in enumerate(scene, 1) for seen in found]
    frames, x, scores, looks, width, height = np.array(rows).reshape(-1, 6).T
    xywh = np.column_stack([x, 0 * x, width, height])
    detections = Boxes.from_rows(frames, xywh, scores=scores, n_frames=len(scene))
    warps = None if pans is None else np.array([[[1, 0, pan], [0, 1, 0]] for pan in pans], float)
    method = METHODS[name]
    values = resolve(name, method.parameters, changes)
    return method.run(detections, Cues(np.eye(32)[looks.astype(int)], warps), values)


def count_ids(*arguments, **changes):
    return len(set(track(*arguments, **changes).ids))


def last_ids(tracks):
    """The last frame's ids, from left to right."""
    rows = tracks.rows(tracks.n_frames - 1)
    return tracks.ids[rows][tracks.xywh[rows, 0].argsort()].tolist()


@every_tracker
@pytest.mark.parametrize("n_frames", [0, 5])
def test_no_detections_give_no_tracks(name, n_frames):
    tracks = track(name, GONE * n_frames)
    assert (len(tracks), tracks.n_frames) == (0, n_frames)


@pytest.mark.parametrize(
    ("name", "wait"),
    {
        "bytetrack": 1,
        "ocsort": 3,
        "deepocsort": 3,
        "strongsort": 2,
        "botsort": 1,
        "imprassoc": 0,
        "cbiou": 0,
    }.items(),
)
def test_a_late_first_detection_is_written_once_confirmed(name, wait):
    tracks = track(name, GONE * 1000 + STILL * 6 + GONE * 3)
    assert tracks.frames.tolist() == list(range(1001 + wait, 1007))
    assert tracks.n_frames == 1009
    np.testing.assert_allclose(tracks.xywh, [[0, 0, 100, 100]] * (6 - wait), atol=1e-9)


@every_tracker
def test_boxes_without_area_change_nothing(name):
    flat = [Seen(10, width=0), Seen(500, height=0), Seen(900, width=0, height=0)]
    plain = track(name, [[Seen(5 * t)] for t in range(10)])
    tracks = track(name, [[*flat, Seen(5 * t)] for t in range(10)])
    assert set(tracks.ids) == {1}
    np.testing.assert_array_equal(tracks.xywh, plain.xywh)


@every_tracker
def test_animals_that_pass_each_other_keep_their_ids(name):
    scene = [[Seen(10 * t), Seen(405 - 10 * t, look=1)] for t in range(40)]
    assert last_ids(track(name, scene)) == [2, 1]


@pytest.mark.parametrize(
    ("name", "parameter", "gap"),
    [
        *((name, "track_buffer", 11) for name in ("bytetrack", "botsort", "imprassoc")),
        *((name, "max_age", 10) for name in ("ocsort", "deepocsort", "strongsort", "cbiou")),
    ],
)
def test_the_longest_run_of_empty_frames_that_a_track_survives(name, parameter, gap):
    assert count_ids(name, STILL * 60 + GONE * gap + STILL * 5, **{parameter: 10}) == 1
    assert count_ids(name, STILL * 60 + GONE * (gap + 1) + STILL * 5, **{parameter: 10}) == 2


@pytest.mark.parametrize(
    ("name", "changes"),
    [("bytetrack", {}), ("botsort", {}), ("imprassoc", {}), ("ocsort", {"use_byte": True})],
)
def test_a_low_score_continues_a_track_and_starts_none(name, changes):
    scene = STILL * 5 + [[Seen(0, 0.3), Seen(500, 0.3, look=1)]] * 5 + [[Seen(0, 0.05)]]
    tracks = track(name, scene, **changes)
    assert tracks.ids.tolist() == [1] * 10
    assert tracks.scores.tolist() == [0.9] * 5 + [0.3] * 5


@pytest.mark.parametrize("name", ["botsort", "deepocsort", "imprassoc", "strongsort"])
def test_appearance_follows_two_animals_that_trade_places(name):
    scene = [[Seen(0), Seen(15, look=1)]] * 10 + [[Seen(1, look=1), Seen(14, 0.95)]]
    tracks = track(name, scene)
    assert tracks.ids[tracks.scores == 0.95].tolist() == [1]
    if name != "strongsort":
        tracks = track(name, scene, with_reid=False)
        assert tracks.ids[tracks.scores == 0.95].tolist() == [2]


@pytest.mark.parametrize("name", ["botsort", "deepocsort", "imprassoc", "strongsort"])
def test_tracks_follow_a_jolt_of_the_camera(name):
    scene, pans = STILL * 5 + [[Seen(300)]] * 5, [0] * 5 + [300] + [0] * 4
    assert count_ids(name, scene, pans) == 1
    assert count_ids(name, scene, pans, cmc_method="none") == 2


def test_strongsort_refuses_to_run_without_embeddings():
    method = METHODS["strongsort"]
    with pytest.raises(ValueError, match="needs embeddings"):
        method.run(Boxes.from_rows([1], [0, 0, 9, 9]), Cues(), resolve("", method.parameters))


@pytest.mark.parametrize(("name", "n_ids"), [("ocsort", 1), ("deepocsort", 1), ("bytetrack", 2)])
def test_ocsort_finds_an_animal_that_stopped_while_hidden(name, n_ids):
    scene = [[Seen(20 * t)] for t in range(20)] + GONE * 10 + [[Seen(380)]] * 5
    assert count_ids(name, scene) == n_ids


@pytest.mark.parametrize(("inertia", "x"), [(0.2, 204), (0.0, 186)])
def test_ocsort_prefers_a_detection_in_the_tracks_direction(inertia, x):
    # From 190, at 2 a frame: 186 is nearer to the prediction (IoU 0.89 against 0.79), but behind.
    scene = [[Seen(152 + 2 * t)] for t in range(20)] + [[Seen(186), Seen(204)]]
    assert track("ocsort", scene, inertia=inertia, delta_t=1).xywh[-1, 0] == x


@pytest.mark.parametrize(("x", "n_ids"), [(20, 1), (40, 2)])  # IoU 0.67 and 0.43, against 0.55
def test_imprassoc_starts_no_track_on_top_of_another(x, n_ids):
    assert count_ids("imprassoc", STILL * 5 + [[Seen(0), Seen(x, look=1)]] * 5) == n_ids


def test_imprassoc_lets_a_close_low_detection_beat_a_high_one():
    scene = [*STILL * 5, [Seen(0, 0.3), Seen(40, 0.9)]]
    for name, score in ("imprassoc", 0.3), ("bytetrack", 0.9):
        tracks = track(name, scene)
        assert tracks.scores[tracks.ids == 1][-1] == score


@pytest.mark.parametrize(("jump", "n_ids"), [(130, 1), (147, 1), (148, 2)])
def test_cbiou_reaches_as_far_as_its_large_buffer(jump, n_ids):
    # Widened to 180, the boxes have an IoU above 0.1 up to a distance of 180 * 9 / 11 = 147.3.
    assert count_ids("cbiou", [*STILL * 3, [Seen(jump)]]) == n_ids


def test_cbiou_settles_the_small_buffer_first():
    # Unwidened, the best pair is 100 -> 60. Widened to 300, 0 -> 60 and 100 -> 190 sum to more.
    scene = [[Seen(0), Seen(100)]] * 3 + [[Seen(60), Seen(190)]]
    assert last_ids(track("cbiou", scene, small_buffer=1, large_buffer=1)) == [1, 2]
    assert last_ids(track("cbiou", scene, small_buffer=0, large_buffer=1)) == [2, 1]


@pytest.mark.parametrize(
    ("changes", "x"),
    [({"motion_window": 1}, 100), ({"motion_window": 2}, 500), ({}, 350), ({"max_coast": 4}, 200)],
)
def test_cbiou_moves_on_by_its_mean_displacement(changes, x):
    scene = [[Seen(place)] for place in (0, 10, 30, 60, 100)] + GONE * 9
    tracks = track("cbiou", [*scene, [Seen(x) for x in range(0, 600, 50)]], **changes)
    assert tracks.xywh[tracks.ids == 1][-1, 0] == x


@pytest.mark.parametrize("name", ["bytetrack", "botsort", "imprassoc", "strongsort"])
def test_the_detections_box_can_be_written_in_place_of_the_filters(name):
    scene = [*STILL * 5, [Seen(10)]]
    assert 0 < track(name, scene).xywh[-1, 0] < 10
    assert track(name, scene, write_detections=True).xywh[-1].tolist() == [10, 0, 100, 100]


@every_online_tracker
def test_the_output_filter_drops_wide_and_small_boxes(name):
    scene = [[Seen(0, width=150), Seen(500, width=170), Seen(900, width=9, height=9)]] * 5
    assert count_ids(name, scene) == 3
    assert set(track(name, scene, max_aspect=1.6, min_area=100).xywh[:, 2].round()) == {150}


@every_online_tracker
def test_more_tracks_than_were_made_room_for(name):
    scene = [[Seen(1000 * (t // 5))] for t in range(5 * 300)]
    keep = "track_buffer" if "track_buffer" in METHODS[name].parameters else "max_age"
    assert count_ids(name, scene, **{keep: 10**6}) == 300


@every_tracker
def test_any_settings_give_well_formed_tracks_on_a_chaotic_scene(name):
    rng, n_rows = np.random.default_rng(0), 0
    for _ in range(100):
        changes = {}
        for key, parameter in METHODS[name].parameters.items():
            ends = [end for end in parameter.limits if abs(end) <= 1000]
            options = parameter.choices or [parameter.default, *parameter.search, *ends]
            if rng.random() < 0.5:
                changes[key] = options[rng.integers(len(options))]
        scene = [
            [
                Seen(rng.integers(6) * 15, rng.integers(11) / 10, rng.integers(3), *sizes)
                for sizes in rng.choice([0, 1e-3, 30, 100, 100, 100, 1e4], (rng.integers(8), 2))
            ]
            for _ in range(60)
        ]
        tracks = track(name, scene, rng.normal(0, 5, 60), **changes)
        assert np.isfinite(tracks.xywh).all() and (tracks.xywh[:, 2:] > 0).all()
        assert len(set(zip(tracks.frames, tracks.ids, strict=True))) == len(tracks)
        n_rows += len(tracks)
    assert n_rows > 100  # or the checks above would mean little


# The faults of boxmot 11.0.6.


@every_tracker
def test_no_fault_is_on_but_under_the_pigbench_preset(name):
    method = METHODS[name]
    faults = [key for key, parameter in method.parameters.items() if " fault: " in parameter.help]
    for preset in ({}, *(values for key, values in method.presets.items() if key != "pigbench")):
        values = resolve(name, method.parameters, preset)
        assert not any(values[fault] or method.parameters[fault].search for fault in faults)


@pytest.mark.parametrize("name", ["bytetrack", "botsort", "imprassoc"])
def test_drop_revived(name):
    scene = STILL * 5 + GONE * 11 + STILL * 5 + GONE + STILL * 5
    assert count_ids(name, scene, track_buffer=10) == 1
    assert count_ids(name, scene, track_buffer=10, drop_revived=True) == 2


@pytest.mark.parametrize(("start", "gap", "n_ids"), [(10, 20, 1), (60, 2, 1), (60, 3, 2)])
def test_expire_from_start(start, gap, n_ids):
    scene = STILL * start + GONE * gap + STILL * 5
    assert count_ids("imprassoc", scene) == 1
    assert count_ids("imprassoc", scene, expire_from_start=True) == n_ids


@pytest.mark.parametrize(("fault", "exact"), [(False, [True, False]), (True, [False, True])])
def test_previous_score(fault, exact):
    scene = [*STILL * 5, [Seen(10, 1.0)], [Seen(0, 0.6)]]  # a score of 1 leaves no noise
    x = track("imprassoc", scene, previous_score=fault).xywh[-2:, 0]
    assert np.isclose(x, [10, 0]).tolist() == exact


def test_ignore_iou_thresh():
    scene = STILL * 5 + [[Seen(66)]] * 5  # IoU 0.2
    assert count_ids("deepocsort", scene, iou_thresh=0.1) == 1
    assert count_ids("deepocsort", scene, iou_thresh=0.1, ignore_iou_thresh=True) == 2


@pytest.mark.parametrize(("fault", "order"), [(False, [2, 1]), (True, [1, 2])])
def test_matrix_norm(fault, order):
    # Trading places costs each 1/3 of IoU. Appearance repays 0.75, or a fifth of it among 25.
    others = [Seen(1000 * k, look=k) for k in range(2, 25)]
    scene = [[Seen(0), Seen(20, look=1), *others]] * 5 + [[Seen(0, look=1), Seen(20), *others]]
    assert last_ids(track("deepocsort", scene, matrix_norm=fault))[:2] == order


@pytest.mark.parametrize(("fault", "n_ids"), [(False, 1), (True, 2)])
def test_uneven_warps(fault, n_ids):
    # An animal stops while hidden, and so is found only by its last observation.
    ground = [40 * t for t in range(10)] + [None] * 2 + [360] * 5
    scene = [[] if x is None else [Seen(x + 30 * t)] for t, x in enumerate(ground)]
    assert count_ids("deepocsort", scene, [30] * 17, uneven_warps=fault) == n_ids


@pytest.mark.parametrize(("fault", "first"), [(False, 3), (True, 4)])
def test_skip_first_warp(fault, first):
    scene, pans = STILL + [[Seen(300)]] * 4, [0, 300, 0, 0, 0]
    assert track("strongsort", scene, pans, skip_first_warp=fault).frames[0] == first


@pytest.mark.parametrize(("fault", "first"), [(False, 3), (True, 1)])
def test_born_confirmed(fault, first):
    assert track("strongsort", STILL * 5, born_confirmed=fault).frames[0] == first


@pytest.mark.parametrize("name", ["botsort", "imprassoc"])
def test_static_corners(name):
    method = METHODS[name]
    for preset, static in ({}, False), (method.presets["pigbench"], True):
        assert (
            method.wants(resolve(name, method.parameters, preset)).motion.static_corners == static
        )


@pytest.mark.parametrize(
    ("name", "n_rows", "hota", "idf1"),
    [  # boxmot 11.0.6's own results, as `make parity` prints them
        ("bytetrack", 21867, 52.619, 59.730),
        ("ocsort", 24673, 48.847, 54.619),
        ("deepocsort", 18343, 49.975, 55.923),
        ("strongsort", 18815, 57.925, 67.691),
        ("botsort", 19490, 55.510, 65.255),
        ("imprassoc", 18077, 50.958, 57.788),
    ],
)
def test_the_pigbench_preset_gives_boxmots_scores(shared, name, n_rows, hota, idf1):
    pairs, count = {}, 0
    for sequence in find_sequences(shared / "data/mot17"):
        case = make_case(sequence.truth(), read_mot(sequence.path / "det/det_yolox.txt"))
        tracks = METHODS[name].run(case.detections, Cues(case.embeddings), paper_values(name))
        pairs[sequence.name] = pair(sequence, case.truth, tracks)
        count += len(tracks)
    scores = score_sequences(pairs)["combined"]
    assert (count, scores["HOTA"], scores["IDF1"]) == pytest.approx((n_rows, hota, idf1), abs=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_the_manual_lists_every_parameter_with_its_default(name):
    manual = (ROOT / "docs/trackers.md").read_text()
    section = manual.partition(f"### `{name}`")[2].partition("\n#")[0]
    for key, parameter in METHODS[name].parameters.items():
        if " fault: " in parameter.help or key in OUTPUT_FILTER:
            assert f"`{key}`" in manual
        else:
            assert f"| `{key}` | {str(parameter.default).lower()} |" in section


@pytest.mark.parametrize("name", ["cbiou", "botsort"])
@pytest.mark.parametrize(
    ("weight", "other"),
    [("score_weight", {"score": 0.72}), ("bottom_weight", {"height": 102})],
)
def test_continuity_decides_when_two_animals_pass(name, weight, other):
    """They swap places 4 pixels apart, so overlap alone prefers that each stayed."""
    scene = [[Seen(0), Seen(4, **other)]] * 3 + [[Seen(4), Seen(0, **other)]]

    def first_animal_ends_at(**changes):
        unfiltered = {"write_detections": True} if name == "botsort" else {}
        tracks = track(name, scene, **changes, **unfiltered)
        return tracks.xywh[tracks.ids == tracks.ids[0]][-1, 0]

    assert (first_animal_ends_at(), first_animal_ends_at(**{weight: 20})) == (0, 4)
