"""Computing a sequence's cues from its frames, into a cache folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.sequences import Sequence
from faunabench.tracking.cues.cache import cue_path, write_embeddings, write_warps
from faunabench.tracking.cues.camera import estimate_motion
from faunabench.tracking.cues.names import EMBEDDINGS, motion_name
from faunabench.tracking.method import Motion

if TYPE_CHECKING:  # it loads torch
    from faunabench.tracking.cues.appearance import Embedder


def extract_embeddings(
    folder: Path, sequence: Sequence, detections: Boxes, embedder: "Embedder"
) -> Path:
    aligned = detections.spanning(sequence.first_frame, 0)
    batches = embedder.embed(_frames(sequence, aligned), aligned)
    path = cue_path(folder, sequence.name, EMBEDDINGS)
    write_embeddings(path, batches, embedder.width, detections, embedder.name)
    return path


def extract_motion(folder: Path, sequence: Sequence, detections: Boxes, motion: Motion) -> Path:
    aligned = detections.spanning(sequence.first_frame, 0)
    warps = estimate_motion(_frames(sequence, aligned), aligned, motion)
    path = cue_path(folder, sequence.name, motion_name(motion))
    added = aligned.n_frames - detections.n_frames
    write_warps(path, warps[added:], detections, motion_name(motion))
    return path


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
