"""MOTRv2's queries, and how they pass from one frame to the next."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from faunabench.endtoend.detr.layers import FeedForward, Memory
from faunabench.endtoend.detr.network import DeformableDetr, Guesses


class Queries(NamedTuple):
    contents: Tensor  # (n, width)
    anchors: Tensor  # (n, 4)

    def plus(self, more: Queries) -> Queries:
        return Queries(*map(torch.cat, zip(self, more, strict=True)))

    def select(self, rows: Tensor) -> Queries:
        return Queries(self.contents[rows], self.anchors[rows])


class QueryInteraction(FeedForward):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(width := recipe["width"], hidden := recipe["feedforward"])
        self.self_attn = nn.MultiheadAttention(width, recipe["heads"])
        self.linear_feat1, self.linear_feat2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.norm1, self.norm2, self.norm_feat = (nn.LayerNorm(width) for _ in range(3))

    def forward(self, contents: Tensor, embeddings: Tensor, positions: Tensor) -> Tensor:
        keys = embeddings + positions
        heard, _ = self.self_attn(keys, keys, embeddings, need_weights=False)
        mixed = self.norm2(self.fed(self.norm1(embeddings + heard)))
        return self.norm_feat(contents + self.linear_feat2(self.linear_feat1(mixed).relu_()))


class Motrv2(DeformableDetr):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(recipe, first_size_bias=0.0)
        width, count = recipe["width"], recipe["queries"]
        self.position, self.query_embed = nn.Embedding(count, 4), nn.Embedding(count, width)
        nn.init.uniform_(self.position.weight)
        self.yolox_embed = nn.Embedding(1, width)  # the content of every proposal
        self.refine_embed = nn.Embedding(1, width)  # and of every denoising query
        self.track_embed = QueryInteraction(recipe)

    def fresh_queries(self, proposals: Tensor) -> Queries:
        """The learned queries, then one for each of the (n, 5) boxes and scores."""
        proposed = Queries(self.code(proposals[:, 4:]) + self.yolox_embed.weight, proposals[:, :4])
        return Queries(self.query_embed.weight, self.position.weight).plus(proposed)

    def guess(self, memory: Memory, queries: Queries, hidden: Tensor | None = None) -> Guesses:
        """For one image, so without the batch's axis."""
        logits, boxes, embeddings = self.decode(
            memory, queries.contents[None], queries.anchors[None], hidden=hidden
        )
        return Guesses(logits[:, 0], boxes[:, 0], embeddings[0])

    def carry(self, queries: Queries, boxes: Tensor, embeddings: Tensor, seen: Tensor) -> Queries:
        """The next frame's queries. Those that have not `seen` their animal stay as they are."""
        if not len(seen):
            return queries
        anchors = torch.where(seen[:, None], boxes.detach(), queries.anchors)
        contents = self.track_embed(queries.contents, embeddings, self.code(anchors))
        return Queries(torch.where(seen[:, None], contents, queries.contents), anchors)
