"""One study's entry in the config, with its defaults. docs/studies.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from faunabench.detection.catalog import make_recipe
from faunabench.evaluation.events import PEDESTRIAN_FILTER
from faunabench.reporting.outline import DEFAULT_PRESET
from faunabench.study.image_budget import ImageBudget
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.names import DEFAULT_EMBEDDER
from faunabench.tracking.method import Wants
from faunabench.tracking.settings import choose_settings

PEDESTRIAN_TRACKERS = ("bytetrack", "botsort", "ocsort", "cbiou")


@dataclass(frozen=True)
class Geometry:
    """The processes of one training. With `device: cuda`, each rank has a GPU."""

    nodes: int = 1
    ranks_per_node: int = 1
    cpus_per_rank: int = 8
    detectors: dict[str, dict[str, int]] = field(default_factory=dict)  # those that differ

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node

    def of(self, detector: str | None) -> Self:
        changes: dict[str, Any] = self.detectors.get(detector or "", {})
        return replace(self, **changes)


@dataclass(frozen=True)
class StudySettings:
    name: str
    paper: str | None = None
    seed: int = 0
    device: str | None = None
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)

    images: str | None = None
    detectors: list[str] = field(default_factory=list)
    weights: str = "trained"
    geometry: Geometry = field(default_factory=Geometry)
    image_budget: ImageBudget | None = None
    timing: dict[str, int] = field(default_factory=dict)

    sequences: str | None = None
    simulate: dict[str, Any] = field(default_factory=dict)
    score: str | None = None
    trackers: list[str] = field(default_factory=list)
    track_with: list[str] = field(default_factory=list)
    presets: list[str] = field(default_factory=lambda: [DEFAULT_PRESET])
    embedder: str = DEFAULT_EMBEDDER
    oracle: bool = False
    animals: int | str | None = None
    corrections: str | None = None
    stitch: bool = False
    pedestrian_filter: bool = False
    events: bool = False
    arena_cm: list[float] = field(default_factory=list)
    unseen: dict[str, Any] = field(default_factory=dict)

    tune: bool = False
    trials: int = 200
    trial_jobs: int | None = None
    overfit: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, name: str, entry: Mapping[str, Any]) -> Self:
        """`entry` has passed the schema."""
        values: dict[str, Any] = dict(entry, geometry=Geometry(**entry.get("geometry", {})))
        if "image_budget" in entry:
            here = ["studies", name, "image_budget"]
            values["image_budget"] = ImageBudget.parse(entry["image_budget"], here)
        values.setdefault("track_with", entry.get("detectors", []))
        return cls(name, **values)

    @property
    def trains(self) -> bool:
        return bool(self.detectors) and self.weights == "trained"

    def overrides(self, method: str) -> dict[str, Any]:
        filtered = self.pedestrian_filter and method in PEDESTRIAN_TRACKERS
        return (PEDESTRIAN_FILTER if filtered else {}) | self.parameters.get(method, {})

    def recipe(self, detector: str) -> dict[str, Any]:
        return make_recipe(detector, self.overrides(detector))

    def wants(self, tracker: str, preset: str) -> Wants:
        method = find_tracker(tracker)
        named = None if preset == DEFAULT_PRESET else preset
        return method.wants(
            choose_settings(method, named, overrides=self.overrides(tracker)).values
        )
