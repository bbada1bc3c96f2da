"""The YOLO recipes: PigBench's, as differences from one base per family, and two for CPUs."""

from dataclasses import replace
from typing import Any

from faunabench.common.parameters import Parameter
from faunabench.detection.recipe import Declaration, training_parameters

ZOO = "https://download.openmmlab.com/mmyolo/v0"


def _parameters(epochs: int, closing: int) -> dict[str, Parameter]:
    return training_parameters(epochs=epochs, size=960, batch=6, lr=0.01 * 6 / 64) | {
        "constant_lr": Parameter(False, "hold lr throughout, without warm-up or decay"),
        "closing_share": Parameter(
            closing / epochs, "the last part of the run, without Mosaic and MixUp", limits=(0, 1)
        ),
    }


# Shares of the run are given in the authors' epochs, and keep their proportion at any other length.
YOLOV8 = Declaration(
    "faunabench.detection.yolo.yolov8:YOLOv8",
    _parameters(epochs=110, closing=20),
    {
        "depth": 1.0,
        "width": 1.0,
        "last_stage": 512,
        "optimizer": "sgd",
        "momentum": 0.937,
        "weight_decay": 5e-4 * 66 / 64,
        "max_grad_norm": 10.0,
        "ema_momentum": 1e-4,
        "norm_momentum": 0.03,
        "zoom": 0.9,
        "mixup": 0.15,
        "nms_iou": 0.75,
        "max_boxes": 300,
    },
)

YOLOX = Declaration(
    "faunabench.detection.yolo.yolox:YOLOX",
    _parameters(epochs=115, closing=31),
    {
        "depth": 1.0,
        "width": 1.0,
        "optimizer": "sgd",
        "momentum": 0.9,
        "weight_decay": 5e-4,
        "final_lr_ratio": 0.05 * 64 / 6,  # the authors scaled the rate by the batch, but not this
        "ema_momentum": 1e-4,
        "norm_momentum": 0.03,
        "warmup_share": 5 / 115,
        "settled_share": 30 / 115,  # at a constant rate
        "resize_every": 10,
        "nms_iou": 0.75,
        "max_boxes": None,
    },
)


def _variant(base: Declaration, config: str, stamp: str, **changes: Any) -> Declaration:
    """`config` and `stamp` name the COCO checkpoint in mmyolo's model zoo."""
    url = f"{ZOO}/{config.split('_')[0]}/{config}/{config}_{stamp}.pth"
    return replace(base.changed(**changes), starting_point=url)


def _yolov8(letter: str, stamp: str, **changes: Any) -> Declaration:
    return _variant(YOLOV8, f"yolov8_{letter}_syncbn_fast_8xb16-500e_coco", stamp, **changes)


def _yolox_sgd(letter: str, stamp: str, **changes: Any) -> Declaration:
    return _variant(YOLOX, f"yolox_{letter}_fast_8xb8-300e_coco", stamp, **changes)


def _yolox_adamw(letter: str, stamp: str, **changes: Any) -> Declaration:
    base = YOLOX.changed(
        optimizer="adamw",
        lr=0.004 * 6 / 256,
        weight_decay=0.05,
        final_lr_ratio=0.05 * 256 / 6,
        ema_momentum=2e-4,
        resize_every=1,
    )
    return _variant(base, f"yolox_{letter}_fast_8xb32-300e-rtmdet-hyp_coco", stamp, **changes)


# From random weights, in minutes, on a CPU.
TINY = {
    "depth": 0.33,
    "width": 0.25,
    "init": "none",
    "size": 384,
    "animal_pixels": 24,  # `size` grows until nine animals in ten are this large
    "epochs": 40,
    "batch": 8,
    "amp": True,
    "validations": 10,
    "optimizer": "muon",
    "lr": 0.005,
    "momentum": 0.9,
    "weight_decay": 0.05,
    "max_grad_norm": None,
    "ema_momentum": None,
    "norm_momentum": 0.1,  # so that batch statistics settle within the shortest run
    "crops": True,
    "closing_share": 0.1,
    "cache": True,
    "min_epoch_images": 256,
    "nms_iou": 0.65,
    "max_boxes": 300,
}

DETECTORS = {
    "yolox-s": _yolox_adamw("s", "20230210_134645-3a8dfbd7", depth=0.33, width=0.5),
    "yolox-m": _yolox_adamw("m", "20230210_144328-e657e182", depth=0.67, width=0.75),
    "yolox-l": _yolox_sgd("l", "20230213_160715-c731eb1c"),
    "yolox-x": _yolox_sgd("x", "20230215_133950-1d509fab", depth=1.33, width=1.25),
    "yolox-tiny": YOLOX.changed(**TINY, resize_every=None),
    "yolov8-s": _yolov8(
        "s", "20230117_180101-5aa5f0f1", depth=0.33, width=0.5, last_stage=1024, zoom=0.5, mixup=0
    ),
    "yolov8-m": _yolov8(
        "m", "20230115_192200-c22e560a", depth=0.67, width=0.75, last_stage=768, mixup=0.1
    ),
    "yolov8-l": _yolov8("l", "20230217_182526-189611b6"),
    "yolov8-x": _yolov8("x", "20230218_023338-5674673c", width=1.25),
    "yolov8-tiny": YOLOV8.changed(**TINY),
}
