"""How Co-DINO is trained and run."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from faunabench.detection import openmmlab  # noqa: F401 (must come before mmcv's operators)

# isort: split
import mmcv
from mmcv.ops import soft_nms
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy

from faunabench.detection.codino.network import Network
from faunabench.detection.family import Family, Progress, Resized, Sample
from faunabench.detection.training.muon import Muon, follow_ramp

PUBLISHED_SIZE = 960  # the sizes below are for it, and scale with `size`
SIZE_STEP = 32
SIZES_BEFORE_CROP = (400, 500, 600)
CROP_SIDES = (384, 600)


class CoDino(Family):
    class_layers = r"\.(cls_branches|label_embedding|fc_cls|fc_reg|atss_cls)\."

    def build(self) -> nn.Module:
        return Network(self.recipe)

    def augment(
        self, samples: Sequence[Sample], index: int, progress: Progress, rng: np.random.Generator
    ) -> Sample:
        sample, unit = samples[index], self.recipe["size"] / PUBLISHED_SIZE
        if rng.random() < 0.5:
            sample = _flip(sample)
        if rng.random() < self.recipe["crop_chance"]:
            sample = _rescale(sample, unit * rng.choice(SIZES_BEFORE_CROP))
            sample = _crop(sample, [round(unit * side) for side in CROP_SIDES], rng)
        steps = round(self.recipe["zoom"] * PUBLISHED_SIZE / SIZE_STEP)
        change = SIZE_STEP * rng.integers(-steps, steps, endpoint=True)
        return _rescale(sample, unit * (PUBLISHED_SIZE + change))

    def loss(self, model: Any, batch: list[Sample], progress: Progress) -> dict[str, Tensor]:
        device = next(model.parameters()).device
        return model(
            [torch.tensor(sample.image, device=device) for sample in batch],
            [torch.tensor(sample.xyxy, device=device) for sample in batch],
        )

    def optimizer(self, model: nn.Module) -> Optimizer:
        if self.recipe["optimizer"] == "muon":
            return Muon(_two_groups(model, _is_linear_map), self.recipe["lr"], momentum=0.9)
        groups = _two_groups(model, lambda name, _: "backbone." not in name)
        return AdamW(groups, self.recipe["lr"], fused=True)

    def schedule(self, optimizer: Optimizer, progress: Progress) -> None:
        lr, (first, second) = self.recipe["lr"], optimizer.param_groups
        if self.recipe["optimizer"] == "muon":
            follow_ramp(optimizer, lr, progress)
        else:
            first["lr"] = lr / 10 if 10 * progress.epoch >= 9 * progress.epochs else lr
            second["lr"] = first["lr"] / 10  # the backbone's

    def resize(self, image: np.ndarray) -> Resized:
        return _fit(image, self.recipe["size"])

    def for_inference(self, model: Any) -> nn.Module:
        del model.rpn_head, model.roi_head, model.bbox_head
        return model

    def predict(self, model: Any, images: Tensor, min_score: float) -> list[Tensor]:
        logits, boxes = (layers[-1] for layers in model.detect(images))
        scores, best = logits.sigmoid().topk(min(self.recipe["max_boxes"], logits.size(1)))
        corners = bbox_cxcywh_to_xyxy(boxes.take_along_dim(best[..., None], 1)).clamp(0, 1)
        corners *= corners.new_tensor([images.size(2), images.size(1)] * 2)
        found = []
        for xyxy, score in zip(corners.cpu(), scores.cpu(), strict=True):
            wanted = score >= min_score  # soft-NMS only lowers scores
            kept, _ = soft_nms(xyxy[wanted], score[wanted], iou_threshold=0.8, min_score=1e-3)
            found.append(kept[kept[:, 4] >= min_score])
        return found


def _is_linear_map(name: str, weight: Tensor) -> bool:
    """Muon leaves embeddings, bias tables and vectors to AdamW."""
    return weight.dim() > 1 and not re.search("embed|table", name)


def _two_groups(model: nn.Module, first: Callable[[str, Tensor], bool]) -> list[dict[str, Any]]:
    groups: list[dict[str, Any]] = [{"params": [], "weight_decay": 1e-4} for _ in range(2)]
    for name, weight in model.named_parameters():
        groups[0 if first(name, weight) else 1]["params"].append(weight)
    return groups


def _fit(image: np.ndarray, long_side: float) -> Resized:
    height, width = image.shape[:2]
    new_width, new_height = (
        max(1, int(side * long_side / max(height, width) + 0.5)) for side in (width, height)
    )
    scale = new_width / width, new_height / height
    return Resized(mmcv.imresize(image, (new_width, new_height)), scale)


def _rescale(sample: Sample, long_side: float) -> Sample:
    image, scale, _ = _fit(sample.image, long_side)
    return Sample(image, sample.xyxy * np.array(scale * 2, np.float32))


def _flip(sample: Sample) -> Sample:
    xyxy = sample.xyxy.copy()
    xyxy[:, [0, 2]] = sample.image.shape[1] - sample.xyxy[:, [2, 0]]
    return Sample(sample.image[:, ::-1], xyxy)


def _crop(sample: Sample, sides: Sequence[int], rng: np.random.Generator) -> Sample:
    """A window with each side between `sides`, or the image's own. It may hold no box."""
    whole = np.array(sample.image.shape[1::-1])
    size = rng.integers(np.minimum(whole, sides[0]), np.minimum(whole, sides[1]), endpoint=True)
    left, top = origin = rng.integers(whole - size, endpoint=True)
    xyxy = (sample.xyxy - np.tile(origin, 2)).clip(0, np.tile(size, 2)).astype(np.float32)
    visible = (xyxy[:, 2:] > xyxy[:, :2]).all(1)
    return Sample(sample.image[top : top + size[1], left : left + size[0]], xyxy[visible])
