"""Turning each detection's pixels into a vector that describes its appearance."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain

import numpy as np
import torch

from faunabench.common.ahead import ahead
from faunabench.common.device import choose_device
from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.tracking.cues.networks import build_network, read_weights

log = logging.getLogger(__name__)

BATCH_PIXELS = {"cpu": 2**17, "cuda": 2**22}  # a CPU is fastest while a batch fits its cache


class NetworkEmbedder:
    def __init__(self, model: str, device: str | None) -> None:
        """`model` is the name of one of timm's or boxmot's models, or a file of weights."""
        self.device = choose_device(device)
        weights = read_weights(model)
        self.name = weights.name
        log.info("appearance model: %s", self.name)
        self._network = build_network(weights)
        self._network.module.eval().to(self.device)
        for layer in self._network.module.modules():
            if isinstance(layer, torch.nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
        blank = self._network.resize(np.zeros((8, 8, 3), np.uint8))
        self.width = self._forward([blank]).shape[1]
        self._batch = math.ceil(BATCH_PIXELS[self.device] / math.prod(blank.shape[:2]))

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        """Batches span frames. The next frames are decoded and cut up meanwhile."""
        xyxy = detections.xyxy

        def cut(numbered: tuple[int, np.ndarray]) -> list[np.ndarray]:
            index, frame = numbered
            return [self._network.resize(_crop(frame, box)) for box in xyxy[detections.rows(index)]]

        crops = chain.from_iterable(ahead(cut, enumerate(frames), torch.get_num_threads()))
        return map(self._forward, batched(crops, self._batch, strict=False))

    @torch.inference_mode()
    def _forward(self, crops: Sequence[np.ndarray]) -> np.ndarray:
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
