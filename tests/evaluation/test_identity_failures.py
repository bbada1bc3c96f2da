import json

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import write_mot
from faunabench.data.sequences import find_sequences
from faunabench.evaluation.identity_failures import count_conflicts, find_failures

HERE, THERE = [10, 10, 40, 20], [100, 10, 40, 20]


def boxes(*spans):
    """Each span is an id, a box, and its first and last frame."""
    rows = [(frame, box, i) for i, box, first, last in spans for frame in range(first, last + 1)]
    return Boxes.from_rows(*zip(*rows, strict=True), n_frames=30)


def counts(truth, tracks):
    return [len(each) for each in find_failures(truth, tracks).values()]


def test_a_duplicate_counts_only_if_a_loss_follows():
    truth = boxes((1, HERE, 1, 30))
    assert counts(truth, boxes((1, HERE, 1, 10), (2, HERE, 8, 10))) == [1, 0]
    assert counts(truth, boxes((1, HERE, 1, 30), (2, HERE, 8, 10))) == [0, 0]
    assert counts(truth, boxes((1, HERE, 1, 25), (2, HERE, 8, 10))) == [0, 0]
    assert counts(truth, boxes((1, HERE, 1, 10))) == [0, 0]
    huddle = boxes((1, HERE, 1, 30), (2, HERE, 1, 30))
    assert counts(huddle, boxes((1, HERE, 1, 10), (2, HERE, 1, 10))) == [0, 0]


def test_a_switch_counts_only_on_a_still_box():
    assert counts(boxes((1, HERE, 1, 30)), boxes((1, HERE, 1, 9), (2, HERE, 10, 30))) == [0, 1]
    jump = boxes((1, HERE, 1, 9), (1, THERE, 10, 30))
    assert counts(jump, boxes((1, HERE, 1, 9), (2, THERE, 10, 30))) == [0, 0]


def test_conflicts_are_the_claims_on_an_id_less_one():
    chances = np.array([[0.97, 0, 0.03], [0.72, 0.28, 0], [0.52, 0.48, 0], [0, 0, 1], [0, 0, 1]])
    assert count_conflicts(chances)[[0, 10, 11, 14, 15]].tolist() == [2, 2, 1, 1, 0]


def test_the_command_draws_what_it_finds(cli, tmp_path):
    cli(
        "simulate",
        "--scene=crossing",
        "--videos=1",
        "--frames=20",
        "--animals=1",
        "-o",
        tmp_path / "v",
    )
    truth = find_sequences(tmp_path / "v")[0].truth()
    twice = np.r_[0:12, 8:12]
    ids = np.r_[[1] * 12, [2] * 4]
    write_mot(tmp_path / "t/simulated-1.txt", Boxes.from_rows(twice + 1, truth.xywh[twice], ids))
    noted = {"id_conflicts": {"boxes": 50, "counts": [1] * 20}}
    (tmp_path / "t/run.json").write_text(json.dumps({"sequences": {"simulated-1": noted}}))
    cli("lapses", tmp_path / "v", f"mine={tmp_path / 't'}", "-o", tmp_path / "out")
    assert (tmp_path / "out/counts.csv").read_text().splitlines()[1] == "mine,1,0"
    assert (tmp_path / "out/conflicts.csv").read_text().splitlines()[11] == "mine,0.5,2"
    assert {file.stem for file in tmp_path.glob("out/*.png")} == {"strips", "conflicts"}
