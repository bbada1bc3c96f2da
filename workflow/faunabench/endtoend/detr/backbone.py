"""A ResNet of any width, from torchvision's blocks and under its names."""

import itertools
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights
from torchvision.models import resnet
from torchvision.ops import FrozenBatchNorm2d


class ResNet(nn.Module):
    """Gives the maps at strides 8, 16 and 32, which have `channels`."""

    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        block, frozen = getattr(resnet, recipe["block"]), recipe["frozen"]
        norm = FrozenBatchNorm2d if frozen else nn.BatchNorm2d
        channels = stem = recipe["stem"]
        self.conv1, self.bn1 = nn.Conv2d(3, stem, 7, 2, 3, bias=False), norm(stem)
        self.channels = []
        for stage, depth in enumerate(recipe["depths"]):
            width, stride = stem * 2**stage, 2 if stage else 1
            out = width * block.expansion
            shortcut = None
            if stride > 1 or out != channels:
                shortcut = nn.Sequential(resnet.conv1x1(channels, out, stride), norm(out))
            blocks = [block(channels, width, stride, shortcut, norm_layer=norm)]
            blocks += [block(out, width, norm_layer=norm) for _ in range(depth - 1)]
            self.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))
            self.channels.append(channels := out)
        del self.channels[0]
        for name in ("conv1", "layer1") if frozen else ():
            self.get_submodule(name).requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [nn.functional.max_pool2d(self.bn1(self.conv1(images)).relu_(), 3, 2, 1)]
        for stage in range(1, 5):
            maps = [*maps[1 if stage < 3 else 0 :], self.get_submodule(f"layer{stage}")(maps[-1])]
        return maps

    @torch.no_grad()
    def fuse(self) -> None:
        """Fold each batch norm into the convolution before it."""
        for parent in list(self.modules()):
            for (_, conv), (name, norm) in itertools.pairwise(list(parent.named_children())):
                if isinstance(conv, nn.Conv2d):
                    keys = "running_mean", "running_var", "eps", "weight", "bias"
                    conv.weight, conv.bias = fuse_conv_bn_weights(
                        conv.weight, None, *(getattr(norm, key) for key in keys)
                    )
                    parent.add_module(name, nn.Identity())
        self.to(memory_format=torch.channels_last)
