"""mmdet's Swin, with torch's non-reentrant activation checkpointing."""

from typing import Any

import torch
from mmdet.models import SwinTransformer
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint


def call(layer: nn.Module, *inputs: Any, recompute: bool) -> Tensor:
    """Run a layer. With `recompute`, its activations are not kept for the backward pass."""
    if recompute and torch.is_grad_enabled():
        return checkpoint(layer, *inputs, use_reentrant=False)
    return layer(*inputs)


class Swin(SwinTransformer):
    """mmdet's own checkpointing is reentrant, which DistributedDataParallel does not support."""

    def __init__(self, recompute: bool, patch_size: int, **settings: Any) -> None:
        super().__init__(patch_size=patch_size, strides=(patch_size, 2, 2, 2), **settings)
        self.recompute = recompute
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=0.02)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        tokens, shape = self.patch_embed(pixels)
        maps = []
        for index, stage in enumerate(self.stages):
            for block in stage.blocks:
                tokens = call(block, tokens, shape, recompute=self.recompute)
            maps.append(getattr(self, f"norm{index}")(tokens).mT.unflatten(2, shape))
            if stage.downsample:
                tokens, shape = stage.downsample(tokens, shape)
        return maps
