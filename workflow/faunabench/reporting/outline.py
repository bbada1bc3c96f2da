"""`study.json`: what a study consists of, and so which of the files in its folder to report."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from faunabench.common.errors import InputError
from faunabench.common.files import read_json

VERSION = 1
ORACLE = "oracle"  # as a source of detections: the true boxes
OWN_DETECTIONS = "det.txt"  # as a source of detections: each sequence's own file


def slug(method: str) -> str:
    """A method's name as a folder's name."""
    return method.replace(":", "-")


@dataclass(frozen=True)
class Run:
    tracker: str
    detections: str  # a detector, ORACLE or OWN_DETECTIONS

    @property
    def folder(self) -> str:
        return f"{self.detections}/{slug(self.tracker)}"


@dataclass(frozen=True)
class Outline:
    name: str
    detectors: list[str]
    runs: list[Run]
    scored: list[str]  # this and the next four are names of sequences
    trained_on: list[str]
    tuned_on: list[str]
    frameless: list[str]
    simulated: list[str]
    simulated_images: bool
    clip: str | None  # the sequence in clip.mp4, which shows the first run

    @property
    def scored_runs(self) -> list[Run]:
        return self.runs if self.scored else []

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def read(cls, folder: Path) -> Self:
        content = read_json(path := folder / "study.json")
        if (version := content.pop("version", None)) != VERSION:
            raise InputError(f"{path}: has format version {version}; upgrade faunabench to read it")
        return cls(**content | {"runs": [Run(**run) for run in content["runs"]]})
