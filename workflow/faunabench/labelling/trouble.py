"""How much trouble each frame gives a detector and a tracker."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from faunabench.data.boxes import Boxes

SURE = 0.5  # the score from which a detection counts
USUAL_FRAMES = 301  # over which the usual count is taken, if the true one is unknown


def trouble(detections: Boxes, tracks: Boxes | None, animals: int | None) -> pd.DataFrame:
    """For each frame, three counts of boxes that are probably wrong, and their sum."""
    first, length = detections.first_frame, detections.n_frames
    index, scores = detections.frames - first, detections.scores.clip(0, 1)
    counts = np.bincount(index, scores >= SURE, length)
    table = pd.DataFrame(
        {
            "wrong_count": np.abs(counts - (animals or median_filter(counts, USUAL_FRAMES))),
            "low_scores": np.bincount(index, 2 * np.minimum(scores, 1 - scores), length),
            "broken_tracks": np.zeros(length) if tracks is None else _breaks(tracks, first, length),
        }
    )
    return table.assign(trouble=table.sum(axis=1), frame=np.arange(length) + first)


def spread(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The worst frames of all videos, no two closer than a quarter of an even spacing."""
    table = table.reset_index(drop=True)
    if not table["trouble"].any():
        return table.iloc[
            np.unique((np.arange(count) + 0.5) * len(table) // count).astype(int)[: len(table)]
        ]
    reach, free, chosen = len(table) // (4 * count), np.ones(len(table), bool), []
    videos = pd.factorize(table["video"])[0]
    for row in np.argsort(-table["trouble"].to_numpy(), kind="stable"):
        if free[row]:
            chosen.append(row)
            near = slice(max(0, row - reach), row + reach + 1)
            free[near] &= videos[near] != videos[row]
            if len(chosen) == count:
                break
    return table.iloc[chosen]


def _breaks(tracks: Boxes, first: int, length: int) -> np.ndarray:
    """Tracks that start in a frame, or have just lost their animal. A filled-in box is a loss."""
    seen = tracks.select(tracks.scores != 0)
    order = np.argsort(seen.ids, kind="stable")
    index = seen.frames[order] - first
    goes_on = (np.diff(seen.ids[order]) == 0) & (np.diff(index) == 1)
    events = np.r_[index[:1], index[1:][~goes_on], index[:-1][~goes_on] + 1, index[-1:] + 1]
    return np.bincount(events[(events > 0) & (events < length)], minlength=length).astype(float)
