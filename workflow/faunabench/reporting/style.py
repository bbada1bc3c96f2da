"""One print style for every figure."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

PAGE_WIDTH = 7.2  # inches: both columns of a journal's page
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, YELLOW, GREY = "#cc79a7", "#56b4e9", "#f0e442", "#666666"

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW, GREY, "black"]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8,
    "figure.labelsize": 7,
    "figure.titlesize": 10,
    "font.size": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # names stay text; so a log axis needs a ScalarFormatter
}


def new_figure(title: str, height: float, simulated: bool = False) -> Figure:
    """A figure of the page's width and `height` inches. The style holds from here on."""
    matplotlib.rcParams.update(_STYLE)
    figure = Figure(figsize=(PAGE_WIDTH, height), layout="constrained")
    figure.suptitle(textwrap.fill(f"{title} (simulated data)" if simulated else title, 90))
    return figure


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """Write `name.png` and `name.pdf`, the same bytes each time."""
    figure.savefig(folder / f"{name}.png", dpi=200)
    figure.set_layout_engine("none")  # laid out once is enough
    figure.savefig(folder / f"{name}.pdf", dpi=300, metadata={"CreationDate": None})
