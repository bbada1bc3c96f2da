"""The authors' augmentation, from the transforms of mmyolo and mmdet."""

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
    return [*steps, _rare_effects, mmyolo.YOLOv5HSVRandomAug(), mmdet.RandomFlip(prob=0.5)]


def yolox_steps(recipe: Mapping[str, Any], closing: bool) -> list[Step]:
    size = recipe["size"]
    if closing:
        pad = mmdet.Pad(pad_to_square=True, pad_val={"img": (GREY,) * 3})
        steps = [mmdet.Resize(scale=(size, size), keep_ratio=True), pad]
    else:
        steps = [
            mmyolo.Mosaic((size, size)),
            mmdet.RandomAffine(scaling_ratio_range=(0.1, 2), border=(-size // 2, -size // 2)),
            mmyolo.YOLOXMixUp((size, size), ratio_range=(0.8, 1.6)),
        ]
    return [
        *steps,
        mmdet.YOLOXHSVRandomAug(),
        mmdet.RandomFlip(prob=0.5),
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
        image, xyxy = self.samples[index]
        return {
            "img": image.copy(),  # some transforms work in place
            "img_shape": image.shape[:2],
            "gt_bboxes": HorizontalBoxes(xyxy.copy()),
            "gt_bboxes_labels": np.zeros(len(xyxy), np.int64),
            "gt_ignore_flags": np.zeros(len(xyxy), bool),
        }


def _rare_effects(results: dict[str, Any]) -> dict[str, Any]:
    """Blur, median blur, greyscale and CLAHE, each on one image in a hundred."""
    rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (seeded, as for mmyolo)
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
