"""A study's figures, as PNG and PDF."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from faunabench.common.files import staged_folder
from faunabench.reporting.outline import Outline
from faunabench.reporting.scores import DETECTION_SCORES, study_tables


def write_figures(study: Path, folder: Path) -> None:
    with staged_folder(folder) as scratch:
        for name, figure in _figures(study):
            figure.savefig(scratch / f"{name}.png", dpi=130)
            figure.savefig(scratch / f"{name}.pdf", metadata={"CreationDate": None})


def _figures(study: Path) -> Iterator[tuple[str, Figure]]:
    outline, tables = Outline.read(study), study_tables(study)
    if outline.detectors:
        yield "detectors", _detectors(tables["detectors"])
        curves = {
            name: pd.read_csv(study / "models" / name / "curves.csv") for name in outline.detectors
        }
        yield "training", _training(curves, _title("Training", tables["detectors"]))
    if outline.scored_runs:
        yield "trackers", _trackers(tables["trackers"])


def _detectors(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 1.4 + 0.6 * len(table)), layout="constrained")
    _bars(figure.subplots(), table.set_index("detector")[DETECTION_SCORES])
    figure.suptitle(_title(f"Detectors on {table['split'].iloc[0]} images", table))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _trackers(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 1.6 + 0.28 * len(table)), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for axes, score in zip(panels, ("HOTA", "IDF1", "MOTA"), strict=True):
        wide = table.pivot_table(score, "tracker", "detections", sort=False)
        _bars(axes, wide)
        axes.set_xlabel(f"{score} (%)")
    figure.suptitle(_title("Trackers", table))
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _training(curves: dict[str, pd.DataFrame], title: str) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    labels = {"loss": "training loss", "AP": "validation AP (%)", "AP50": "validation AP50 (%)"}
    for axes, (column, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        for name, curve in curves.items():
            known = curve.dropna(subset=column)
            axes.plot(known["epoch"], known[column], marker=".", label=name)
        axes.set(xlabel="epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    return figure


def _bars(axes: Axes, percentages: pd.DataFrame) -> None:
    """A group of bars for each row, with one colour for each column."""
    height = 0.8 / percentages.shape[1]
    places = np.arange(len(percentages))
    for number, (label, values) in enumerate(percentages.items()):
        bars = axes.barh(places - 0.4 + (number + 0.5) * height, values, height, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.set_yticks(places, percentages.index)
    axes.set(xlim=(min(0, percentages.min(axis=None)), 115), ylim=(len(places) - 0.5, -0.5))
    axes.set_xticks([tick for tick in axes.get_xticks() if axes.get_xlim()[0] <= tick <= 100])
    axes.spines[["top", "right"]].set_visible(False)


def _title(subject: str, table: pd.DataFrame) -> str:
    """A figure travels without its table, so it repeats what must not be missed."""
    cautions = {
        "simulated data": table["data"].str.startswith("simulated"),
        "tuned on the scored data": table["notes"].str.contains("tuned on the scored"),
        "trained on the scored data": table["notes"].str.contains("trained on|its training"),
    }
    found = [caution for caution, rows in cautions.items() if rows.any()]
    return f"{subject} ({'; '.join(found)})" if found else subject
