import csv
import json
import math
import subprocess
import sys

import numpy as np
import pytest
import torch

from faunabench.cli.main import main
from faunabench.common.errors import InputError
from faunabench.data.datasets import open_dataset
from faunabench.data.images import LabelledImage
from faunabench.detection import catalog
from faunabench.detection.training import detector
from faunabench.detection.training.batches import Batches
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.state import Resuming, claim_state
from faunabench.detection.training.trainer import Trainer

CPU = torch.device("cpu")
# A published recipe, with its warm-up and moving average: two steps an epoch on eight images.
SHORT = ["--detector=yolov8-s", "--set=init=none", "--set=size=64", "--set=batch=4", "--device=cpu"]


def curves(folder):
    with (folder / "curves.csv").open() as file:
        return [
            {key: float(value or 0) for key, value in row.items()} for row in csv.DictReader(file)
        ]


def assert_same_training(*folders):
    first, second = (torch.load(folder / "best.pth")["state_dict"] for folder in folders)
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    first, second = ([row | {"seconds": 0} for row in curves(folder)] for folder in folders)
    assert first == second


@pytest.fixture
def train(capsys, monkeypatch):
    """Train in this process, stopping before step `stop` as a kill would. Returns the log."""
    for name in ("yolov8-s", "yolox-s"):  # narrow networks, for speed
        monkeypatch.setitem(catalog.DETECTORS, name, catalog.DETECTORS[name].changed(width=0.125))
    step = Trainer.step

    def run(*arguments, stop=None):
        def step_or_stop(trainer, *inputs):
            if trainer.steps == stop:
                raise KeyboardInterrupt
            return step(trainer, *inputs)

        monkeypatch.setattr(Trainer, "step", step_or_stop)
        try:
            assert main(["train", *map(str, arguments)]) == 0
        except KeyboardInterrupt:
            assert stop is not None
        return capsys.readouterr().err

    return run


def test_training_learns_and_keeps_its_best_epoch(trained):
    _, output = trained
    assert sorted(path.name for path in output.iterdir()) == ["best.pth", "curves.csv"]
    rows, best = curves(output), torch.load(output / "best.pth")
    assert [row["epoch"] for row in rows] == [1, 2, 3]
    assert rows[-1]["loss"] == pytest.approx(
        sum(rows[-1][f"loss_{term}"] for term in ("cls", "bbox", "dfl")), 1e-4
    )
    assert rows[-1]["loss"] < rows[0]["loss"] / 1.5
    assert best["validation"]["AP"] == pytest.approx(max(row["AP"] for row in rows), 1e-4)
    assert best["validation"]["AP50"] > 90
    assert (best["recipe"]["name"], best["recipe"]["size"]) == ("yolov8-tiny", 96)


def test_a_later_and_worse_epoch_is_not_kept(train, scenes, tmp_path, monkeypatch):
    scores = iter([10, 30, 20])
    monkeypatch.setattr(detector, "average_precision", lambda *_: {"AP": next(scores), "AP50": 0})
    train(scenes, *SHORT, "--set=epochs=3", "-o", tmp_path)
    assert torch.load(tmp_path / "best.pth")["validation"]["epoch"] == 2


@pytest.mark.parametrize(
    ("name", "stop", "save_seconds", "resumed"),
    [("yolov8-s", 3, 300, 2), ("yolox-s", 3, 0, 3), ("yolov8-tiny", 3, 0, 3)],
)
def test_a_resumed_run_equals_an_undisturbed_one(
    name, stop, save_seconds, resumed, train, scenes, tmp_path, monkeypatch
):
    """One case for each optimiser: SGD, AdamW and Muon."""
    monkeypatch.setattr("faunabench.detection.training.course.SAVE_SECONDS", save_seconds)
    monkeypatch.setitem(
        catalog.DETECTORS, name, catalog.DETECTORS[name].changed(min_epoch_images=0)
    )
    arguments = [scenes, *SHORT, f"--detector={name}", "--set=epochs=3", "-o"]
    train(*arguments, tmp_path / "whole")
    train(*arguments, tmp_path / "cut", stop=stop)
    assert not (tmp_path / "cut/best.pth").exists()
    log = train(*arguments, tmp_path / "cut")
    assert f"resumed after epoch 1, at step {resumed} of 6" in log
    assert "epoch 1/3" not in log
    assert_same_training(tmp_path / "whole", tmp_path / "cut")


def test_state_of_other_settings_or_data_is_not_resumed(train, scenes, make_scenes, tmp_path):
    arguments = [*SHORT, "--set=epochs=2", "-o", tmp_path / "out", "--state", tmp_path / "state"]
    train(scenes, *arguments, stop=2)
    assert "resumed" not in train(scenes, *arguments, "--set=lr=0.01", stop=0)
    assert "resumed" not in train(scenes, *arguments, "--seed=1", stop=0)
    assert "resumed" not in train(make_scenes(seed=1), *arguments, stop=0)
    assert "resumed" in train(make_scenes(seed=0), *arguments)  # the same images, elsewhere
    assert not (tmp_path / "state").exists()


def test_a_second_writer_is_turned_away(tmp_path):
    with claim_state(Resuming(tmp_path), "settings", Ranks(CPU)) as state:
        state.write_text("first")
        with (
            pytest.raises(InputError, match="another training"),
            claim_state(Resuming(tmp_path), "settings", Ranks(CPU)),
        ):
            pass
        assert state.read_text() == "first"


def test_ranks_share_the_batch_that_one_rank_would_get(scenes):
    family = catalog.make_family(catalog.make_recipe("yolov8-s", {"size": 64}))
    with open_dataset(scenes) as images:
        whole = Batches(family, images, 0, Ranks(CPU))[1]
        shares = [Batches(family, images, 0, Ranks(CPU, index, 3))[1] for index in range(3)]
    assert len(whole) == 6
    np.testing.assert_equal(shares, [whole[index::3] for index in range(3)])


def test_worker_processes_make_the_same_batches(scenes):
    """A training on a GPU has them, and they start afresh and not as forks."""
    family = catalog.make_family(catalog.make_recipe("yolox-s", {"size": 96}))
    with open_dataset(scenes) as images:
        batches = Batches(family, images, 0, Ranks(CPU))
        own, theirs = (next(iter(batches.starting_at(1, workers))) for workers in (0, 1))
    np.testing.assert_equal(theirs, own)


def test_the_moving_average_is_mmdets():
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    trainer = Trainer(
        model,
        lambda model, batch: {"loss": -model.weight.sum()},
        lambda model: torch.optim.SGD(model.parameters(), 1.0),
        Ranks(CPU),
        ema_momentum=0.1,
    )
    trainer.step(None)
    trainer.steps = 1999
    trainer.step(None)  # the weight has gone from 1 to 2
    assert trainer.average.weight.item() == pytest.approx(1 + 0.9 / math.e + 0.1)


def test_mixed_precision_skips_a_step_whose_gradient_overflows():
    def loss(model, offset):
        return {"root": (model.weight - model.weight.detach() + offset).sqrt().sum()}

    def optimizer(model):
        return torch.optim.SGD(model.parameters(), lr=1)

    model = torch.nn.Linear(1, 1, bias=False)
    trainer = Trainer(model, loss, optimizer, Ranks(CPU), amp=True)
    start = model.weight.item()
    trainer.step(0.0)
    assert model.weight.item() == start
    trainer.step(1.0)
    assert model.weight.item() == pytest.approx(start - 0.5)


def test_mixed_precision_changes_the_loss_little(train, scenes, tmp_path, monkeypatch):
    """bfloat16, which a CPU without instructions for it emulates."""
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    for amp in ("true", "false"):
        train(scenes, *SHORT, "--set=epochs=1", f"--set=amp={amp}", "-o", tmp_path / amp)
    mixed, plain = (curves(tmp_path / amp)[0]["loss"] for amp in ("true", "false"))
    assert mixed != plain
    assert mixed == pytest.approx(plain, rel=0.1)


def test_without_validation_images_it_says_what_it_scores(train, shared, tmp_path):
    video = shared / "data/videos/two_flies"
    log = train(video, *SHORT, "--set=epochs=1", "--set=batch=32", "-o", tmp_path)
    assert "validating on training images" in log
    assert (tmp_path / "best.pth").exists()


@pytest.mark.parametrize(
    ("side", "animal", "size"), [(1000, 100, 384), (1000, 25, 960), (512, 8, 512), (4000, 20, 1280)]
)
def test_a_tiny_detectors_size_grows_for_small_animals(side, animal, size, tmp_path):
    image = LabelledImage("a", tmp_path, side, side // 2, np.array([[0, 0, animal, animal]]))
    assert detector.size_for_animals(catalog.make_recipe("yolov8-tiny", {}), [image]) == size
    asked = catalog.make_recipe("yolov8-tiny", {"size": 128})
    assert detector.size_for_animals(asked, [image]) == 128


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--detector=yolov8-tny", "did you mean 'yolov8-tiny'"),
        ("--set=epoch=3", "did you mean 'epochs'"),
        ("--set=epochs=0", "epochs must be at least 1"),
        ("--set=init=coco", "has no COCO weights"),
        ("--set=init=absent.pth", "absent.pth: No such file"),
        ("--device=cuda", "no usable GPU"),
    ],
)
def test_bad_options_leave_nothing(option, message, cli, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    error = cli(
        "train", scenes, "--detector=yolov8-tiny", option, "-o", tmp_path / "out", fails=True
    )
    assert message in error
    assert not any(tmp_path.iterdir())


def test_an_unusable_output_is_refused_before_training(cli, scenes, tmp_path):
    (tmp_path / "file").touch()
    places = ["-o", tmp_path / "file", "--state", tmp_path / "state"]
    assert "is a file" in cli("train", scenes, *SHORT, "--set=epochs=10000", *places, fails=True)


def test_two_ranks_end_alike_and_count_each_image_once(scenes, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = [*launcher, "-m", "faunabench", "train", scenes, *SHORT, "--set=epochs=2"]
    run = subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert "all 2 rank(s) hold the same weights" in run.stderr
    assert [row["images"] for row in curves(tmp_path)] == [5, 5]


@pytest.mark.long
def test_two_nodes_resume_exactly_after_a_kill(slurm, scenes, tmp_path):
    command = [
        "srun",
        "--account=research",
        "--job-name=killed",
        "--nodes=2",
        "--ntasks-per-node=1",
    ]
    command += [sys.executable, "-m", "faunabench", "train", scenes, *SHORT, "--set=epochs=8", "-o"]
    subprocess.run([*command, tmp_path / "whole"], check=True, timeout=600)
    with subprocess.Popen([*command, tmp_path / "cut"], stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if line.startswith("epoch 2/"))
        subprocess.run(["scancel", "--signal=KILL", "--name=killed"], check=True)
        job.communicate(timeout=120)
    assert not (tmp_path / "cut/best.pth").exists()
    log = subprocess.check_output(
        [*command, tmp_path / "cut"], stderr=subprocess.STDOUT, text=True, timeout=600
    )
    assert "resumed after epoch" in log
    assert "all 2 rank(s) hold the same weights" in log
    assert_same_training(tmp_path / "whole", tmp_path / "cut")


@pytest.mark.accuracy
def test_from_the_pixels_of_real_footage_to_tracks(cli, shared, tmp_path):
    """This checks the plumbing only: the detector is scored on what it trained on."""
    video = shared / "data/videos/two_flies"
    cli(
        "train",
        video,
        "--detector=yolov8-tiny",
        "--set=epochs=10",
        "--set=validations=1",
        "-o",
        tmp_path,
    )
    model = f"--detector={tmp_path / 'best.pth'}"
    cli("track", video / "two_flies.mp4", model, "--tracker=bytetrack", "-o", tmp_path / "tracks")
    scores = json.loads(cli("evaluate", video, tmp_path / "tracks", "--json"))
    assert scores["combined"]["IDF1"] >= 90


@pytest.mark.accuracy
def test_a_short_run_learns_real_pigs(cli, shared, tmp_path):
    """A third of the default run, which reaches more."""
    pigs = shared / "data/pig_images"
    cli(
        "train",
        pigs,
        "--detector=yolov8-tiny",
        "--set=epochs=10",
        "--set=validations=1",
        "-o",
        tmp_path,
    )
    assert curves(tmp_path)[-1]["AP50"] >= 85
