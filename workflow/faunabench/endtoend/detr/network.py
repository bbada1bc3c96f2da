"""The network: images become a memory, in which queries refine their boxes layer by layer."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from faunabench.endtoend.detr.backbone import ResNet
from faunabench.endtoend.detr.layers import LEVELS, DecoderLayer, EncoderLayer, Memory, sine_code

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, in RGB


class Guesses(NamedTuple):
    logits: Tensor  # (layers, batch, queries)
    boxes: Tensor  # (layers, batch, queries, 4): centres and sizes, as fractions of the image
    embeddings: Tensor  # (batch, queries, width), from the last layer


class BoxHead(nn.Module):
    def __init__(self, width: int, size_bias: float) -> None:
        super().__init__()
        last = nn.Linear(width, 4)
        self.layers = nn.ModuleList([nn.Linear(width, width), nn.Linear(width, width), last])
        nn.init.zeros_(last.weight)
        last.bias.data = torch.tensor([0, 0, size_bias, size_bias])

    def forward(self, queries: Tensor, anchors: Tensor) -> Tensor:
        first, second, last = self.layers
        change = last(second(first(queries).relu()).relu()).float()
        start = functional.pad(anchors.logit(1e-5), (0, 4 - anchors.size(-1)))
        return (start + change).sigmoid()


class DeformableDetr(nn.Module):
    """Subclasses bring the queries."""

    def __init__(self, recipe: Mapping[str, Any], first_size_bias: float) -> None:
        super().__init__()
        self.recipe, width, depth = recipe, recipe["width"], recipe["decoder_layers"]
        body = ResNet(recipe)
        self.backbone: Any = nn.ModuleList([nn.ModuleDict({"body": body})])
        convs = [nn.Conv2d(channels, width, 1) for channels in body.channels]
        convs.append(nn.Conv2d(body.channels[-1], width, 3, 2, 1))
        self.input_proj = nn.ModuleList(
            nn.Sequential(conv, nn.GroupNorm(width // 8, width)) for conv in convs
        )
        self.class_embed = nn.ModuleList(nn.Linear(width, 1) for _ in range(depth))
        for head in self.class_embed:
            nn.init.constant_(head.get_parameter("bias"), -math.log(99))  # a score of 0.01
        self.bbox_embed = nn.ModuleList(
            BoxHead(width, 0.0 if layer else first_size_bias) for layer in range(depth)
        )
        encoder = nn.ModuleList(EncoderLayer(recipe) for _ in range(recipe["encoder_layers"]))
        decoder = nn.ModuleList(DecoderLayer(recipe) for _ in range(depth))
        self.transformer: Any = nn.ModuleDict(
            {
                "encoder": nn.ModuleDict({"layers": encoder}),
                # Published files store the box heads twice.
                "decoder": nn.ModuleDict({"layers": decoder, "bbox_embed": self.bbox_embed}),
            }
        )
        self.transformer.level_embed = nn.Parameter(torch.randn(LEVELS, width))

    def encode(self, images: Sequence[np.ndarray]) -> Memory:
        """From (height, width, 3) uint8 images in BGR order."""
        pixels, outside = self._batch(images)
        maps = self.backbone[0].body(pixels)
        maps = [
            project(each) for project, each in zip(self.input_proj, [*maps, maps[-1]], strict=True)
        ]
        shapes = [(each.size(2), each.size(3)) for each in maps]
        masks = [functional.interpolate(outside, shape)[:, 0] > 0 for shape in shapes]
        anchors, positions, filled = zip(
            *map(self._places, masks, self.transformer.level_embed, strict=True), strict=True
        )
        tokens = torch.cat([each.flatten(2).transpose(1, 2) for each in maps], 1)
        memory = Memory(tokens, shapes, None, None)
        if any(image.shape[:2] != pixels.shape[2:] for image in images):
            padding = torch.cat([mask.flatten(1) for mask in masks], 1).expand(len(images), -1)
            memory = Memory(tokens, shapes, padding, torch.stack(filled, 1))
        places = torch.cat(positions, 1), torch.cat(anchors, 1)
        for layer in self.transformer.encoder.layers:
            if self.recipe["recompute"] and torch.is_grad_enabled():
                memory = checkpoint(layer, memory, *places, use_reentrant=False)
            else:
                memory = layer(memory, *places)
        return memory

    def decode(
        self,
        memory: Memory,
        queries: Tensor,
        anchors: Tensor,
        positions: Tensor | None = None,
        hidden: Tensor | None = None,
    ) -> Guesses:
        """Without `positions`, each layer takes the sine code of its anchors."""
        logits, boxes = [], []
        for layer, score, refine in zip(
            self.transformer.decoder.layers, self.class_embed, self.bbox_embed, strict=True
        ):
            code = self.code(anchors) if positions is None else positions
            queries = layer(queries, code, anchors, memory, hidden)
            logits.append(score(queries)[..., 0].float())
            boxes.append(refine(queries, anchors))
            anchors = boxes[-1].detach()
        return Guesses(torch.stack(logits), torch.stack(boxes), queries)

    def code(self, values: Tensor) -> Tensor:
        return sine_code(values, self.recipe["width"], self.recipe)

    def _batch(self, images: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Normalised RGB, and a map of the padding: one for all, if their sizes are equal."""
        device, unit = self.transformer.level_embed.device, self.recipe["pad_to"]
        sizes = [image.shape[:2] for image in images]
        height, width = (math.ceil(max(sides) / unit) * unit for sides in zip(*sizes, strict=True))
        pixels = torch.zeros(len(images), height, width, 3, device=device)
        outside = torch.ones(len(images), 1, height, width, device=device)
        mean, std = (255 * pixels.new_tensor(each) for each in (MEAN, STD))
        for index, (image, (rows, columns)) in enumerate(zip(images, sizes, strict=True)):
            rgb = torch.from_numpy(image).to(device).flip(2)
            pixels[index, :rows, :columns] = (rgb - mean).div_(std)
            outside[index, :, :rows, :columns] = 0
        return pixels.permute(0, 3, 1, 2), outside[: 1 if len(set(sizes)) == 1 else None]

    def _places(self, mask: Tensor, level: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For one map: its cells' centres as fractions of the image, their code, and `filled`."""
        height, width = mask.shape[1:]
        extent = torch.stack([(~mask[:, 0]).sum(1), (~mask[:, :, 0]).sum(1)], 1)
        cells = torch.cartesian_prod(
            *(torch.arange(n, device=mask.device) for n in (height, width))
        )
        anchors = (cells.flip(1) + 0.5) / extent[:, None]
        return (
            anchors,
            self.code(anchors.flip(2)) + level,
            extent / extent.new_tensor([width, height]),
        )
