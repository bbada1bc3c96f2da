"""What peers score wrongly in silence gets the right score, or a message that names the cause."""

import json

import pytest

from faunabench.data.formats.mot import read_mot


def table(frames=range(1, 31), row="{f},{i},{x},50,20,10,1"):
    lines = []
    for f in frames:
        lines += [
            row.format(f=f, i=i, x=100 * i + f, far=100 * i + f + 20, mid=100 * i + f + 10)
            for i in (1, 2)
        ]
    return "\n".join(lines) + "\n"


@pytest.fixture
def score(cli, tmp_path):
    def run(truth, tracks, *more, fails=False):
        (tmp_path / "pen/gt").mkdir(parents=True, exist_ok=True)
        (tmp_path / "pen/seqinfo.ini").write_text("[Sequence]\nseqLength=30\n")
        (tmp_path / "pen/gt/gt.txt").write_text(truth)
        if tracks:
            (tmp_path / "pen.txt").write_text(tracks)
        output = cli("evaluate", tmp_path / "pen", tmp_path, "--json", *more, fails=fails)
        return output if fails else json.loads(output)

    return run


@pytest.mark.parametrize(
    "tracks, message",
    [
        (table(range(30)), "pen.txt, frame 0: frames count from 0 here, but from 1"),
        (table() + "7,2,1,1,5,5,1\n", "pen.txt, frame 7: id 2 appears twice"),
        (table(range(1, 32)), "pen.txt, frame 31: past the sequence's last frame"),
        (
            table(row="{f},{i},{x},50,{far},60,1"),
            "pen.txt, frame 1 and on: width and height look like the far corner",
        ),
        (
            table(row="{f},{i},0.{x},0.5,0.1,0.1,1"),
            "pen.txt, frame 1 and on: the boxes are fractions",
        ),
        (table() + "9,3,nan,1,5,5,1\n", "pen.txt, line 61: a value is NaN or infinite (frame 9)"),
        (None, "pen.txt: is missing"),
        (table(row="{f},{i},{x},50"), "give --point-size"),
        (table(row="{f},{i},{x},50,0,0,1"), "give --point-size"),
        ("1,1,1,1,5,5\n" * 10_001, "frame 1: has more than the limit of 10,000 boxes"),
    ],
    ids=lambda text: text[:20] if text else None,
)
def test_it_is_refused(score, tracks, message):
    assert message in score(table(), tracks, fails=True)


@pytest.mark.parametrize(
    "truth",
    [
        table(row="{f},{i},{x},50,20,10,0.9"),
        table(row="{f},{i},{x},50,20,10"),
        "frame,id,x1,y1,x2,y2\n" + table(row="{f},{i},{x},50,{far},60"),
    ],
    ids=["confidence 0.9", "six columns", "corners"],
)
def test_it_scores_as_the_clean_file(score, truth):
    assert score(truth, table())["combined"]["HOTA"] == 100


@pytest.mark.parametrize(
    "frames", [range(1, 31, 5), range(1, 11), range(15, 31), [*range(1, 9), *range(20, 31)]]
)
def test_only_the_labelled_frames_are_scored(score, frames):
    scores = score(table(frames), table())
    assert (scores["combined"]["HOTA"], scores["partly_labelled"]) == (100, ["pen"])


def test_frames_that_one_animal_has_left_are_empty(score):
    truth = "".join(f"{frame},1,10,10,20,10,1\n" for frame in range(1, 11))
    assert score(truth, truth + "25,1,10,10,20,10,1\n")["combined"]["CLR_FP"] == 1


def test_points_become_squares_of_the_given_size(score, shared):
    squares = table(row="{f},{i},{x},50,20,20,1")
    assert (
        score(table(row="{f},{i},{mid},60"), squares, "--point-size=20")["combined"]["HOTA"] == 100
    )
    home = shared / "data/arenas/ants6/gt"
    expected = read_mot(home / "gt.txt").xywh
    assert read_mot(home / "gt_points.txt", expected[0, 2]).xywh == pytest.approx(expected, abs=0.1)


def test_a_file_past_the_limit_is_refused_unread(cli, tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(2**32 + 1)
    assert "limit of 4 GiB" in cli(
        "evaluate", tmp_path / "huge.txt", tmp_path / "huge.txt", fails=True
    )
