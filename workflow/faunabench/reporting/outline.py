"""`study.json`: what a study consists of, and so which of the files in its folder to report."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from faunabench.common.errors import InputError
from faunabench.common.files import read_json

VERSION = 1
ORACLE = "oracle"  # as a source of detections: the true boxes
OWN_DETECTIONS = "det.txt"  # as a source of detections: each sequence's own file
DEFAULT_PRESET = "default"  # as a preset: none
STITCHED = " (stitched)"  # in a run's name
PAPERS = Path(__file__).with_name("papers")  # a folder of published results for each


@dataclass(frozen=True)
class Run:
    """One row of the trackers' table."""

    tracker: str
    detections: str  # a detector, ORACLE or OWN_DETECTIONS
    preset: str = DEFAULT_PRESET
    overfit: bool = False  # tuned on the scored sequences, on purpose
    stitched: bool = False

    @property
    def plain(self) -> Self:
        """The run whose tracks this one stitches, or else itself."""
        return replace(self, stitched=False)

    @property
    def name(self) -> str:
        return self.tracker + STITCHED * self.stitched + " (overfit)" * self.overfit

    @property
    def label(self) -> str:
        return self.name if self.preset == DEFAULT_PRESET else f"{self.name}, {self.preset}"

    @property
    def method(self) -> str:
        """The tracker and its variant, as a folder's name."""
        parts = [self.tracker.replace(":", "-"), self.preset, "overfit" * self.overfit]
        parts.append("stitched" * self.stitched)
        return "+".join(part for part in parts if part and part != DEFAULT_PRESET)

    @property
    def folder(self) -> str:
        return f"{self.detections}/{self.method}"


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

    @property
    def scored_runs(self) -> list[Run]:
        return self.runs if self.scored else []

    @property
    def scored_sources(self) -> list[str]:
        return list(dict.fromkeys(run.detections for run in self.scored_runs))

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def read(cls, folder: Path) -> Self:
        content = read_json(path := folder / "study.json")
        if (version := content.pop("version", None)) != VERSION:
            raise InputError(f"{path}: has format version {version}; upgrade faunabench to read it")
        runs = {key: [Run(**run) for run in content[key]] for key in ("runs", "tuned_runs")}
        return cls(**content | runs)
