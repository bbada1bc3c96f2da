import numpy as np
import pandas as pd
import pytest

import faunabench
from faunabench.data.simulate import simulate

OWN = """
from faunabench import Parameter

PARAMETERS = {"ids": Parameter(2, search=(1, 9))}


def track(detections, ids):
    order = detections.groupby("frame").cumcount()
    return detections.assign(id=order + 1)[order < ids]
"""


def test_the_known_score_from_files_frames_and_arrays(shared):
    home = shared / "data/pigs23"
    truth, tracks = home / "2M30S/gt/gt.txt", next(home.glob("trackers/published/**/2M30S.txt"))
    frames = faunabench.read(truth), faunabench.read(tracks)
    for pair in ((truth, tracks), frames, [each.to_numpy() for each in frames]):
        assert round(faunabench.evaluate(*pair)["HOTA"], 3) == 73.641


def test_empty_truth_is_refused():
    with pytest.raises(faunabench.InputError, match="no true box"):
        faunabench.evaluate(np.zeros((0, 6)), np.array([[1, 1, 5, 5, 9, 9]]))


def test_track_gives_what_the_command_gives(cli, shared, tmp_path):
    file = shared / "data/pigs23/2M30S/det/det.txt"
    cli("track", file, "--tracker=bytetrack", "--set=track_buffer=9", "-o", tmp_path)
    tracks = faunabench.track(faunabench.read(file), "bytetrack", track_buffer=9)
    pd.testing.assert_frame_equal(tracks, faunabench.read(tmp_path / "2M30S.txt"), atol=0.01)


@pytest.mark.parametrize(
    "table, message",
    [
        (pd.DataFrame({"frame": [1], "x": [2]}), "has no column left, top, width, height"),
        (np.array([[1, 1, 5, 5, np.nan, 5]]), r"NaN or infinite \(frame 1\)"),
        (np.ones((3, 4)), "needs the columns"),
    ],
)
def test_a_bad_table_is_named(table, message):
    with pytest.raises(faunabench.InputError, match=message):
        faunabench.track(table)


def test_no_detections_give_no_tracks():
    assert faunabench.track(np.zeros((0, 7)), "bytetrack").empty


def test_an_own_tracker_can_be_tuned(cli, tmp_path):
    simulate(tmp_path / "in", 1, 5, 4, 0, film=False)
    (file := tmp_path / "mine.py").write_text(OWN)
    cli("tune", tmp_path / "in", "--oracle", "--tracker", file, "--trials=6", "-o", tmp_path)
    scores = pd.read_csv(tmp_path / "trials.csv")["HOTA_on_tuning_data"]
    assert scores.max() > scores[0]
