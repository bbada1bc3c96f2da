"""Figures that are grids of pictures. Axes count the pixels of the full-sized picture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from faunabench.data.boxes import to_xyxy
from faunabench.reporting.style import PAGE_WIDTH, new_figure

_DOTS_PER_INCH = 300
_TALLEST_PANEL = 3.2  # inches


def picture_grid(
    title: str,
    sizes: Sequence[tuple[float, float]],
    columns: int,
    simulated: bool,
    caption_height: float = 0.2,
    margin: tuple[float, float] = (0.0, 0.35),
) -> tuple[Figure, list[Axes]]:
    """A panel for each width and height, row by row.

    `caption_height` inches stay free in each row, and `margin` of the whole width and height.
    """
    rows = math.ceil(len(sizes) / columns)
    shape = float(np.median([height / width for width, height in sizes]))
    panel_height = min(shape * ((PAGE_WIDTH - margin[0]) / columns - 0.06), _TALLEST_PANEL)
    figure = new_figure(title, rows * (panel_height + caption_height + 0.06) + margin[1], simulated)
    figure.set_layout_engine("constrained", w_pad=0.03, h_pad=0.03, wspace=0, hspace=0)
    grid = figure.add_gridspec(rows, columns)
    panels = [figure.add_subplot(grid[place]) for place in range(len(sizes))]
    for axes, (width, height) in zip(panels, sizes, strict=True):
        axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], aspect="equal")
        axes.spines[:].set(visible=True, linewidth=0.4)
    return figure, panels


def show(axes: Axes, pixels: np.ndarray, brightness: float = 1.0) -> None:
    """Fill a panel with BGR pixels, keeping no more of them than print can show."""
    height, width = pixels.shape[:2]
    scale = min(1, _DOTS_PER_INCH * _inches(axes) / width)
    size = (math.ceil(scale * width), math.ceil(scale * height))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)[..., ::-1]
    axes.imshow((brightness * small).astype(np.uint8), extent=(0, width, height, 0))


def outline(axes: Axes, xywh: np.ndarray, colour: ColorType) -> None:
    corners = to_xyxy(xywh)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    axes.add_collection(
        PolyCollection(list(corners), facecolor="none", edgecolor=colour, lw=0.7),
        autolim=False,
    )


def caption(axes: Axes, *lines: str) -> None:
    """Title a panel. A line that would not fit loses its middle."""
    half = int(7.5 * _inches(axes))
    short = [f"{line[:half]}…{line[-half:]}" if len(line) > 2 * half else line for line in lines]
    axes.set_title("\n".join(short), fontsize=7, pad=2)


def _inches(axes: Axes) -> float:
    """A panel's width, near enough, before the figure is laid out."""
    grid = axes.get_gridspec()
    assert grid
    return PAGE_WIDTH / grid.ncols
