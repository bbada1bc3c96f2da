"""A person's answers to `longterm`'s doubts."""

import csv
import json

import numpy as np
import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot, write_mot

HEADER = "from_frame,from_x,from_y,to_frame,to_x,to_y,same\n"
NORTH, SOUTH, WEST, EAST = (500, 200), (500, 800), (200, 500), (800, 500)


@pytest.fixture
def track(cli, tmp_path):
    """Two animals rest north and south, and after frame 100 west and east. Who went where?"""
    frames = np.repeat(np.arange(1, 201), 2)
    centres = np.array([NORTH, SOUTH] * 100 + [WEST, EAST] * 100)
    xywh = np.c_[centres - 20, np.full((400, 2), 40)]
    xywh = xywh + np.random.default_rng(0).normal(0, 0.3, xywh.shape)
    write_mot(tmp_path / "pen/det/det.txt", Boxes.from_rows(frames, xywh))

    def run(*options, animals=2, fails=False):
        command = "track", tmp_path / "pen", "--tracker=longterm", f"--animals={animals}"
        line = cli(*command, "-o", tmp_path / "out", *options, fails=fails)
        return line if fails else read_mot(tmp_path / "out/pen.txt")

    return run


def answers(folder, *rows):
    lines = [
        ",".join(map(str, (a, *first, b, *second, same))) for a, first, b, second, same in rows
    ]
    (folder / "answers.csv").write_text(HEADER + "\n".join(lines))
    return f"--corrections={folder / 'answers.csv'}"


def who(tracks, frame, place):
    rows = tracks.rows(frame - 1)
    return tracks.ids[rows][abs(tracks.xywh[rows, :2] + 20 - place).sum(axis=1).argmin()]


def read_doubts(folder):
    return list(csv.DictReader((folder / "out/doubts/pen.csv").read_text().splitlines()))


def test_a_toss_up_is_the_one_doubt(track, tmp_path):
    track()
    [doubt] = read_doubts(tmp_path)
    assert (doubt["frame"], {doubt["animal"], doubt["rival"]}) == ("100", {"1", "2"})
    assert 0.3 < float(doubt["confidence"]) < 0.7


@pytest.mark.parametrize("animals", [0, 2])
@pytest.mark.parametrize("place", [WEST, EAST])
@pytest.mark.parametrize("same", ["yes", "no"])
def test_an_answer_holds(track, tmp_path, animals, place, same):
    tracks = track(answers(tmp_path, (10, NORTH, 190, place, same)), animals=animals)
    assert (who(tracks, 1, NORTH) == who(tracks, 200, place)) == (same == "yes")
    assert len(tracks) == 400


def test_the_doubts_file_is_filled_in_and_given_back(track, tmp_path):
    before, file = track(), tmp_path / "out/doubts/pen.csv"
    file.write_text(file.read_text().rstrip() + "No\n")
    assert "holds answers" in track(fails=True)
    for _ in range(2):  # the new doubts file carries the answer on
        after = track("--corrections", file.parent)
        assert who(after, 1, NORTH) == who(before, 1, NORTH)
        assert who(after, 200, WEST) != who(before, 200, WEST)
        assert [doubt["same"] for doubt in read_doubts(tmp_path)] == ["no"]
    assert json.loads((tmp_path / "out/run.json").read_text())["sequences"]["pen"]["corrections"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((10, NORTH, 150, WEST, "no"), "contradicts the other answers"),
        ((20, NORTH, 20, SOUTH, "yes"), "contradicts the other answers"),
        ((20, WEST, 180, WEST, "yes"), "frame 20 has no detection at 200, 500"),
        ((20, NORTH, 999, WEST, "yes"), "frame 999 has no detection"),
        ((20, NORTH, 180, WEST, "perhaps"), "must be yes or no"),
        (("1.020", NORTH, 180, WEST, "yes"), "in digits alone"),
        (("", NORTH, 180, WEST, "yes"), "needs a number"),
    ],
)
def test_answers_that_cannot_hold(track, tmp_path, second, message):
    error = track(answers(tmp_path, (10, NORTH, 150, WEST, "yes"), second), fails=True)
    assert "answers.csv, line 3" in error and message in error
    assert not (tmp_path / "out").exists()
