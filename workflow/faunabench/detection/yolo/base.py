"""What the two YOLO families share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
import torchvision
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from faunabench.detection import openmmlab
from faunabench.detection.family import Family, Progress, Resized, Sample
from faunabench.detection.training.muon import Muon, follow_ramp
from faunabench.detection.yolo import crops
from faunabench.detection.yolo.fusion import fuse

STRIDE = 32
MAX_CANDIDATES = 30_000  # boxes that enter NMS


class YOLO(Family):
    centred: bool  # whether test images are padded evenly, or on the right and at the bottom
    shrinking: int  # OpenCV's interpolation for test images larger than `size`

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """The parts of the network, in mmyolo's terms."""

    @abstractmethod
    def pixels(self, images: Tensor) -> Tensor:
        """The network's float32 input from (batch, 3, height, width) BGR values of 0 to 255."""

    @abstractmethod
    def head(self, module: Any, features: Sequence[Tensor]) -> list[tuple[Tensor, ...]]:
        """The outputs of mmyolo's head `module` for each level, in float32."""

    @abstractmethod
    def scores(self, *outputs: Tensor) -> Tensor:
        """(batch, 1, height, width) from one level's outputs."""

    @abstractmethod
    def mosaic(self, samples: Sequence[Sample], index: int, closing: bool) -> Sample:
        """The authors' augmentation."""

    @abstractmethod
    def published_schedule(self, optimizer: Optimizer, progress: Progress) -> None: ...

    def build(self) -> nn.Module:
        config = {"type": "YOLODetector", "use_syncbn": False, **self.config()}
        model = openmmlab.build(config, "mmyolo")
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d):
                layer.reset_parameters()  # both families start from torch's default, not mmcv's
            elif isinstance(layer, nn.BatchNorm2d):
                layer.momentum = self.recipe["norm_momentum"]
        model.bbox_head.head_module.init_weights()
        return model.to(memory_format=torch.channels_last)

    def closing(self, progress: Progress) -> bool:
        """Whether these are the last epochs, which show whole, single images."""
        closing_epochs = round(progress.epochs * self.recipe["closing_share"])
        return progress.epoch >= progress.epochs - closing_epochs

    def shrinking_beforehand(self, progress: Progress) -> int | None:
        if self.recipe.get("cache"):
            return cv2.INTER_AREA
        return None if self.closing(progress) else cv2.INTER_LINEAR  # a mosaic's own first step

    def augment(
        self, samples: Sequence[Sample], index: int, progress: Progress, rng: np.random.Generator
    ) -> Sample:
        if self.recipe.get("crops"):
            return crops.augment(samples[index], self.recipe["size"], self.closing(progress), rng)
        return self.mosaic(samples, index, self.closing(progress))

    def collate(
        self, batch: list[Sample], progress: Progress, device: Any
    ) -> tuple[Tensor, Tensor]:
        """Padded images, and a row for each box: its image, its class and its corners."""
        height, width = _padded(np.max([sample.image.shape[:2] for sample in batch], axis=0))
        images = np.full((len(batch), height, width, 3), crops.GREY, np.uint8)
        rows = []
        for index, (image, xyxy) in enumerate(batch):
            images[index, : image.shape[0], : image.shape[1]] = image
            rows.append(np.column_stack([np.tile([index, 0], (len(xyxy), 1)), xyxy]))
        truth = torch.tensor(np.concatenate(rows), dtype=torch.float32, device=device)
        return torch.from_numpy(images).to(device).permute(0, 3, 1, 2).float(), truth

    def loss(self, model: Any, batch: list[Sample], progress: Progress) -> dict[str, Tensor]:
        images, truth = self.collate(batch, progress, next(model.parameters()).device)
        levels = self.head(model.bbox_head.head_module, model.extract_feat(self.pixels(images)))
        with torch.autocast(images.device.type, enabled=False):
            return model.bbox_head.loss_by_feat(
                *zip(*levels, strict=True), truth, [{}] * len(batch)
            )

    def optimizer(self, model: nn.Module) -> Optimizer:
        """Three groups: convolution weights, which alone decay; norm weights; biases."""
        kernels, norms, biases = [], [], []
        for name, weight in model.named_parameters():
            if name.endswith(".bias"):
                biases.append(weight)
            elif weight.ndim == 1:
                norms.append(weight)
            else:
                kernels.append(weight)
        groups: list[dict[str, Any]] = [
            {"params": kernels, "weight_decay": self.recipe["weight_decay"]},
            {"params": norms, "weight_decay": 0.0},
            {"params": biases, "weight_decay": 0.0},
        ]
        lr, momentum = self.recipe["lr"], self.recipe["momentum"]
        if self.recipe["optimizer"] == "sgd":
            return SGD(groups, lr, momentum, nesterov=True)
        if self.recipe["optimizer"] == "adamw":
            return AdamW(groups, lr)
        return Muon(groups, lr, momentum)

    def schedule(self, optimizer: Optimizer, progress: Progress) -> None:
        if self.recipe["constant_lr"]:
            return
        if self.recipe["optimizer"] != "muon":
            return self.published_schedule(optimizer, progress)
        follow_ramp(optimizer, self.recipe["lr"], progress)

    def resize(self, image: np.ndarray) -> Resized:
        height, width = image.shape[:2]
        ratio = self.recipe["size"] / max(height, width)
        shape = np.maximum(1, np.rint([height * ratio, width * ratio])).astype(int)
        if ratio != 1:
            interpolation = self.shrinking if ratio < 1 else cv2.INTER_LINEAR
            image = cv2.resize(image, (shape[1], shape[0]), interpolation=interpolation)
        spare = _padded(shape) - shape
        top, left = (spare // 2).tolist() if self.centred else (0, 0)
        border = (top, spare[0] - top, left, spare[1] - left)
        image = cv2.copyMakeBorder(image, *border, cv2.BORDER_CONSTANT, value=(crops.GREY,) * 3)
        return Resized(image, (shape[1] / width, shape[0] / height), (left, top))

    def for_inference(self, model: Any) -> nn.Module:
        return fuse(model)

    def predict(self, model: Any, images: Tensor, min_score: float) -> list[Tensor]:
        head = model.bbox_head
        features = model.extract_feat(self.pixels(images.permute(0, 3, 1, 2)))
        levels = self.head(head.head_module, features)
        cells = head.prior_generator.grid_priors(
            [feature.shape[2:] for feature in features], device=images.device, with_stride=True
        )
        cells = torch.cat(cells)
        scores = torch.cat([self.scores(*level).flatten(1) for level in levels], dim=1)
        encoded = torch.cat([level[1].flatten(2) for level in levels], dim=2).transpose(1, 2)
        boxes = head.bbox_coder.decode(cells[None, :, :2], encoded, cells[:, 2])
        return [
            self._suppress(found[found[:, 4] > min_score])
            for found in torch.cat([boxes, scores[..., None]], dim=2)
        ]

    def _suppress(self, found: Tensor) -> Tensor:
        if len(found) > MAX_CANDIDATES:
            found = found[found[:, 4].topk(MAX_CANDIDATES).indices]
        kept = torchvision.ops.nms(found[:, :4], found[:, 4], self.recipe["nms_iou"])
        return found[kept[: self.recipe["max_boxes"]]]


def in_float32(layer: nn.Module, features: Tensor) -> Tensor:
    """Run an output layer outside autocast: half precision would blur boxes and tie scores."""
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.float())


def _padded(shape: np.ndarray) -> np.ndarray:
    return -(-shape // STRIDE) * STRIDE
