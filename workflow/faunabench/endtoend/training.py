"""Training an end-to-end model, with the detectors' loop: to `best.pth` and `curves.csv`."""

import copy
import logging
import re
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import AdamW, Optimizer

from faunabench.common.files import file_digest
from faunabench.common.parameters import resolve
from faunabench.detection import checkpoints
from faunabench.detection.family import Progress
from faunabench.detection.training.course import Course, follow_course
from faunabench.detection.training.muon import Muon, follow_ramp
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.state import Resuming
from faunabench.detection.training.trainer import Trainer
from faunabench.endtoend.families import FAMILIES, load_starting_point
from faunabench.endtoend.inference import Tracker
from faunabench.endtoend.material import Clips, Material
from faunabench.endtoend.recipes import RUNNING, declaration
from faunabench.evaluation.pairing import pair
from faunabench.evaluation.tracks import pooled_scores

log = logging.getLogger(__name__)

BACKBONE_LR = 0.1  # relative to the base rate


def train_tracker(
    recipe: Mapping[str, Any],
    material: Material,
    output: Path,
    resuming: Resuming,
    seed: int,
    ranks: Ranks,
) -> None:
    name, family = recipe["name"], FAMILIES[recipe["family"]]
    for role, videos in (("trains", material.training), ("validates", material.validation)):
        log.info("%s %s on: %s", name, role, ", ".join(each.name for each in videos))
    log.info(
        "%d still images; batch %d over %d rank(s)",
        len(material.stills),
        recipe["batch"],
        ranks.count,
    )
    init = checkpoints.starting_point(recipe["init"], declaration(name).starting_point)
    torch.manual_seed(seed)
    model = family.build(recipe)
    if init:
        load_starting_point(model, init)
    trainer = make_trainer(model, recipe, ranks)
    contents = [init and file_digest(init), material.digests()] if ranks.leading else None
    with tempfile.TemporaryDirectory(prefix="faunabench-") as scratch:
        course = Course(
            recipe,
            trainer,
            Clips(material, Path(scratch), recipe, seed, ranks),
            partial(schedule, recipe),
            lambda: _validate(model, material, ranks),
            scores=tuple(dict.fromkeys([family.score, "DetA", "AssA"])),
            unit="videos",
        )
        follow_course(course, contents, output, resuming, seed, ranks)


def make_trainer(model: nn.Module, recipe: Mapping[str, Any], ranks: Ranks) -> Trainer:
    losses = FAMILIES[recipe["family"]].losses
    return Trainer(
        model,
        lambda model, clips, *_: losses(model, clips),
        partial(_optimizer, recipe),
        ranks,
        amp=recipe["amp"],
        max_grad_norm=recipe["max_grad_norm"],
        piece=recipe["piece"],
        clip_by_part=recipe["family"] == "motip",
    )


def _optimizer(recipe: Mapping[str, Any], model: nn.Module) -> Optimizer:
    def groups(*patterns: str) -> list[dict[str, Any]]:
        """The weights that match no pattern, and then those of each."""
        weights: list[list[nn.Parameter]] = [[] for _ in range(len(patterns) + 1)]
        for key, weight in model.named_parameters():
            found = [re.search(pattern, key) is not None for pattern in patterns]
            if weight.requires_grad:
                weights[found.index(True) + 1 if any(found) else 0].append(weight)
        return [{"params": each, "weight_decay": recipe["weight_decay"]} for each in weights]

    if recipe["optimizer"] == "muon":  # which is for linear maps, not for tables and vectors
        maps, others = groups(r"_embeds?(\.weight)?$|class_embed|position|reference_points|to_word")
        others["params"] += [weight for weight in maps["params"] if weight.dim() == 1]
        maps["params"] = [weight for weight in maps["params"] if weight.dim() > 1]
        return Muon([maps, others], recipe["lr"], momentum=0.9)
    return AdamW(groups("backbone", "sampling_offsets|reference_points"), recipe["lr"], fused=True)


def schedule(recipe: Mapping[str, Any], optimizer: Optimizer, progress: Progress) -> None:
    if recipe["optimizer"] == "muon":
        return follow_ramp(optimizer, recipe["lr"], progress)
    drops = sum(progress.epoch >= max(1, round(at * progress.epochs)) for at in recipe["drops"])
    warmth = (progress.step + 1) / max(1, recipe["warm_epochs"] * progress.steps_per_epoch)
    shares = 1, BACKBONE_LR, recipe["offsets_lr"]
    for group, share in zip(optimizer.param_groups, shares, strict=True):
        group["lr"] = share * recipe["lr"] * min(warmth, 1) * 0.1**drops


def _validate(model: nn.Module, material: Material, ranks: Ranks) -> dict[str, float]:
    """Each video goes to one rank."""
    tracker = Tracker(copy.deepcopy(model))
    family = tracker.recipe["family"]
    values = resolve(family, RUNNING[family], {"half": tracker.recipe["amp"]})
    share = []
    for each in material.validation[ranks.index :: ranks.count]:
        tracks, _ = tracker.track(each.frames(), material.detect(each), values)
        share.append(pair(each, each.truth(), tracks))
    pairs = [each for share in ranks.gather(share) for each in share]
    scores = pooled_scores(pairs)
    return {name: scores[name] for name in ("HOTA", "DetA", "AssA")} | {"videos": len(pairs)}
