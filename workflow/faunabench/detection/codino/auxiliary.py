"""The one-to-many heads, which read the encoder's output during training only.

They are mmdet's RPN, RoI and ATSS heads. Each function here takes the maps of one image.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from mmdet.structures import DetDataSample
from mmengine.model import initialize
from mmengine.structures import InstanceData
from torch import Tensor, nn

from faunabench.detection import openmmlab
from faunabench.detection.codino.losses import Term
from faunabench.detection.codino.queries import group_norm
from faunabench.detection.codino.transformer import LEVELS

MIN_POSITIVE_QUERIES = 9

_DELTAS = {"type": "DeltaXYWHBBoxCoder", "target_stds": [0.1, 0.1, 0.2, 0.2]}


class Assignment(NamedTuple):
    """What a head made of its proposals or anchors."""

    xyxy: Tensor  # (n, 4) pixels
    assigned: Tensor  # (n,): the index of a true box, or -1 for background

    def draw(self, limit: int) -> Assignment:
        """At most `limit` positives at random, topped up with negatives if they are very few."""
        chosen = (self.assigned >= 0).nonzero()[:, 0]
        if len(chosen) > limit:
            chosen = chosen[torch.randperm(len(chosen))[:limit]]
        elif (missing := MIN_POSITIVE_QUERIES - len(chosen)) > 0:
            negatives = (self.assigned < 0).nonzero()[:, 0]
            chosen = torch.cat([chosen, negatives[torch.randperm(len(negatives))[:missing]]])
        return Assignment(self.xyxy[chosen], self.assigned[chosen])


def build_rpn(recipe: Mapping[str, Any]) -> nn.Module:
    return _build(
        type="RPNHead",
        in_channels=recipe["width"],
        feat_channels=recipe["width"],
        anchor_generator=_anchors(recipe, scale=4, per_octave=3, ratios=[0.5, 1.0, 2.0]),
        bbox_coder={"type": "DeltaXYWHBBoxCoder"},
        loss_cls=_loss(recipe, "CrossEntropyLoss", 1, use_sigmoid=True),
        loss_bbox=_loss(recipe, "L1Loss", 1),
        train_cfg={
            "assigner": _by_iou(0.7, 0.3, min_pos_iou=0.3, match_low_quality=True),
            "sampler": _sampler(256, 0.5, add_gt_as_proposals=False),
            "allowed_border": -1,
            "pos_weight": -1,
        },
        test_cfg={
            "nms_pre": recipe["proposals_per_level"],
            "max_per_img": 1000,
            "nms": {"type": "nms", "iou_threshold": 0.7},
            "min_bbox_size": 0,
        },
    )


def build_roi_head(recipe: Mapping[str, Any]) -> nn.Module:
    return _build(
        type="StandardRoIHead",
        bbox_roi_extractor={
            "type": "SingleRoIExtractor",
            "roi_layer": {"type": "RoIAlign", "output_size": 7, "sampling_ratio": 0},
            "out_channels": recipe["width"],
            "featmap_strides": _strides(recipe)[:LEVELS],
        },
        bbox_head={
            "type": "Shared2FCBBoxHead",
            "num_classes": 1,
            "in_channels": recipe["width"],
            "fc_out_channels": recipe["roi_width"],
            "bbox_coder": _DELTAS,
            "reg_decoded_bbox": True,
            "loss_cls": _loss(recipe, "CrossEntropyLoss", 1),
            "loss_bbox": _loss(recipe, "GIoULoss", 10),
        },
        train_cfg={
            "assigner": _by_iou(0.5, 0.5, match_low_quality=False),
            "sampler": _sampler(recipe["rois"], 0.25, add_gt_as_proposals=True),
            "pos_weight": -1,
        },
    )


def build_atss(recipe: Mapping[str, Any]) -> nn.Module:
    return _build(
        type="ATSSHead",
        num_classes=1,
        in_channels=recipe["width"],
        feat_channels=recipe["width"],
        stacked_convs=1,
        norm_cfg=group_norm(recipe["width"]),
        anchor_generator=_anchors(recipe, scale=8, per_octave=1, ratios=[1.0]),
        bbox_coder=_DELTAS,
        loss_cls=_loss(recipe, "FocalLoss", 1, use_sigmoid=True),
        loss_bbox=_loss(recipe, "GIoULoss", 2),
        loss_centerness=_loss(recipe, "CrossEntropyLoss", 1, use_sigmoid=True),
        train_cfg={"assigner": {"type": "ATSSAssigner", "topk": 9}},
    )


def two_stage(
    rpn: Any, roi_head: Any, maps: Sequence[Tensor], sample: DetDataSample
) -> tuple[dict[str, Term], Assignment]:
    """The losses of the RPN and the RoI head, and the proposals that the latter trained on."""
    first, (proposed,) = rpn.loss_and_predict(maps, [sample])
    proposals, truth = InstanceData(priors=proposed.bboxes), sample.gt_instances
    assigned = roi_head.bbox_assigner.assign(proposals, truth)
    drawn = roi_head.bbox_sampler.sample(assigned, proposals, truth)
    second = roi_head.bbox_loss(maps, [drawn])["loss_bbox"]
    terms = {
        "rpn_class": Term(torch.stack(first["loss_rpn_cls"]).sum()),
        "rpn_l1": Term(torch.stack(first["loss_rpn_bbox"]).sum()),
        "roi_class": Term(second["loss_cls"]),
        "roi_giou": Term(second["loss_bbox"]),
    }
    background = torch.full_like(drawn.neg_inds, -1)
    return terms, Assignment(drawn.priors, torch.cat([drawn.pos_assigned_gt_inds, background]))


def one_stage(
    atss: Any, maps: Sequence[Tensor], sample: DetDataSample
) -> tuple[dict[str, Term], Assignment]:
    """The losses of the ATSS head, and its anchors."""
    levels = atss.prior_generator.grid_priors(
        [level.shape[2:] for level in maps], device=maps[0].device
    )
    anchors, truth = torch.cat(levels), sample.gt_instances
    counts = [len(level) for level in levels]
    assigned = atss.assigner.assign(InstanceData(priors=anchors), counts, truth).gt_inds - 1
    positive = assigned >= 0
    targets = torch.zeros_like(anchors)
    targets[positive] = truth.bboxes[assigned[positive]]
    # The levels are joined into one map, a column of cells, so that one call scores them all.
    outputs = [torch.cat([x.flatten(2) for x in kind], 2)[..., None] for kind in atss(maps)]
    labels = (~positive).long()  # 1 is the background
    score, giou, centreness, total_centreness = atss.loss_by_feat_single(
        anchors, *outputs, labels, anchors.new_ones(len(anchors)), targets, avg_factor=1
    )
    count = max(int(positive.sum()), 1)
    terms = {
        "atss_class": Term(score, count),
        "atss_giou": Term(giou, float(total_centreness)),
        "atss_centreness": Term(centreness, count),
    }
    return terms, Assignment(anchors, assigned)


def _build(**config: Any) -> nn.Module:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*`num_anchors` is deprecated")  # mmdet's own use
        head = openmmlab.build(config)
    for part in head.modules():  # as `init_weights` does, without its log of every tensor
        if getattr(part, "init_cfg", None):
            initialize(part, part.init_cfg)
    return head


def _strides(recipe: Mapping[str, Any]) -> list[int]:
    return [recipe["swin"]["patch_size"] * 2**level for level in range(LEVELS + 1)]


def _anchors(
    recipe: Mapping[str, Any], scale: float, per_octave: int, ratios: list[float]
) -> dict[str, Any]:
    return {
        "type": "AnchorGenerator",
        "strides": _strides(recipe),
        "octave_base_scale": scale * recipe["anchor_scale"],
        "scales_per_octave": per_octave,
        "ratios": ratios,
    }


def _loss(recipe: Mapping[str, Any], kind: str, weight: float, **settings: Any) -> dict[str, Any]:
    """An auxiliary head weighs twice as much as all the decoder's layers together."""
    return {"type": kind, "loss_weight": weight * 2.0 * recipe["decoder_layers"], **settings}


def _by_iou(positive: float, negative: float, **settings: Any) -> dict[str, Any]:
    return {"type": "MaxIoUAssigner", "pos_iou_thr": positive, "neg_iou_thr": negative, **settings}


def _sampler(count: int, positive: float, **settings: Any) -> dict[str, Any]:
    return {"type": "RandomSampler", "num": count, "pos_fraction": positive, **settings}
