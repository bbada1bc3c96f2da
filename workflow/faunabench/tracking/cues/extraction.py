"""Computing a sequence's cues from its frames, into a cache folder."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.progress import progress
from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence
from faunabench.tracking.cues.cache import CachedCue
from faunabench.tracking.cues.camera import estimate_motion
from faunabench.tracking.cues.names import EMBEDDINGS, OWN, PATCHES, motion_cue
from faunabench.tracking.method import Motion


class Embedder(Protocol):
    name: str
    width: int

    def embed(self, frames: Iterable[np.ndarray], detections: Boxes) -> Iterator[np.ndarray]:
        """Yield (k, width) batches that hold, in order, one raw row per detection."""


def make_embedder(model: str, device: str | None) -> Embedder:
    if model in (PATCHES, OWN):
        from faunabench.tracking.cues.patches import OwnModel, Patches

        return Patches() if model == PATCHES else OwnModel()
    from faunabench.tracking.cues.appearance import NetworkEmbedder  # it loads torch

    return NetworkEmbedder(model, device)


def extract_embeddings(
    folder: Path, sequence: Sequence, detections: Boxes, embedder: Embedder
) -> Path:
    aligned = from_first_image(sequence, detections)
    batches = embedder.embed(aligned_frames(sequence, aligned), aligned)
    cached = CachedCue(folder, sequence, detections, EMBEDDINGS)
    return cached.write_embeddings(batches, embedder.width, embedder.name)


def extract_motion(folder: Path, sequence: Sequence, detections: Boxes, motion: Motion) -> Path:
    aligned = from_first_image(sequence, detections)
    warps = estimate_motion(aligned_frames(sequence, aligned), aligned, motion)
    added = aligned.n_frames - detections.n_frames
    return CachedCue(folder, sequence, detections, motion_cue(motion)).write_warps(warps[added:])


def from_first_image(sequence: Sequence, detections: Boxes) -> Boxes:
    """A table that counts from 0 reads as counting from 1 if its frame 0 is empty."""
    return detections.spanning(min(sequence.first_frame, detections.first_frame), 0)


def aligned_frames(sequence: Sequence, aligned: Boxes) -> Iterator[np.ndarray]:
    """The images of the frames that `aligned` spans. Each box must have its image."""
    count = 0
    frames = islice(sequence.frames(), aligned.n_frames)
    for frame in progress(frames, f"{sequence.name}: looking", aligned.n_frames):
        count += 1
        yield frame
    if aligned.offsets[count] < len(aligned):
        raise InputError(
            f"{sequence.name}: has {count} frames, but a detection in frame {aligned.frames[-1]}"
        )
