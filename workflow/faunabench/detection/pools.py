"""The random and the challenging pool of training images, and the datasets drawn from them."""

import csv
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, read_text, write_json
from faunabench.data.formats.coco import read_detections
from faunabench.data.images import LabelledImage
from faunabench.data.partition import partition
from faunabench.data.prepared import read_prepared
from faunabench.data.splits import most_held_out, split_images
from faunabench.data.traits import flag
from faunabench.detection.training.stopping import PART
from faunabench.evaluation.failures import count_errors

log = logging.getLogger(__name__)

VERSION = 1
HALVES = ("a", "b")


class _Stored:
    def write(self: Any, path: Path) -> None:
        write_json(path, {"version": VERSION, **asdict(self)})

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_json(path)
        try:
            if content.pop("version") == VERSION:
                return cls(**content)
        except AttributeError, KeyError, TypeError:
            pass
        raise InputError(f"{path}: is not what this release's `faunabench budget` writes here")


@dataclass(frozen=True)
class Pools(_Stored):
    """The challenging pool. All other candidates are the random one."""

    origin: str  # list, metadata or reconstructed
    known: list[str]
    ranked: dict[str, int]  # the images that fill the pool, with their errors


@dataclass(frozen=True)
class Draw(_Stored):
    """What a run's summary needs to know of its dataset."""

    pool: str
    images: int
    seed: int
    pool_origin: str | None
    known: int  # images of the challenging pool
    ranked: int
    split: str  # that the test images have in the whole dataset
    boxes: dict[str, int]  # in each half of the test images
    shared_video: bool  # whether the halves have frames of one video
    simulated: bool


class Experiment:
    """A dataset as test images, which never train or rank, and candidates for training."""

    def __init__(self, images: list[LabelledImage], source: Path) -> None:
        self.source, self.split = source, most_held_out(images)
        self.test = [image for image in images if image.split == self.split]
        self.candidates = [image for image in images if image.split != self.split]
        if not self.candidates:
            raise InputError(f"{source}: needs training images, and test or validation images")
        self.halves = dict(zip(HALVES, partition(self.test, 2), strict=True))
        if not all(map(_boxes, self.halves.values())):
            raise InputError(f"{source}: too few {self.split} images have boxes to fill two halves")

    def fold(self, number: int, count: int, seed: int) -> list[LabelledImage]:
        """The candidates, with this fold as their test split."""
        parts = partition(self.candidates, count)
        if not all(parts):
            raise InputError(f"{self.source}: has too few training images for {count} folds")
        held = set(parts[number - 1])
        rest = [image for image in self.candidates if image not in held]
        if not _boxes(image for image in rest if image.split == "train"):
            rest = _as("train", rest)
        return split_images(rest, seed) + _as("test", parts[number - 1])

    def listed_pools(self, file: Path) -> Pools:
        """From a file with a name on each line: a path in the dataset, a file name or a stem."""
        by_name = defaultdict(list)
        for image in self.candidates + self.test:
            path = PurePosixPath(image.name)
            for name in {path.name, path.stem}:
                by_name[name].append(image)
        by_name.update({image.name: [image] for image in self.candidates + self.test})
        listed = set()
        for number, line in enumerate(read_text(file).splitlines(), 1):
            name = line.strip()
            if name not in by_name:  # as a spreadsheet saves it, or Windows spells it
                name = "".join(next(csv.reader([name.rstrip(",;")]), [])).replace("\\", "/")
            if len(found := by_name.get(name, [])) == 1:
                listed.add(found[0])
            elif found:
                cause = f"'{name}' could be {found[0].name} or {found[1].name}"
                raise InputError(f"{file}, line {number}: {cause}")
            elif name and not name.startswith("#") and (listed or name.lower() != "name"):
                raise InputError(f"{file}, line {number}: no image is named '{name}'")
        known = [image.name for image in self.candidates if image in listed]
        if not known:
            raise InputError(f"{file}: names no training image")
        if len(listed) > len(known):
            log.info("%s: %d %s images stay out", file, len(listed) - len(known), self.split)
        return Pools("list", known, {})

    def inferred_pools(self, size: int | None, folds: list[Path], seed: int) -> Pools:
        """From the trait `challenging`, filled to `size` with the hardest images that lack it."""
        flags = {image.name: flag(image.traits, "challenging") for image in self.candidates}
        known = [name for name in flags if flags[name]]
        unknown = [name for name in flags if flags[name] is None]
        if size is None or size == len(known):
            return Pools("metadata", known, {})
        if not len(known) < size <= len(known) + len(unknown):
            raise InputError(
                f"{self.source}: a pool of {size} cannot be made of the {len(known)} images "
                f"marked challenging and some of the {len(unknown)} unmarked ones"
            )
        errors = {name: count for fold in folds for name, count in _errors(fold).items()}
        if missing := [name for name in unknown if name not in errors]:
            raise InputError(f"{self.source}: {missing[0]} is in none of the folds")
        np.random.default_rng(seed).shuffle(unknown)  # ties would favour one video or source
        hardest = sorted(unknown, key=errors.__getitem__, reverse=True)[: size - len(known)]
        return Pools("reconstructed", known, {name: errors[name] for name in hardest})

    def sample(
        self, pool: str, pools: Pools | None, size: int | None, seed: int
    ) -> tuple[list[LabelledImage], Draw]:
        """A run's dataset: it trains on a draw from the pool and validates on the test images."""
        members = self.candidates
        if pools:
            hard = {*pools.known, *pools.ranked}
            members = [each for each in members if (each.name in hard) == (pool == "challenging")]
        size = size or max(1, len(members))
        if size > len(members):
            cause = f"the {pool} pool has {len(members)} images, too few to draw {size}"
            hint = "" if members else "; mark them in metadata.csv, list them, or set pool_size"
            raise InputError(f"{self.source}: {cause}{hint if pool == 'challenging' else ''}")
        picks = np.random.default_rng(seed).choice(len(members), size, replace=False)
        validation = [
            replace(image, split="val", traits=image.traits | {PART: name})
            for name, half in self.halves.items()
            for image in half
        ]
        first, second = ({image.video for image in half} for half in self.halves.values())
        draw = Draw(
            pool=pool,
            images=size,
            seed=seed,
            pool_origin=pools.origin if pools else None,
            known=len(pools.known) if pools else 0,
            ranked=len(pools.ranked) if pools else 0,
            split=self.split,
            boxes={name: _boxes(half) for name, half in self.halves.items()},
            shared_video=any(first & second),
            simulated=any(flag(each.traits, "simulated") for each in self.test),
        )
        return _as("train", [members[pick] for pick in sorted(picks)]) + validation, draw


def _errors(fold: Path) -> dict[str, int]:
    unseen = [image for image in read_prepared(fold / "dataset") if image.split == "test"]
    counts = count_errors(unseen, read_detections(fold / "detections.json"))
    return {image.name: int(count) for image, count in zip(unseen, counts, strict=True)}


def _as(split: str, images: list[LabelledImage]) -> list[LabelledImage]:
    return [replace(image, split=split) for image in images]


def _boxes(images: Iterable[LabelledImage]) -> int:
    return sum(len(image.xywh) for image in images)
