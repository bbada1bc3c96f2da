"""The authors' augmentation, from mmyolo's and mmdet's transforms, less their slowest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from faunabench.detection import openmmlab  # noqa: F401
from faunabench.detection.family import Sample
from faunabench.detection.yolo.crops import GREY

# isort: split
from mmdet.datasets import transforms as mmdet
from mmdet.structures.bbox import HorizontalBoxes
from mmyolo.datasets import transforms as mmyolo

from faunabench.detection.colours import draw_shifts, recoloured

Step = Callable[[dict[str, Any]], dict[str, Any]]


def yolov8_steps(recipe: Mapping[str, Any], closing: bool) -> list[Step]:
    size = recipe["size"]

    def affine(border: int) -> Step:
        return mmyolo.YOLOv5RandomAffine(
            max_rotate_degree=0.0,
            max_shear_degree=0.0,
            scaling_ratio_range=(1 - recipe["zoom"], 1 + recipe["zoom"]),
            max_aspect_ratio=100,
            border=(border, border),
        )

    if closing:
        letterbox = mmyolo.LetterResize((size, size), pad_val={"img": GREY})
        steps = [mmyolo.YOLOv5KeepRatioResize((size, size)), letterbox, affine(0)]
    else:
        mosaic = [mmyolo.Mosaic((size, size)), affine(-size // 2)]
        steps = [*mosaic, mmyolo.YOLOv5MixUp(pre_transform=mosaic, prob=recipe["mixup"])]
    return [*steps, _rare_effects, mmyolo.YOLOv5HSVRandomAug(), _flip]


def yolox_steps(recipe: Mapping[str, Any], closing: bool) -> list[Step]:
    size = recipe["size"]
    if closing:
        pad = mmdet.Pad(pad_to_square=True, pad_val={"img": (GREY,) * 3})
        steps = [mmdet.Resize(scale=(size, size), keep_ratio=True), pad]
    else:
        steps = [
            mmyolo.Mosaic((size, size)),
            mmdet.RandomAffine(scaling_ratio_range=(0.1, 2), border=(-size // 2, -size // 2)),
            _mix_up,
        ]
    return [
        *steps,
        _recolour,
        _flip,
        mmdet.FilterAnnotations(min_gt_bbox_wh=(1, 1), keep_empty=False),
    ]


def apply(steps: list[Step], samples: Sequence[Sample], index: int) -> Sample:
    dataset = _Dataset(samples)
    results: dict[str, Any] = dataset.get_data_info(index) | {"dataset": dataset}
    for step in steps:
        results = step(results)
    return Sample(np.ascontiguousarray(results["img"]), results["gt_bboxes"].numpy())


@dataclass
class _Dataset:
    """Samples in the form in which mmyolo's mixing transforms fetch them."""

    samples: Sequence[Sample]

    def __len__(self) -> int:
        return len(self.samples)

    def get_data_info(self, index: int) -> dict[str, Any]:
        return as_results(self.samples[index])


def as_results(sample: Sample) -> dict[str, Any]:
    image, xyxy = sample
    return {
        "img": image.copy(),  # some transforms work in place
        "img_shape": image.shape[:2],
        "gt_bboxes": HorizontalBoxes(xyxy.copy()),
        "gt_bboxes_labels": np.zeros(len(xyxy), np.int64),
        "gt_ignore_flags": np.zeros(len(xyxy), bool),
    }


def _generator() -> np.random.Generator:
    return np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (seeded, as for mmyolo)


def blend(first: Sample, second: Sample, zoom: float, flip: bool, place: np.ndarray) -> Sample:
    """YOLOX's MixUp in one warp, where mmyolo's makes five passes in float64.

    `second` fits the corner of a square, `zoom` times as large as `first`. `place` has two
    fractions that say which part of a larger square shows.
    """
    size = len(first.image)
    side = int(size * zoom)
    scale = side / max(second.image.shape) * np.array([-1 if flip else 1, 1])
    shift = np.array([side * flip, 0]) - np.floor(place * max(0, side - size))
    # OpenCV's coordinates are those of pixel centres; boxes' are those of pixel edges.
    matrix = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
    image = cv2.warpAffine(second.image, matrix, (size, size), borderValue=(GREY,) * 3)
    corners = np.sort(second.xyxy.reshape(-1, 2, 2) * scale + shift, axis=1).clip(0, size)
    xyxy = np.concatenate([first.xyxy, corners.reshape(-1, 4)], dtype=np.float32)
    return Sample(cv2.addWeighted(first.image, 0.5, image, 0.5, 0), xyxy)


def _mix_up(results: dict[str, Any]) -> dict[str, Any]:
    rng, samples = _generator(), results["dataset"].samples
    if not len((other := samples[rng.integers(len(samples))]).xyxy):
        return results
    own = Sample(results["img"], results["gt_bboxes"].numpy())
    return as_results(blend(own, other, rng.uniform(0.8, 1.6), rng.random() < 0.5, rng.random(2)))


def _flip(results: dict[str, Any]) -> dict[str, Any]:
    """mmdet's leaves a reversed view, which NumPy copies ten times more slowly."""
    if _generator().random() < 0.5:
        results["img"] = cv2.flip(results["img"], 1)
        results["gt_bboxes"].flip_(results["img"].shape[:2])
    return results


def _recolour(results: dict[str, Any]) -> dict[str, Any]:
    return results | {"img": recoloured(results["img"], draw_shifts(_generator()))}


def _rare_effects(results: dict[str, Any]) -> dict[str, Any]:
    """Blur, median blur, greyscale and CLAHE, each on one image in a hundred."""
    rng = _generator()
    blur, median, grey, equalise = rng.random(4) < 0.01
    image, kernel = results["img"], int(rng.choice([3, 5, 7]))
    if blur:
        image = cv2.blur(image, (kernel, kernel))
    if median:
        image = cv2.medianBlur(image, kernel)
    if grey:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if equalise:
        lab = cv2.cvtColor(image, cv2.COLOR_BGR2LAB)
        lab[..., 0] = cv2.createCLAHE(rng.uniform(1, 4)).apply(lab[..., 0])
        image = cv2.cvtColor(lab, cv2.COLOR_LAB2BGR)
    return results | {"img": image}
