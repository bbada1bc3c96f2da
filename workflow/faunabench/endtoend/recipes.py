"""The end-to-end models, their training and their thresholds, as plain data."""

from collections.abc import Mapping
from typing import Any

from faunabench.common.errors import unknown
from faunabench.common.parameters import Parameter, resolve
from faunabench.detection.recipe import Declaration

PRETRAINED = "detector"  # as MOTIP's `init`: the result of its first stage


def _training(
    *, epochs: int, batch: int, lr: float, init: str, clip: int, stride: int
) -> dict[str, Parameter]:
    return {
        "epochs": Parameter(epochs, "passes over the clips", limits=(1, 100_000)),
        "epoch_clips": Parameter(0, "clips in an epoch; 0 is all", limits=(0, 10**9)),
        "size": Parameter(800, "short side of the network's input, pixels", limits=(64, 4096)),
        "batch": Parameter(batch, "clips in a step, over all ranks", limits=(1, 4096)),
        "lr": Parameter(lr, "base learning rate", limits=(0, 1)),
        "init": Parameter(init, "a checkpoint, or none for random weights"),
        "clip": Parameter(clip, "frames in a clip", limits=(min(clip, 2), 1000)),
        "stride": Parameter(stride, "the longest step between them", limits=(1, 1000)),
        "amp": Parameter(False, "train in mixed precision, where the device has it"),
        "validations": Parameter(0, "how often to validate; 0 is every epoch", limits=(0, 100_000)),
        "test_images": Parameter(False, "learn from the still images' test split too"),
    }


def _zooms(largest: int) -> list[float]:
    return [side / 800 for side in range(608, largest + 1, 32)]


_DETR: dict[str, Any] = {
    "block": "Bottleneck",
    "depths": [3, 4, 6, 3],
    "stem": 64,
    "frozen": True,  # every batch norm, the stem and the first stage
    "width": 256,
    "heads": 8,
    "points": 4,
    "feedforward": 1024,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "cycles": 1,  # of the sine code's fastest wave, across the image
    "temperature": 10_000,  # how much slower its slowest is
    "recompute": True,  # activation checkpointing in the encoder
    "zooms": _zooms(992),  # training images' short sides, in units of `size`
    "crop_chance": 0.5,
    "optimizer": "adamw",
    "warm_epochs": 0,
    "max_grad_norm": 0.1,
    "piece": 1,  # clips that go through the network together
}
_TINY: dict[str, Any] = {
    "block": "BasicBlock",
    "depths": [1, 1, 1, 1],
    "stem": 16,
    "frozen": False,
    "width": 64,
    "heads": 4,
    "points": 2,
    "feedforward": 128,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "cycles": 8,
    "temperature": 20,
    "recompute": False,
    "zooms": [1.0],
    "crop_chance": 0.0,
    "optimizer": "muon",
    "size": 160,
    "lr": 2e-3,
    "stride": 1,
    "validations": 5,
}

_MOTRV2 = Declaration(
    "motrv2",
    _training(epochs=20, batch=8, lr=2e-4, init="dancetrack", clip=5, stride=11),
    _DETR
    | {
        "queries": 10,
        "pad_to": 1,
        "repeat_last": True,
        "shift": 0.08,  # the most that a pseudo track cuts off in a frame
        "reverse_chance": 0.0,
        "trim_boxes": False,
        "weight_decay": 1e-4,
        "offsets_lr": 0.1,  # relative to the base rate
        "drops": [10 / 20],  # the shares of the epochs after which the rate falls tenfold
    },
    "https://drive.google.com/uc?id=1EA4lndu2yQcVgBKR09KfMe5efbf631Th",
)
_MOTIP_DETECTOR = Declaration(
    "motip-detector",
    _training(epochs=50, batch=32, lr=2e-4, init="coco", clip=1, stride=1),
    _DETR
    | {
        "queries": 300,
        "pad_to": 32,
        "repeat_last": False,
        "shift": 0.06,
        "reverse_chance": 0.5,
        "trim_boxes": True,
        "weight_decay": 5e-4,
        "offsets_lr": 0.05,
        "drops": [20 / 50, 35 / 50],
        "piece": 4,
    },
    "https://github.com/MCG-NJU/MOTIP/releases/download/v0.1/r50_deformable_detr_coco.pth",
)
_MOTIP = Declaration(
    "motip",
    _training(epochs=18, batch=16, lr=1e-4, init=PRETRAINED, clip=40, stride=3)
    | {"stale_matches": Parameter(False, "name the queries that the last layer but one matched")},
    _MOTIP_DETECTOR.fixed
    | {
        "zooms": _zooms(832),
        "warm_epochs": 1,
        "drops": [10 / 18, 14 / 18],
        "piece": 1,
        "gradient_frames": 4,
        "words": 50,
        "id_layers": 6,
        "id_heads": 16,
        "copying_start": False,
        "quizzes": 1,  # draws of words, drops and switches for each clip
        "drop": 0.5,
        "switch": 0.3,
    },
)
_TINY_DETECTOR = _TINY | {"queries": 60, "init": "none"}

MODELS = {
    "motrv2": _MOTRV2,
    "motip": _MOTIP,
    "motip-detector": _MOTIP_DETECTOR,
    "motrv2-tiny": _MOTRV2.changed(
        **_TINY | {"stride": 3}, init="none", queries=2, clip=6, batch=1, epochs=10, epoch_clips=300
    ),
    "motip-tiny": _MOTIP.changed(
        **_TINY_DETECTOR | {"init": PRETRAINED, "lr": 1e-3},
        clip=10,
        batch=1,
        epochs=10,
        epoch_clips=350,
        words=24,
        id_layers=2,
        id_heads=2,
        copying_start=True,
        quizzes=2,
        switch=0.1,
    ),
    "motip-tiny-detector": _MOTIP_DETECTOR.changed(
        **_TINY_DETECTOR, batch=4, epochs=10, epoch_clips=500
    ),
}
# PigBench's published weights were trained with its slips; nothing else has them by default.
TRAINING_PRESETS: dict[str, dict[str, Any]] = {
    "pigbench": {"test_images": True, "stale_matches": True},
    "pigbench-corrected": {},
}


def _score(default: float, meaning: str) -> Parameter:
    return Parameter(default, meaning, (0, 1))


_RUNNING = {
    "weights": Parameter("", "a best.pth, or the authors' file"),
    "half": Parameter(True, "use half precision, where the device has it"),
    "birth_score": _score(0.6, "that starts a track"),
    "min_area": Parameter(0.0, "a box of no more square pixels is dropped", (0, 10**9)),
}
# By family: the parameters of `track`.
RUNNING = {
    "motrv2": _RUNNING
    | {
        "proposal_score": _score(0.5, "the least of a detection that is proposed"),
        "track_score": _score(0.5, "above which a track has seen its animal"),
        "max_misses": Parameter(20, "frames in a row after which a track ends", (1, 10**6)),
        "swap_colours": Parameter(False, "show the proposals' detector red and blue swapped"),
        "remedy": Parameter(False, "hold back a query that settles on another's animal"),
    },
    "motip": _RUNNING
    | {
        "min_score": _score(0.3, "above which a query is a detection"),
        "id_score": _score(0.2, "the least probability of a known id"),
        "min_boxes": Parameter(3, "an id with fewer boxes is deleted", (1, 10**6)),
        "remedy": Parameter(False, "let a box that has hardly moved vote for its last id"),
    },
}
RUNNING["motip-detector"] = RUNNING["motip"] | {"min_boxes": Parameter(1)}


def declaration(name: str) -> Declaration:
    if name not in MODELS:
        raise unknown("end-to-end model", name, MODELS)
    return MODELS[name]


def first_stage(name: str) -> str | None:
    """The model that is trained before this one, if any."""
    return f"{name}-detector" if f"{name}-detector" in MODELS else None


def make_recipe(
    name: str, overrides: Mapping[str, Any], preset: str | None = None
) -> dict[str, Any]:
    """Everything that defines a model and its training."""
    declared = declaration(name)
    if preset and preset not in TRAINING_PRESETS:
        raise unknown(f"{name} preset", preset, TRAINING_PRESETS)
    slips = TRAINING_PRESETS.get(preset or "", {})
    slips = {key: value for key, value in slips.items() if key in declared.parameters}
    values = resolve(name, declared.parameters, slips, overrides)
    return {"name": name, "family": declared.family, **declared.fixed, **values}
