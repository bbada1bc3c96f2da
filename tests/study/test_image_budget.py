"""The experiment on random and challenging training images. All data here is simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faunabench.cli.main import main
from faunabench.data.formats.coco import write_detections
from faunabench.data.images import LabelledImage, write_jpeg
from faunabench.data.partition import partition
from faunabench.data.prepared import read_prepared, write_manifest
from faunabench.reporting import image_budget as reporting
from faunabench.study.config import ConfigError
from faunabench.study.image_budget import ImageBudget

BOXES = np.array([[2.0 + 15 * place, 10, 12, 20] for place in range(4)])


def image(name, split=None, video=None, path=Path("unread.jpg"), **traits):
    return LabelledImage(name, path, 64, 64, BOXES, split, video, traits={"name": name, **traits})


def names(folder, split):
    return {each.name for each in read_prepared(folder) if each.split == split}


@pytest.fixture
def dataset(tmp_path):
    """Videos of four frames: a to d train, e validates, x and y test."""
    write_jpeg(pixels := tmp_path / "floor.jpg", np.full((64, 64, 3), 90, np.uint8))
    splits = dict.fromkeys("abcd", "train") | {"e": "val", "x": "test", "y": "test"}
    marks = {"a0": "true", "x0": "true", "b0": "false"}
    images = [
        image(f"{video}/{stem}.jpg", split, video, pixels, **traits)
        for video, split in splits.items()
        for stem in (f"{video}{frame}" for frame in range(4))
        for traits in [{"challenging": marks[stem]} if stem in marks else {}]
    ]
    write_manifest(images, tmp_path / "dataset", tmp_path / "dataset")
    return tmp_path / "dataset"


@pytest.fixture
def folds(cli, dataset, tmp_path):
    """Two folds, whose detectors miss these many animals and find the rest."""
    missed = {"b/b0.jpg": 4, "c/c1.jpg": 3, "e/e2.jpg": 2, "d/d3.jpg": 1}
    folders = [tmp_path / "1", tmp_path / "2"]
    for folder in folders:
        cli("budget", "fold", dataset, "--fold", folder.name, "--folds=2", "-o", folder / "dataset")
        found = {
            name: np.c_[BOXES, np.ones(4)][missed.get(name, 0) :]
            for name in names(folder / "dataset", "test")
        }
        write_detections(folder / "detections.json", found)
    return folders


def test_the_papers_experiment_is_70_runs_and_the_folds():
    entry = {
        "detector": "yolox-l",
        "parameters": {"batch": 3},
        "random": [100, 200, 300, 400, 600, 1000, 1400, 1800, 2200],
        "challenging": [100, 200, 300, 400],
        "pool_size": 448,
    }
    budget = ImageBudget.parse(entry, [])
    assert len(budget.trainings()) == 14 * 5 + 3
    assert len({run.seed(seed) for run in budget.planned_runs.values() for seed in (0, 1)}) == 140
    protocol = {"batch": 3, "constant_lr": True, "closing_share": 0, "patience": 20}
    assert protocol.items() <= budget.recipe.items()
    assert len(ImageBudget.parse(entry | {"challenging_list": "hard.txt"}, []).trainings()) == 70
    assert ImageBudget.parse(entry | {"detector": "codino"}, []).recipe["patience"] == 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"detector": "yolox-k"}, "here.detector: unknown detector 'yolox-k'"),
        ({"parameters": {"patients": 3}}, "here.parameters: .* did you mean 'patience'"),
        ({"challenging": []}, "here: lists no sizes"),
        ({"pool_size": 9}, "here.challenging: 10 is more than pool_size, 9"),
        ({"challenging_list": "absent.txt"}, "here.challenging_list: absent.txt: no such file"),
        ({"parameters": {"init": "absent.pth"}}, "here.parameters.init: absent.pth: no such file"),
    ],
)
def test_bad_config_names_its_place(change, message):
    entry = {"detector": "yolox-l", "challenging": [10]} | change
    with pytest.raises(ConfigError, match=message):
        ImageBudget.parse(entry, ["here"]).check_files(["here"])


def test_each_half_of_a_numbered_series_has_a_run_of_each_kind():
    """PigDetect's test images: 130 random ones, and then 120 challenging ones."""
    images = [
        image(f"danuma_{number}.jpg", challenging=str(number > 1388))
        for number in [*range(1259, 1389), *range(1555, 1675)]
    ]
    first, second = ({int(each.name[7:11]) for each in half} for half in partition(images, 2))
    assert first == {*range(1259, 1324), *range(1555, 1615)}
    assert second == {*range(1324, 1389), *range(1615, 1675)}


def test_videos_stay_whole_unless_there_is_only_one():
    lengths = {"long": 7, "middle": 3, "short": 2}
    images = [image(f"{n}{key}", video=key) for key in lengths for n in range(lengths[key])]
    parts = partition(images, 2)
    assert [{each.video for each in part} for part in parts] == [{"long"}, {"middle", "short"}]
    assert partition(images[:7], 2) == [images[:4], images[4:7]]


def test_folds_rank_each_candidate_once_and_never_train_on_its_video(dataset, folds):
    candidates = names(dataset, "train") | names(dataset, "val")
    ranked = [names(fold / "dataset", "test") for fold in folds]
    assert sorted([*ranked[0], *ranked[1]]) == sorted(candidates)
    for fold, unseen in zip(folds, ranked, strict=True):
        training, validation = (names(fold / "dataset", split) for split in ("train", "val"))
        assert training and validation and training | validation == candidates - unseen
        assert not {name[0] for name in training | validation} & {name[0] for name in unseen}


def test_ranking_fills_the_pool_from_unmarked_images_only(cli, dataset, folds, tmp_path):
    command = ["budget", "pools", dataset, "-o", (file := tmp_path / "pools.json")]
    given = [f"--fold={fold}" for fold in folds]
    assert "cannot be made of the 1 images" in cli(*command, *given, "--size=20", fails=True)
    assert "in none of the folds" in cli(*command, given[0], "--size=3", fails=True)
    assert not file.exists()
    cli(*command, *given, "--size=3")
    pools = json.loads(file.read_text())
    assert (pools["origin"], pools["known"]) == ("reconstructed", ["a/a0.jpg"])
    assert pools["ranked"] == {"c/c1.jpg": 3, "e/e2.jpg": 2}
    cli(*command)
    assert json.loads(file.read_text()) == pools | {"origin": "metadata", "ranked": {}}


def test_a_list_replaces_the_metadata_and_samples_keep_to_their_pool(cli, dataset, tmp_path):
    listed, pools = tmp_path / "hard.txt", tmp_path / "pools.json"
    listed.write_text('name\r\nb0\r\n\r\n"b1.jpg"\r\n e\\e0.jpg \r\nx/x1.jpg\r\n', "utf-8-sig")
    cli("budget", "pools", dataset, "--list", listed, "-o", pools)

    def sample(*arguments):
        cli("budget", "sample", dataset, *arguments, "-o", tmp_path / "run")
        assert names(tmp_path / "run", "val") == names(dataset, "test")
        return names(tmp_path / "run", "train")

    everything, hard = sample("--pool=all"), sample("--pool=challenging", "--pools", pools)
    assert everything == names(dataset, "train") | names(dataset, "val")
    assert hard == {"b/b0.jpg", "b/b1.jpg", "e/e0.jpg"}
    random = ["--pool=random", "--pools", pools]
    assert sample(*random) == everything - hard
    first, again, other = (sample(*random, "--images=5", "--seed", seed) for seed in (1, 1, 2))
    assert len(first) == 5 and first == again != other
    error = cli("budget", "sample", dataset, *random, "--images=18", "-o", tmp_path, fails=True)
    assert "the random pool has 17 images, too few to draw 18" in error


@pytest.mark.parametrize(
    ("text", "message"),
    [("a0\nq7\n", "line 2: no image is named 'q7'"), ("x0\n", "names no training image")],
)
def test_a_bad_list_is_refused(cli, dataset, tmp_path, text, message):
    (listed := tmp_path / "hard.txt").write_text(text)
    command = ["budget", "pools", dataset, "--list", listed, "-o", tmp_path / "pools.json"]
    assert message in cli(*command, fails=True)


def test_training_waits_for_each_half_across_a_resume(cli, dataset, tmp_path, monkeypatch):
    from faunabench.detection.catalog import DETECTORS
    from faunabench.detection.inference import Detector

    script = iter(["x", None, KeyboardInterrupt, "y", None, None])  # the video that is detected

    def detect_images(self, paths):
        if (video := next(script)) is KeyboardInterrupt:
            raise video
        return {name: np.c_[BOXES, np.ones(4)][: 4 * (name[0] == video)] for name in paths}

    monkeypatch.setattr(Detector, "detect_images", detect_images)
    short = DETECTORS["yolov8-tiny"].changed(min_epoch_images=0, width=0.125, batch=2, size=64)
    monkeypatch.setitem(DETECTORS, "yolov8-tiny", short)
    cli("budget", "sample", dataset, "--pool=all", "--images=2", "-o", tmp_path / "run/dataset")
    overrides = ImageBudget("yolov8-tiny", {"patience": 2}).overrides
    command = ["train", str(tmp_path / "run/dataset"), "--detector=yolov8-tiny", "--device=cpu"]
    command += [f"--set={key}={value}" for key, value in overrides.items()]
    command += [f"--output={tmp_path / 'run'}"]
    with pytest.raises(KeyboardInterrupt):
        main(command)
    cli(*command)
    curves = pd.read_csv(tmp_path / "run/curves.csv")
    assert curves["AP_a"].tolist() == [100, 0, 0, 0, 0]
    assert curves["AP50_b"].tolist() == [0, 0, 100, 0, 0]
    assert set(curves["lr"]) == {short.parameters["lr"].default}
    assert not (tmp_path / "run/state").exists()


def test_summary(cli, dataset, folds, tmp_path, monkeypatch):
    pools = tmp_path / "pools.json"
    cli("budget", "pools", dataset, "--size=3", *(f"--fold={each}" for each in folds), "-o", pools)
    # With a patience of 2, half a stops at epoch 3 and the whole at 4: their later peaks exist
    # only because half b kept the run going. Half b peaks at epoch 4.
    scores = {
        "AP": [40, 50, 49, 48, 60, 40],
        "AP_a": [60, 55, 50, 30, 90, 40],
        "AP_b": [20, 45, 48, 66, 30, 40],
    }
    runs = [tmp_path / "first", tmp_path / "second"]
    for run, shift, epochs in zip(runs, (0, 2), (6, 5), strict=True):
        options = ["--pool=challenging", "--pools", pools, "--images=2", "--seed", shift]
        cli("budget", "sample", dataset, *options, "-o", run / "dataset")
        curves = pd.DataFrame(scores, index=pd.RangeIndex(1, 7, name="epoch")) + shift
        curves = curves.join(100 - curves.rename(columns=lambda name: name.replace("AP", "AP50")))
        curves.head(epochs).to_csv(run / "curves.csv")
    figures, save = [], reporting.save_figure
    monkeypatch.setattr(reporting, "save_figure", lambda *a: [figures.append(a[0]), save(*a)])
    (published := tmp_path / "paper.csv").write_text("pool,images,AP,AP50\nrandom,7,,95.5\n")
    output = tmp_path / "summary"
    command = ["budget", "summary", *runs, "--patience=2", "--published", published, "-o", output]
    cli(*command, "--simulated")

    first = pd.read_csv(output / "runs.csv").iloc[0]
    assert first[["epoch", "epoch_a", "epoch_b", "AP", "AP50"]].tolist() == [2, 1, 4, 50, 50]
    assert first["AP_unbiased"] == (20 + 30) / 2
    assert first["AP50_unbiased"] == (80 + 70) / 2
    assert first["AP_halves"] == (55 + 45) / 2
    (mean,) = pd.read_csv(output / "means.csv").to_dict("records")
    expected = {"runs": 2, "AP": 51, "AP_unbiased": 26, "capped": 1, "pool_origin": "reconstructed"}
    assert expected.items() <= mean.items()
    assert mean["AP_unbiased_sd"] == pytest.approx(2**0.5)
    assert "simulated" in figures[0].get_suptitle()
    note = " ".join(figures[0].get_supxlabel().split())
    assert "reconstructed: of the challenging images, 1 are known and 2" in note
    assert "1 of 2 runs reached" in note
    stars = [line.get_xydata().tolist() for line in figures[0].axes[1].lines]
    assert [[7, 95.5]] in stars
    assert (output / "curve.png").stat().st_size and (output / "curve.pdf").stat().st_size

    published.write_text("pool,images,AP\nrandom,7,1\n")
    assert "paper.csv: needs the columns pool, images, AP, AP50" in cli(*command, fails=True)
