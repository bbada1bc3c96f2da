import json

import numpy as np
import pytest
import trackeval

SCORES = ["HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW"]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def animal(frames, identity, left=0, flag=1, kind=1):
    return [[frame, identity, left, 0, 10, 10, flag, kind, 1] for frame in frames]


@pytest.fixture
def score(cli, tmp_path):
    def run(truth, tracks, fails=False):
        files = write(tmp_path / "truth.txt", truth), write(tmp_path / "tracks.txt", tracks)
        output = cli("evaluate", *files, "--json", fails=fails)
        return output if fails else json.loads(output)["combined"]

    return run


@pytest.mark.parametrize(
    ("truth", "tracks", "known"),
    [
        ("pigs23", "published", [73.641, 71.039, 76.700, 82.078, 85.372, 28]),
        ("mot17", "MPNTrack", [49.031, 43.745, 54.966, 46.992, 56.275, 23]),
    ],
)
def test_known_scores(cli, shared, truth, tracks, known):
    folder = shared / "data" / truth
    scores = json.loads(cli("evaluate", folder, folder / "trackers" / tracks, "--json"))
    assert [round(scores["combined"][name], 3) for name in SCORES] == known


@pytest.mark.parametrize("kind", [1, 0, -1, 2, 7, 99])
def test_one_switch_halfway_whatever_the_class(score, kind):
    scores = score(animal(range(1, 5), 1, kind=kind), animal([1, 2], 5) + animal([3, 4], 6))
    assert [scores[name] for name in SCORES] == pytest.approx([100 * 0.5**0.5, 100, 50, 75, 50, 1])


def test_a_failed_export_of_the_truth_is_refused(score):
    assert "truth.txt: there is no true box" in score([], animal([1, 2], 1), fails=True)


def test_distractors_are_forgiven_in_mot17_style_truth_only(score):
    tracks = animal([1, 2], 1) + animal([1, 2], 2, left=50)
    ignored = animal([1, 2], 2, left=50, flag=0, kind=7)
    assert score(animal([1, 2], 1, kind=1) + ignored, tracks)["CLR_FP"] == 0
    assert score(animal([1, 2], 1, kind=0) + ignored, tracks)["CLR_FP"] == 2


def test_frames_between_keyframes_are_not_scored(score):
    assert score(animal([1, 11, 21, 31], 1), animal(range(1, 32), 1))["MOTA"] == 100


def test_no_tracks_score_zero(score):
    assert [score(animal([1, 2], 1), [])[name] for name in SCORES] == [0] * 6


def test_tracks_that_would_score_wrongly_are_refused(score):
    truth = animal([1, 2], 1)
    assert "tracks.txt, frame 2: id 1 appears twice" in score(truth, animal([1, 2, 2], 1), True)
    assert "frames count from 0 here, but from 1" in score(truth, animal([0, 1], 1), True)


def test_pooled_and_single_scores_equal_trackevals_own_runner(cli, tmp_path):
    random = np.random.default_rng(0)
    lengths = {"short": 20, "long": 70}
    for name, length in lengths.items():
        places = random.uniform(0, 80, (6, 2)) + random.normal(0, 2, (length, 6, 2)).cumsum(axis=0)
        truth, tracks = [], []
        for (frame, who), _ in np.ndenumerate(places[..., 0]):
            truth.append([frame + 1, who + 1, *places[frame, who], 30, 20, 1, 1, 1])
            found = places[frame, who] + random.normal(0, 3, 2)
            if random.random() < 0.85:
                tracks.append([frame + 1, (who + frame // 15) % 7, *found, 30, 20, 1, -1, -1, -1])
        write(tmp_path / f"truth/{name}/gt/gt.txt", truth)
        write(tmp_path / f"trackers/noisy/data/{name}.txt", tracks)
    ours = json.loads(
        cli("evaluate", tmp_path / "truth", tmp_path / "trackers/noisy/data", "--json")
    )

    folders = {"GT_FOLDER": str(tmp_path / "truth"), "TRACKERS_FOLDER": str(tmp_path / "trackers")}
    dataset = trackeval.datasets.MotChallenge2DBox(
        folders | {"SEQ_INFO": lengths, "SKIP_SPLIT_FOL": True}
    )
    metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
    runner = trackeval.Evaluator({"PLOT_CURVES": False, "LOG_ON_ERROR": None})
    theirs = runner.evaluate([dataset], metrics)[0]["MotChallenge2DBox"]["noisy"]
    for name, row in (ours["sequences"] | {"COMBINED_SEQ": ours["combined"]}).items():
        fields = {k: v for metric in theirs[name]["pedestrian"].values() for k, v in metric.items()}
        expected = [100 * np.mean(fields[key]) for key in SCORES[:-1]] + [fields["IDSW"]]
        assert [row[key] for key in SCORES] == pytest.approx(expected, abs=1e-9)
