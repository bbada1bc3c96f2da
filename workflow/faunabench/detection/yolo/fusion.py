"""Fusing a YOLO's layers for inference."""

from typing import Any

import torch
from mmcv.cnn import ConvModule, fuse_conv_bn
from torch import Tensor, nn


def fuse(model: nn.Module) -> nn.Module:
    """Fold batch norm into the convolutions, and on a CPU their activations too."""
    model = fuse_conv_bn(model).to(memory_format=torch.channels_last)
    if next(model.parameters()).is_cpu and torch.backends.mkldnn.is_available():
        for path, unit in list(model.named_modules()):
            if isinstance(unit, ConvModule):
                model.set_submodule(path, _ConvSiLU(unit.conv))
    return model


class _ConvSiLU(nn.Module):
    """One pass over memory in place of two, by the oneDNN operator that torch.compile emits."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, features: Tensor) -> Tensor:
        conv = self.conv
        if torch.is_autocast_enabled("cpu"):  # which does not reach that operator
            return nn.functional.silu(conv(features), inplace=True)
        geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        return torch.ops.mkldnn._convolution_pointwise(
            features, conv.weight, conv.bias, *geometry, "swish", [], ""
        )
