"""MOTRv2 on a video: which queries become tracks, and when they end."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_iou

from faunabench.endtoend.detr.layers import Memory
from faunabench.endtoend.detr.losses import corners
from faunabench.endtoend.motrv2.network import Motrv2, Queries
from faunabench.endtoend.runtime import Found, Runtime
from faunabench.evaluation.identity_failures import DUPLICATE_IOU


class Motrv2Runtime(Runtime):
    def __init__(self, model: Motrv2, values: Mapping[str, Any]) -> None:
        self.model, self.values = model, values
        self.tracks = Queries(model.query_embed.weight[:0], model.position.weight[:0])
        self.ids = self.misses = model.position.weight.new_zeros(0, dtype=torch.long)
        self.last_id = 0

    def look(self, images: list[np.ndarray]) -> list[Memory]:
        return self.model.encode(images).each()

    def step(self, seen: Memory, proposals: Tensor, least_area: float) -> Found:
        queries = self.model.fresh_queries(proposals).plus(self.tracks)
        logits, layers, embeddings = self.model.guess(seen, queries)
        scores, boxes, values = logits[-1].sigmoid(), layers[-1], self.values
        fresh = self.ids.new_zeros(len(scores) - len(self.ids))
        ids, misses = torch.cat([fresh, self.ids]), torch.cat([fresh, self.misses])
        if values["remedy"]:
            alive = scores >= torch.where(ids > 0, values["track_score"], values["birth_score"])
            scores = scores * ~_intruders(boxes, queries.anchors, ids > 0, alive)
        born = (ids == 0) & (scores >= values["birth_score"])
        ids += born * (self.last_id + born.cumsum(0))
        self.last_id += int(born.sum())
        misses = (misses + 1) * (scores < values["track_score"])
        kept = (ids > 0) & (misses < values["max_misses"])
        visible = scores > values["track_score"]
        self.ids, self.misses = ids[kept], misses[kept]
        self.tracks = self.model.carry(
            queries.select(kept), boxes[kept], embeddings[kept], visible[kept]
        )
        written = kept & visible & (boxes[:, 2:].prod(1) > least_area)
        return Found.of(ids[written], boxes[written], scores[written])


def _intruders(boxes: Tensor, anchors: Tensor, tracked: Tensor, alive: Tensor) -> Tensor:
    """The queries that have come to lie on a box to which another has the better claim.

    A track's claim is the better, the less it had to move. A newborn's is the worst.
    """
    iou = box_iou(corners(boxes), corners(boxes))
    claim = box_iou(corners(boxes), corners(anchors)).diagonal() + tracked
    return ((iou > DUPLICATE_IOU) & alive & (claim > claim[:, None])).any(1)
