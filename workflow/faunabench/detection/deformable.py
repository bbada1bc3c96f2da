"""Multi-scale deformable attention, without a compiled operator."""

import torch
from torch import Tensor
from torch.nn import functional

from faunabench.detection import openmmlab  # noqa: F401 (must come before mmcv.ops)

# isort: split
from mmcv.ops.multi_scale_deform_attn import (
    MultiScaleDeformableAttention,
    multi_scale_deformable_attn_pytorch,
)

Shapes = list[tuple[int, int]]  # height and width of each level


class Pyramid:
    """Feature maps that are read at fractional positions. Outside a map there are zeros."""

    def __init__(self, values: Tensor, shapes: Shapes) -> None:
        """`values` is (batch, tokens, heads, channels): the maps row by row, one after another."""
        self.values, self.shapes = values.float(), shapes
        self.sizes = torch.tensor(shapes, device=values.device).flip(1)  # (levels, 2): x, y

    def read(self, positions: Tensor, weights: Tensor) -> Tensor:
        """Each query's weighted sum of bilinear samples: (batch, queries, heads * channels).

        `positions` is (batch, queries, heads, levels, points, 2): x and y as fractions of a map.
        `weights` lacks the last axis.
        """
        return multi_scale_deformable_attn_pytorch(self.values, self.shapes, positions, weights)


class LookupPyramid(Pyramid):
    """The same sums from `embedding_bag`, which never stores the samples.

    It is several times faster forwards and slower backwards, so it serves inference.
    """

    def __init__(self, values: Tensor, shapes: Shapes) -> None:
        super().__init__(values, shapes)
        batch, _, heads, channels = values.shape
        # One cell of zeros before each row and column, and two after, hold all four neighbours
        # of a position that is clamped to one cell outside the map.
        areas = [(height + 3) * (width + 3) for height, width in shapes]
        table = self.values.new_zeros(batch, heads, sum(areas), channels)
        maps = self.values.transpose(1, 2).split([height * width for height, width in shapes], 2)
        for slot, level, (height, width) in zip(table.split(areas, 2), maps, shapes, strict=True):
            framed = slot.unflatten(2, (height + 3, width + 3))
            framed[:, :, 1:-2, 1:-2] = level.unflatten(2, (height, width))
        self.table = table.view(-1, channels)
        all_areas = self.sizes.new_tensor(areas * (batch * heads))
        self.starts = (all_areas.cumsum(0) - all_areas).view(batch, 1, heads, -1).int()

    def read(self, positions: Tensor, weights: Tensor) -> Tensor:
        batch, queries, _, _, points = weights.shape
        weights = weights.flatten(3)
        width, height = self.sizes.repeat_interleave(points, 0).T
        left, rightward = _split(positions[..., 0].flatten(3), width)
        top, downward = _split(positions[..., 1].flatten(3), height)
        row = (width + 3).int()
        corner = self.starts.repeat_interleave(points, 3) + top * row + left
        lower = weights * downward
        total = self.table.new_zeros(corner.numel() // corner.size(3), self.table.size(1))
        for cells, share in ((corner, weights - lower), (corner + row, lower)):
            right = share * rightward
            for table, part in ((self.table, share - right), (self.table[1:], right)):
                total += functional.embedding_bag(
                    cells.flatten(0, 2), table, per_sample_weights=part.flatten(0, 2), mode="sum"
                )
        return total.view(batch, queries, -1)


def _split(fractions: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
    """The framed map's cell before each position, and how far past its centre the position is."""
    size = size.float()
    position = (fractions * size).add_(0.5).nan_to_num_().clamp_(torch.zeros_like(size), size + 1)
    return position.int(), position.frac_()


class DeformableAttention(MultiScaleDeformableAttention):
    """mmcv's layers, in two steps so that queries can come in pieces. It adds no residual."""

    def pyramid(self, tokens: Tensor, shapes: Shapes, padding: Tensor | None = None) -> Pyramid:
        """`padding` is a (batch, tokens) mask of those that lie outside their image."""
        values = self.value_proj(tokens)
        if padding is not None:
            values = values.masked_fill_(padding[..., None], 0)
        values = values.unflatten(2, (self.num_heads, -1))
        return (Pyramid if values.requires_grad else LookupPyramid)(values, shapes)

    def forward(
        self, queries: Tensor, pyramid: Pyramid, anchors: Tensor, filled: Tensor | None = None
    ) -> Tensor:
        """`anchors` is (batch, queries, 2) points or (batch, queries, 4) centres and sizes.

        They are fractions of the image, which fills (batch, levels, 2) `filled` of a padded map.
        """
        grid = (*queries.shape[:2], self.num_heads, self.num_levels, self.num_points)
        weights = self.attention_weights(queries).float().view(*grid[:3], -1).softmax(3)
        # Levels, points and coordinates share one long axis, which broadcasts far faster.
        offsets = self.sampling_offsets(queries).float().view(*grid[:3], -1)
        samples = self.num_levels * self.num_points
        spread = anchors.unflatten(2, (-1, 2)).tile(samples)  # the centres, then any sizes
        if filled is not None:
            spread = spread * filled.repeat_interleave(self.num_points, 1).flatten(1)[:, None, None]
        if anchors.size(2) == 2:
            unit = 1 / pyramid.sizes.repeat_interleave(self.num_points, 0).flatten()
        else:
            unit = spread[:, :, 1:] / (2 * self.num_points)
        positions = torch.addcmul(spread[:, :, :1], offsets, unit)
        return self.output_proj(pyramid.read(positions.view(*grid, 2), weights.view(grid)))
