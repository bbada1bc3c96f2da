"""`faunabench track`, the catalog and boxmot's trackers, on sequences without frames."""

import json
import subprocess
import sys

import numpy as np
import pytest
import yaml

from faunabench.data.formats.mot import read_mot
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.settings import choose_settings


def write_walkers(folder, first_frame=1):
    """Two animals that walk right for 20 frames, far apart."""
    rows = "".join(
        f"{first_frame + t},{animal},{10 + 2 * t},{200 * animal},40,60,1,1,1\n"
        for t in range(20)
        for animal in (1, 2)
    )
    for table in ("gt", "det"):
        (folder / table).mkdir(parents=True)
        (folder / table / f"{table}.txt").write_text(rows)
    return folder


@pytest.fixture
def track(cli, tmp_path):
    """Track a sequence of walkers. Returns run.json, or the error line if it `fails`."""
    write_walkers(tmp_path / "in/pen")

    def run(tracker, *options, fails=False):
        out = tmp_path / "out"
        line = cli("track", tmp_path / "in", "--tracker", tracker, "-o", out, *options, fails=fails)
        assert out.exists() != fails
        return line if fails else json.loads((out / "run.json").read_text())

    return run


def test_looking_up_trackers_loads_nothing_heavy():
    code = """
import sys
import faunabench.cli.track
from faunabench.tracking.catalog import find_tracker
find_tracker("botsort"), find_tracker("boxmot:botsort")
print(sorted({"torch", "numba", "cv2", "scipy", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_misspelt_tracker_gets_a_suggestion(track):
    assert "did you mean 'boxmot:botsort'" in track("boxmot:botsrt", fails=True)


def test_doing_without_pixels_is_recorded(track, tmp_path):
    run = track("boxmot:botsort")
    record = run["sequences"]["pen"]
    assert (run["version"], run["tracker"], run["preset"]) == (1, "boxmot:botsort", None)
    assert record["without"] == ["appearance", "camera motion"]
    assert (record["frames"], record["tuned_on"]) == (20, False)
    assert len(read_mot(tmp_path / "out/pen.txt")) == 40


def test_a_cue_that_is_switched_off_is_not_missed(track):
    run = track("boxmot:botsort", "--set", "use_cmc=false", "--oracle")
    assert run["sequences"]["pen"]["without"] == ["appearance"]


@pytest.mark.parametrize("name", ["strongsort", "boxmot:strongsort"])
def test_a_tracker_that_needs_pixels_says_so(track, name):
    assert f"pen: {name} needs the animals' appearance" in track(name, fails=True)


def test_output_counts_frames_as_the_input_does(track, tmp_path):
    write_walkers(tmp_path / "in/zero", first_frame=0)
    track("boxmot:bytetrack")
    for name, first in (("pen", 1), ("zero", 0)):
        rows = np.loadtxt(tmp_path / f"out/{name}.txt", delimiter=",")
        assert (rows[0, 0], rows[-1, 0]) == (first, first + 19)
        assert (rows[:, 7:] == -1).all()


def test_tracks_left_by_another_run_keep_their_record(track, tmp_path):
    write_walkers(tmp_path / "in/yard")
    track("boxmot:bytetrack", "--only", "pen")
    records = track("boxmot:ocsort", "--only", "yard")["sequences"]
    assert records["pen"]["tracker"] == "boxmot:bytetrack"
    assert "tracker" not in records["yard"]


def test_one_bad_sequence_leaves_no_output(track, tmp_path):
    (write_walkers(tmp_path / "in/yard") / "det/det.txt").write_text("1,-1,0,0,wide,5,1\n")
    assert "yard/det/det.txt" in track("boxmot:bytetrack", fails=True)


def test_overrides_beat_the_file_which_beats_the_preset(tmp_path):
    (tmp_path / "p.yaml").write_text("track_buffer: 77\nmatch_thresh: 0.5\n")
    settings = choose_settings(
        find_tracker("bytetrack"), "pigbench", tmp_path / "p.yaml", {"match_thresh": "0.6"}
    )
    assert settings.values["track_thresh"] == pytest.approx(0.436844, abs=1e-6)
    assert (settings.values["track_buffer"], settings.values["match_thresh"]) == (77, 0.6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([1, 2], "must map parameter names to values"),
        ({"track_bufer": 3}, "did you mean 'track_buffer'"),
        ({"track_buffer": 1.5}, "must be a whole number"),
        ({"tuning": {"version": 9}}, "tuning version 9 is unknown"),
        ({"tuning": {"version": 1, "tracker": "cbiou"}}, "was tuned for cbiou"),
        ({"tuning": True}, "tuning block"),
    ],
)
def test_a_bad_parameter_file_is_named(track, tmp_path, content, cause):
    path = tmp_path / "p.yaml"
    path.write_text(yaml.safe_dump(content))
    line = track("boxmot:bytetrack", "--params", path, fails=True)
    assert str(path) in line
    assert cause in line


def test_an_unknown_preset_is_refused(track):
    assert "did you mean 'pigbench'" in track("bytetrack", "--preset", "pigbnch", fails=True)
    assert "has no presets" in track("boxmot:bytetrack", "--preset", "pigbench", fails=True)
