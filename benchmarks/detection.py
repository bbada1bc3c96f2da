"""Time `detect` on a 16:9 video beside mmdet's `inference_detector` loop, and compare their AP.

Both decode the same file and run the same weights at the same size and score threshold. The video
is made of a dataset's held-out images, so that every frame has true boxes.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tabulate import tabulate

from faunabench.cli.main import main as faunabench
from faunabench.common.device import choose_device
from faunabench.data.boxes import to_xywh
from faunabench.data.datasets import open_dataset
from faunabench.data.images import LabelledImage, read_image
from faunabench.data.splits import most_held_out
from faunabench.data.video import read_video, write_video
from faunabench.detection import checkpoints, openmmlab  # noqa: F401 (must come before mmdet)
from faunabench.detection.catalog import make_family, make_recipe
from faunabench.detection.inference import MIN_SCORE, Detector
from faunabench.evaluation.detections import average_precision

# isort: split
import mmyolo
from mmcv.transforms import Compose
from mmdet.apis import inference_detector, init_detector
from mmengine import Config

PIGS = Path(__file__).resolve().parents[2] / "shared/data/pig_images"
WIDTH, HEIGHT = 1280, 720
STOCK_CONFIGS = {
    "yolov8": "yolov8/yolov8_s_syncbn_fast_8xb16-500e_coco.py",
    "yolox": "yolox/yolox_s_fast_8xb8-300e_coco.py",
}

# From BGR frames to each one's (n, 5) rows of left, top, width, height and score.
Loop = Callable[[Iterator[np.ndarray]], Iterator[np.ndarray]]


def mmdet_loop(model: Any, pipeline: Callable[..., Any]) -> Loop:
    """The loop of mmdet's video demo, which builds its pipeline only once."""

    def loop(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        for frame in frames:
            found = inference_detector(model, frame, test_pipeline=pipeline).pred_instances.cpu()
            yield np.column_stack([to_xywh(found.bboxes.numpy()), found.scores.numpy()])

    return loop


def race(
    loops: dict[str, Loop], video: Path, rounds: int = 3, warm_up: bool = True
) -> dict[str, dict[str, Any]]:
    """Each loop's boxes, and its best wall and CPU seconds per frame. The loops take turns."""
    results: dict[str, dict[str, Any]] = {name: {"wall": np.inf, "cpu": np.inf} for name in loops}
    for loop in loops.values() if warm_up else ():
        list(loop(iter([next(read_video(video))])))
    for name, loop in [*loops.items()] * rounds:
        wall, cpu = time.perf_counter(), time.process_time()
        boxes = list(loop(read_video(video)))
        results[name] = {
            "boxes": boxes,
            "wall": min(results[name]["wall"], (time.perf_counter() - wall) / len(boxes)),
            "cpu": min(results[name]["cpu"], (time.process_time() - cpu) / len(boxes)),
        }
    return results


def stock_yolo(recipe: dict[str, Any], weights: dict[str, Any], device: str) -> Loop:
    """mmyolo's own test setup, with the changes that PigBench made to it."""
    configs = Path(mmyolo.__file__).parent / ".mim/configs"
    config = Config.fromfile(configs / STOCK_CONFIGS[recipe["name"].split("-")[0]])
    config.model.merge(make_family(recipe).config())
    config.model.test_cfg.merge({"multi_label": False, "nms": {"iou_threshold": recipe["nms_iou"]}})
    model = init_detector(config, device=device, palette="random")
    model.load_state_dict(weights)
    steps = [step for step in config.test_pipeline[1:] if step.type != "LoadAnnotations"]
    for step in steps:
        if "scale" in step:
            step.scale = (recipe["size"], recipe["size"])
    return mmdet_loop(model, Compose([{"type": "mmdet.LoadImageFromNDArray"}, *steps]))


def make_video(images: list[LabelledImage], path: Path) -> list[LabelledImage]:
    """Write the images as frames. Returns them with their boxes in the video's pixels."""
    write_video(path, (cv2.resize(read_image(each.path), (WIDTH, HEIGHT)) for each in images), 10)
    return [
        replace(each, xywh=each.xywh * np.tile([WIDTH / each.width, HEIGHT / each.height], 2))
        for each in images
    ]


def compare(
    recipe: dict[str, Any], weights: dict[str, Any] | None, images: list[LabelledImage], device: str
) -> dict[str, Any]:
    """One row of the table. Without `weights` they are random, and only the speed counts."""
    torch.manual_seed(0)
    family = make_family(recipe)
    network = family.build()
    if weights:
        network.load_state_dict(weights)
    loops = {"mmdet": stock_yolo(recipe, network.state_dict(), device)}
    loops["ours"] = Detector(family, network.to(device), min_score=MIN_SCORE).detect
    with tempfile.TemporaryDirectory() as scratch:
        truth = make_video(images, Path(scratch, "video.mp4"))
        results = race(loops, Path(scratch, "video.mp4"))
    theirs, ours = results.values()
    row = {"detector": recipe["name"], "size": recipe["size"], "frames": len(images)}
    row |= {f"{name}, ms": 1000 * result["wall"] for name, result in results.items()}
    row["speed-up"] = theirs["wall"] / ours["wall"]
    row["in CPU time"] = theirs["cpu"] / ours["cpu"]
    for name, result in results.items() if weights else ():
        found = {image.name: rows for image, rows in zip(truth, result["boxes"], strict=True)}
        row[f"{name}, AP"] = average_precision(truth, found)["AP"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, help=f"default: {PIGS}, or else simulated")
    parser.add_argument("--model", type=Path, help="a YOLO's best.pth; default: train a tiny one")
    parser.add_argument("--device", choices=["cpu", "cuda"])
    args = parser.parse_args()
    device = choose_device(args.device)
    with tempfile.TemporaryDirectory() as scratch:
        dataset = args.dataset or PIGS
        if not args.dataset and not PIGS.exists():
            dataset = Path(scratch, "simulated")
            faunabench(["simulate", "--frames=60", "-o", str(dataset)])
        if not args.model:
            train = ["train", str(dataset), "--detector=yolov8-tiny", f"--device={device}"]
            faunabench([*train, "--set=epochs=10", "--set=validations=1", "-o", scratch])
        report(dataset, checkpoints.read(args.model or Path(scratch, "best.pth")), device)


def report(dataset: Path, trained: dict[str, Any], device: str) -> None:
    logging.getLogger("faunabench").setLevel(logging.WARNING)
    with open_dataset(dataset) as images:
        split = most_held_out(images)
        held_out = [image for image in images if image.split == split]
        rows = [compare(trained["recipe"], trained["state_dict"], held_out, device)]
        for name in ("yolov8-s", "yolox-s"):
            frames = held_out if device == "cuda" else held_out[:6]
            rows.append(compare(make_recipe(name, {}), None, frames, device))
    print(f"{dataset.name}: {device}, {torch.get_num_threads()} threads, {WIDTH}x{HEIGHT} H.264")
    print(tabulate(rows, "keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
