import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from faunabench.data.formats.mot import read_mot
from faunabench.data.sequences import find_sequences
from faunabench.detection import checkpoints
from faunabench.detection.training.trainer import Trainer


def sets(**values):
    return [f"--set={key}={value}" for key, value in values.items()]


BRIEFLY = sets(epochs=2, epoch_clips=2, size=64, clip=3)


def curves(folder):
    return list(csv.DictReader((folder / "curves.csv").read_text().splitlines()))


def weights(folder):
    return checkpoints.read_weights(folder / "best.pth")


@pytest.mark.parametrize("name", ["motrv2", "motip"])
def test_train_then_track(name, crossing, cli, tmp_path):
    boxes = ["--oracle"] * (name == "motrv2")
    model, out = tmp_path / "model", tmp_path / "tracks"
    cli(
        "train",
        crossing,
        "--tracker",
        f"{name}-tiny",
        *boxes,
        *BRIEFLY,
        "--set=init=none",
        "-o",
        model,
    )
    assert [row["videos"] for row in curves(model)] == ["1", "1"]
    eager = {"track_score": 0} if boxes else {"min_score": 0, "min_boxes": 1}
    values = sets(weights=model / "best.pth", birth_score=0, **eager)
    cli("track", crossing, "--only", "simulated-1", "--tracker", name, *boxes, *values, "-o", out)
    assert set(read_mot(out / "simulated-1.txt").frames) == set(range(1, 13))
    other = {"motrv2": "motip", "motip": "motrv2"}[name]
    wrong = ["--tracker", other, *["--oracle"] * (not boxes), values[0], "-o", out]
    assert f"holds {name}-tiny, not {other}" in cli("track", crossing, *wrong, fails=True)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("track --tracker motip", "needs trained weights"),
        ("track --tracker motip --oracle", "takes no boxes"),
        ("track --tracker motip --set weights=absent.pth", "absent.pth: No such file"),
        ("tune --tracker motip --trials 2", "trained, not tuned"),
        ("train --tracker motip", "train --tracker motip-detector first"),
        ("train --tracker motrv2-tiny", "has no det/det.txt"),
        ("train --tracker motrv2-tiny --validate simulated-9", "did you mean"),
        ("train --detector yolov8-tiny --oracle", "--oracle is for --tracker"),
    ],
)
def test_mistakes_are_named(arguments, message, crossing, cli, tmp_path):
    assert message in cli(*arguments.split(), crossing, "-o", tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()


def test_a_killed_training_resumes_to_the_same_weights(crossing, cli, tmp_path, monkeypatch):
    train = ["train", crossing, "--tracker", "motip-tiny", *BRIEFLY, "--set=init=none", "-o"]
    cli(*train, tmp_path / "whole")
    step, steps = Trainer.step, []

    def mortal(trainer, *inputs):
        steps.append(trainer.steps)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(trainer, *inputs)

    monkeypatch.setattr(Trainer, "step", mortal)
    with pytest.raises(KeyboardInterrupt):
        cli(*train, tmp_path / "killed")
    cli(*train, tmp_path / "killed")
    assert steps == [0, 1, 2, 3, 2, 3]
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"))


def test_test_videos_and_test_images_are_not_learnt_from(crossing, cli, tmp_path):
    data = shutil.copytree(crossing, tmp_path / "data")
    (data / "metadata.csv").write_text("name,split\nsimulated-2,test\n")
    cli("split", data, "-o", tmp_path / "stills")
    for file in [data / "simulated-2/video.mp4", *tmp_path.glob("stills/frames/simulated-2/*")]:
        file.write_text("spoilt")
    train = ["train", data, "--tracker", "motip-tiny-detector", "--images", tmp_path / "stills"]
    train += [*sets(epochs=1, epoch_clips=0, size=64, batch=16), "-o", tmp_path / "model"]
    cli(*train)
    assert "not a readable image" in cli(*train, "--preset", "pigbench", fails=True)


def test_the_better_run_is_kept(cli, tmp_path):
    for name, scores in {"a": (50, 61), "b": (62, 40)}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "best.pth").write_text(name)
        (tmp_path / name / "curves.csv").write_text("epoch,HOTA\n1,{}\n2,{}\n".format(*scores))
    cli("choose", tmp_path / "a", tmp_path / "b", "-o", tmp_path)
    assert (tmp_path / "best.pth").read_text() == "b"


def test_pooling_keeps_each_folds_values(crossing, cli, tmp_path):
    for number in (1, 2):
        fold = ["--only", f"simulated-{number}", f"--set=track_buffer={number}"]
        cli(
            "track",
            crossing,
            "--tracker=bytetrack",
            "--oracle",
            *fold,
            "-o",
            tmp_path / str(number),
        )
    cli("pool", tmp_path / "1", tmp_path / "2", "-o", tmp_path / "all")
    run = json.loads((tmp_path / "all/run.json").read_text())
    assert run["parameters"]["track_buffer"] == 1
    assert run["sequences"]["simulated-2"]["parameters"]["track_buffer"] == 2
    assert len(list(tmp_path.glob("all/*.txt"))) == 2
    twice = ["pool", tmp_path / "1", tmp_path / "all", "-o", tmp_path / "twice"]
    assert "simulated-1 is in another" in cli(*twice, fails=True)


def test_crossing_animals_move_a_tenth_of_their_length_and_cross(cli, tmp_path):
    from faunabench.evaluation.overlap import overlaps

    cli(
        "simulate", "--scene=crossing", "--videos=1", "--frames=100", "--truth-only", "-o", tmp_path
    )
    truth = find_sequences(tmp_path)[0].truth()
    xywh, xyxy = truth.xywh.reshape(100, 8, 4), truth.xyxy.reshape(100, 8, 4)
    steps = np.linalg.norm(np.diff(xywh[..., :2] + xywh[..., 2:] / 2, axis=0), axis=2)
    assert (steps >= 0.099 * xywh[..., 2:].max(axis=(0, 2))).all()
    assert sum(np.triu(overlaps(each, each), 1).max() > 0.5 for each in xyxy) > 10


@pytest.mark.long
def test_two_ranks_end_with_the_same_weights(crossing, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    train = ["train", crossing, "--tracker=motip-tiny", *BRIEFLY, *sets(init="none", batch=4)]
    command = [*launch, "-m", "faunabench", *train, "--device=cpu", "-o", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "all 2 rank(s) hold the same weights" in done.stderr, done.stderr


@pytest.mark.long
def test_association_is_learnt(cli, tmp_path):
    """Each model associates far better after a brief training than with its boxes alone learnt."""
    seen, unseen = tmp_path / "seen", tmp_path / "unseen"
    cli("simulate", "--scene=crossing", "--videos=30", "--frames=16", "-o", seen)
    cli("simulate", "--scene=crossing", "--videos=2", "--frames=50", "--seed=1", "-o", unseen)

    def train(name, *more, **values):
        values = sets(epochs=1, size=128, **values)
        options = "--tracker", name, "--validate=simulated-1", *more, *values
        cli("train", seen, *options, "-o", tmp_path / name)
        return tmp_path / name / "best.pth"

    def association(name, path, *more):
        cli("track", unseen, "--tracker", name, *more, *sets(weights=path), "-o", tmp_path / "out")
        return json.loads(cli("evaluate", unseen, tmp_path / "out", "--json"))["combined"]["AssA"]

    # A new id for each box gives an AssA of 2, and tracks that stay where they began about 10.
    motrv2 = train("motrv2-tiny", "--oracle", epoch_clips=500, clip=4, stride=1)
    assert association("motrv2", motrv2, "--oracle") > 40
    detector = train("motip-tiny-detector", epoch_clips=1200)
    before = association("motip", train("motip-tiny", init=detector, epoch_clips=1, lr=0))
    after = association("motip", train("motip-tiny", init=detector, epoch_clips=300))
    assert after > max(25, before + 10)
