"""Training a detector: from labelled images to `best.pth` and `curves.csv`."""

import copy
import csv
import hashlib
import logging
import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.data.images import LabelledImage
from faunabench.detection import checkpoints
from faunabench.detection.catalog import make_family
from faunabench.detection.family import Family, Progress
from faunabench.detection.inference import Detector
from faunabench.detection.training.batches import Batches
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.state import claim_state
from faunabench.detection.training.stopping import PART, out_of_patience
from faunabench.detection.training.trainer import Trainer
from faunabench.evaluation.detections import average_precision

log = logging.getLogger(__name__)

SAVE_SECONDS = 300  # the most work that a kill can cost within a long epoch
MAX_CHOSEN_SIZE = 1280
STAND_IN_IMAGES = 64  # training images that are scored where there are no validation images


@dataclass
class History:
    rows: list[dict[str, float]] = field(default_factory=list)  # one per validated epoch
    losses: dict[str, float] = field(default_factory=dict)  # the epoch's means, as they build up
    best: dict[str, Any] = field(default_factory=dict)  # the weights with the best AP, and its row
    seconds: float = 0.0


def train_detector(
    recipe: Mapping[str, Any],
    images: list[LabelledImage],
    output: Path,
    state_folder: Path,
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
    init = checkpoints.starting_point(recipe)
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
    settings = [{**recipe, "init": None}, seed, contents]
    _check_writable(output)
    with claim_state(state_folder, settings, ranks) as state:
        batches = Batches(family, training, seed, ranks)
        history = _fit(family, trainer, batches, validation, state, seed, ranks)
        digest = ranks.common_digest(trainer.model, trainer.average)
        log.info("all %d rank(s) hold the same weights: %s", ranks.count, digest)
        if ranks.leading:
            _write(output, recipe, history)


def size_for_animals(recipe: Mapping[str, Any], images: list[LabelledImage]) -> int:
    """The recipe's size, or more for small animals, but not more than the images have."""
    sides = [max(image.width, image.height) for image in images]
    shares = [
        np.sqrt(image.xywh[:, 2:].prod(axis=1)) / side
        for image, side in zip(images, sides, strict=True)
    ]
    wanted = recipe.get("animal_pixels", 0) / np.quantile(np.concatenate(shares), 0.1)
    return max(recipe["size"], 32 * round(min(wanted, np.median(sides), MAX_CHOSEN_SIZE) / 32))


def _fit(
    family: Family,
    trainer: Trainer,
    batches: Batches,
    validation: list[LabelledImage],
    state: Path,
    seed: int,
    ranks: Ranks,
) -> History:
    history = History()
    if ranks.gather(state.exists())[0]:
        saved = checkpoints.read(state)
        trainer.load_state_dict(saved.pop("trainer"))
        history = History(**saved["history"])
        epoch = batches.progress(trainer.steps).epoch
        log.info("resumed after epoch %d, at step %d of %d", epoch, trainer.steps, len(batches))
    saved_at = time.monotonic()
    started = saved_at - history.seconds
    workers = min(torch.get_num_threads(), 8) if ranks.device.type == "cuda" else 0
    for batch in batches.starting_at(trainer.steps, workers):
        progress = batches.progress(trainer.steps)
        if out_of_patience(history.rows, family.recipe["patience"]):
            log.info("stopped after epoch %d: AP no longer rises", progress.epoch)
            break
        torch.manual_seed(
            int(np.random.default_rng([seed, progress.step, ranks.index, 2]).integers(2**62))
        )
        family.schedule(trainer.optimizer, progress)
        for name, value in trainer.step(batch, progress).items():
            history.losses[name] = history.losses.get(name, 0) + value / progress.steps_per_epoch

        epoch_ended = trainer.steps % progress.steps_per_epoch == 0
        if epoch_ended:
            row = {"epoch": progress.epoch + 1, "loss": sum(history.losses.values())}
            row |= history.losses | {"lr": trainer.optimizer.param_groups[0]["lr"]}
            history.losses = {}
            summary = f"epoch {row['epoch']}/{progress.epochs}: loss {row['loss']:.3f}"
            if _validation_due(progress, family.recipe["validations"]):
                row |= _validate(family, trainer, validation, ranks)
                row["seconds"] = time.monotonic() - started
                _record(history, row, trainer)
                summary += f", AP {row['AP']:.1f}, AP50 {row['AP50']:.1f} on {row['images']} images"
        if ranks.leading and (epoch_ended or time.monotonic() - saved_at > SAVE_SECONDS):
            history.seconds = time.monotonic() - started
            checkpoints.write(state, {"trainer": trainer.state_dict(), "history": vars(history)})
            saved_at = time.monotonic()
        if epoch_ended:
            log.info(summary)
    return history


def _validation_due(progress: Progress, validations: int) -> bool:
    every = math.ceil(progress.epochs / validations) if validations else 1
    return (progress.epochs - 1 - progress.epoch) % every == 0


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


def _record(history: History, row: dict[str, float], trainer: Trainer) -> None:
    history.rows.append(row)
    if row["AP"] >= max(earlier["AP"] for earlier in history.rows):
        weights = {
            key: value.to("cpu", copy=True, memory_format=torch.contiguous_format)
            for key, value in trainer.average.state_dict().items()
        }
        history.best = {"state_dict": weights, "validation": row}


def _contents(init: Path | None, *splits: list[LabelledImage]) -> list[Any]:
    """What the run learns from, by content: paths change, as a video's frames are unpacked anew."""

    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    images = [
        [(digest(image.path), image.xywh.tolist(), image.traits.get(PART)) for image in split]
        for split in splits
    ]
    return [init and digest(init), images]


def _check_writable(output: Path) -> None:
    """Fail before the training, not after it."""
    nearest = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: is a file or read-only, so no output can go inside it")


def _write(output: Path, recipe: Mapping[str, Any], history: History) -> None:
    with staged_folder(output) as scratch:
        checkpoints.write(scratch / "best.pth", history.best | {"recipe": dict(recipe)})
        with (scratch / "curves.csv").open("w", newline="") as file:
            # The last row has every column: a loss term may join late, but none leaves.
            writer = csv.DictWriter(file, list(history.rows[-1]))
            writer.writeheader()
            writer.writerows(
                {key: f"{value:.6g}" for key, value in row.items()} for row in history.rows
            )
    best = history.best["validation"]
    log.info(
        "%s: epoch %d, AP %.1f, AP50 %.1f",
        output / "best.pth",
        best["epoch"],
        best["AP"],
        best["AP50"],
    )
