"""The losses of queries, and how every loss is averaged over a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.models.losses import GIoULoss, QualityFocalLoss
from mmdet.models.task_modules import HungarianAssigner
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps, bbox_xyxy_to_cxcywh
from mmdet.utils import reduce_mean
from mmengine import ConfigDict
from mmengine.structures import InstanceData
from torch import Tensor

L1_WEIGHT, GIOU_WEIGHT = 5.0, 2.0

_quality_focal = QualityFocalLoss(reduction="sum")
_giou = GIoULoss(reduction="sum", loss_weight=GIOU_WEIGHT)
_hungarian = HungarianAssigner(
    [
        ConfigDict(type="mmdet.FocalLossCost", weight=2.0),
        ConfigDict(type="mmdet.BBoxL1Cost", weight=L1_WEIGHT, box_format="xywh"),
        ConfigDict(type="mmdet.IoUCost", weight=GIOU_WEIGHT, iou_mode="giou"),
    ]
)


class Term(NamedTuple):
    """One image's loss, yet to be divided by the mean of `divisor` over the whole batch."""

    total: Tensor
    divisor: float = 1.0


def average(images: Sequence[dict[str, Term]]) -> dict[str, Tensor]:
    """This rank's losses. Their mean over ranks is the same however the batch is shared out."""
    names = list(images[0])
    totals = torch.stack([torch.stack([image[name].total for name in names]) for image in images])
    divisors = totals.new_tensor([[image[name].divisor for name in names] for image in images])
    losses = totals.mean(0) / reduce_mean(divisors.mean(0)).clamp(min=1)
    return dict(zip(names, losses, strict=True))


class Truth:
    """One image's boxes, and the losses of (layers, queries) logits and boxes against them."""

    def __init__(self, instances: InstanceData, shape: tuple[int, int]) -> None:
        self.instances, self.shape = instances, shape
        self.extent = instances.bboxes.new_tensor(shape[::-1] * 2)

    def relative(self, xyxy: Tensor) -> Tensor:
        return bbox_xyxy_to_cxcywh(xyxy / self.extent)

    def pixels(self, boxes: Tensor) -> Tensor:
        return bbox_cxcywh_to_xyxy(boxes) * self.extent

    @torch.no_grad()
    def match(self, logits: Tensor, boxes: Tensor) -> Tensor:
        """For each layer and query, the true box that it is matched with one to one, or -1."""
        matches = []
        # The solver refuses NaN. A run that has diverged is reported by its loss instead.
        for scores, xyxy in zip(logits.nan_to_num(), self.pixels(boxes.nan_to_num()), strict=True):
            guesses = InstanceData(scores=scores[:, None], bboxes=xyxy)
            matched = _hungarian.assign(guesses, self.instances, {"img_shape": self.shape})
            matches.append(matched.gt_inds - 1)
        return torch.stack(matches)

    def terms(self, name: str, logits: Tensor, boxes: Tensor, assigned: Tensor) -> dict[str, Term]:
        """Losses summed over layers. `assigned` is like the result of `match`, or one row of it."""
        assigned = assigned.expand_as(logits)
        positive = assigned >= 0
        count = int(positive[0].sum())
        boxes, wanted = boxes[positive], self.instances.bboxes[assigned[positive]]
        xyxy = self.pixels(boxes)
        quality = torch.zeros_like(logits)
        quality[positive] = bbox_overlaps(xyxy.detach(), wanted, is_aligned=True)
        labels = (~positive).long()  # 1 is the background
        score = _quality_focal(logits.reshape(-1, 1), (labels.flatten(), quality.flatten()))
        return {
            f"{name}_class": Term(score / max(count, 1)),  # the image's own count, as published
            f"{name}_l1": Term(L1_WEIGHT * (boxes - self.relative(wanted)).abs().sum(), count),
            f"{name}_giou": Term(_giou(xyxy, wanted), count),
        }
