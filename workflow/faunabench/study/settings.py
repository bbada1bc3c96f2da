"""One study's entry in the config, with its defaults. docs/studies.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from faunabench.detection.catalog import make_recipe
from faunabench.endtoend import recipes
from faunabench.evaluation.events import PEDESTRIAN_FILTER
from faunabench.reporting.outline import DEFAULT_PRESET, LOO, PUBLISHED
from faunabench.study.image_budget import ImageBudget
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cue_names import DEFAULT_EMBEDDER
from faunabench.tracking.external import READY_MADE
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
    trackers: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node

    @property
    def mem_mb(self) -> int:
        """For each node."""
        return 24_000 * self.ranks_per_node

    def of(self, model: str | None) -> Self:
        changes: dict[str, Any] = (self.detectors | self.trackers).get(model or "", {})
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
    weights: str | dict[str, str] = "trained"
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

    folds: str | None = None
    setups: list[str] = field(default_factory=list)
    repeats: int = 1
    remedies: bool = False

    outline: str | None = None
    scale: float | None = None
    unit: str | None = None

    publish_footage: bool = False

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

    @property
    def learned(self) -> list[str]:
        """The end-to-end trackers."""
        return [name for name in self.trackers if name in recipes.MODELS]

    @property
    def taught(self) -> list[str]:
        """Those of them that the study trains."""
        untrained = [name for name in self.learned if "weights" not in self.overrides(name)]
        return untrained if self.weights != "published" else []

    @property
    def apart(self) -> list[str]:
        """The trackers that run once, and are not tuned: end-to-end and ready-made ones."""
        return [n for n in self.trackers if n in self.learned or n.startswith(READY_MADE)]

    def setups_of(self, tracker: str) -> list[str]:
        """One for each of its rows in the tables; "" where there is nothing to tell apart."""
        if self.folds and not tracker.startswith(READY_MADE):
            return [LOO]
        if tracker in self.taught:
            return self.setups or [""]
        published = tracker in self.learned and "weights" not in self.overrides(tracker)
        return [PUBLISHED if published else ""]

    def presets_of(self, tracker: str) -> list[str]:
        """A model is trained once, and longterm does not run twice with the same values."""
        method = find_tracker(tracker)
        if method.external:
            return [DEFAULT_PRESET]
        if method.learned:
            return self.presets[:1]
        if method.offline:
            values = [str(method.presets.get(name)) for name in self.presets]
            return [self.presets[values.index(each)] for each in dict.fromkeys(values)]
        return self.presets

    def overrides(self, method: str) -> dict[str, Any]:
        """For an end-to-end model, only those that are not its training's."""
        filtered = self.pedestrian_filter and method in PEDESTRIAN_TRACKERS
        given = (PEDESTRIAN_FILTER if filtered else {}) | self.parameters.get(method, {})
        training = recipes.MODELS[method].parameters if method in recipes.MODELS else {}
        return {key: value for key, value in given.items() if key not in training}

    def training_overrides(self, model: str) -> dict[str, Any]:
        given, running = self.parameters.get(model, {}), self.overrides(model)
        return {
            key: given[key] for key in given if model not in self.trackers or key not in running
        }

    @property
    def training_preset(self) -> str | None:
        return None if self.presets[0] == DEFAULT_PRESET else self.presets[0]

    def tracker_recipe(self, model: str) -> dict[str, Any]:
        return recipes.make_recipe(model, self.training_overrides(model), self.training_preset)

    def stages(self, tracker: str) -> list[str]:
        """The models that are trained for it, in order."""
        first = recipes.first_stage(tracker)
        pretrains = first and self.tracker_recipe(tracker)["init"] == recipes.PRETRAINED
        return [first, tracker] if first and pretrains else [tracker]

    def swaps_colours(self, tracker: str) -> bool:
        learned = tracker in self.learned
        return learned and self._values(tracker, self.presets[0]).get("swap_colours", False)

    def recipe(self, detector: str) -> dict[str, Any]:
        return make_recipe(detector, self.overrides(detector))

    def wants(self, tracker: str, preset: str) -> Wants:
        return find_tracker(tracker).wants(self._values(tracker, preset))

    def _values(self, tracker: str, preset: str) -> dict[str, Any]:
        named = None if preset == DEFAULT_PRESET else preset
        return choose_settings(find_tracker(tracker), named, None, self.overrides(tracker)).values
