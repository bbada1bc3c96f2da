"""Running an end-to-end model over a video."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from faunabench.common.ahead import ahead
from faunabench.data.boxes import Boxes
from faunabench.detection.inference import BATCH_PIXELS
from faunabench.detection.precision import half_precision
from faunabench.endtoend.augmentation import fitted_size
from faunabench.endtoend.clips import NO_PROPOSALS, as_fractions
from faunabench.endtoend.detr.backbone import ResNet
from faunabench.endtoend.families import FAMILIES
from faunabench.endtoend.runtime import Runtime


class Tracker:
    def __init__(self, model: nn.Module) -> None:
        """`model` is taken over, and can no longer be trained."""
        self.model, self.device = model.eval(), next(model.parameters()).device
        self.recipe: Any = model.recipe
        for part in list(model.modules()):
            if isinstance(part, ResNet):
                part.fuse()

    @torch.inference_mode()
    def track(
        self, frames: Iterable[np.ndarray], detections: Boxes, values: Mapping[str, Any]
    ) -> tuple[Boxes, dict[str, Any]]:
        """The tracks, and the runtime's notes. `detections` starts at the first of the frames."""
        runtime = FAMILIES[self.recipe["family"]].runtime(self.model, values)
        proposals = iter(proposals_by_frame(detections, values.get("proposal_score", np.inf)))
        tables = []
        with half_precision(self.device, values["half"]):
            for seen, shape in self._look(runtime, frames):
                proposed = as_fractions(next(proposals, NO_PROPOSALS), shape)
                least_area = values["min_area"] / (shape[0] * shape[1])
                found = runtime.step(seen, torch.from_numpy(proposed).to(self.device), least_area)
                pixels = found.boxes * np.tile(shape[1::-1], 2)
                tables.append(np.column_stack([pixels, found.ids, found.scores]))
        tracks = _as_tracks(tables, detections.first_frame)
        _, animal, boxes = np.unique(tracks.ids, return_inverse=True, return_counts=True)
        return tracks.select(boxes[animal] >= values.get("min_boxes", 1)), runtime.notes()

    def _look(
        self, runtime: Runtime, frames: Iterable[np.ndarray]
    ) -> Iterator[tuple[Any, tuple[int, ...]]]:
        """What the runtime sees in each frame, and its shape. The next are decoded meanwhile."""
        prepared = ahead(self._resized, frames, torch.get_num_threads())
        for shape, alike in itertools.groupby(prepared, lambda item: item[1]):
            count = BATCH_PIXELS[self.device.type] // math.prod(self._size(shape))
            for batch in itertools.batched(alike, min(32, max(1, count)), strict=False):
                for seen in runtime.look([image for image, _ in batch]):
                    yield seen, shape

    def _size(self, shape: tuple[int, ...]) -> tuple[int, int]:
        return fitted_size(shape[1::-1], self.recipe["size"], self.recipe["size"])

    def _resized(self, image: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
        return cv2.resize(image, self._size(image.shape)), image.shape


def proposals_by_frame(detections: Boxes, least_score: float) -> list[np.ndarray]:
    """Each frame's (n, 5) corners and scores."""
    good = detections.select(detections.scores >= least_score)
    return np.split(np.column_stack([good.xyxy, good.scores]), good.offsets[1:-1])


def _as_tracks(tables: list[np.ndarray], first_frame: int) -> Boxes:
    frames = np.repeat(np.arange(len(tables)) + first_frame, [len(rows) for rows in tables])
    rows = np.concatenate([np.empty((0, 6)), *tables])
    xywh = np.column_stack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
    return Boxes.from_rows(
        frames, xywh, rows[:, 4], rows[:, 5], first_frame=first_frame, n_frames=len(tables)
    )
