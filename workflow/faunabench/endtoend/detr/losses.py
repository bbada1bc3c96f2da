"""Matching queries to true boxes, and their losses. Boxes are centres and sizes."""

import numpy as np
import torch
import torch.distributed as dist
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torchvision import ops

CLASS_WEIGHT, L1_WEIGHT, GIOU_WEIGHT = 2.0, 5.0, 2.0


def corners(boxes: Tensor) -> Tensor:
    centres, halves = boxes[..., :2], boxes[..., 2:] / 2
    return torch.cat([centres - halves, centres + halves], -1)


@torch.no_grad()
def match(logits: Tensor, boxes: Tensor, truth: Tensor) -> Tensor:
    """For (layers, queries) guesses at one image: each one's row of `truth`, or -1."""
    score, flat = logits.sigmoid(), boxes.flatten(0, 1)
    hit = 0.25 * (1 - score) ** 2 * -(score + 1e-8).log()
    miss = 0.75 * score**2 * -(1 - score + 1e-8).log()
    costs = (
        CLASS_WEIGHT * (hit - miss).reshape(-1, 1)
        + L1_WEIGHT * (flat[:, None] - truth).abs().sum(2)
        - GIOU_WEIGHT * ops.generalized_box_iou(corners(flat), corners(truth))
    )
    matches = np.full(logits.shape, -1)
    # The solver refuses NaN. A run that has diverged is reported by its loss instead.
    for layer, cost in enumerate(costs.nan_to_num().unflatten(0, logits.shape).cpu().numpy()):
        queries, rows = linear_sum_assignment(cost)
        matches[layer, queries] = rows
    return torch.from_numpy(matches).to(logits.device)


def detection_losses(
    logits: Tensor, boxes: Tensor, truth: Tensor, matches: Tensor
) -> dict[str, Tensor]:
    """Weighted sums over all guesses."""
    found = matches >= 0
    focal = ops.sigmoid_focal_loss(logits, found.float(), reduction="sum")
    return {"class": CLASS_WEIGHT * focal, **box_losses(boxes[found], truth[matches[found]])}


def box_losses(boxes: Tensor, truth: Tensor) -> dict[str, Tensor]:
    giou = ops.generalized_box_iou_loss(corners(boxes), corners(truth), "sum", eps=1e-12)
    return {"l1": L1_WEIGHT * (boxes - truth).abs().sum(), "giou": GIOU_WEIGHT * giou}


def mean_count(count: int, device: torch.device) -> Tensor:
    """What sums are divided by: the mean count over ranks, so that each box weighs the same."""
    total = torch.tensor(float(count), device=device)
    if dist.is_initialized():
        dist.all_reduce(total)
        total /= dist.get_world_size()
    return total.clamp(min=1)
