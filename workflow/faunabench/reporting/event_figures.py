"""Figures of jumps, occlusions and the lifetime of identities."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.evaluation.events import find_jumps, track_at
from faunabench.reporting import panels
from faunabench.reporting.outline import STITCHED
from faunabench.reporting.style import BLUE, ORANGE, RED, new_figure

AFTER_LANDING = 5  # frames, by which any tracker has started a new track


class Repair(NamedTuple):
    """A jump that breaks a track, which stitching mends."""

    tracker: str
    sequence: Sequence
    truth: Boxes
    rows: list[int]  # of the truth: before take-off, at take-off, at landing, and after it
    tracks: tuple[Boxes, Boxes]  # without and with stitching


def find_repair(
    tracker: str, sequence: Sequence, truth: Boxes, tracks: tuple[Boxes, Boxes]
) -> Repair | None:
    jumps = find_jumps(truth)
    for takeoff, landing in zip(jumps.takeoffs, jumps.landings, strict=True):
        own = np.flatnonzero(truth.ids == truth.ids[takeoff])
        places = np.searchsorted(own, takeoff) + np.array([-AFTER_LANDING, 1 + AFTER_LANDING])
        first, last = own[places.clip(0, len(own) - 1)]
        plain, stitched = (
            {track_at(truth, row, each) for row in (takeoff, last)} for each in tracks
        )
        if None not in plain and len(plain) == 2 and len(stitched) == 1:
            return Repair(tracker, sequence, truth, [first, takeoff, landing, last], tracks)
    return None


def repair_strip(repair: Repair) -> Figure:
    """Without frames, the boxes are drawn on a blank ground."""
    truth, sequence = repair.truth, repair.sequence
    corners, frames = truth.xyxy[repair.rows], truth.frames[repair.rows]
    low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    side = 1.5 * (high - low).max()
    left, top = ((low + high - side) / 2).clip(0).astype(int)
    title = f"A jump breaks a track of {repair.tracker}, and stitching mends it: {sequence.name}"
    figure, grid = panels.picture_grid(
        title, [(side, side)] * 8, 4, sequence.simulated, margin=(0.2, 0.35)
    )
    wanted = frames - sequence.first_frame
    film = enumerate(islice(sequence.frames(), wanted[-1] + 1)) if sequence.has_frames else ()
    cut = np.s_[top : top + int(side), left : left + int(side)]
    pictures = {index: pixels[cut].copy() for index, pixels in film if index in wanted}
    for place, axes in enumerate(grid):
        stitched, column = divmod(place, 4)
        row, tracks = repair.rows[column], repair.tracks[stitched]
        if pictures:
            panels.show(axes, pictures[wanted[column]])
        identity, (x, y) = track_at(truth, row, tracks), truth.xywh[row, :2] - (left, top)
        colour = BLUE if identity == track_at(truth, repair.rows[1], tracks) else RED
        if identity is not None:
            axes.add_patch(Rectangle((x, y), *truth.xywh[row, 2:], fill=False, color=colour))
        label = "no track" if identity is None else f"id {identity}"
        axes.annotate(label, (x, y), (0, 2), textcoords="offset points", color=colour)
        panels.caption(axes, f"frame {frames[column]}")
        axes.set_ylabel("" if column else ("as tracked", "stitched")[stitched])
    return figure


def arena(sequence: Sequence, truth: Boxes, centimetres: list[float] | None) -> Figure:
    pixels = next(sequence.frames())
    height, width = pixels.shape[:2]
    title = f"The first frame of {sequence.name}"
    figure, [axes] = panels.picture_grid(title, [(width, height)], 1, sequence.simulated)
    panels.show(axes, pixels)
    panels.outline(axes, truth.xywh[truth.frames == sequence.first_frame], BLUE)
    real = [f", {side:g} cm" for side in centimetres] if centimetres else ["", ""]
    axes.set(xlabel=f"{width} pixels{real[0]}", ylabel=f"{height} pixels{real[1]}")
    return figure


def event_bars(title: str, events: pd.DataFrame, columns: list[str], simulated: bool) -> Figure:
    figure = new_figure(title, 2.7, simulated)
    for axes, column, colour in zip(
        figure.subplots(1, len(columns), squeeze=False)[0],
        columns,
        (ORANGE, BLUE)[-len(columns) :],
        strict=True,
    ):
        axes.bar_label(axes.bar(events["sequence"], events[column], color=colour), fontsize=6)
        axes.set_xticks(range(len(events)), events["sequence"], rotation=45, ha="right")
        axes.set_ylabel(column.replace("_", " "))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def elapsed_curves(
    seconds: np.ndarray, scores: Mapping[str, np.ndarray], simulated: bool
) -> Figure:
    """A tracker has one colour, with and without stitching."""
    figure = new_figure("IDF1 if the videos had ended sooner", 3.2, simulated)
    axes, plain = figure.subplots(), [label for label in scores if STITCHED not in label]
    for label, values in scores.items():
        tracker = label.replace(STITCHED, "")
        colour = f"C{plain.index(tracker)}" if tracker in plain else None
        axes.plot(seconds, values, "--" if STITCHED in label else "-", color=colour, label=label)
    axes.set(xlabel="elapsed time (s)", ylabel="IDF1 (%)", xlim=(0, seconds[-1]))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
