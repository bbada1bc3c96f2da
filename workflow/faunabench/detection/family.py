"""What a family of detectors provides, so that one loop trains all and one path runs all."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from torch import Tensor, nn
lazy from torch.optim import Optimizer


class Sample(NamedTuple):
    image: np.ndarray  # (height, width, 3) uint8, BGR
    xyxy: np.ndarray  # (n, 4) float32 pixels: left, top, right, bottom


class Resized(NamedTuple):
    """A network's input. A point in it is the original point times `scale`, plus `offset`."""

    image: np.ndarray  # (height, width, 3) uint8, BGR
    scale: tuple[float, float]  # x, y
    offset: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Progress:
    """A place in a training run. Steps and epochs count from 0."""

    step: int
    steps_per_epoch: int
    epochs: int

    @property
    def epoch(self) -> int:
        return self.step // self.steps_per_epoch

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch


class Family(ABC):
    """One kind of network, set up by a recipe. It holds no state that training changes."""

    # A regular expression that is found in the state-dict keys whose shapes depend on the number
    # of classes. Only these may differ, be absent or be extra in a starting point.
    class_layers: str

    def __init__(self, recipe: Mapping[str, Any]) -> None:
        self.recipe = recipe

    @abstractmethod
    def build(self) -> nn.Module:
        """The network with random weights, its keys named as in published checkpoints."""

    @abstractmethod
    def augment(
        self, samples: Sequence[Sample], index: int, progress: Progress, rng: np.random.Generator
    ) -> Sample:
        """One training image made from `samples[index]`, which must be left as it is.

        The global generators of numpy and `random`, which mmdet's transforms use, are seeded too.
        """

    def shrinking_beforehand(self, progress: Progress) -> int | None:
        """OpenCV's interpolation, if `augment` may be given images that were shrunk to `size`.

        They are then decoded once and kept, as far as memory allows.
        """
        return None

    @abstractmethod
    def loss(self, model: Any, batch: list[Sample], progress: Progress) -> dict[str, Tensor]:
        """The named terms, whose sum is minimised, for this rank's share of a batch.

        Gradients are averaged over ranks. With mixed precision this runs under autocast.
        """

    @abstractmethod
    def optimizer(self, model: nn.Module) -> Optimizer:
        """The first group's learning rate is the one that is logged."""

    @abstractmethod
    def schedule(self, optimizer: Optimizer, progress: Progress) -> None:
        """Set the groups' learning rates for this step, from `progress` alone."""

    @abstractmethod
    def resize(self, image: np.ndarray) -> Resized:
        """Bring a BGR image to the size at which it is tested."""

    def for_inference(self, model: Any) -> nn.Module:
        """Fuse layers and drop what only training needs. `model` is a copy, in eval mode."""
        return model

    @abstractmethod
    def predict(self, model: Any, images: Tensor, min_score: float) -> list[Tensor]:
        """Detect in (batch, height, width, 3) images from `resize`, on the model's device.

        In half precision this runs under autocast; boxes must still be decoded in float32.
        Returns, per image, (n, 5): left, top, right and bottom in its pixels, and the score.
        """
