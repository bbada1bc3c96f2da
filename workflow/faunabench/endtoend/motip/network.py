"""MOTIP's detector and its id decoder."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faunabench.endtoend.detr.network import DeformableDetr, Guesses


class MotipDetector(DeformableDetr):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(recipe, first_size_bias=-2.0)
        width, count = recipe["width"], recipe["queries"]
        self.query_embed = nn.Embedding(count, 2 * width)  # the position, then the content
        self.transformer.reference_points = nn.Linear(width, 2)
        # From random weights, queries start evenly spread, and each knows where it is.
        points = 0.05 + 0.9 * torch.quasirandom.SobolEngine(2).draw(count)
        self.query_embed.weight.data = self.code(points).tile(2)
        self.query_embed.weight.data[:, :2] = points.logit()
        nn.init.eye_(self.transformer.reference_points.weight)
        nn.init.zeros_(self.transformer.reference_points.bias)

    def forward(self, images: Sequence[np.ndarray]) -> Guesses:
        positions, contents = self.query_embed.weight.expand(len(images), -1, -1).chunk(2, 2)
        with torch.autocast(positions.device.type, enabled=False):
            anchors = self.transformer.reference_points(positions).sigmoid()
        return self.decode(self.encode(images), contents, anchors, positions)


class Tokens(NamedTuple):
    embeddings: Tensor  # (n, width)
    words: Tensor  # (n,)
    times: Tensor  # (n,) in frames

    def select(self, rows: Tensor) -> Tokens:
        return Tokens(*(column[rows] for column in self))


class Mixer(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.linear1, self.linear2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.linear2(functional.gelu(self.linear1(tokens))))


class IdDecoder(nn.Module):
    """A token is an embedding joined to a word. The last word means newborn."""

    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        width, depth, heads = recipe["width"], recipe["id_layers"], recipe["id_heads"]
        self.word_to_embed = nn.Linear(recipe["words"] + 1, width, bias=False)
        self.embed_to_word = nn.Linear(width, recipe["words"] + 1, bias=False)
        self.related_temporal_embeds = nn.Parameter(torch.zeros(depth, recipe["clip"], heads))
        self.decoder_layers, self.self_attn_layers = (
            nn.ModuleList(
                nn.MultiheadAttention(2 * width, heads, add_zero_attn=True) for _ in range(count)
            )
            for count in (depth, depth - 1)
        )
        self.norm_layers, self.self_norm_layers = (
            nn.ModuleList(nn.LayerNorm(2 * width) for _ in range(count))
            for count in (depth, depth - 1)
        )
        self.ffn_layers = nn.ModuleList(Mixer(2 * width, 4 * width) for _ in range(depth))
        if recipe["copying_start"]:
            self._start_by_copying()

    def forward(self, history: Tokens, current: Tokens) -> Tensor:
        """(current, words + 1) logits. Each token sees its own frame, and the history before it."""
        past, tokens = (
            torch.cat([each.embeddings, self.word_to_embed.weight.T[each.words]], 1)
            for each in (history, current)
        )
        ages = current.times[:, None] - history.times
        elsewhere = current.times[:, None] != current.times
        for layer, attend in enumerate(self.decoder_layers):
            if layer:
                heard, _ = self.self_attn_layers[layer - 1](
                    tokens, tokens, tokens, attn_mask=elsewhere, need_weights=False
                )
                tokens = self.self_norm_layers[layer - 1](tokens + heard)
            bias = functional.embedding(ages.clamp(min=0), self.related_temporal_embeds[layer])
            bias = bias.permute(2, 0, 1).masked_fill(ages < 1, -math.inf)
            recalled, _ = attend(tokens, past, past, attn_mask=bias, need_weights=False)
            tokens = self.ffn_layers[layer](self.norm_layers[layer](tokens + recalled))
        return self.embed_to_word(tokens.chunk(2, 1)[1]).float()

    @torch.no_grad()
    def _start_by_copying(self) -> None:
        """Random weights with which a token takes the word of the recent tokens most like it.

        Gradient descent needs many thousands of clips to find that circuit by itself.
        """
        width = self.word_to_embed.out_features
        words = nn.init.orthogonal_(self.embed_to_word.weight)
        self.word_to_embed.weight.copy_(words.T * math.sqrt(width))
        self.word_to_embed.weight[:, -1] *= 0.1
        layer: Any
        for layer in self.decoder_layers:
            query, key, value = layer.in_proj_weight.chunk(3)
            query[:, width:] = 0
            nn.init.normal_(query[:, :width], std=width**-0.5)
            key.copy_(query)
            value.zero_()[:, width:] = nn.init.orthogonal_(torch.empty(2 * width, width))
            layer.out_proj.weight.copy_(value.T)
        ages = torch.arange(self.related_temporal_embeds.size(1))
        self.related_temporal_embeds.sub_(0.5 * ages[:, None])


class SequenceDecoder(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        width = recipe["width"]
        self.trajectory_feature_adapter = Mixer(width, 2 * width)
        self.trajectory_augmentation = nn.ModuleDict({"trajectory_ffn": Mixer(width, 2 * width)})
        self.id_decoder = IdDecoder(recipe)

    def remember(self, embeddings: Tensor) -> Tensor:
        """The form that embeddings have in the history."""
        adapted = self.trajectory_feature_adapter(embeddings)
        return self.trajectory_augmentation["trajectory_ffn"](adapted)


class Motip(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        self.recipe = recipe
        self.detr, self.seq_decoder = MotipDetector(recipe), SequenceDecoder(recipe)
