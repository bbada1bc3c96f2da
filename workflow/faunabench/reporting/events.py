"""The output of `faunabench events`: two tables and their figures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from faunabench.common.files import staged_folder
from faunabench.data.sequence import Sequence
from faunabench.data.truth import counted
from faunabench.evaluation.events import count_events, identity_counts
from faunabench.evaluation.pairing import read_pairs
from faunabench.reporting import event_figures
from faunabench.reporting.event_figures import event_bars
from faunabench.reporting.outline import STITCHED
from faunabench.reporting.spreadsheets import to_csv
from faunabench.reporting.style import save_figure

STEPS = 24  # of elapsed time


def write_events(
    sequences: list[Sequence],
    tracks: Mapping[str, Path],
    arena_cm: list[float] | None,
    folder: Path,
) -> None:
    truths = [(truth := each.truth()).select(counted(truth)) for each in sequences]
    events = pd.DataFrame(
        {"sequence": each.name, "fps": each.playback_rate(), **count_events(truth)}
        for each, truth in zip(sequences, truths, strict=True)
    )
    simulated, tables = any(each.simulated for each in sequences), {"events": events}
    figures = {
        "events": event_bars("Events in each video", events, ["occlusions", "jumps"], simulated),
        "simultaneous": event_bars("Simultaneous jumps", events, ["simultaneous_jumps"], simulated),
    }
    for sequence, truth in zip(sequences, truths, strict=True):
        if sequence.has_frames and "arena" not in figures:
            figures["arena"] = event_figures.arena(sequence, truth, arena_cm)
    seconds = (events["frames"] / events["fps"]).max() * np.arange(1, STEPS + 1) / STEPS
    scores = {label: _elapsed(sequences, path, seconds) for label, path in tracks.items()}
    tables["elapsed"] = pd.concat(
        pd.DataFrame({"label": label, "seconds": seconds, "IDF1": values})
        for label, values in scores.items()
    )
    figures["elapsed"] = event_figures.elapsed_curves(seconds, scores, simulated)
    if repair := _first_repair(sequences, tracks):
        figures["repair"] = event_figures.repair_strip(repair)
    with staged_folder(folder) as scratch:
        for name, table in tables.items():
            table = table.assign(data="simulated" if simulated else "real")
            (scratch / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")
        for name, figure in figures.items():
            save_figure(figure, scratch, name)


def _elapsed(sequences: list[Sequence], tracks: Path, seconds: np.ndarray) -> np.ndarray:
    """Pooled IDF1 over the first so many seconds of every video."""
    counts = [
        identity_counts(
            *read_pairs([each], tracks)[each.name],
            np.rint(seconds * each.playback_rate()).astype(int),
        )
        for each in sequences
    ]
    right, boxes = np.sum(counts, axis=0).T
    return 100 * right / np.maximum(boxes, 1)


def _first_repair(
    sequences: list[Sequence], tracks: Mapping[str, Path]
) -> event_figures.Repair | None:
    for label in tracks:
        plain = label.replace(STITCHED, "")
        for each in sequences if plain != label and plain in tracks else ():
            truth, before = read_pairs([each], tracks[plain])[each.name]
            _, after = read_pairs([each], tracks[label])[each.name]
            if repair := event_figures.find_repair(plain, each, truth, (before, after)):
                return repair
    return None
