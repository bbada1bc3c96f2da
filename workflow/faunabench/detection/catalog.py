"""Every detector by name. Nothing here imports torch until a family is asked for."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from faunabench.common.errors import InputError, unknown
from faunabench.common.parameters import Parameter, resolve
from faunabench.detection.family import Family
from faunabench.detection.recipe import Declaration

LISTED = (
    "faunabench.detection.yolo.recipes:DETECTORS",
    "faunabench.detection.codino.recipes:DETECTORS",
)
DETECTORS: dict[str, Declaration] = {
    name: declared for each in LISTED for name, declared in pkgutil.resolve_name(each).items()
}


def declaration(name: str) -> Declaration:
    if name not in DETECTORS:
        raise unknown("detector", name, DETECTORS)
    return DETECTORS[name]


def detector_parameters(name: str) -> dict[str, Parameter]:
    return declaration(name).parameters


def make_recipe(name: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Everything that defines a detector and its training, as plain data."""
    declared = declaration(name)
    recipe = {"name": name, **declared.fixed, **resolve(name, declared.parameters, overrides)}
    if "size" in overrides:
        recipe.pop("animal_pixels", None)  # a size that was asked for is kept
    if recipe["init"] == "coco":
        starting_point_url(name)
    return recipe


def starting_point_url(name: str) -> str:
    """Where the weights are that `init: coco` stands for."""
    if not (url := declaration(name).starting_point):
        raise InputError(f"{name}: has no COCO weights; set init to a checkpoint or to none")
    return url


def make_family(recipe: Mapping[str, Any]) -> Family:
    return pkgutil.resolve_name(declaration(recipe["name"]).family)(recipe)


def check_geometry(recipe: Mapping[str, Any], ranks: int) -> None:
    """Refuse a number of ranks that cannot share the global batch evenly."""
    name, batch = recipe["name"], recipe["batch"]
    if batch % ranks:
        fitting = ", ".join(str(n) for n in range(1, batch + 1) if batch % n == 0)
        raise InputError(
            f"{name}: {ranks} ranks cannot share a batch of {batch}; use one of {fitting}"
        )
