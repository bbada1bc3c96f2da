"""Computing a sequence's cues from its frames, into a cache folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence
from faunabench.tracking.cues.cache import CachedCue
from faunabench.tracking.cues.camera import estimate_motion
from faunabench.tracking.cues.names import EMBEDDINGS, motion_cue
from faunabench.tracking.method import Motion

if TYPE_CHECKING:  # it loads torch
    from faunabench.tracking.cues.appearance import Embedder


def extract_embeddings(
    folder: Path, sequence: Sequence, detections: Boxes, embedder: "Embedder"
) -> Path:
    aligned = _from_first_image(sequence, detections)
    batches = embedder.embed(_frames(sequence, aligned), aligned)
    cached = CachedCue(folder, sequence, detections, EMBEDDINGS)
    return cached.write_embeddings(batches, embedder.width, embedder.name)


def extract_motion(folder: Path, sequence: Sequence, detections: Boxes, motion: Motion) -> Path:
    aligned = _from_first_image(sequence, detections)
    warps = estimate_motion(_frames(sequence, aligned), aligned, motion)
    added = aligned.n_frames - detections.n_frames
    return CachedCue(folder, sequence, detections, motion_cue(motion)).write_warps(warps[added:])


def _from_first_image(sequence: Sequence, detections: Boxes) -> Boxes:
    """A table that counts from 0 reads as counting from 1 if its frame 0 is empty."""
    return detections.spanning(min(sequence.first_frame, detections.first_frame), 0)


def _frames(sequence: Sequence, aligned: Boxes) -> Iterator[np.ndarray]:
    """The images of the frames that `aligned` spans. Each box must have its image."""
    count = 0
    for _, frame in zip(range(aligned.n_frames), sequence.frames(), strict=False):
        count += 1
        yield frame
    if aligned.offsets[count] < len(aligned):
        raise InputError(
            f"{sequence.name}: has {count} frames, but a detection in frame {aligned.frames[-1]}"
        )
