"""How a tracker is declared. Importing a declaration loads neither numba nor torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.tracking.review import Answer

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Film:
    """For a tracker that looks at the frames itself."""

    sequence: Sequence
    device: str | None


@dataclass(frozen=True, eq=False)
class Cues:
    """What is known of a video, beside its boxes. A cue that is not at hand is None."""

    embeddings: np.ndarray | None = None  # (n_boxes, d) float32: a raw row per detection
    warps: np.ndarray | None = None  # (n_frames, 2, 3): from the previous frame to this one
    size: tuple[int, int] | None = None  # the frames' width and height
    animals: int | None = None  # how many there are, if none enters or leaves
    answers: tuple[Answer, ...] = ()  # a person's corrections
    film: Film | None = None
    name: str = ""  # the sequence's


@dataclass(frozen=True, eq=False, kw_only=True)
class ReviewedTracks(Boxes):
    """Tracks, with what a person should check. Both lists hold a `review.JOIN` in each row."""

    joins: np.ndarray
    doubts: np.ndarray
    warnings: tuple[str, ...] = ()
    appearance_weight: float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class NotedTracks(Boxes):
    notes: dict[str, Any]  # for run.json


@dataclass(frozen=True)
class Motion:
    """How to estimate the camera's motion."""

    estimator: str  # "sof" (sparse optical flow) or "ecc"
    static_corners: bool = False  # sof: pick corners on the first frame only and never move them
    mask_above: float = 0.0  # sof: keep corners off the detections that score above this


@dataclass(frozen=True)
class Wants:
    """The cues that a tracker would use. It can do without those that it does not require."""

    appearance: bool = False
    requires_appearance: bool = False
    embedder: str | None = None  # if it prefers one to the default
    frames: bool = False  # required
    boxes: bool = True  # or else it finds the animals itself
    motion: Motion | None = None  # never required: without it, the camera is taken to be still


@dataclass(frozen=True)
class Method:
    """A tracker. `wants` and `run` take a value for every parameter, as `resolve` gives them."""

    name: str
    parameters: dict[str, Parameter]
    run: Callable[[Boxes, Cues, Values], Boxes]  # (detections, cues, values) -> tracks
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    wants: Callable[[Values], Wants] = lambda values: Wants()
    appearance_parameters: tuple[str, ...] = ()  # those that do nothing without embeddings
    offline: bool = False  # it takes the number of animals and corrections
    learned: bool = False  # it is trained, not tuned, and `weights` names the result
    external: bool = False  # it is the user's, and has nothing to compile
