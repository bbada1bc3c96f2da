"""The deformable encoder and the DINO decoder.

A batch holds images of one size, so nothing is padded and there are no padding masks.
Boxes are centres and sizes, as fractions of the image.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from mmcv.cnn.bricks.transformer import FFN
from mmdet.models import DeformableDETR
from mmdet.models.layers import SinePositionalEncoding, coordinate_to_encoding
from torch import Tensor, nn

from faunabench.detection.codino.backbone import call
from faunabench.detection.deformable import DeformableAttention, Shapes

LEVELS = 5
# Inference encodes this many tokens at a time: they fit a CPU's cache, or a small GPU's memory.
CPU_TOKENS, GPU_TOKENS = 2**10, 2**17


class Memory(NamedTuple):
    """The encoder's output."""

    tokens: Tensor  # (batch, tokens, width): the levels row by row, one after another
    shapes: Shapes
    anchors: Tensor  # (tokens, 4): a box on each token's cell

    def maps(self) -> list[Tensor]:
        levels = self.tokens.split([height * width for height, width in self.shapes], 1)
        return [
            level.mT.unflatten(2, shape) for level, shape in zip(levels, self.shapes, strict=True)
        ]


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attn = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, content: Tensor, position: Tensor, hidden: Tensor | None) -> Tensor:
        placed = content + position
        return self.attn(placed, placed, content, attn_mask=hidden, need_weights=False)[0]


class _Layer(nn.Module):
    """Any leading attention, deformable attention and a feed-forward network, each with a norm."""

    def __init__(self, recipe: Mapping[str, Any], *leading: nn.Module) -> None:
        super().__init__()
        width = recipe["width"]
        deformable = DeformableAttention(width, recipe["heads"], LEVELS, recipe["points"])
        self.attentions: Any = nn.ModuleList([*leading, deformable])
        self.ffns = nn.ModuleList([FFN(width, recipe["feedforward"])])
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(len(leading) + 2))
        for module in (*leading, self.ffns):
            for weight in module.parameters():
                if weight.dim() > 1:
                    nn.init.xavier_uniform_(weight)


class EncoderLayer(_Layer):
    def forward(self, tokens: Tensor, position: Tensor, centres: Tensor, shapes: Shapes) -> Tensor:
        attention = self.attentions[0]
        pyramid = attention.pyramid(tokens, shapes)
        at_once = CPU_TOKENS if tokens.is_cpu else GPU_TOKENS
        step = tokens.size(1) if tokens.requires_grad else math.ceil(at_once / len(tokens))
        pieces = []
        for start in range(0, tokens.size(1), step):
            part = slice(start, start + step)
            piece = tokens[:, part]
            piece = piece + attention(piece + position[:, part], pyramid, centres[:, part])
            pieces.append(self.norms[1](self.ffns[0](self.norms[0](piece))))
        return torch.cat(pieces, 1)


class Encoder(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        self.recompute = recipe["recompute"]
        self.layers = nn.ModuleList(EncoderLayer(recipe) for _ in range(recipe["encoder_layers"]))

    def forward(self, tokens: Tensor, *geometry: Any) -> Tensor:
        for layer in self.layers:
            tokens = call(layer, tokens, *geometry, recompute=self.recompute)
        return tokens


class DecoderLayer(_Layer):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__(recipe, SelfAttention(recipe["width"], recipe["heads"]))

    def forward(
        self,
        content: Tensor,
        position: Tensor,
        boxes: Tensor,
        memory: Memory,
        hidden: Tensor | None,
    ) -> Tensor:
        among_queries, on_image = self.attentions
        content = self.norms[0](content + among_queries(content, position, hidden))
        pyramid = on_image.pyramid(memory.tokens, memory.shapes)
        content = self.norms[1](content + on_image(content + position, pyramid, boxes))
        return self.norms[2](self.ffns[0](content))


class Decoder(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        self.width = width = recipe["width"]
        self.layers = nn.ModuleList(DecoderLayer(recipe) for _ in range(recipe["decoder_layers"]))
        self.ref_point_head = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.norm = nn.LayerNorm(width)

    def position(self, boxes: Tensor) -> Tensor:
        return self.ref_point_head(coordinate_to_encoding(boxes, self.width // 2))


class Transformer(nn.Module):
    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        self.width = width = recipe["width"]
        self.sine = SinePositionalEncoding(width // 2, temperature=20, normalize=True)
        self.level_embeds = nn.Parameter(torch.randn(LEVELS, width))
        self.encoder = Encoder(recipe)
        self.enc_output = nn.Linear(width, width)
        self.enc_output_norm = nn.LayerNorm(width)
        self.query_embed = nn.Embedding(recipe["queries"], width)
        self.decoder = Decoder(recipe)
        # One of each for the RoI head and for the ATSS head.
        self.aux_pos_trans = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(2))
        self.aux_pos_trans_norm = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def encode(self, maps: Sequence[Tensor]) -> Memory:
        shapes = [(level.size(2), level.size(3)) for level in maps]
        tokens = torch.cat([level.flatten(2).mT for level in maps], 1).float()
        codes = [self.sine(None, input=level[:1]).flatten(2).mT for level in maps]
        position = torch.cat([code + self.level_embeds[i] for i, code in enumerate(codes)], 1)
        anchors = _anchors(shapes).to(tokens.device)
        return Memory(self.encoder(tokens, position, anchors[None, :, :2], shapes), shapes, anchors)

    def candidates(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """Each token's features and its anchor as logits. Those at the image's edge are blanked."""
        at_edge = ((memory.anchors <= 0.01) | (memory.anchors >= 0.99)).any(1, keepdim=True)
        features = self.enc_output_norm(self.enc_output(memory.tokens.masked_fill(at_edge, 0)))
        return features, memory.anchors.logit().masked_fill(at_edge, torch.inf)

    def positive_content(self, head: int, boxes: Tensor) -> Tensor:
        """The content of the queries that an auxiliary head's boxes become."""
        code = DeformableDETR.get_proposal_pos_embed(boxes.logit(eps=1e-7), self.width // 2)
        return self.aux_pos_trans_norm[head](self.aux_pos_trans[head](code))


def _anchors(shapes: Shapes) -> Tensor:
    levels = []
    for level, (height, width) in enumerate(shapes):
        rows, columns = ((torch.arange(count) + 0.5) / count for count in (height, width))
        centres = torch.cartesian_prod(rows, columns).flip(1)
        levels.append(torch.cat([centres, torch.full_like(centres, 0.05 * 2**level)], 1))
    return torch.cat(levels)
