"""The error analysis of end-to-end trackers: counts, frame strips and id conflicts."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faunabench.common.files import read_json, staged_folder
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.evaluation.identity_failures import CONFLICT_THRESHOLDS, Failure, find_failures
from faunabench.evaluation.overlap import overlaps
from faunabench.evaluation.pairing import read_pairs
from faunabench.reporting import panels
from faunabench.reporting.spreadsheets import to_csv
from faunabench.reporting.style import BLUE, GREEN, ORANGE, PINK, RED, new_figure, save_figure

# Each kind's title, and the tracker that it is typical of.
KINDS = {
    "duplicate_then_loss": ("two tracks on one animal, then none", "motrv2"),
    "switch_on_still_box": ("a new id on a still box", "motip"),
}
COLOURS = BLUE, RED, GREEN, ORANGE, PINK


class Example(NamedTuple):
    label: str
    sequence: Sequence
    truth: Boxes
    tracks: Boxes
    failure: Failure


def write_lapses(
    sequences: list[Sequence], runs: Mapping[str, Path], survey: Path | None, folder: Path
) -> None:
    """Write `counts.csv`, and where there is anything to show, `strips` and `conflicts`."""
    counts, examples = [], {}
    ranks: dict[str, tuple[bool, float]] = {}
    for label, tracks in runs.items():
        pairs, row = read_pairs(sequences, tracks), dict.fromkeys(KINDS, 0)
        for sequence in sequences:
            for kind, failures in find_failures(*pairs[sequence.name]).items():
                row[kind] += len(failures)
                for failure in failures if sequence.has_frames else ():
                    rank = label.startswith(KINDS[kind][1]), failure.clarity
                    if rank > ranks.get(kind, (False, 0)):
                        ranks[kind] = rank
                        examples[kind] = Example(label, sequence, *pairs[sequence.name], failure)
        counts.append({"label": label, **row})
    simulated = any(each.simulated for each in sequences)
    conflicts = _conflicts(dict(runs) | ({"all labelled videos": survey} if survey else {}))
    with staged_folder(folder) as scratch:
        (scratch / "counts.csv").write_text(to_csv(pd.DataFrame(counts)), encoding="utf-8")
        if examples:
            save_figure(_strips(dict(sorted(examples.items())), simulated), scratch, "strips")
        if len(conflicts):
            (scratch / "conflicts.csv").write_text(to_csv(conflicts), encoding="utf-8")
            save_figure(_conflict_curves(conflicts, simulated), scratch, "conflicts")


def _conflicts(runs: Mapping[str, Path]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for label, tracks in runs.items():
        record = tracks / "run.json"
        videos = read_json(record)["sequences"].values() if record.exists() else []
        noted = [each["id_conflicts"] for each in videos if "id_conflicts" in each]
        if boxes := sum(each["boxes"] for each in noted):
            shares = 100 * np.sum([each["counts"] for each in noted], axis=0) / boxes
            rows += [
                {"label": label, "threshold": threshold, "percent": share}
                for threshold, share in zip(CONFLICT_THRESHOLDS, shares, strict=True)
            ]
    return pd.DataFrame(rows)


def _conflict_curves(conflicts: pd.DataFrame, simulated: bool) -> Figure:
    figure = new_figure("MOTIP's id conflicts", 3.0, simulated)
    axes = figure.subplots()
    for label, curve in conflicts.groupby("label", sort=False):
        axes.plot(curve["threshold"], curve["percent"], ".-", label=label)
    axes.set(xlabel="least probability of the id", ylabel="conflicts (% of boxes)", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _strips(examples: Mapping[str, Example], simulated: bool) -> Figure:
    title = "How identities are lost. The dashed box is the truth"
    figure, grid = panels.picture_grid(title, [(1, 1)] * 4 * len(examples), 4, simulated, 0.45)
    for index, (kind, example) in enumerate(examples.items()):
        row = grid[4 * index : 4 * index + 4]
        _draw_strip(row, example)
        heading = f"{example.label} on {example.sequence.name}: {KINDS[kind][0]}"
        row[0].text(0, 1.12, heading, transform=row[0].transAxes, in_layout=False)
    return figure


def _draw_strip(row: list[Axes], example: Example) -> None:
    _, sequence, truth, tracks, (rows, _) = example
    corners, frames = truth.xyxy[rows], truth.frames[rows]
    low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    side = int(1.6 * (high - low).max()) + 1
    origin = ((low + high - side) / 2).clip(0).astype(int)
    cut = np.s_[origin[1] : origin[1] + side, origin[0] : origin[0] + side]
    wanted = frames - sequence.first_frame
    film = enumerate(islice(sequence.frames(), wanted[-1] + 1))
    pictures = {index: pixels[cut].copy() for index, pixels in film if index in wanted}
    shift, colours = np.r_[origin, 0, 0], dict[int, str]()
    for axes, true_row, frame, index in zip(row, rows, frames, wanted, strict=True):
        if pictures[index].size:
            panels.show(axes, pictures[index])
        x, y, width, height = truth.xywh[true_row] - shift
        axes.plot(
            x + width * np.r_[0, 1, 1, 0, 0], y + height * np.r_[0, 0, 1, 1, 0], "w--", lw=0.6
        )
        own = tracks.select(tracks.frames == frame)
        near = own.select(overlaps(truth.xyxy[true_row, None], own.xyxy)[0] > 0.2)
        for place, (identity, box) in enumerate(zip(near.ids, near.xywh - shift, strict=True)):
            colour = colours.setdefault(identity, COLOURS[len(colours) % len(COLOURS)])
            panels.outline(axes, box[None], colour)
            tag = {"facecolor": colour, "edgecolor": "none", "pad": 1}
            axes.text(
                0.03,
                0.9 - 0.11 * place,
                f"id {identity}",
                color="w",
                bbox=tag,
                transform=axes.transAxes,
            )
        axes.set(xlim=(0, side), ylim=(side, 0))
        panels.caption(axes, "", f"frame {frame}")
