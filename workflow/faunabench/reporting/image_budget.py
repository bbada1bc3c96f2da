"""AP against the number of training images, as a paper would report it and without that bias."""

import io
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_text, staged_folder
from faunabench.detection.pools import HALVES, Draw
from faunabench.detection.training.stopping import best_row
from faunabench.reporting.spreadsheets import to_csv
from faunabench.reporting.style import BLUE, GREEN, GREY, ORANGE, new_figure, save_figure

SCORES = ["AP", "AP50"]
COLOURS = {"random": BLUE, "challenging": ORANGE, "all": GREEN}
UNBIASED: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.2}
OPTIMISTIC: dict[str, Any] = {"marker": "^", "markersize": 4, "linestyle": "--", "linewidth": 0.8}
PUBLISHED: dict[str, Any] = {"marker": "*", "markersize": 9, "linestyle": "", "mec": "black"}


def write_summary(
    folders: list[Path],
    patience: int,
    output: Path,
    detector: str,
    simulated: bool = False,
    published: Path | None = None,
) -> None:
    draws = [Draw.read(folder / "dataset/draw.json") for folder in folders]
    runs = pd.DataFrame(
        _run(folder, draw, patience) for folder, draw in zip(folders, draws, strict=True)
    )
    means = _means(runs)
    simulated = simulated or any(draw.simulated for draw in draws)
    figure = new_figure(f"{detector}: AP by number of training images", 4.4, simulated)
    _draw(figure, means, _read_published(published) if published else None)
    figure.supxlabel(textwrap.fill(" ".join(_notes(draws, means)), 135))
    with staged_folder(output) as scratch:
        for name, table in {"runs": runs, "means": means}.items():
            table = table.assign(data="simulated" if simulated else "real")
            (scratch / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")
        save_figure(figure, scratch, "curve")


def _run(folder: Path, draw: Draw, patience: int) -> dict[str, Any]:
    """Each choice of epoch sees only the epochs that its own scores would have let run."""
    halves = [f"{score}_{half}" for score in SCORES for half in HALVES]
    curves = _read_table(folder / "curves.csv", ["epoch", *SCORES, *halves])
    if curves.empty or curves.isna().any(axis=None):
        raise InputError(f"{folder / 'curves.csv'}: scores are missing")
    rows = curves.to_dict("records")
    best, stopped = best_row(rows, "AP", patience)
    chosen = {half: best_row(rows, f"AP_{half}", patience) for half in HALVES}
    crossed = {half: chosen[other][0] for half, other in zip(HALVES, HALVES[::-1], strict=True)}

    def over_halves(score: str, row_for: dict[str, Any]) -> float:
        values = [row_for[half][f"{score}_{half}"] for half in HALVES]
        return float(np.average(values, weights=[draw.boxes[half] for half in HALVES]))

    return {
        "pool": draw.pool,
        "images": draw.images,
        "seed": draw.seed,
        **{score: best[score] for score in SCORES},
        **{f"{score}_unbiased": over_halves(score, crossed) for score in SCORES},
        **{f"{score}_halves": over_halves(score, dict.fromkeys(HALVES, best)) for score in SCORES},
        "epoch": int(best["epoch"]),
        **{f"epoch_{half}": int(row["epoch"]) for half, (row, _) in chosen.items()},
        "epochs": int(rows[-1]["epoch"]),
        "capped": bool(patience) and not (stopped and all(end for _, end in chosen.values())),
        "pool_origin": draw.pool_origin or "all",
    }


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    scores = [*SCORES, *(f"{score}_unbiased" for score in SCORES)]
    columns = {
        "runs": ("seed", "size"),
        **{name: (name, "mean") for name in scores},
        **{f"{name}_sd": (name, "std") for name in scores},
        **{f"{score}_halves": (f"{score}_halves", "mean") for score in SCORES},
        "capped": ("capped", "sum"),
        "pool_origin": ("pool_origin", "first"),
    }
    return runs.groupby(["pool", "images"], sort=False).agg(**columns).reset_index()


def _read_table(path: Path, numbers: list[str], texts: tuple[str, ...] = ()) -> pd.DataFrame:
    kinds = dict.fromkeys(texts, str) | dict.fromkeys(numbers, float)
    try:
        return pd.read_csv(io.StringIO(read_text(path)), usecols=list(kinds), dtype=kinds)
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: needs the columns {', '.join(kinds)}: {cause}") from None


def _read_published(path: Path) -> pd.DataFrame:
    table = _read_table(path, ["images", *SCORES], ("pool",))
    for pool in table["pool"]:
        if pool not in COLOURS:
            raise InputError(f"{path}: {unknown('pool', pool, COLOURS)}")
    return table


def _draw(figure: Figure, means: pd.DataFrame, published: pd.DataFrame | None) -> None:
    panels = figure.subplot_mosaic([[*SCORES], ["key", "key"]], height_ratios=[6, 1])
    for score in SCORES:
        _panel(panels[score], score, means, published)
    origins = dict(zip(means["pool"], means["pool_origin"], strict=True))
    shown = {*origins, *([] if published is None else published["pool"])}
    legend = {}
    for pool in filter(shown.__contains__, COLOURS):
        label = "all images" if pool == "all" else f"{pool} pool"
        label += " (reconstructed)" if origins.get(pool) == "reconstructed" else ""
        legend[label] = Line2D([], [], color=COLOURS[pool], linewidth=5)
    legend["unbiased"] = Line2D([], [], color=GREY, **UNBIASED)
    legend["best test AP (optimistic)"] = Line2D([], [], color=GREY, mfc="white", **OPTIMISTIC)
    if published is not None:
        legend["published (optimistic)"] = Line2D([], [], color=GREY, mew=0.5, **PUBLISHED)
    panels["key"].legend(legend.values(), legend, loc="center", ncols=2)
    panels["key"].set_axis_off()


def _panel(axes: Axes, score: str, means: pd.DataFrame, published: pd.DataFrame | None) -> None:
    for pool, colour in COLOURS.items():
        own = means[means["pool"] == pool].sort_values("images")
        spread = own[f"{score}_unbiased_sd"].fillna(0)
        axes.errorbar(
            own["images"],
            own[f"{score}_unbiased"],
            spread,
            color=colour,
            elinewidth=0.7,
            **UNBIASED,
        )
        axes.plot(own["images"], own[score], color=colour, mfc="white", **OPTIMISTIC)
        if published is not None:
            theirs = published[published["pool"] == pool]
            axes.plot(theirs["images"], theirs[score], color=colour, mew=0.5, zorder=3, **PUBLISHED)
    axes.set(xlabel="training images", ylabel=f"{score} (%)", xlim=(0, None))
    low, high = axes.get_ylim()
    high = min(max(high, 1), 101)
    axes.set_ylim(max(low, -0.02 * high), high)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.grid(axis="y", linewidth=0.4, alpha=0.5)


def _notes(draws: list[Draw], means: pd.DataFrame) -> list[str]:
    """A figure travels without its tables, so it repeats what must not be missed."""
    counts = " or ".join(map(str, sorted(set(means["runs"]))))
    notes = [
        "One run a point." if counts == "1" else f"Means of {counts} runs; bars are ±1 SD.",
        "Unbiased: the epoch is chosen on one half of the test images and scored on the other, "
        "both ways round.",
    ]
    if pooled := next((draw for draw in draws if draw.ranked), None):
        notes.append(
            f"The pools are reconstructed: of the challenging images, {pooled.known} are known and "
            f"{pooled.ranked} were ranked by the errors of a detector that did not train on them."
        )
    if any(draw.split == "val" for draw in draws):
        notes.append("There is no test split, so the validation images serve as test images.")
    if any(draw.shared_video for draw in draws):
        notes.append("The halves share a video, so some optimism remains.")
    if capped := means["capped"].sum():
        notes.append(f"{capped} of {len(draws)} runs reached their last epoch before stopping.")
    return notes
