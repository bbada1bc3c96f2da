"""mmdet's and mmyolo's own ways to run our detectors: the peer, for speed and for results.

No wheel has Co-DINO. Without its auxiliary heads it is mmdet's DINO followed by soft-NMS, so that
stands in, with the same weights under DINO's names.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from faunabench.data.boxes import to_xywh, to_xyxy
from faunabench.detection import openmmlab  # noqa: F401 (must come before mmdet)
from faunabench.detection.catalog import make_family

# isort: split
import mmdet
import mmyolo
from mmcv.ops import soft_nms
from mmcv.transforms import Compose
from mmdet.apis import inference_detector, init_detector
from mmengine import Config

CONFIGS = Path(mmdet.__file__).parent / ".mim/configs"
STOCK_CONFIGS = {
    "yolov8": "yolov8/yolov8_s_syncbn_fast_8xb16-500e_coco.py",
    "yolox": "yolox/yolox_s_fast_8xb8-300e_coco.py",
}

TRAINING_ONLY = r"^(rpn_head|roi_head|bbox_head|query_head\.downsample)|aux_pos_trans"
DINO_NAMES = {
    r"^query_head\.(transformer\.|(?=dn_))": "",
    r"^query_head": "bbox_head",
    r"^dn_generator": "dn_query_generator",
    r"^level_embeds": "level_embed",
    r"^enc_output_norm": "memory_trans_norm",
    r"^enc_output": "memory_trans_fc",
    r"^query_embed": "query_embedding",
    r"ref_point_head\.0": "ref_point_head.layers.0",
    r"ref_point_head\.2": "ref_point_head.layers.1",
    r"attentions\.0": "self_attn",
    r"attentions\.1": "cross_attn",
    r"ffns\.0": "ffn",
}


# From BGR frames to each one's (n, 5) rows of left, top, width, height and score.
Loop = Callable[[Iterator[np.ndarray]], Iterator[np.ndarray]]


def mmdet_loop(model: Any, pipeline: Callable[..., Any]) -> Loop:
    """The loop of mmdet's video demo, which builds its pipeline only once."""

    def loop(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        for frame in frames:
            found = inference_detector(model, frame, test_pipeline=pipeline).pred_instances.cpu()
            yield np.column_stack([to_xywh(found.bboxes.numpy()), found.scores.numpy()])

    return loop


def stock_loop(recipe: dict[str, Any], network: nn.Module, device: str, min_score: float) -> Loop:
    if recipe["name"] == "codino":
        return stock_dino(recipe, network, device)
    config = yolo_config(recipe)
    config.model.test_cfg.score_thr = min_score
    model = init_detector(config, device=device, palette="random")
    model.load_state_dict(network.state_dict())
    steps = [step for step in config.test_pipeline[1:] if step.type != "LoadAnnotations"]
    for step in steps:
        if "scale" in step:
            step.scale = (recipe["size"], recipe["size"])
    return mmdet_loop(model, Compose([{"type": "mmdet.LoadImageFromNDArray"}, *steps]))


def yolo_config(recipe: dict[str, Any]) -> Config:
    """mmyolo's own setup, with the changes that PigBench made to it."""
    configs = Path(mmyolo.__file__).parent / ".mim/configs"
    config = Config.fromfile(configs / STOCK_CONFIGS[recipe["name"].split("-")[0]])
    config.model.merge(make_family(recipe).config())
    config.model.test_cfg.merge({"multi_label": False, "nms": {"iou_threshold": recipe["nms_iou"]}})
    return config


def deformable_detr(device: str) -> Loop:
    """The detector that MOTRv2 and MOTIP are built on, at their size."""
    file = "deformable_detr/deformable-detr-refine_r50_16xb2-50e_coco.py"
    model = init_detector(Config.fromfile(CONFIGS / file), device=device, palette="random")
    return mmdet_loop(model, resizing((1536, 800)))


def resizing(scale: tuple[int, int]) -> Compose:
    resize = {"type": "mmdet.Resize", "scale": scale, "keep_ratio": True}
    return Compose(
        [{"type": "mmdet.LoadImageFromNDArray"}, resize, {"type": "mmdet.PackDetInputs"}]
    )


def stock_dino(recipe: dict[str, Any], network: nn.Module, device: str) -> Loop:
    """mmdet's five-scale Swin-L DINO, resized to the recipe. It has DINO's own width of 256."""
    config = Config.fromfile(CONFIGS / "dino/dino-5scale_swin-l_8xb2-12e_coco.py")
    config.model.merge(
        {
            "num_queries": recipe["queries"],
            "backbone": recipe["swin"] | {"strides": (recipe["swin"]["patch_size"], 2, 2, 2)},
            "neck": {"in_channels": network.backbone.num_features},
            "encoder": {"num_layers": recipe["encoder_layers"]},
            "decoder": {"num_layers": recipe["decoder_layers"]},
            "bbox_head": {"num_classes": 1},
            "test_cfg": {"max_per_img": recipe["max_boxes"]},
        }
    )
    model = init_detector(config, device=device, palette="random")
    weights = network.state_dict()
    model.load_state_dict(
        {dino_name(key): weights[key] for key in weights if not re.search(TRAINING_ONLY, key)}
    )
    loop = mmdet_loop(model, resizing((recipe["size"],) * 2))
    return lambda frames: map(suppress, loop(frames))


def dino_name(key: str) -> str:
    for pattern, replacement in DINO_NAMES.items():
        key = re.sub(pattern, replacement, key)
    return key


def suppress(rows: np.ndarray) -> np.ndarray:
    xyxy, scores = to_xyxy(rows[:, :4]).astype("f"), rows[:, 4].astype("f")
    kept, order = soft_nms(xyxy, scores, iou_threshold=0.8)
    return np.column_stack([rows[order, :4], kept[:, 4]])


def disturb(network: nn.Module) -> None:
    """Add noise to every weight, as many start at zero and would hide a difference."""
    for weight in network.parameters():
        weight.data += 0.01 * torch.randn_like(weight)


def largest_gaps(theirs: list[np.ndarray], ours: list[np.ndarray]) -> tuple[float, float]:
    """In pixels and in score, from any of either side's boxes to its counterpart."""
    gaps = []
    for first, second in zip(theirs, ours, strict=True):
        differences = np.abs(first[:, None] - second)
        for each in (differences, differences.swapaxes(0, 1)):
            gaps.append(each[np.arange(len(each)), each.sum(2).argmin(1)])
    worst = np.concatenate(gaps).max(0)
    return worst[:4].max(), worst[4]
