import json

import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot, write_mot
from faunabench.tracking.stitching import Stitching


def resting(*tracks):
    """Each is a first frame, a last frame and a left edge. Boxes are 10 pixels wide."""
    rows = [
        (frame, [left, 0, 10, 10], identity)
        for identity, (first, last, left) in enumerate(tracks, 1)
        for frame in range(first, last + 1)
    ]
    return Boxes.from_rows(*zip(*rows, strict=True))


def stitched(*tracks):
    """Each track's new id."""
    before = resting(*tracks)
    new = dict(zip(before.ids, Stitching(gap=5, distance=3).apply(before).ids, strict=True))
    return [new[identity] for identity in sorted(new)]


@pytest.mark.parametrize(
    ("start", "left", "linked"), [(15, 30, True), (16, 0, False), (11, 31, False), (10, 0, False)]
)
def test_the_limits_of_gap_and_distance(start, left, linked):
    assert stitched((1, 10, 0), (start, 20, left)) == [1, 1 if linked else 2]


def test_links_are_best_together_and_not_one_by_one():
    assert stitched((1, 10, 0), (1, 10, 20), (11, 20, 12), (11, 20, 40)) == [1, 2, 1, 2]


def test_a_chain_takes_its_first_id():
    assert stitched((21, 30, 0), (1, 10, 0), (11, 20, 0)) == [2, 2, 2]


def test_the_option_and_the_command_agree(cli, tmp_path):
    write_mot(tmp_path / "pen/gt/gt.txt", resting((1, 20, 0), (22, 40, 60)))
    command = "track", tmp_path / "pen", "--oracle", "--tracker=cbiou"
    cli(*command, "-o", tmp_path / "plain")
    cli(*command, "--stitch", "-o", tmp_path / "option")
    cli("stitch", tmp_path / "plain", "-o", tmp_path / "command")
    for folder, ids in (("plain", {1, 2}), ("option", {1}), ("command", {1})):
        assert set(read_mot(tmp_path / folder / "pen.txt").ids) == ids
        record = json.loads((tmp_path / folder / "run.json").read_text())
        assert bool(record["stitching"]) == (folder != "plain")
    assert "is the input" in cli("stitch", tmp_path / "plain", "-o", tmp_path / "plain", fails=True)
