"""Training a detector: from labelled images to `best.pth` and `curves.csv`."""

import copy
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from faunabench.common.files import file_digest
from faunabench.data.images import LabelledImage
from faunabench.detection import checkpoints
from faunabench.detection.catalog import declaration, make_family
from faunabench.detection.family import Family
from faunabench.detection.inference import Detector
from faunabench.detection.training.batches import Batches
from faunabench.detection.training.course import Course, follow_course
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.state import Resuming
from faunabench.detection.training.stopping import PART
from faunabench.detection.training.trainer import Trainer
from faunabench.evaluation.detections import average_precision

log = logging.getLogger(__name__)

MAX_CHOSEN_SIZE = 1280
STAND_IN_IMAGES = 64  # training images that are scored where there are no validation images


def train_detector(
    recipe: Mapping[str, Any],
    images: list[LabelledImage],
    output: Path,
    resuming: Resuming,
    seed: int,
    ranks: Ranks,
) -> None:
    training = [image for image in images if image.split == "train"]
    validation = [image for image in images if image.split == "val"]
    if not any(len(image.xywh) for image in validation):
        labelled = [image for image in training if len(image.xywh)]
        validation = labelled[:: math.ceil(len(labelled) / STAND_IN_IMAGES)]
        log.warning(
            "no labelled validation images: validating on training images, which flatters AP"
        )
    recipe = {**recipe, "size": size_for_animals(recipe, training)}
    log.info(
        "%s: %d training and %d validation images; size %d; batch %d over %d rank(s); lr %g",
        *(recipe["name"], len(training), len(validation), recipe["size"]),
        *(recipe["batch"], ranks.count, recipe["lr"]),
    )
    init = checkpoints.starting_point(recipe["init"], declaration(recipe["name"]).starting_point)
    family = make_family(recipe)
    torch.manual_seed(seed)
    model = family.build()
    if init:
        checkpoints.load_weights(model, checkpoints.read_weights(init), init, family.class_layers)
    trainer = Trainer(
        model,
        family.loss,
        family.optimizer,
        ranks,
        amp=recipe["amp"],
        max_grad_norm=recipe.get("max_grad_norm"),
        ema_momentum=recipe.get("ema_momentum"),
    )
    contents = _contents(init, training, validation) if ranks.leading else None
    course = Course(
        recipe,
        trainer,
        Batches(family, training, seed, ranks),
        family.schedule,
        lambda: _validate(family, trainer, validation, ranks),
        scores=("AP", "AP50"),
        unit="images",
    )
    follow_course(course, contents, output, resuming, seed, ranks)


def size_for_animals(recipe: Mapping[str, Any], images: list[LabelledImage]) -> int:
    """The recipe's size, or more for small animals, but not more than the images have."""
    sides = [max(image.width, image.height) for image in images]
    shares = [
        np.sqrt(image.xywh[:, 2:].prod(axis=1)) / side
        for image, side in zip(images, sides, strict=True)
    ]
    wanted = recipe.get("animal_pixels", 0) / np.quantile(np.concatenate(shares), 0.1)
    return max(recipe["size"], 32 * round(min(wanted, np.median(sides), MAX_CHOSEN_SIZE) / 32))


def _validate(
    family: Family, trainer: Trainer, images: list[LabelledImage], ranks: Ranks
) -> dict[str, float]:
    """Each image goes to one rank, and none is repeated to even the shares."""
    detector = Detector(family, copy.deepcopy(trainer.average), half=family.recipe["amp"])
    share = {image.name: image.path for image in images[ranks.index :: ranks.count]}
    shares = ranks.gather(detector.detect_images(share))
    found = {name: share[name] for share in shares for name in share}
    parts = {"": images}
    for image in images:
        if PART in image.traits:
            parts.setdefault(f"_{image.traits[PART]}", []).append(image)
    row: dict[str, float] = {}
    for suffix, part in parts.items():
        scores = average_precision(part, found)
        row |= {name + suffix: float(scores[name]) for name in ("AP", "AP50")}
    return row | {"images": sum(map(len, shares))}


def _contents(init: Path | None, *splits: list[LabelledImage]) -> list[Any]:
    """What the run learns from, by content: paths change, as a video's frames are unpacked anew."""

    images = [
        [(file_digest(image.path), image.xywh.tolist(), image.traits.get(PART)) for image in split]
        for split in splits
    ]
    return [init and file_digest(init), images]
