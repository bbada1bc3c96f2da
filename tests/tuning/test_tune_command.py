"""`faunabench tune` on simulated boxes."""

import csv
import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml

from faunabench.common.errors import InputError
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.settings import choose_settings
from faunabench.tuning.objective import Objective
from faunabench.tuning.space import search_space

TRACKER = "bytetrack"


def write_herd(folder, seed):
    """Eight animals wander for 120 frames. Detections are jittered, unsure, and often missing."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(100, 300, (8, 2)) + rng.normal(0, 0.4, (120, 8, 2)).cumsum(0).cumsum(0)
    truth = np.array([[t + 1, a, *corners[t, a], 50, 50, 1] for t in range(120) for a in range(8)])
    found = truth[rng.random(len(truth)) < 0.8]
    found[:, 1] = -1
    found[:, 2:6] += rng.normal(0, 3, (len(found), 4))
    found[:, 6] = rng.uniform(0.2, 0.7, len(found))
    for table, rows in (("gt", truth), ("det", found)):
        (folder / table).mkdir(parents=True)
        np.savetxt(folder / table / f"{table}.txt", rows, fmt="%.2f", delimiter=",")


@pytest.fixture
def herds(tmp_path):
    for seed, name in enumerate(("a", "b")):
        write_herd(tmp_path / "herds" / name, seed)
    return tmp_path / "herds"


@pytest.fixture
def tune(cli, herds, tmp_path):
    """Tune on the herds. Returns the rows of trials.csv."""

    def run(output, trials, *options, tracker=TRACKER):
        folder = tmp_path / output
        cli("tune", herds, "--tracker", tracker, "--trials", trials, "-o", folder, *options)
        return list(csv.DictReader((folder / "trials.csv").read_text().splitlines()))

    return run


@pytest.fixture
def scored(monkeypatch):
    """The values of each trial that this process really runs."""
    calls, call = [], Objective.__call__
    monkeypatch.setattr(Objective, "__call__", lambda *both: calls.append(both[1]) or call(*both))
    return calls


def test_the_best_values_reproduce_their_score_and_beat_the_defaults(cli, tune, herds, tmp_path):
    trials = tune("out", 30, "--set", "track_buffer=17")
    best = yaml.safe_load((tmp_path / "out/best.yaml").read_text())
    assert best["track_buffer"] == 17
    assert "track_buffer" not in trials[0]

    def hota(*options):
        cli("track", herds, "--tracker", TRACKER, "-o", tmp_path / "tracks", *options)
        return json.loads(cli("evaluate", herds, tmp_path / "tracks", "--json"))["combined"]["HOTA"]

    scores = [float(trial["HOTA_on_tuning_data"]) for trial in trials]
    assert len(scores) == 30
    # Tracks are rounded when they are written.
    assert hota("--set", "track_buffer=17") == pytest.approx(scores[0], abs=0.05)
    assert hota("--params", tmp_path / "out/best.yaml") == pytest.approx(max(scores), abs=0.05)
    assert max(scores) > scores[0] + 1
    for plot in ("progress", "importance"):
        assert (tmp_path / f"out/{plot}.png").read_bytes().startswith(b"\x89PNG")


def test_the_seed_decides_the_trials_whatever_the_number_of_workers(tune):
    alone = tune("alone", 22)
    assert tune("together", 22, "--workers", 2) == alone
    assert tune("reseeded", 3, "--seed", 1)[1] != alone[1]


def test_a_longer_search_runs_only_the_new_trials(tune, scored, tmp_path):
    tune("short", 13, "--state", tmp_path / "state")
    longer = tune("long", 20, "--state", tmp_path / "state")
    assert len(scored) == 20
    assert longer == tune("fresh", 20)


def test_a_killed_search_resumes_as_if_it_had_never_stopped(tune, herds, scored, tmp_path):
    command = "tune", herds, "--tracker", TRACKER, "--trials", "9999", "-o", tmp_path / "out"
    with subprocess.Popen([sys.executable, "-m", "faunabench", *command]) as process:
        while len(list(tmp_path.glob("out/state/*/*.json"))) < 12 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "out/best.yaml").exists()
    resumed = tune("out", 40)
    assert len(scored) <= 40 - 12
    assert resumed == tune("whole", 40)


def test_trials_of_other_data_or_settings_are_not_reused(tune, herds, scored):
    for count, options in enumerate([(), ("--oracle",), ("--only", "a"), ("--preset", "pigbench")]):
        tune("out", 1, *options)
        assert len(scored) == count + 1
    truth = herds / "a/gt/gt.txt"
    truth.write_text(truth.read_text().replace("50.00", "51.00", 1))
    tune("out", 1)
    assert len(scored) == 5


@pytest.mark.parametrize("scores_alike", [True, False])
def test_an_earlier_releases_trials_are_taken_over_if_they_hold(
    tune, scored, tmp_path, scores_alike
):
    whole = tune("out", 25)
    [folder] = tmp_path.glob("out/state/*")
    (folder / "release").unlink()  # as 0.2.0 left it
    for file in () if scores_alike else folder.iterdir():
        trial = json.loads(file.read_text())
        if trial["parameters"] != scored[0]:
            file.write_text(json.dumps(trial | {"hota": trial["hota"] + 1e-6}))
    folder.rename(folder.with_name("hash of other code"))
    scored.clear()
    assert tune("out", 25) == whole
    assert len(scored) == 1 + 1 + 8 if scores_alike else len(scored) >= 25


def test_a_store_of_an_unknown_version_is_refused(cli, tune, herds, tmp_path):
    tune("out", 1)
    next(tmp_path.glob("out/state/*/*.json")).write_text('{"version": 9}')
    line = cli("tune", herds, "--tracker", TRACKER, "-o", tmp_path / "out", fails=True)
    assert "trial version 9 is unknown" in line


def test_what_was_tuned_on_is_recognised_by_content(cli, tune, herds, tmp_path):
    tune("out", 1, "--only", "a")
    shutil.copytree(herds / "a", herds / "unlabelled", ignore=shutil.ignore_patterns("gt"))
    (herds / "a").rename(herds / "renamed")
    (herds / "b").rename(herds / "a")
    truth = herds / "renamed/gt/gt.txt"  # shortened, and one label corrected
    truth.write_text("\n".join(truth.read_text().splitlines()[:800]).replace("50.00", "51.00", 1))

    def marked(*options):
        params = "--params", tmp_path / "out/best.yaml"
        cli("track", herds, "--tracker", TRACKER, *params, "-o", tmp_path / "tracks", *options)
        records = json.loads((tmp_path / "tracks/run.json").read_text())["sequences"]
        return {name for name, record in records.items() if record["tuned_on"]}

    assert marked() == {"renamed", "unlabelled"}
    shutil.rmtree(tmp_path / "tracks")
    assert marked("--oracle", "--only", "a", "--only", "renamed") == {"renamed"}


def test_simulated_data_is_marked(tune, herds, tmp_path):
    (herds / "b/seqinfo.ini").write_text("[Sequence]\nsimulated=true\n")
    for name in "ab":
        tune(name, 1, "--only", name)
        tuning = yaml.safe_load((tmp_path / name / "best.yaml").read_text())["tuning"]
        assert tuning["simulated"] == (name == "b")


def test_a_sequence_without_truth_is_refused(cli, herds, tmp_path):
    shutil.rmtree(herds / "b/gt")
    assert "gt" in cli("tune", herds, "--tracker", TRACKER, "-o", tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()


def test_the_space_holds_the_start_and_leaves_the_cues_alone():
    start = choose_settings(find_tracker("boxmot:botsort"), overrides={"match_thresh": 0.95})
    space = search_space(start, fixed=["track_buffer"], has_embeddings=True)
    assert (space["match_thresh"].low, space["match_thresh"].high) == (0.1, 0.95)
    assert not {"use_cmc", "cmc_method", "use_embeddings", "track_buffer"} & set(space)
    assert "appearance_thresh" in space
    assert "appearance_thresh" not in search_space(start, fixed=[], has_embeddings=False)


def test_a_tracker_that_fails_at_the_start_ends_the_search(cli, herds, tmp_path):
    """With these, OccluBoost raises scores above 1 and then refuses its own output."""
    failing = "--set", "use_sb=false", "--set", "use_vt=false", "--oracle", "--trials", 1
    command = "tune", herds, "--only", "a", "--tracker", "boxmot:occluboost", "-o", tmp_path / "out"
    assert "at the starting values, boxmot:occluboost failed" in cli(*command, *failing, fails=True)


def test_values_that_make_a_tracker_fail_do_not_end_the_search(tune, monkeypatch):
    call = Objective.__call__

    def fragile(objective, values):
        if values["track_buffer"] > 30:
            raise InputError("it failed")
        return call(objective, values)

    monkeypatch.setattr(Objective, "__call__", fragile)
    trials = tune("out", 30)
    unscored = [not trial["HOTA_on_tuning_data"] for trial in trials]
    assert unscored == [int(trial["track_buffer"]) > 30 for trial in trials]
    assert any(unscored)


def test_boxmots_trackers_can_be_tuned(tune):
    trials = tune("out", 3, "--only", "a", tracker="boxmot:ocsort")
    assert trials[0]["max_age"] == "30"
    assert len({trial["HOTA_on_tuning_data"] for trial in trials}) > 1


@pytest.mark.long
def test_slurm_arrays_give_the_same_trials(slurm, tune, scored):
    options = "--slurm", "--workers", 2, "--partition", "cpu", "--account", "research"
    on_cluster = tune("cluster", 14, *options)
    assert not scored
    assert on_cluster == tune("local", 14)


@pytest.mark.long
def test_a_job_that_slurm_refuses_gets_one_line(slurm, cli, herds, tmp_path):
    options = "--slurm", "--partition", "absent", "-o", tmp_path / "out"
    assert "invalid partition" in cli("tune", herds, "--tracker", TRACKER, *options, fails=True)
