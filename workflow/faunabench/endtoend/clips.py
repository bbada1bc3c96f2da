"""Training clips: runs of a video's frames, or pseudo tracks made of a still image."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from faunabench.data.images import read_image

NO_PROPOSALS = np.zeros((0, 5))


class Frame(NamedTuple):
    image: np.ndarray  # (height, width, 3) uint8, BGR
    xyxy: np.ndarray  # (n, 4) true corners, in pixels
    ids: np.ndarray  # (n,), none negative
    proposals: np.ndarray = NO_PROPOSALS  # (m, 5) corners and scores

    def tensors(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        """The true boxes, their ids and the proposals, as the networks take them."""
        truth, proposals = (
            torch.from_numpy(as_fractions(rows, self.image.shape)).to(device)
            for rows in (self.xyxy, self.proposals)
        )
        return truth, torch.tensor(self.ids, device=device), proposals


Clip = list[Frame]


def as_fractions(rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Corners in pixels become centres and sizes in fractions. Further columns stay."""
    low, high, extent = rows[:, :2], rows[:, 2:4], np.array(shape[1::-1])
    parts = (low + high) / (2 * extent), (high - low) / extent, rows[:, 4:]
    return np.concatenate(parts, axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Shot:
    """A frame whose image is still in its file."""

    path: Path
    xyxy: np.ndarray
    ids: np.ndarray
    proposals: np.ndarray

    def load(self) -> Frame:
        return Frame(read_image(self.path), self.xyxy, self.ids, self.proposals)


def clip_starts(length: int, recipe: Mapping[str, Any]) -> range:
    """The frames of a video at which a clip starts, once in each epoch."""
    return range(max(1, length - recipe["clip"] + (not recipe["repeat_last"])))


def clip_frames(
    start: int, length: int, recipe: Mapping[str, Any], rng: np.random.Generator
) -> np.ndarray:
    """Past the video's end, either the last frame is repeated or the stride shrinks to fit."""
    count, stride = min(recipe["clip"], length), rng.integers(recipe["stride"]) + 1
    if not recipe["repeat_last"] and count > 1:
        stride = min(stride, (length - 1 - start) // (count - 1))
    return np.minimum(start + stride * np.arange(count), length - 1)
