from pathlib import Path

import cv2
import numpy as np
import pytest

from faunabench.cli.main import main


def draw_scene(rng, width=128, height=72):
    """Two bright boxes on a dark floor, one in each half. Returns pixels and (2, 4) xywh."""
    image = rng.integers(0, 60, (height, width, 3), np.uint8)
    sizes = rng.integers(20, 36, (2, 2))
    corners = rng.integers(0, [width // 2, height] - sizes) + np.array([[0, 0], [width // 2, 0]])
    for (left, top), (across, down) in zip(corners, sizes, strict=True):
        image[top : top + down, left : left + across] = rng.integers(160, 255, 3)
    return image, np.hstack([corners, sizes]).astype(float)


@pytest.fixture(scope="session")
def make_scenes(tmp_path_factory):
    """Writes a simulated YOLO dataset."""

    def make(train=8, val=5, seed=0):
        root, rng = tmp_path_factory.mktemp("scenes"), np.random.default_rng(seed)
        for number, split in enumerate(["train"] * train + ["val"] * val):
            image, xywh = draw_scene(rng)
            for kind in ("images", "labels"):
                (root / kind / split).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(root / f"images/{split}/{number}.png"), image)
            xywh[:, :2] += xywh[:, 2:] / 2
            rows = np.c_[[0, 0], xywh / np.tile(image.shape[1::-1], 2)]
            np.savetxt(root / f"labels/{split}/{number}.txt", rows, "%g")
        return root

    return make


@pytest.fixture(scope="session")
def scenes(make_scenes):
    return make_scenes()


@pytest.fixture(scope="session")
def trained(make_scenes, tmp_path_factory):
    """A dataset, and the folder of a `yolov8-tiny` that has learnt it."""
    dataset, output = make_scenes(train=32, val=9), tmp_path_factory.mktemp("trained")
    options = ["--detector=yolov8-tiny", "--set=epochs=3", "--set=size=96", "--device=cpu"]
    assert main(["train", str(dataset), *options, "-o", str(output)]) == 0
    return dataset, output


@pytest.fixture(scope="session")
def stock():
    """Builds mmyolo's own model for a recipe, from the config that its COCO weights name."""
    from faunabench.detection import openmmlab
    from faunabench.detection.catalog import starting_point_url

    # isort: split
    import mmyolo
    from mmengine import Config

    def build(name, classes=1):
        family, config = starting_point_url(name).split("/")[-3:-1]
        config = Config.fromfile(
            Path(mmyolo.__file__).parent / f".mim/configs/{family}/{config}.py"
        )
        config.model.bbox_head.head_module.num_classes = classes
        if family == "yolov8":
            config.model.train_cfg.assigner.num_classes = classes
        config.model.test_cfg.merge({"multi_label": False, "nms": {"iou_threshold": 0.75}})
        return openmmlab.build(config.model, "mmyolo")

    return build
