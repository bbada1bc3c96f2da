"""One study's entry in the config, checked as far as it can be without its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from faunabench.common.errors import unknown
from faunabench.detection.catalog import check_geometry, declaration, make_recipe
from faunabench.study.config import ConfigError, at
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.names import DEFAULT_EMBEDDER
from faunabench.tracking.method import Wants
from faunabench.tracking.settings import choose_settings


@dataclass(frozen=True)
class Geometry:
    """The processes of one training. With `device: cuda`, each rank has a GPU."""

    nodes: int = 1
    ranks_per_node: int = 1
    cpus_per_rank: int = 8

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node


@dataclass(frozen=True)
class StudySettings:
    name: str
    images: Path | None = None
    detectors: list[str] = field(default_factory=list)
    sequences: Path | None = None
    simulate: dict[str, int] = field(default_factory=dict)
    trackers: list[str] = field(default_factory=list)
    preset: str | None = None
    embedder: str = DEFAULT_EMBEDDER
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    oracle: bool = False
    tune: bool = False
    trials: int = 200
    trial_jobs: int | None = None
    seed: int = 0
    device: str | None = None
    geometry: Geometry = Geometry()

    @classmethod
    def parse(cls, name: str, entry: Mapping[str, Any]) -> Self:
        """`entry` has passed the schema."""
        values: dict[str, Any] = dict(entry, geometry=Geometry(**entry.get("geometry", {})))
        values |= {
            key: Path(entry[key]).expanduser() for key in ("images", "sequences") if key in entry
        }
        settings = cls(name, **values)
        settings._check_parts()
        settings._check_methods()
        return settings

    def overrides(self, method: str) -> dict[str, Any]:
        return self.parameters.get(method, {})

    def init(self, detector: str) -> str:
        return make_recipe(detector, self.overrides(detector))["init"]

    def wants(self, tracker: str) -> Wants:
        method = find_tracker(tracker)
        chosen = choose_settings(method, self.preset, overrides=self.overrides(tracker))
        return method.wants(chosen.values)

    def _check_parts(self) -> None:
        videos = self.sequences or self.simulate
        faults = [
            (not self.detectors and not self.trackers, (), "lists no detectors and no trackers"),
            (self.sequences and self.simulate, ["simulate"], "give this or sequences, not both"),
            (self.images and not self.detectors, ["images"], "the study lists no detectors"),
            (self.trackers and not videos, ["trackers"], "they need sequences to track"),
            (self.detectors and not (self.images or videos), ["detectors"], "they need images"),
            (
                self.images and videos and not self.trackers,
                ["sequences"],
                "the study lists no trackers",
            ),
            (self.tune and not self.trackers, ["tune"], "the study lists no trackers"),
            (self.oracle and not self.trackers, ["oracle"], "the study lists no trackers"),
        ]
        for found, keys, cause in faults:
            if found:
                raise ConfigError(["studies", self.name, *keys], cause)

    def _check_methods(self) -> None:
        here = "studies", self.name
        for detector in self.detectors:
            with at(*here, "detectors"):
                declaration(detector)
            with at(*here, "parameters", detector):
                self.init(detector)
            with at(*here, "geometry"):
                check_geometry(detector, self.overrides(detector), self.geometry.ranks)
        for tracker in self.trackers:
            with at(*here, "trackers"):
                method = find_tracker(tracker)
            with at(*here, "preset"):
                choose_settings(method, self.preset)
            with at(*here, "parameters", tracker):
                self.wants(tracker)
        for name in self.parameters:
            if name not in self.detectors + self.trackers:
                cause = unknown("method of this study", name, self.detectors + self.trackers)
                raise ConfigError([*here, "parameters", name], cause)
