"""The whole network, and one image's way through it in training."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmdet.models import ChannelMapper
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import Tensor, nn

from faunabench.detection.codino import auxiliary
from faunabench.detection.codino.backbone import Swin
from faunabench.detection.codino.losses import Term, Truth, average
from faunabench.detection.codino.queries import Predictions, Queries, QueryHead, group_norm
from faunabench.detection.codino.transformer import LEVELS, Memory

RGB_MEAN = (123.675, 116.28, 103.53)
RGB_STD = (58.395, 57.12, 57.375)


class Network(nn.Module):
    """Images are uint8 BGR with the channels last. True boxes are corners, in pixels."""

    def __init__(self, recipe: Mapping[str, Any]) -> None:
        super().__init__()
        self.positive_queries = recipe["positive_queries"]
        self.backbone = Swin(recipe["recompute"], **recipe["swin"])
        self.neck = ChannelMapper(
            self.backbone.num_features,
            recipe["width"],
            kernel_size=1,
            norm_cfg=group_norm(recipe["width"]),
            act_cfg=None,
            num_outs=LEVELS,
        )
        self.query_head = QueryHead(recipe)
        self.rpn_head = auxiliary.build_rpn(recipe)
        self.roi_head = nn.ModuleList([auxiliary.build_roi_head(recipe)])
        self.bbox_head = nn.ModuleList([auxiliary.build_atss(recipe)])

    def encode(self, images: Tensor) -> Memory:
        rgb = images.flip(3).float()
        pixels = ((rgb - rgb.new_tensor(RGB_MEAN)) / rgb.new_tensor(RGB_STD)).permute(0, 3, 1, 2)
        return self.query_head.transformer.encode(self.neck(self.backbone(pixels)))

    def detect(self, images: Tensor) -> Predictions:
        memory = self.encode(images)
        return self.query_head.decode(self.query_head.select(memory)[0], memory)

    def forward(self, images: Sequence[Tensor], boxes: Sequence[Tensor]) -> dict[str, Tensor]:
        """The training losses. Images go through singly, as they do with one image per GPU."""
        return average([self._terms(*labelled) for labelled in zip(images, boxes, strict=True)])

    def _terms(self, image: Tensor, xyxy: Tensor) -> dict[str, Term]:
        head, shape = self.query_head, (image.size(0), image.size(1))
        instances = InstanceData(bboxes=xyxy, labels=xyxy.new_zeros(len(xyxy), dtype=torch.long))
        sample = DetDataSample(metainfo={"img_shape": shape, "pad_shape": shape})
        sample.gt_instances = instances
        truth = Truth(instances, shape)

        memory = self.encode(image[None])
        matching, proposed = head.select(memory)
        noisy, noisy_assigned, hidden = self._denoising_queries(sample, matching)
        terms, drawn = self._auxiliary_heads(memory, sample)
        groups = [noisy, matching]
        for index, assignment in enumerate(drawn):
            boxes = truth.relative(assignment.xyxy)[None]
            groups.append(Queries(head.transformer.positive_content(index, boxes), boxes))

        # One pass decodes them all. An auxiliary head's queries see only each other.
        sizes = [group.boxes.size(1) for group in groups]
        visible = torch.block_diag(~hidden, *(hidden.new_ones(size, size) for size in sizes[2:]))
        queries = Queries(*(torch.cat(parts, 1) for parts in zip(*groups, strict=True)))
        decoded = head.decode(queries, memory, ~visible)

        with torch.autocast(image.device.type, enabled=False):
            for name, assigned, logits, boxes in zip(
                ("encoder", "denoising", "decoder", "roi_queries", "atss_queries"),
                (None, noisy_assigned, None, *(assignment.assigned for assignment in drawn)),
                (proposed.logits[:, 0], *decoded.logits[:, 0].split(sizes, 1)),
                (proposed.boxes[:, 0], *decoded.boxes[:, 0].split(sizes, 1)),
                strict=True,
            ):
                if assigned is None:
                    assigned = truth.match(logits, boxes)
                terms |= truth.terms(name, logits, boxes, assigned)
        return terms

    def _denoising_queries(
        self, sample: DetDataSample, matching: Queries
    ) -> tuple[Queries, Tensor, Tensor]:
        """Noisy true boxes, which box each must restore, and the mask over them and `matching`."""
        content, box_logits, hidden, layout = self.query_head.dn_generator([sample])
        own = torch.arange(len(sample.gt_instances), device=content.device)
        assigned = torch.cat([own, torch.full_like(own, -1)]).tile(layout["num_denoising_groups"])
        count = len(assigned) + matching.boxes.size(1)
        return Queries(content, box_logits.sigmoid()), assigned, hidden[:count, :count]

    def _auxiliary_heads(
        self, memory: Memory, sample: DetDataSample
    ) -> tuple[dict[str, Term], list[auxiliary.Assignment]]:
        """Their losses, and the boxes that each hands to the decoder as positive queries."""
        with torch.autocast(memory.tokens.device.type, enabled=False):
            maps = memory.maps()
            maps.append(self.query_head.downsample(maps[-1]))
            roi_terms, rois = auxiliary.two_stage(self.rpn_head, self.roi_head[0], maps, sample)
            atss_terms, anchors = auxiliary.one_stage(self.bbox_head[0], maps, sample)
        return roi_terms | atss_terms, [x.draw(self.positive_queries) for x in (rois, anchors)]
