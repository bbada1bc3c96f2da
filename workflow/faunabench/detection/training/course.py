"""The loop that trains every network: it validates, resumes, and keeps the best weights."""

import csv
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim import Optimizer

from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.detection import checkpoints
from faunabench.detection.family import Progress
from faunabench.detection.training.batches import Steps
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.state import Deadline, Resuming, claim_state
from faunabench.detection.training.stopping import out_of_patience
from faunabench.detection.training.trainer import Trainer

log = logging.getLogger(__name__)

SAVE_SECONDS = 300  # the most work that a kill can cost within a long epoch

Row = dict[str, float]


@dataclass(frozen=True)
class Course:
    recipe: Mapping[str, Any]
    trainer: Trainer
    batches: Steps
    schedule: Callable[[Optimizer, Progress], None]
    validate: Callable[[], Row]  # every rank calls it, and gets the same row
    scores: tuple[str, ...]  # the row's columns that are logged; the first chooses the weights
    unit: str  # the row's column that counts what was scored

    def describe(self, row: Row) -> str:
        return ", ".join(f"{name} {row[name]:.1f}" for name in self.scores)


@dataclass
class History:
    rows: list[Row] = field(default_factory=list)  # one per validated epoch
    losses: Row = field(default_factory=dict)  # the epoch's means, as they build up
    best: dict[str, Any] = field(default_factory=dict)  # the best weights, and their row
    seconds: float = 0.0


def follow_course(
    course: Course, contents: Any, output: Path, resuming: Resuming, seed: int, ranks: Ranks
) -> None:
    """Write `best.pth` and `curves.csv`. A run resumes only on the same `contents` of its data."""
    _check_writable(output)
    settings = [{**course.recipe, "init": None}, seed, contents]
    with claim_state(resuming, settings, ranks) as state:
        saved = checkpoints.read(state) if ranks.gather(state.exists())[0] else {}
        if resuming.tag and saved.get("finished") == resuming.tag:
            log.info("this training has finished already")
            history = History(**saved["history"])
        else:
            history = _resume(course, saved)
            _fit(course, history, state, Deadline(resuming.requeue and ranks.leading), seed, ranks)
            digest = ranks.common_digest(course.trainer.model, course.trainer.average)
            log.info("all %d rank(s) hold the same weights: %s", ranks.count, digest)
            if ranks.leading and resuming.tag:
                _save(state, {"finished": resuming.tag, "history": vars(history)})
        if ranks.leading:
            _write(output, course, history)


def _resume(course: Course, saved: dict[str, Any]) -> History:
    if "trainer" not in saved:
        return History()
    trainer, batches = course.trainer, course.batches
    trainer.load_state_dict(saved.pop("trainer"))
    epoch = batches.progress(trainer.steps).epoch
    log.info("resumed after epoch %d, at step %d of %d", epoch, trainer.steps, len(batches))
    return History(**saved["history"])


def _fit(
    course: Course, history: History, state: Path, deadline: Deadline, seed: int, ranks: Ranks
) -> None:
    trainer, batches = course.trainer, course.batches
    saved_at = time.monotonic()
    started = saved_at - history.seconds
    workers = min(torch.get_num_threads(), 8) if ranks.device.type == "cuda" else 0
    for batch in batches.starting_at(trainer.steps, workers):
        progress, patience = batches.progress(trainer.steps), course.recipe.get("patience")
        if patience and out_of_patience(history.rows, patience):
            log.info("stopped after epoch %d: AP no longer rises", progress.epoch)
            break
        torch.manual_seed(
            int(np.random.default_rng([seed, progress.step, ranks.index, 2]).integers(2**62))
        )
        course.schedule(trainer.optimizer, progress)
        for name, value in trainer.step(batch, progress).items():
            history.losses[name] = history.losses.get(name, 0) + value / progress.steps_per_epoch

        epoch_ended = trainer.steps % progress.steps_per_epoch == 0
        if epoch_ended:
            row = {"epoch": progress.epoch + 1, "loss": sum(history.losses.values())}
            row |= history.losses | {"lr": trainer.optimizer.param_groups[0]["lr"]}
            history.losses = {}
            summary = f"epoch {row['epoch']}/{progress.epochs}: loss {row['loss']:.3f}"
            if _validation_due(progress, course.recipe["validations"]):
                row |= course.validate()
                row["seconds"] = time.monotonic() - started
                _record(history, row, course)
                summary += f", {course.describe(row)} on {row[course.unit]} {course.unit}"
        time_is_up = deadline.near() and trainer.steps < len(batches)
        due = epoch_ended or time_is_up or time.monotonic() - saved_at > SAVE_SECONDS
        if ranks.leading and due:
            history.seconds = time.monotonic() - started
            time_is_up &= _save(state, {"trainer": trainer.state_dict(), "history": vars(history)})
            saved_at = time.monotonic()
        if epoch_ended:
            log.info(summary)
        if time_is_up:
            deadline.make_way()


def _save(state: Path, content: Mapping[str, Any]) -> bool:
    """A full disk leaves the last state as it is, and is no reason to stop learning."""
    try:
        checkpoints.write(state, content)
    except OSError as error:
        log.warning("%s: not saved: %s; trying again later", state, error.strerror)
        return False
    return True


def _validation_due(progress: Progress, validations: int) -> bool:
    every = math.ceil(progress.epochs / validations) if validations else 1
    return (progress.epochs - 1 - progress.epoch) % every == 0


def _record(history: History, row: Row, course: Course) -> None:
    history.rows.append(row)
    score = course.scores[0]
    if row[score] >= max(earlier[score] for earlier in history.rows):
        weights = {
            key: value.to("cpu", copy=True, memory_format=torch.contiguous_format)
            for key, value in course.trainer.average.state_dict().items()
        }
        history.best = {"state_dict": weights, "validation": row}


def _check_writable(output: Path) -> None:
    """Fail before the training, not after it."""
    nearest = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: is a file or read-only, so no output can go inside it")


def _write(output: Path, course: Course, history: History) -> None:
    with staged_folder(output) as scratch:
        checkpoints.write(scratch / "best.pth", history.best | {"recipe": dict(course.recipe)})
        with (scratch / "curves.csv").open("w", newline="") as file:
            # The last row has every column: a loss term may join late, but none leaves.
            writer = csv.DictWriter(file, list(history.rows[-1]))
            writer.writeheader()
            writer.writerows(
                {key: f"{value:.6g}" for key, value in row.items()} for row in history.rows
            )
    best = history.best["validation"]
    log.info("%s: epoch %d, %s", output / "best.pth", best["epoch"], course.describe(best))
