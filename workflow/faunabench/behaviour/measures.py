"""Trajectories and each animal's distance, speed and time active."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faunabench.data.boxes import Boxes

SMOOTHING = 0.1  # seconds to either side, over which a position is averaged
LONGEST_GAP = 1.0  # seconds; over a longer one, only the distance counts


@dataclass(frozen=True)
class Units:
    pixels: float = 1.0  # in one unit of length
    name: str = "px"
    active_speed: float = 0.25  # body lengths a second, above which an animal is active


def trajectories(tracks: Boxes, times: np.ndarray | None, units: Units) -> pd.DataFrame:
    """A row for each animal and frame. `times` has each frame's seconds, where they are known.

    `step` is the distance since the animal's last row, on a smoothed path, as jitter is no travel.
    """
    order = np.argsort(tracks.ids, kind="stable")
    ids, frames, xywh = tracks.ids[order], tracks.frames[order], tracks.xywh[order] / units.pixels
    seconds = np.full(len(ids), np.nan) if times is None else times[frames - tracks.first_frame]
    centres, starts = xywh[:, :2] + xywh[:, 2:] / 2, np.diff(ids, prepend=ids[:1] - 1) != 0
    period = np.inf if times is None or len(times) < 2 else np.median(np.diff(times))
    path = _smoothed(centres, starts | (np.diff(frames, prepend=0) > 1), round(SMOOTHING / period))
    steps = np.where(starts, np.nan, np.linalg.norm(np.diff(path, axis=0, prepend=0), axis=1))
    lasted = np.where(starts, np.nan, np.diff(seconds, prepend=0))
    seen = (lasted > 0) & ((lasted <= LONGEST_GAP) | (np.diff(frames, prepend=0) == 1))
    return pd.DataFrame(
        {
            "animal": ids,
            "frame": frames,
            "seconds": seconds,
            **dict(zip(("x", "y", "width", "height"), (*centres.T, *xywh[:, 2:].T), strict=True)),
            "step": steps,
            "speed": steps / np.where(seen, lasted, np.nan),
            "unit": units.name,
            "detected": tracks.scores[order] != 0,
        }
    )


def per_animal(table: pd.DataFrame, units: Units) -> pd.DataFrame:
    animal = table["animal"]
    body = table[["width", "height"]].max(axis=1).groupby(animal).transform("median")
    lasted = table["seconds"].diff().where(table["speed"].notna())
    parts = {
        "seconds_tracked": lasted,
        "distance": table["step"].fillna(0),
        "travelled": table["speed"] * lasted,
        "seconds_active": lasted * (table["speed"] > units.active_speed * body),
    }
    sums = pd.DataFrame(parts).groupby(animal).sum(min_count=1)
    sums.insert(0, "frames", animal.value_counts())
    sums.insert(3, "mean_speed", sums.pop("travelled") / sums["seconds_tracked"])
    sums["percent_active"] = 100 * sums["seconds_active"] / sums["seconds_tracked"]
    return sums.assign(unit=units.name).reset_index()


def _smoothed(points: np.ndarray, starts: np.ndarray, reach: int) -> np.ndarray:
    """Centred means within each unbroken run. They narrow at its ends, so a line stays as it is."""
    rows, firsts = np.arange(len(points)), np.flatnonzero(starts)
    run = starts.cumsum() - 1
    lasts = np.r_[firsts[1:], len(points)] - 1
    half = np.minimum(reach, np.minimum(rows - firsts[run], lasts[run] - rows))
    sums = np.concatenate([np.zeros((1, 2)), points.cumsum(axis=0)])
    return (sums[rows + half + 1] - sums[rows - half]) / (2 * half + 1)[:, None]
