"""A study's `image_budget`: how AP grows with random and with challenging training images."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from faunabench.detection.catalog import detector_parameters, make_recipe
from faunabench.study.config import ConfigError, at

# PigBench's, as far as a detector has these parameters. Patience ends a run; `epochs` only caps it.
PROTOCOL = {
    "constant_lr": True,
    "closing_share": 0,
    "validations": 0,
    "patience": 20,
    "epochs": 500,
}


class Run(NamedTuple):
    pool: str
    images: int | None  # None takes the whole pool
    number: int

    @property
    def name(self) -> str:
        return "-".join(str(part) for part in self if part is not None)

    def seed(self, study_seed: int) -> int:
        """It does not depend on the other runs, so adding some retrains none."""
        digest = hashlib.sha256(f"{study_seed} {self.name}".encode()).digest()
        return int.from_bytes(digest[:4]) >> 1


@dataclass(frozen=True)
class ImageBudget:
    detector: str
    parameters: dict[str, Any] = field(default_factory=dict)
    random: list[int] = field(default_factory=list)
    challenging: list[int] = field(default_factory=list)
    all: bool = True
    runs: int = 5
    challenging_list: Path | None = None
    pool_size: int | None = None
    folds: int = 3

    @classmethod
    def parse(cls, entry: Mapping[str, Any], here: Sequence[str]) -> Self:
        """`entry` has passed the schema, and lies at `here` in the config."""
        values = dict(entry)
        if "challenging_list" in entry:
            values["challenging_list"] = Path(entry["challenging_list"]).expanduser()
        budget = cls(**values)
        with at(*here, "detector"):
            detector_parameters(budget.detector)
        with at(*here, "parameters"):
            make_recipe(budget.detector, budget.overrides)
        if not (budget.random or budget.challenging):
            raise ConfigError(here, "lists no sizes under random or challenging")
        if budget.ranked_folds and max(budget.challenging, default=0) > entry["pool_size"]:
            cause = f"{max(budget.challenging)} is more than pool_size, {budget.pool_size}"
            raise ConfigError([*here, "challenging"], cause)
        return budget

    def check_files(self, here: Sequence[str]) -> None:
        init = self.recipe["init"]
        weights = None if init.lower() in ("none", "coco") else Path(init)
        files = {("challenging_list",): self.challenging_list, ("parameters", "init"): weights}
        for keys, file in files.items():
            if file and not file.is_file():
                raise ConfigError([*here, *keys], f"{file}: no such file")

    @property
    def overrides(self) -> dict[str, Any]:
        declared = detector_parameters(self.detector)
        return {key: PROTOCOL[key] for key in PROTOCOL if key in declared} | self.parameters

    @property
    def recipe(self) -> dict[str, Any]:
        return make_recipe(self.detector, self.overrides)

    @property
    def ranked_folds(self) -> range:
        """Empty unless the challenging pool is filled by ranking."""
        return range(1, 1 + (self.folds if self.pool_size and not self.challenging_list else 0))

    @property
    def planned_runs(self) -> dict[str, Run]:
        sizes: dict[str, Sequence[int | None]] = {
            "random": self.random,
            "challenging": self.challenging,
            "all": [None] if self.all else [],
        }
        runs = [
            Run(pool, images, number)
            for pool in sizes
            for images in sizes[pool]
            for number in range(1, self.runs + 1)
        ]
        return {run.name: run for run in runs}

    def trainings(self) -> list[tuple[str, dict[str, Any], int | None]]:
        """Each one's detector, overrides and images; None is up to the whole dataset."""
        sizes = [run.images for run in self.planned_runs.values()] + [None] * len(self.ranked_folds)
        return [(self.detector, self.overrides, images) for images in sizes]
