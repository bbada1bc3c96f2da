"""Figures of what a dataset holds. One that the data cannot give is left out."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from faunabench.data.boxes import Boxes
from faunabench.data.images import LabelledImage, read_image
from faunabench.data.statistics import Video, first_frame, grouped
from faunabench.data.traits import flag
from faunabench.evaluation.crowding import largest_overlaps, shifts
from faunabench.reporting.panels import caption, outline, picture_grid, show
from faunabench.reporting.style import YELLOW, new_figure

EXAMPLES, TRAJECTORIES, MOST_PENS = 6, 4, 40
_FEWEST_BINS = 10
_STEPS = [1, 2, 5, 10]  # between ticks


class _Histogram(NamedTuple):
    label: str
    counted: str
    values: np.ndarray
    bin_width: float


class _View(NamedTuple):
    """A candidate for the contact sheet."""

    size: tuple[int, int]
    read: Callable[[], np.ndarray]
    belongs_to: Mapping[str, str | None]  # its pen, source and video


def image_figures(images: list[LabelledImage]) -> Iterator[tuple[str, Figure]]:
    simulated = any(flag(image.traits, "simulated") for image in images)
    counts = np.array([len(image.xywh) for image in images])
    boxes = Boxes.from_rows(
        np.repeat(np.arange(len(images)) + 1, counts), np.concatenate([i.xywh for i in images])
    )
    histograms = [
        _Histogram("Animals per image", "Images", counts, 1),
        *_box_histograms([boxes], [(i.xywh, (i.width, i.height)) for i in images]),
    ]
    yield "histograms", _histograms("Labelled images", histograms, simulated)
    yield "examples", _examples(images, simulated)
    views = [
        _View((i.width, i.height), partial(read_image, i.path), i.traits | {"video": i.video})
        for i in images
    ]
    yield "pens", _contact_sheet(views, simulated)


def video_figures(videos: list[Video]) -> Iterator[tuple[str, Figure]]:
    simulated = any(video.sequence.simulated for video in videos)
    if labelled := [(video, video.truth) for video in videos if video.truth]:
        truths = [truth for _, truth in labelled]
        animals = np.array([len(np.unique(truth.ids)) for truth in truths])
        moves = np.concatenate([shifts(truth) for truth in truths])
        histograms = [
            _Histogram("Animals per video", "Videos", animals, 1),
            *_box_histograms(truths, [(truth.xywh, v.size) for v, truth in labelled if v.size]),
            _Histogram("Shift per frame (1 - IoU)", "Boxes", moves, 0.025),
        ]
        yield "histograms", _histograms("Labelled videos", histograms, simulated)
        yield "trajectories", _trajectories(labelled, simulated)
    views = [
        _View(v.size, partial(first_frame, v.sequence), {**v.traits, "video": v.sequence.name})
        for v in videos
        if v.size and v.sequence.has_frames
    ]
    if views:
        yield "pens", _contact_sheet(views, simulated)


def _box_histograms(
    scenes: list[Boxes], sized: list[tuple[np.ndarray, tuple[int, int]]]
) -> list[_Histogram]:
    overlap = np.concatenate([largest_overlaps(boxes) for boxes in scenes])
    areas = [xywh[:, 2] * xywh[:, 3] / math.prod(size) for xywh, size in sized]
    return [
        _Histogram("Largest IoU with another box", "Boxes", overlap, 0.025),
        _Histogram(
            "Box area / image area", "Boxes", np.concatenate([[], *areas]).clip(max=1), 0.005
        ),
    ]


def _histograms(title: str, histograms: list[_Histogram], simulated: bool) -> Figure:
    histograms = [each for each in histograms if len(each.values)]
    rows = 2 if len(histograms) > 3 else 1
    figure = new_figure(title, 0.3 + 1.9 * rows, simulated)
    panels = figure.subplots(rows, len(histograms) // rows, squeeze=False).flat
    for axes, (label, counted, values, width) in zip(panels, histograms, strict=True):
        if values.dtype.kind == "i":
            edges = np.arange(max(values.min() - 2, 0), values.max() + 4) - 0.5
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=_STEPS))
        else:
            while 1e-9 < values.max() < _FEWEST_BINS * width:  # insects would fill a single bin
                width /= 5
            edges = width * np.arange(max(values.max() // width + 2, _FEWEST_BINS))
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=_STEPS))
        axes.stairs(*np.histogram(values, edges), fill=True)
        axes.set(xlabel=label, ylabel=counted, xlim=edges[[0, -1]])
        axes.set_title(f"mean {values.mean():.3g}, bins of {width:g}", fontsize=7)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=_STEPS))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


def _examples(images: list[LabelledImage], simulated: bool) -> Figure:
    labelled = sorted((image for image in images if len(image.xywh)), key=lambda i: len(i.xywh))
    chosen = [labelled[index] for index in _spread(len(labelled), EXAMPLES)]
    sizes = [(image.width, image.height) for image in chosen]
    title = "Examples, from the fewest animals to the most"
    figure, panels = picture_grid(title, sizes, _columns(len(chosen)), simulated)
    for axes, image in zip(panels, chosen, strict=True):
        show(axes, read_image(image.path))
        outline(axes, image.xywh, YELLOW)
        caption(axes, f"{image.name} ({len(image.xywh)})")
    return figure


def _trajectories(labelled: list[tuple[Video, Boxes]], simulated: bool) -> Figure:
    labelled = [each for each in labelled if each[0].sequence.has_frames] or labelled
    chosen = [labelled[index] for index in _spread(len(labelled), TRAJECTORIES)]
    sizes = [video.size or tuple(truth.xyxy[:, 2:].max(0).clip(1)) for video, truth in chosen]
    title = "Each animal's path, from a dot at its start"
    figure, panels = picture_grid(title, sizes, _columns(len(chosen)), simulated)
    for axes, (video, truth) in zip(panels, chosen, strict=True):
        if video.sequence.has_frames:
            show(axes, first_frame(video.sequence), brightness=0.75)
        _paths(axes, truth)
        caption(axes, video.sequence.name)
    return figure


def _paths(axes: Axes, truth: Boxes) -> None:
    """A path is broken where the animal is missing from a labelled frame."""
    centres = truth.xywh[:, :2] + truth.xywh[:, 2:] / 2
    moment = np.unique(truth.frames, return_inverse=True)[1]
    for number, own in enumerate(truth.rows_by_id()):
        path = np.insert(centres[own], np.flatnonzero(np.diff(moment[own]) > 1) + 1, np.nan, axis=0)
        colour = colormaps["turbo"](0.1 + 0.8 * (number * 0.618 % 1))
        axes.plot(*path.T, color=colour, linewidth=0.6)
        axes.plot(*path[0], "o", color=colour, markersize=3, mec="black", mew=0.5, zorder=3)


def _contact_sheet(views: list[_View], simulated: bool) -> Figure:
    """One view of each pen; failing that, of each source or of each video."""
    for kind in ("pen", "source", "video"):
        groups = grouped(views, lambda view: view.belongs_to.get(kind))  # noqa: B023
        if any(groups):
            title = f"One image per {kind}" + ("" if kind == "pen" else ": no pens are known")
            break
    else:
        kind, title = "pen", "One image: no pens, sources or videos are known"
    if len(groups) > MOST_PENS:
        title += f" (the first {MOST_PENS} of {len(groups)})"
    chosen = {name: group[len(group) // 2] for name, group in list(groups.items())[:MOST_PENS]}
    sizes = [view.size for view in chosen.values()]
    figure, panels = picture_grid(title, sizes, _columns(len(chosen)), simulated)
    for axes, (name, view) in zip(panels, chosen.items(), strict=True):
        show(axes, view.read())
        prefix = "Pen " if kind == "pen" else ""
        caption(axes, prefix + name if name else f"{kind.capitalize()} unknown")
    return figure


def _spread(available: int, wanted: int) -> np.ndarray:
    return np.linspace(0, available - 1, min(available, wanted)).round().astype(int)


def _columns(panels: int) -> int:
    return panels if panels <= 3 else min(math.ceil(math.sqrt(panels)), 5)
