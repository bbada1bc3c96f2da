"""`study.json`: what a study consists of, and so which of the files in its folder to report."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from faunabench.common.errors import InputError
from faunabench.common.files import read_json
from faunabench.tracking.external import external_path

VERSION = 1
ORACLE = "oracle"  # as a source of detections: the true boxes
OWN_DETECTIONS = "det.txt"  # as a source of detections: each sequence's own file
NO_DETECTOR = "none"  # as a source of detections: the tracker finds the animals itself
TRAIN, PLUS_VAL, LOO, PUBLISHED = "train", "+val", "LOO", "published"  # setups
DEFAULT_PRESET = "default"  # as a preset: none
STITCHED = " (stitched)"  # in a run's name
PAPERS = Path(__file__).with_name("papers")  # a folder of published results for each


def competing_on(source: str, sources: Iterable[str]) -> str:
    """A tracker that takes no boxes competes with those on the first detections."""
    detected = (each for each in sources if each not in (ORACLE, NO_DETECTOR))
    return next(detected, source) if source == NO_DETECTOR else source


@dataclass(frozen=True)
class Run:
    """One row of the trackers' table."""

    tracker: str
    detections: str  # a detector, ORACLE, OWN_DETECTIONS or NO_DETECTOR
    preset: str = DEFAULT_PRESET
    overfit: bool = False  # tuned on the scored sequences, on purpose
    stitched: bool = False
    setup: str = ""  # what it learnt from, where that is not the study's own split
    remedy: bool = False

    @property
    def plain(self) -> Self:
        """The run whose tracks this one stitches, or else itself."""
        return replace(self, stitched=False)

    @property
    def _title(self) -> str:
        path = external_path(self.tracker)
        return path.name.removesuffix(".py") if path else self.tracker

    @property
    def name(self) -> str:
        variant = ", ".join(filter(None, [self.setup, "remedy" * self.remedy]))
        name = f"{self._title} ({variant})" if variant else self._title
        return name + STITCHED * self.stitched + " (overfit)" * self.overfit

    @property
    def label(self) -> str:
        return self.name if self.preset == DEFAULT_PRESET else f"{self.name}, {self.preset}"

    @property
    def method(self) -> str:
        """The tracker and its variant, as a folder's name."""
        parts = [re.sub(r"[^\w.-]", "-", self._title), self.preset, "overfit" * self.overfit]
        parts += [self.setup.lstrip("+"), "remedy" * self.remedy, "stitched" * self.stitched]
        return "+".join(part for part in parts if part and part != DEFAULT_PRESET)

    @property
    def folder(self) -> str:
        return f"{self.detections}/{self.method}"


@dataclass(frozen=True)
class Training:
    """An end-to-end model in one setup."""

    setup: str
    recipe: dict[str, Any]
    repeats: int
    folders: list[str]  # below the study's: one, or one for each fold


@dataclass(frozen=True)
class Outline:
    name: str
    paper: str | None = None  # whose numbering and published results go beside ours
    detectors: list[str] = field(default_factory=list)  # those scored on images
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)  # of those trained here
    timed: bool = False
    image_budget: bool = False
    runs: list[Run] = field(default_factory=list)
    tuned_runs: list[Run] = field(default_factory=list)  # those with a search of their own
    tuned: bool = False
    # Names of sequences:
    labelled: list[str] = field(default_factory=list)
    scored: list[str] = field(default_factory=list)
    trained_on: list[str] = field(default_factory=list)
    tuned_on: list[str] = field(default_factory=list)
    frameless: list[str] = field(default_factory=list)
    simulated: list[str] = field(default_factory=list)
    clip: str | None = None  # the one in clip.mp4, which shows the first run
    events: bool = False  # whether events/ holds jumps, occlusions and IDF1 by elapsed time
    pedestrian_filter: bool = False
    unseen: bool = False  # whether unseen/ holds a study of other footage
    trainings: list[Training] = field(default_factory=list)
    taught: list[str] = field(default_factory=list)  # the sequences of the `train` setup
    folds: str | None = None  # "video" or "pen", if every run is pooled from folds
    observed: list[str] = field(default_factory=list)  # those with a folder in animals/
    lapses: bool = False  # whether lapses/ holds the end-to-end trackers' error analysis

    @property
    def scored_runs(self) -> list[Run]:
        return self.runs if self.scored else []

    @property
    def scored_sources(self) -> list[str]:
        return list(dict.fromkeys(map(self.compared_on, self.scored_runs)))

    def compared_on(self, run: Run) -> str:
        return competing_on(run.detections, [each.detections for each in self.runs])

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def read(cls, folder: Path) -> Self:
        content = read_json(path := folder / "study.json")
        if (version := content.pop("version", None)) != VERSION:
            raise InputError(f"{path}: has format version {version}; upgrade faunabench to read it")
        runs = {key: [Run(**run) for run in content[key]] for key in ("runs", "tuned_runs")}
        trainings = [Training(**each) for each in content.get("trainings", [])]
        return cls(**content | runs | {"trainings": trainings})
