"""A track's latest detections, kept in a ring: its row of `Store.history`."""

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.records import Record


@part
def remember(history: np.ndarray, track: Record, box: Record, frame: int) -> None:
    observation = history[track.slot, track.remembered % history.shape[1]]
    observation.box, observation.frame = box, frame
    track.remembered += 1


@part
def recall(history: np.ndarray, track: Record, back: int) -> Record:
    """The observation so many before the latest, or else the oldest that is kept."""
    back = min(back, min(track.remembered, history.shape[1]) - 1)
    return history[track.slot, (track.remembered - 1 - back) % history.shape[1]]
