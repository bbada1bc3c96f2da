"""Figures of where the animals went, and of the moments at which an identity is in doubt."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from faunabench.behaviour.measures import Units
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.reporting import panels
from faunabench.reporting.overlay import colour_of
from faunabench.reporting.style import new_figure

PATH_POINTS = 20_000  # of one animal, at most
CELLS = 48  # along a frame's longer side
MOMENTS, AROUND = 6, 6  # doubts that are shown, and frames before and after each


def paths(table: pd.DataFrame, sequence: Sequence, size: np.ndarray, units: Units) -> Figure:
    figure = new_figure(f"Paths in {sequence.name}", 4.8, sequence.simulated)
    axes = figure.subplots()
    for animal, rows in table.groupby("animal"):
        rows = rows[:: len(rows) // PATH_POINTS + 1]
        axes.plot(rows["x"], rows["y"], lw=0.6, color=colour_of(animal, 0.8), label=str(animal))
    if 0 < table["animal"].nunique() <= 30:
        axes.legend(title="animal", loc="center left", bbox_to_anchor=(1, 0.5), ncols=2)
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), aspect="equal", xlabel=units.name)
    return figure


def occupancy(table: pd.DataFrame, sequence: Sequence, size: np.ndarray, units: Units) -> Figure:
    figure = new_figure(f"Occupancy in {sequence.name}", 4.8, sequence.simulated)
    bins, axes = np.ceil(CELLS * size / size.max()).astype(int), figure.subplots()
    counts, *_ = np.histogram2d(table["x"], table["y"], bins, [(0, size[0]), (0, size[1])])
    shown = axes.imshow(100 * counts.T / max(1, len(table)), extent=(0, size[0], size[1], 0))
    figure.colorbar(shown, label="% of all sightings", shrink=0.7)
    axes.set_xlabel(units.name)
    return figure


def moments(doubts: pd.DataFrame, tracks: Boxes) -> list[tuple[pd.Series, list[int]]]:
    """The least confident doubts, each with the frames that show it."""
    limits = tracks.first_frame, tracks.first_frame + tracks.n_frames - 1
    worst = doubts.dropna(subset="confidence").nsmallest(MOMENTS, "confidence")
    ends = worst[["from_frame", "from_frame", "to_frame", "to_frame"]].to_numpy(int)
    frames = (ends + np.array([-AROUND, 0, 0, AROUND])).clip(*limits).tolist()
    return list(zip((row for _, row in worst.iterrows()), frames, strict=True))


def cut(doubt: pd.Series, tracks: Boxes) -> np.ndarray:
    """Left, top, width and height of a square round the doubt."""
    ends = doubt[["from_x", "from_y", "to_x", "to_y"]].to_numpy(float).reshape(2, 2)
    side = np.ptp(ends, axis=0).max() + 3.5 * np.median(tracks.xywh[:, 2:].max(axis=1))
    return np.r_[(ends.mean(axis=0) - side / 2).clip(0), side, side].astype(int)


def strips(
    shown: Collection[tuple[pd.Series, list[int]]],
    frames: dict[int, np.ndarray],
    tracks: Boxes,
    sequence: Sequence,
) -> Figure:
    title = f"Doubtful identities in {sequence.name}: is each number on one animal throughout?"
    figure, grid = panels.picture_grid(title, [(1, 1)] * 4 * len(shown), 4, sequence.simulated)
    places = [(doubt, frame) for doubt, numbers in shown for frame in numbers]
    for index, (axes, (doubt, frame)) in enumerate(zip(grid, places, strict=True)):
        left, top, side, _ = cut(doubt, tracks)
        if (pixels := frames[frame][top : top + side, left : left + side]).size:
            panels.show(axes, pixels)
        rows = tracks.rows(frame - tracks.first_frame)
        for animal, box in zip(
            tracks.ids[rows], tracks.xywh[rows] - [left, top, 0, 0], strict=True
        ):
            if animal in (doubt["animal"], doubt["rival"]):
                panels.outline(axes, box[None], colour := colour_of(animal, 1))
                axes.annotate(
                    str(animal),
                    box[:2].clip(0),
                    va="top",
                    color="k",
                    bbox={"fc": colour, "pad": 1, "lw": 0},
                )
        axes.set(xlim=(0, side), ylim=(side, 0))
        sure = f", confidence {doubt['confidence']:.2f}" * (index % 4 == 0)
        panels.caption(axes, f"frame {frame}{sure}")
    return figure
