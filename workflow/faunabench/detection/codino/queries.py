"""The head that detects: it selects queries from the encoder's output and refines their boxes."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from mmdet.models.layers import CdnQueryGenerator, inverse_sigmoid
from torch import Tensor, nn

from faunabench.detection.codino.transformer import Memory, Transformer


class Queries(NamedTuple):
    content: Tensor  # (batch, queries, width)
    boxes: Tensor  # (batch, queries, 4): centre and size, as fractions of the image


class Predictions(NamedTuple):
    logits: Tensor  # (layers, batch, queries)
    boxes: Tensor  # (layers, batch, queries, 4), like those of Queries


def group_norm(width: int) -> dict[str, Any]:
    return {"type": "GN", "num_groups": width // 8}


class QueryHead(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        width = recipe["width"]
        self.transformer = Transformer(recipe)
        branches = range(recipe["decoder_layers"] + 1)  # the last is the encoder's
        self.cls_branches = nn.ModuleList(_class_branch(width) for _ in branches)
        self.reg_branches = nn.ModuleList(_box_branch(width) for _ in branches)
        self.downsample = nn.Sequential(  # makes a sixth level for the auxiliary heads
            nn.Conv2d(width, width, 3, stride=2, padding=1),
            nn.GroupNorm(group_norm(width)["num_groups"], width),
        )
        self.dn_generator = CdnQueryGenerator(
            num_classes=1,
            embed_dims=width,
            num_matching_queries=recipe["queries"],
            box_noise_scale=0.4,
            group_cfg={"num_dn_queries": recipe["denoised_boxes"]},
        )

    def select(self, memory: Memory) -> tuple[Queries, Predictions]:
        """Start a query from each of the best-scoring tokens. Also returns what they predict."""
        features, anchors = self.transformer.candidates(memory)
        content = self.transformer.query_embed.weight[: len(anchors)]  # tiny images have fewer
        logits, best = _exactly(self.cls_branches[-1], features)[..., 0].topk(len(content))
        features = features.take_along_dim(best[..., None], 1)
        boxes = (_exactly(self.reg_branches[-1], features) + anchors[best]).sigmoid()
        queries = Queries(content.expand(len(boxes), -1, -1), boxes.detach())
        return queries, Predictions(logits[None], boxes[None])

    def decode(self, queries: Queries, memory: Memory, hidden: Tensor | None = None) -> Predictions:
        """Every decoder layer's predictions. Where `hidden[i, j]`, query i cannot see query j."""
        decoder = self.transformer.decoder
        content, boxes = queries
        logits, reported = [], []
        for index, layer in enumerate(decoder.layers):
            fixed = boxes.detach()
            content = layer(content, decoder.position(fixed), fixed, memory, hidden)
            normed = decoder.norm(content)
            logits.append(_exactly(self.cls_branches[index], normed)[..., 0])
            # `boxes` keeps its gradient, so a layer's loss also trains the refinement before it.
            reported.append(self._refine(index, normed, boxes))
            boxes = self._refine(index, content, fixed)
        return Predictions(torch.stack(logits), torch.stack(reported))

    def _refine(self, layer: int, features: Tensor, boxes: Tensor) -> Tensor:
        change = _exactly(self.reg_branches[layer], features)
        return (change + inverse_sigmoid(boxes, eps=1e-3)).sigmoid()


def _exactly(branch: nn.Module, features: Tensor) -> Tensor:
    """Apply a branch in float32: half precision would tie scores and move boxes by pixels."""
    with torch.autocast(features.device.type, enabled=False):
        return branch(features.float())


def _class_branch(width: int) -> nn.Module:
    branch = nn.Linear(width, 1)
    nn.init.constant_(branch.bias, -math.log(99))  # every score starts near 0.01
    return branch


def _box_branch(width: int) -> nn.Module:
    last = nn.Linear(width, 4)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(
        nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), last
    )
