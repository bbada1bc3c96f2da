"""The transformer's layers, and the sine code of positions."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from faunabench.detection.deformable import DeformableAttention, Shapes

LEVELS = 4
CPU_TOKENS = 2048  # go through an encoder layer together, so that they stay in the cache


class Memory(NamedTuple):
    """A batch of images as tokens: the maps row by row, one after another."""

    tokens: Tensor  # (batch, tokens, width)
    shapes: Shapes
    padding: Tensor | None  # (batch, tokens) mask
    filled: Tensor | None  # (batch, levels, 2): the share of a map's width and height that is image

    def each(self) -> list[Memory]:
        """One batch for each image. There must be no padding."""
        return [self._replace(tokens=tokens) for tokens in self.tokens.split(1)]


def sine_code(values: Tensor, width: int, recipe: Mapping[str, Any]) -> Tensor:
    """(..., n) fractions as (..., width): for each in turn, sines and cosines interleaved."""
    waves = width // values.size(-1) // 2
    periods = recipe["temperature"] ** (torch.arange(waves, device=values.device) / waves)
    angles = values[..., None] * (2 * math.pi * recipe["cycles"]) / periods
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-3)


def _deformable(recipe: Mapping[str, Any]) -> DeformableAttention:
    return DeformableAttention(recipe["width"], recipe["heads"], LEVELS, recipe["points"])


class FeedForward(nn.Module):
    """The base of layers that end in two linear maps."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.linear1, self.linear2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def fed(self, tokens: Tensor) -> Tensor:
        return tokens + self.linear2(self.linear1(tokens).relu_())


class EncoderLayer(FeedForward):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(width := recipe["width"], recipe["feedforward"])
        self.self_attn = _deformable(recipe)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, memory: Memory, positions: Tensor, anchors: Tensor) -> Memory:
        pyramid = self.self_attn.pyramid(memory.tokens, memory.shapes, memory.padding)
        in_pieces = anchors.is_cpu and not torch.is_grad_enabled()
        size = CPU_TOKENS if in_pieces else anchors.size(1)
        pieces = []
        for tokens, position, anchor in zip(
            *(each.split(size, 1) for each in (memory.tokens, positions, anchors)), strict=True
        ):
            seen = self.self_attn(tokens + position, pyramid, anchor, memory.filled)
            pieces.append(self.norm2(self.fed(self.norm1(tokens + seen))))
        return memory._replace(tokens=torch.cat(pieces, 1))


class DecoderLayer(FeedForward):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(width := recipe["width"], recipe["feedforward"])
        self.self_attn = nn.MultiheadAttention(width, recipe["heads"], batch_first=True)
        self.cross_attn = _deformable(recipe)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width) for _ in range(3))

    def forward(
        self,
        queries: Tensor,
        positions: Tensor,
        anchors: Tensor,
        memory: Memory,
        hidden: Tensor | None,
    ) -> Tensor:
        """`hidden` is a (queries, queries) mask of those that a query may not see."""
        keys = queries + positions
        heard, _ = self.self_attn(keys, keys, queries, attn_mask=hidden, need_weights=False)
        queries = self.norm2(queries + heard)
        pyramid = self.cross_attn.pyramid(memory.tokens, memory.shapes, memory.padding)
        seen = self.cross_attn(queries + positions, pyramid, anchors, memory.filled)
        return self.norm3(self.fed(self.norm1(queries + seen)))
