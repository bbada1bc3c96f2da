"""Computing a sequence's cues from its frames, into a cache folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.tracking.cue_names import EMBEDDINGS, OWN, PATCHES, motion_cue
from faunabench.tracking.cues.cache import CachedCue
from faunabench.tracking.cues.camera import estimate_motion
from faunabench.tracking.method import Motion
lazy from faunabench.tracking.cues.appearance import NetworkEmbedder
lazy from faunabench.tracking.cues.patches import OwnModel, Patches


class Embedder(Protocol):
    name: str
    width: int

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        """Yield (k, width) batches that hold, in order, one raw row per detection."""


def make_embedder(model: str, device: str | None) -> Embedder:
    if model in (PATCHES, OWN):
        return Patches() if model == PATCHES else OwnModel()

    return NetworkEmbedder(model, device)


def extract_embeddings(
    folder: Path, sequence: Sequence, detections: Boxes, embedder: Embedder
) -> Path:
    aligned = sequence.aligned(detections)
    batches = embedder.embed(sequence.frames_of(aligned), aligned)
    cached = CachedCue(folder, sequence, detections, EMBEDDINGS)
    return cached.write_embeddings(batches, embedder.width, embedder.name)


def extract_motion(folder: Path, sequence: Sequence, detections: Boxes, motion: Motion) -> Path:
    aligned = sequence.aligned(detections)
    warps = estimate_motion(sequence.frames_of(aligned), aligned, motion)
    added = aligned.n_frames - detections.n_frames
    return CachedCue(folder, sequence, detections, motion_cue(motion)).write_warps(warps[added:])
