"""YOLOv8: distances to a box's sides as distributions, and task-aligned assignment."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn
from torch.optim import Optimizer

from faunabench.detection.family import Progress, Sample
from faunabench.detection.yolo.base import YOLO, in_float32
lazy from faunabench.detection.yolo import mosaic


class YOLOv8(YOLO):
    class_layers = r"\.cls_preds\.\d\.2\."
    centred = True
    shrinking = cv2.INTER_AREA

    def config(self) -> dict[str, Any]:
        width, last_stage = self.recipe["width"], self.recipe["last_stage"]
        scale = {"deepen_factor": self.recipe["depth"], "widen_factor": width}
        channels = [256, 512, last_stage]
        return {
            "backbone": {
                "type": "YOLOv8CSPDarknet",
                "last_stage_out_channels": last_stage,
                **scale,
            },
            "neck": {
                "type": "YOLOv8PAFPN",
                "in_channels": channels,
                "out_channels": channels,
                **scale,
            },
            "bbox_head": {  # mmyolo's default losses are the authors'
                "type": "YOLOv8Head",
                "head_module": {
                    "type": "YOLOv8HeadModule",
                    "num_classes": 1,
                    "in_channels": channels,
                    "widen_factor": width,
                },
            },
            "train_cfg": {
                "assigner": {
                    "type": "BatchTaskAlignedAssigner",
                    "num_classes": 1,
                    "use_ciou": True,
                    "topk": 10,
                    "alpha": 0.5,
                    "beta": 6.0,
                    "eps": 1e-9,
                }
            },
        }

    def build(self) -> nn.Module:
        """Untrained boxes reach 2 cells each way; mmyolo's, at 7.5, overlap animals too little."""
        model: Any = super().build()
        head = model.bbox_head.head_module
        for branch in head.reg_preds:
            branch[2].bias.data = -0.4 * head.proj.repeat(4)
        return model

    def pixels(self, images: Tensor) -> Tensor:
        return images.flip(1) / 255

    def head(self, module: Any, features: Sequence[Tensor]) -> list[tuple[Tensor, ...]]:
        """Class logits, distances to the four sides, and the logits of their bins."""
        levels: list[tuple[Tensor, ...]] = []
        for feature, classify, locate in zip(
            features, module.cls_preds, module.reg_preds, strict=True
        ):
            logits = in_float32(classify[2], classify[1](classify[0](feature)))
            bins = in_float32(locate[2], locate[1](locate[0](feature)))
            bins = bins.permute(0, 2, 3, 1).unflatten(3, (4, module.reg_max))
            distances = (bins.softmax(4) * module.proj).sum(4).permute(0, 3, 1, 2)
            levels.append((logits, distances, bins.flatten(1, 2)))
        return levels

    def scores(self, *outputs: Tensor) -> Tensor:
        return outputs[0].sigmoid()

    def mosaic(self, samples: Sequence[Sample], index: int, closing: bool) -> Sample:

        return mosaic.apply(mosaic.yolov8_steps(self.recipe, closing), samples, index)

    def published_schedule(self, optimizer: Optimizer, progress: Progress) -> None:
        """Linear by epoch. In the warm-up, biases come down from a high rate while weights rise."""
        lr = self.recipe["lr"] * (1 - 0.99 * progress.epoch / progress.epochs)
        warmup = [0, max(3 * progress.steps_per_epoch, 1000)]
        for group, first_lr in zip(optimizer.param_groups, (0.0, 0.0, 0.1), strict=True):
            group["lr"] = float(np.interp(progress.step, warmup, [first_lr, lr]))
            group["momentum"] = float(
                np.interp(progress.step, warmup, [0.8, self.recipe["momentum"]])
            )
