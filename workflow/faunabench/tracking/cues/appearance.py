"""Turning each detection's pixels into a vector that describes its appearance."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch

from faunabench.common.device import choose_device
from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.tracking.cues.networks import build_network, read_weights

log = logging.getLogger(__name__)

BATCH = 32  # crops, gathered across frames


class NetworkEmbedder:
    def __init__(self, model: str, device: str | None) -> None:
        """`model` is the name of one of timm's or boxmot's models, or a file of weights."""
        self.device = choose_device(device)
        weights = read_weights(model)
        self.name = weights.name
        log.info("appearance model: %s", self.name)
        self._network = build_network(weights)
        self._network.module.eval().to(self.device)
        self.width = self._forward([self._network.resize(np.zeros((8, 8, 3), np.uint8))]).shape[1]

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        xyxy = detections.xyxy
        crops = (
            self._network.resize(_crop(frame, box))
            for index, frame in enumerate(frames)
            for box in xyxy[detections.rows(index)]
        )
        while batch := list(islice(crops, BATCH)):
            yield self._forward(batch)

    @torch.inference_mode()
    def _forward(self, crops: list[np.ndarray]) -> np.ndarray:
        rgb = torch.from_numpy(np.stack(crops)).to(self.device).flip(3) / 255
        normalised = (rgb - rgb.new_tensor(self._network.mean)) / rgb.new_tensor(self._network.std)
        features = self._network.module(normalised.permute(0, 3, 1, 2))
        if not features.isfinite().all():
            raise InputError(f"{self.name}: gives embeddings that are not numbers")
        return features.cpu().numpy()


def _crop(frame: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    """The box's pixels. One that has no area, or lies outside, gets the nearest pixel."""
    size = np.array(frame.shape[1::-1])
    left, top = start = xyxy[:2].clip(0, size - 1).astype(int)
    right, bottom = xyxy[2:].clip(start + 1, size).astype(int)
    return frame[top:bottom, left:right]
