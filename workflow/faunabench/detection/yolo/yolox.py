"""YOLOX: a centre, a size and an objectness for each cell, and SimOTA assignment."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from torch import Tensor
from torch.nn.functional import interpolate
from torch.optim import Optimizer

from faunabench.detection.family import Progress, Sample
from faunabench.detection.yolo.base import STRIDE, YOLO, in_float32
lazy from faunabench.detection.yolo import mosaic


class YOLOX(YOLO):
    class_layers = r"\.multi_level_conv_cls\."
    centred = False
    shrinking = cv2.INTER_LINEAR

    def config(self) -> dict[str, Any]:
        scale = {"deepen_factor": self.recipe["depth"], "widen_factor": self.recipe["width"]}
        return {
            "backbone": {"type": "YOLOXCSPDarknet", **scale},
            "neck": {
                "type": "YOLOXPAFPN",
                "in_channels": [256, 512, 1024],
                "out_channels": 256,
                **scale,
            },
            "bbox_head": {  # mmyolo's default losses are the authors'
                "type": "YOLOXHead",
                "head_module": {
                    "type": "YOLOXHeadModule",
                    "num_classes": 1,
                    "in_channels": 256,
                    "widen_factor": self.recipe["width"],
                },
            },
            "train_cfg": {
                "assigner": {
                    "type": "mmdet.SimOTAAssigner",
                    "iou_calculator": {"type": "mmdet.BboxOverlaps2D"},
                }
            },
        }

    def pixels(self, images: Tensor) -> Tensor:
        return images.float()

    def head(self, module: Any, features: Sequence[Tensor]) -> list[tuple[Tensor, ...]]:
        """Class logits, encoded boxes and objectness logits."""
        levels: list[tuple[Tensor, ...]] = []
        for level, feature in enumerate(features):
            looks = module.multi_level_cls_convs[level](feature)
            shape = module.multi_level_reg_convs[level](feature).float()
            logits = in_float32(module.multi_level_conv_cls[level], looks)
            boxes = in_float32(module.multi_level_conv_reg[level], shape)
            levels.append((logits, boxes, in_float32(module.multi_level_conv_obj[level], shape)))
        return levels

    def scores(self, *outputs: Tensor) -> Tensor:
        return outputs[0].sigmoid() * outputs[2].sigmoid()

    def mosaic(self, samples: Sequence[Sample], index: int, closing: bool) -> Sample:

        return mosaic.apply(mosaic.yolox_steps(self.recipe, closing), samples, index)

    def collate(
        self, batch: list[Sample], progress: Progress, device: Any
    ) -> tuple[Tensor, Tensor]:
        """The square batch goes to a random size, which all ranks derive from the step."""
        images, truth = super().collate(batch, progress, device)
        if every := self.recipe["resize_every"]:
            low, high = (round(self.recipe["size"] * share / STRIDE) for share in (2 / 3, 4 / 3))
            rng = np.random.default_rng(progress.step // every)
            side = STRIDE * int(rng.integers(max(low, 2), high, endpoint=True))
            truth[:, 2:] *= side / images.shape[2]
            images = interpolate(images, (side, side), mode="bilinear")
        return images, truth

    def loss(self, model: Any, batch: list[Sample], progress: Progress) -> dict[str, Tensor]:
        model.bbox_head.use_bbox_aux = self.closing(progress)  # L1 on the encoded boxes
        return super().loss(model, batch, progress)

    def published_schedule(self, optimizer: Optimizer, progress: Progress) -> None:
        """A quadratic warm-up, then a cosine that is cut short and held."""
        warmup = progress.steps * self.recipe["warmup_share"]
        half_period = progress.steps * (1 - self.recipe["settled_share"])
        if progress.step < warmup:
            factor = min(1, (progress.step + 1) / warmup) ** 2
        else:
            angle = math.pi * (min(progress.step, half_period) - warmup) / half_period
            final = self.recipe["final_lr_ratio"]
            factor = final + (1 - final) * (1 + math.cos(angle)) / 2
        for group in optimizer.param_groups:
            group["lr"] = self.recipe["lr"] * factor
