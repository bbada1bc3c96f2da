"""The CPU seconds that other libraries' trackers take. Only their update loops are timed."""

import logging
import sys
import time
from collections.abc import Callable

import numpy as np
import supervision
import torch
import trackers
from boxmot import create_tracker, structures
from boxmot.trackers import TrackerSpec
from boxmot.trackers.registry import supported_native_trackers
from boxmot.utils import logger
from boxmot11 import Case

from faunabench.data.boxes import Boxes

IN_TRACKERS = {
    "bytetrack": trackers.ByteTrackTracker,
    "ocsort": trackers.OCSORTTracker,
    "botsort": lambda: trackers.BoTSORTTracker(enable_cmc=False),
    "cbiou": trackers.CBIoUTracker,
}
IN_BOXMOT = {
    "python": ("bytetrack", "ocsort", "deepocsort", "strongsort", "botsort"),
    "cpp": supported_native_trackers(),
}
STILL_CAMERA = {"botsort": (("use_cmc", False),), "deepocsort": (("cmc_off", True),)}


def time_trackers(name: str, detections: Boxes) -> float | None:
    """None if the library has no such tracker. It uses no embeddings."""
    if name not in IN_TRACKERS:
        return None
    xyxy, scores = detections.xyxy, detections.scores
    frames = [
        supervision.Detections(xyxy[rows], confidence=scores[rows])
        for rows in map(detections.rows, range(detections.n_frames))
    ]
    return _time_loop(IN_TRACKERS[name]().update, frames)


def time_boxmot(name: str, case: Case, backend: str) -> float | None:
    """None if the back end has no such tracker, or cannot be built here."""
    if name not in IN_BOXMOT[backend]:
        return None
    logger.setLevel(logging.WARNING)
    try:
        tracker = create_tracker(TrackerSpec(name, backend, options=STILL_CAMERA.get(name, ())))
    except (RuntimeError, FileNotFoundError) as error:
        print(f"boxmot's {backend} {name} is left out: {error}", file=sys.stderr)
        return None
    if name == "strongsort":  # which has no option for it
        tracker.cmc = None

    found = case.detections
    table = np.column_stack([found.xyxy, found.scores, np.zeros(len(found))]).astype(np.float32)
    frames = [table[found.rows(index)] for index in range(found.n_frames)]
    if tracker.requirements.embeddings:  # which boxmot's faster input, an array, cannot carry
        frames = [
            structures.Detections(
                structures.Boxes(torch.tensor(rows[:, :4])),
                torch.tensor(rows[:, 4]),
                class_ids=torch.zeros(len(rows), dtype=torch.int64),
                sample_id=str(index),
                embeddings=torch.tensor(case.embeddings[found.rows(index)]),
            )
            for index, rows in enumerate(frames)
        ]
    image = np.zeros((8, 8, 3), np.uint8) if tracker.requirements.frame else None
    return _time_loop(lambda frame: tracker.update(frame, image), frames)


def _time_loop(update: Callable[[object], object], frames: list) -> float:
    start = time.process_time()
    for frame in frames:
        update(frame)
    return time.process_time() - start
