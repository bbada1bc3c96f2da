"""What a model does on a video, frame by frame."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from torch import Tensor


class Found(NamedTuple):
    """One frame's tracks."""

    ids: np.ndarray
    boxes: np.ndarray  # (n, 4) centres and sizes, as fractions of the image
    scores: np.ndarray

    @classmethod
    def of(cls, *columns: Tensor) -> Self:
        return cls(*(column.cpu().numpy() for column in columns))


class Runtime(ABC):
    """The state of one video. It is made from a model and the tracker's parameter values."""

    @abstractmethod
    def look(self, images: list[np.ndarray]) -> list[Any]:
        """For each frame, all that does not depend on earlier frames."""

    @abstractmethod
    def step(self, seen: Any, proposals: Tensor, least_area: float) -> Found:
        """Take the next frame's part of `look`. `least_area` is a fraction of the image."""

    def notes(self) -> dict[str, Any]:
        """What `run.json` should say of the video."""
        return {}
