"""The code behind each recipe's `family`, and loading its weights."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn

from faunabench.common.errors import InputError
from faunabench.detection import checkpoints
from faunabench.endtoend.motip import loss as motip
from faunabench.endtoend.motip.network import Motip, MotipDetector
from faunabench.endtoend.motip.runtime import DetectorRuntime, MotipRuntime
from faunabench.endtoend.motrv2 import loss as motrv2
from faunabench.endtoend.motrv2.network import Motrv2
from faunabench.endtoend.motrv2.runtime import Motrv2Runtime
from faunabench.endtoend.recipes import make_recipe
from faunabench.endtoend.runtime import Runtime

COCO_CLASSES, COCO_PERSON = 91, 1


class Family(NamedTuple):
    build: Callable[[Mapping[str, Any]], nn.Module]
    losses: Callable[[Any, Any], dict[str, Tensor]]  # from the model and some clips
    runtime: Callable[[Any, Mapping[str, Any]], Runtime]
    score: str = "HOTA"  # which chooses the checkpoint


FAMILIES = {
    "motrv2": Family(Motrv2, motrv2.clip_losses, Motrv2Runtime),
    "motip": Family(Motip, motip.clip_losses, MotipRuntime),
    "motip-detector": Family(MotipDetector, motip.detector_losses, DetectorRuntime, "DetA"),
}


def load_model(name: str, path: Path) -> nn.Module:
    """Every key must fit. A file without a recipe, such as the authors', takes that of `name`."""
    content, recipe = checkpoints.read(path), make_recipe(name, {})
    if "faunabench_version" in content and "recipe" in content:
        if content["recipe"].get("family") != recipe["family"]:
            raise InputError(f"{path}: holds {content['recipe']['name']}, not {name}")
        recipe = content["recipe"]
    model = FAMILIES[recipe["family"]].build(recipe)
    checkpoints.load_weights(model, checkpoints.weights_in(content, path), path)
    return model


def load_starting_point(model: nn.Module, path: Path) -> None:
    """MOTIP may start from its detector alone, and that from COCO's, whose person is the animal."""
    weights = checkpoints.read_weights(path)
    if isinstance(model, Motip) and not any(key.startswith("detr.") for key in weights):
        model = model.detr
    for key, value in weights.items():
        if "class_embed" in key and len(value) == COCO_CLASSES:
            weights[key] = value[COCO_PERSON, None]
    checkpoints.load_weights(model, weights, path)
