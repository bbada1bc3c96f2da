"""Time Co-DINO's inference beside mmdet's `inference_detector` loop, and compare their boxes.

No wheel has Co-DINO. Without its auxiliary heads it is mmdet's DINO followed by soft-NMS, so that
is the baseline, with the same weights under DINO's names.
"""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detection import PIGS, Loop, make_video, mmdet_loop, race
from tabulate import tabulate
from torch import nn

from faunabench.cli.main import main as faunabench
from faunabench.common.device import choose_device
from faunabench.data.boxes import to_xyxy
from faunabench.data.datasets import open_dataset
from faunabench.data.images import LabelledImage
from faunabench.data.splits import most_held_out
from faunabench.detection import checkpoints
from faunabench.detection.catalog import make_family, make_recipe
from faunabench.detection.inference import MIN_SCORE, Detector
from faunabench.evaluation.detections import average_precision

# isort: split
import mmdet
from mmcv.ops import soft_nms
from mmcv.transforms import Compose
from mmdet.apis import init_detector
from mmengine import Config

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


def stock_dino(recipe: dict[str, Any], network: nn.Module, device: str) -> Loop:
    """mmdet's five-scale Swin-L DINO, resized to the recipe. It has DINO's own width of 256."""
    configs = Path(mmdet.__file__).parent / ".mim/configs"
    config = Config.fromfile(configs / "dino/dino-5scale_swin-l_8xb2-12e_coco.py")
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
    resize = {"type": "mmdet.Resize", "scale": (recipe["size"],) * 2, "keep_ratio": True}
    steps = [{"type": "mmdet.LoadImageFromNDArray"}, resize, {"type": "mmdet.PackDetInputs"}]
    loop = mmdet_loop(model, Compose(steps))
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


def agreement(theirs: list[np.ndarray], ours: list[np.ndarray]) -> dict[str, Any]:
    """Over all frames, the largest distance from one of either side's boxes to its counterpart."""
    gaps = []
    for first, second in zip(theirs, ours, strict=True):
        differences = np.abs(first[:, None] - second)
        for each in (differences, differences.swapaxes(0, 1)):
            gaps.append(each[np.arange(len(each)), each.sum(2).argmin(1)])
    worst = np.concatenate(gaps).max(0)
    return {"box gap, px": worst[:4].max(), "score gap": worst[4]}


def held_out_video(dataset: Path | None, frames: int, video: Path) -> list[LabelledImage]:
    if not dataset and not PIGS.exists():
        dataset = video.with_name("simulated")
        faunabench(["simulate", f"--frames={frames}", "-o", str(dataset)])
    with open_dataset(dataset or PIGS) as images:
        split = most_held_out(images)
        return make_video([image for image in images if image.split == split][:frames], video)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, help=f"default: {PIGS}, or else simulated")
    parser.add_argument("--model", type=Path, help="codino's best.pth; default: random weights")
    parser.add_argument("--frames", type=int, help="default: 1 on a CPU and 60 on a GPU")
    parser.add_argument("--device", choices=["cpu", "cuda"])
    args = parser.parse_args()
    device = choose_device(args.device)
    trained = checkpoints.read(args.model) if args.model else None
    recipe = trained["recipe"] if trained else make_recipe("codino", {})
    if recipe["name"] != "codino":
        parser.error(f"{args.model} holds {recipe['name']}; the baseline fits only codino")
    torch.manual_seed(0)
    family = make_family(recipe)
    network = family.build()
    if trained:
        network.load_state_dict(trained["state_dict"])
    else:
        disturb(network)
        # Random tokens score so alike that rounding reorders them. With one content for all
        # queries, their order does not matter.
        network.query_head.transformer.query_embed.weight.data[:] = torch.randn(recipe["width"])
    loops = {"mmdet": stock_dino(recipe, network, device)}
    loops["ours"] = Detector(family, network.to(device), min_score=MIN_SCORE).detect
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "video.mp4")
        truth = held_out_video(args.dataset, args.frames or (1 if device == "cpu" else 60), video)
        results = race(loops, video, rounds=1, warm_up=device == "cuda")
    theirs, ours = results.values()
    row = {"size": recipe["size"], "frames": len(truth)}
    row |= {f"{name}, s": result["wall"] for name, result in results.items()}
    row |= {"speed-up": theirs["wall"] / ours["wall"], "in CPU time": theirs["cpu"] / ours["cpu"]}
    row |= agreement(theirs["boxes"], ours["boxes"])
    for name, result in results.items() if trained else ():
        found = {image.name: rows for image, rows in zip(truth, result["boxes"], strict=True)}
        row[f"{name}, AP"] = average_precision(truth, found)["AP"]
    print(f"{device}, {torch.get_num_threads()} threads")
    print(tabulate([row], "keys", floatfmt=".3g"))


if __name__ == "__main__":
    main()
