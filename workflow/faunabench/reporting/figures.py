"""Figures of a study's scores and of its training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from faunabench.common.files import staged_folder
from faunabench.reporting.outline import Outline
from faunabench.reporting.scores import detector_scores, tracker_scores
from faunabench.reporting.spreadsheets import read_csv
from faunabench.reporting.style import new_figure, save_figure
from faunabench.reporting.table import is_simulated


def write_figures(study: Path, folder: Path) -> None:
    with staged_folder(folder) as scratch:
        for name, figure in _figures(study):
            save_figure(figure, scratch, name)


def _figures(study: Path) -> Iterator[tuple[str, Figure]]:
    outline = Outline.read(study)
    if outline.detectors:
        table = detector_scores(study)
        title = f"Detectors on {table['split'].iloc[0]} images"
        table = table.assign(row=table["detector"], detections="")
        yield "detectors", _scores(title, table, ["AP", "AP50", "AP75"])
    if outline.recipes:
        curves = {
            name: read_csv(study / "models" / name / "curves.csv") for name in outline.recipes
        }
        yield "training", _training(curves, simulated=is_simulated(table))
    if outline.scored_runs:
        table = tracker_scores(study).assign(row=[run.label for run in outline.runs])
        yield "trackers", _scores("Trackers", table, ["HOTA", "IDF1", "MOTA"])


def _scores(title: str, table: pd.DataFrame, metrics: list[str]) -> Figure:
    """A panel for each metric: a point with its interval per row, coloured by its detections."""
    # A figure travels without its table, so it repeats what must not be missed.
    notes = " ".join(table.loc[~table["row"].str.contains("(overfit)", regex=False), "notes"])
    cautions = ("tuned on the scored data", "trained on the scored data", "on its training images")
    title = ", ".join([title, *(caution for caution in cautions if caution in notes)])
    rows, sources = list(table["row"].unique()), list(table["detections"].unique())
    figure = new_figure(title, 1.3 + 0.2 * len(rows) * len(sources) ** 0.5, is_simulated(table))
    panels = figure.subplots(1, len(metrics), sharey=True)
    for axes, metric in zip(panels, metrics, strict=True):
        for number, source in enumerate(sources):
            part = table[table["detections"] == source]
            offset = 0.7 * ((number + 0.5) / len(sources) - 0.5)
            _points(axes, part, metric, part["row"].map(rows.index) + offset, f"C{number}", source)
        axes.set_yticks(np.arange(len(rows)), rows)
        axes.set(xlabel=f"{metric} (%)", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    if any(sources):
        handles, labels = panels[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=5, title="detections")
    if table[f"{metrics[0]}_low"].notna().any():
        panels[1].set_title("Lines are 95% bootstrap intervals")
    return figure


def _points(
    axes: Axes, part: pd.DataFrame, metric: str, places: pd.Series, colour: str, label: str
) -> None:
    low, high = (part[f"{metric}_{end}"].astype(float) for end in ("low", "high"))
    axes.hlines(places, low, high, colour, linewidth=1)
    axes.plot(part[metric], places, "o", color=colour, markersize=4, label=label)


def _training(curves: dict[str, pd.DataFrame], simulated: bool) -> Figure:
    figure = new_figure("Training", 2.7, simulated)
    labels = {"loss": "training loss", "AP": "validation AP (%)", "AP50": "validation AP50 (%)"}
    for axes, (column, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        for name, curve in curves.items():
            axes.plot(curve["epoch"], curve[column], ".-", linewidth=1, markersize=3, label=name)
        axes.set(xlabel="epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
