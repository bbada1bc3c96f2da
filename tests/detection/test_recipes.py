"""The YOLO recipes, against PigBench's figures and mmyolo's stock models."""

import math
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from faunabench.common.errors import InputError
from faunabench.data.datasets import open_dataset
from faunabench.data.simulate import simulate
from faunabench.detection.catalog import check_geometry, make_family, make_recipe
from faunabench.detection.family import Progress, Sample
from faunabench.detection.inference import Detector
from faunabench.detection.training.batches import Batches
from faunabench.detection.training.muon import orthogonalise
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.trainer import Trainer
from faunabench.detection.yolo import mosaic

PARAMETERS = {
    "yolox-s": 8_937_682,
    "yolox-m": 25_280_754,
    "yolox-l": 54_147_986,
    "yolox-x": 98_995_378,
    "yolov8-s": 11_135_971,
    "yolov8-m": 25_856_883,
    "yolov8-l": 43_630_595,
    "yolov8-x": 68_153_555,
}
CPU = Ranks(torch.device("cpu"))


def family_of(name, **overrides):
    return make_family(make_recipe(name, overrides))


def white_box(width=96, height=64):
    image = np.zeros((height, width, 3), np.uint8)
    image[12:44, 20:60] = 255
    return Sample(image, np.array([[20, 12, 60, 44]], np.float32))


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name[-1] == "s" else pytest.mark.long) for name in PARAMETERS],
)
def test_a_published_model_has_mmyolos_keys_and_takes_a_step(name, stock):
    family = family_of(name, size=96)
    model = family.build()
    assert sum(weight.numel() for weight in model.parameters()) == PARAMETERS[name]
    shapes = [
        {key: value.shape for key, value in each.state_dict().items()}
        for each in (model, stock(name))
    ]
    assert shapes[0] == shapes[1]

    trainer = Trainer(model, family.loss, family.optimizer, CPU)
    stem = next(model.parameters())
    before = stem.detach().clone()
    progress, rng = Progress(1000, 200, 110), np.random.default_rng(0)
    np.random.seed(0)  # noqa: NPY002
    batch = [family.augment([white_box()], 0, progress, rng) for _ in range(2)]
    family.schedule(trainer.optimizer, progress)
    assert all(0 < loss < math.inf for loss in trainer.step(batch, progress).values())
    assert not torch.equal(stem, before)


@pytest.mark.parametrize("name", ["yolov8-s", "yolox-s"])
def test_losses_and_boxes_are_those_of_mmyolo(name, stock):
    from mmdet.structures import DetDataSample

    torch.manual_seed(0)
    family = make_family(make_recipe(name, {"size": 96}) | {"resize_every": None})
    ours, theirs = family.build(), stock(name)
    theirs.load_state_dict(ours.state_dict())
    image = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)
    pixels, xyxy = torch.from_numpy(image).permute(2, 0, 1)[None].float(), white_box().xyxy

    theirs.data_preprocessor.batch_augments = None
    truth = {"bboxes_labels": torch.tensor([[0, 0, *xyxy[0]]], dtype=torch.float32)}
    data = theirs.data_preprocessor({"inputs": pixels, "data_samples": truth}, training=True)
    for layer in [*ours.modules(), *theirs.modules()]:
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1  # so that random weights give varied outputs in eval mode too
    expected = theirs.loss(data["inputs"], data["data_samples"])
    losses = family.loss(ours, [Sample(image, xyxy)], Progress(0, 1, 100))
    torch.testing.assert_close(losses, expected, rtol=1e-3, atol=1e-3)

    theirs.load_state_dict(ours.state_dict())
    theirs.bbox_head.test_cfg.score_thr = 1e-4
    sample = DetDataSample(metainfo={"ori_shape": (96, 96), "scale_factor": (1, 1)})
    with torch.no_grad():
        found = theirs.eval().test_step({"inputs": [pixels[0]], "data_samples": [sample]})
    found = found[0].pred_instances
    rows = Detector(family, ours, half=False).predict(image[None], 1e-4)[0]
    assert len(rows) > 10
    # Boxes of nearly equal score may come in either order.
    apart = abs(rows[:, None, :4].clip(0, 96) - found.bboxes.clamp(0, 96).numpy()).max(axis=2)
    assert apart.min(axis=0).max() < 0.01 and apart.min(axis=1).max() < 0.01
    np.testing.assert_allclose(rows[:, 4], found.scores, atol=1e-3)


@pytest.mark.parametrize("name", ["yolov8-tiny", "yolox-tiny", "yolov8-s", "yolox-s"])
def test_images_without_animals_teach_background(name):
    family, empty = (
        family_of(name, size=64),
        Sample(white_box().image, np.zeros((0, 4), np.float32)),
    )
    model, rng = family.build(), np.random.default_rng(0)
    for progress in (Progress(0, 1, 10), Progress(9, 1, 10)):
        losses = family.loss(model, [family.augment([empty], 0, progress, rng)] * 2, progress)
        assert losses["loss_bbox"] == 0
        assert 0 < sum(losses.values()) < math.inf


def rates(name, epoch, steps_per_epoch=400):
    family = family_of(name)
    optimizer = family.optimizer(
        torch.nn.Sequential(torch.nn.Conv2d(1, 1, 1), torch.nn.BatchNorm2d(1))
    )
    progress = Progress(round(epoch * steps_per_epoch), steps_per_epoch, family.recipe["epochs"])
    family.schedule(optimizer, progress)
    return [group["lr"] for group in optimizer.param_groups]


@pytest.mark.parametrize(
    ("name", "epoch", "expected"),
    [
        ("yolox-s", 2.5, [9.375e-5 / 4] * 3),
        ("yolox-s", 5, [9.375e-5] * 3),
        ("yolox-s", 85, [1.99e-4] * 3),
        ("yolox-l", 114, [5.04e-4] * 3),
        ("yolov8-s", 0, [0, 0, 0.1]),
        ("yolov8-s", 55, [9.375e-4 * 0.505] * 3),
    ],
)
def test_learning_rates_are_the_authors(name, epoch, expected):
    assert rates(name, epoch) == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize(("name", "count"), [("yolox-s", 31), ("yolov8-s", 20)])
def test_closing_epochs_are_the_authors(name, count):
    family = family_of(name)
    epochs = family.recipe["epochs"]
    assert sum(family.closing(Progress(epoch, 1, epochs)) for epoch in range(epochs)) == count


@pytest.mark.parametrize(
    ("name", "epoch"), [("yolov8-tiny", 0), ("yolov8-tiny", 9), ("yolov8-s", 9), ("yolox-s", 9)]
)
def test_augmented_boxes_stay_on_their_animal(name, epoch):
    family, sample = family_of(name, size=192), white_box()
    np.random.seed(0)  # noqa: NPY002
    checked = 0
    for seed in range(20):
        image, xyxy = family.augment(
            [sample], 0, Progress(epoch, 1, 10), np.random.default_rng(seed)
        )
        grey = image.max(axis=2)
        for box in xyxy:
            middle = grey[int(box[1] + box[3]) // 2, int(box[0] + box[2]) // 2]
            rows, columns = np.nonzero(grey >= 0.9 * middle)
            if middle > 180:  # brighter than any padding
                seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
                np.testing.assert_allclose(box, seen, atol=2.5)
                checked += 1
    assert checked >= 10
    np.testing.assert_array_equal(sample.image, white_box().image)


def test_orthogonalising_keeps_the_singular_vectors():
    matrix = torch.randn(48, 16, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalise(matrix).float() @ right.T
    torch.testing.assert_close(core, torch.eye(16), atol=0.35, rtol=0)
    torch.testing.assert_close(core, core.diag().diag(), atol=0.05, rtol=0)


def test_a_geometry_must_share_the_batch_evenly():
    check_geometry(make_recipe("yolov8-s", {"batch": "8"}), 4)
    with pytest.raises(
        InputError, match="4 ranks cannot share a batch of 6; use one of 1, 2, 3, 6"
    ):
        check_geometry(make_recipe("yolov8-s", {}), 4)


def test_the_catalog_needs_no_torch():
    code = "import sys, faunabench.detection.catalog; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("zoom, flip", [(0.75, False), (0.75, True), (1.5, False), (1.5, True)])
def test_mixup_equals_mmyolos(zoom, flip, monkeypatch):
    rng = np.random.default_rng(0)
    first, second = (
        Sample(cv2.resize(rng.integers(256, size=(4, 4, 3), dtype=np.uint8), size), xyxy)
        for size, xyxy in (
            ((96, 96), white_box().xyxy / 4),
            ((192, 128), np.float32([[8, 20, 90, 70]])),
        )
    )
    monkeypatch.setattr(np.random, "randint", lambda low, high: high // 4)  # where it crops
    theirs = mosaic.mmyolo.YOLOXMixUp(
        (96, 96), (zoom, zoom), flip_ratio=1 - flip
    ).mix_img_transform(mosaic.as_results(first) | {"mix_results": [mosaic.as_results(second)]})
    ours = mosaic.blend(first, second, zoom, flip, np.array([0.25, 0.25]))
    np.testing.assert_allclose(ours.xyxy, theirs["gt_bboxes"].numpy(), atol=1e-3)
    assert np.abs(ours.image - theirs["img"].astype(int)).mean() < 1


def test_kept_images_give_the_mosaics_of_fresh_ones(tmp_path):
    simulate(tmp_path, 1, 4, 3, 0)
    family = family_of("yolov8-s", size=192, batch=2)
    with open_dataset(tmp_path) as images:
        kept = Batches(family, images, 0, CPU)[0]
        family.shrinking_beforehand = lambda progress: None
        for own, fresh in zip(kept, Batches(family, images, 0, CPU)[0], strict=True):
            np.testing.assert_array_equal(own.image, fresh.image)
            np.testing.assert_allclose(own.xyxy, fresh.xyxy, atol=1e-3)
            assert len(own.xyxy)


def test_worker_processes_make_the_same_batches(tmp_path):
    """They start only for a GPU."""
    simulate(tmp_path, 1, 4, 3, 0)
    with open_dataset(tmp_path) as images:
        batches = Batches(family_of("yolox-s", size=96, batch=2, epochs=1), images, 0, CPU)
        [alone], [helped] = (list(batches.starting_at(1, workers)) for workers in (0, 1))
    np.testing.assert_array_equal(alone[1].image, helped[1].image)
