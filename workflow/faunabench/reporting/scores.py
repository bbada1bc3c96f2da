"""A study's scores as data frames. Each row says what it was measured on."""

from pathlib import Path
from typing import Any

import pandas as pd

from faunabench.common.files import read_json
from faunabench.endtoend.recipes import MODELS
from faunabench.reporting.outline import (
    LOO,
    NO_DETECTOR,
    ORACLE,
    OWN_DETECTIONS,
    PUBLISHED,
    Outline,
    Run,
)
from faunabench.reporting.spreadsheets import read_csv
from faunabench.reporting.table import DETECTION_SCORES, TRACKING_SCORES

RUN_KEYS = ["tracker", "detections", "preset"]
_SPLIT_NOTES = {
    "test": "",
    "val": "these images chose the checkpoint",
    "train": "scored on its training images",
}


def detector_scores(folder: Path) -> pd.DataFrame:
    outline, rows = Outline.read(folder), []
    for name in outline.detectors:
        scores = read_json(folder / "scores/detectors" / f"{name}.json")
        timing = read_json(folder / "timings" / f"{name}.json") if outline.timed else {}
        row = {"detector": name, **scores, **scores["combined"]}
        row |= _intervals(folder / "comparisons/detectors", name)
        if timing:
            row["ms_per_image"], row["timed_on"] = timing["milliseconds"], timing["device"]
            row["million_parameters"] = timing["parameters"] / 1e6
        row["data"] = "simulated" if scores["simulated"] else "real"
        row["notes"] = (
            _SPLIT_NOTES[scores["split"]] if outline.recipes else "published or given weights"
        )
        rows.append(row)
    timed = ["ms_per_image", "million_parameters", "timed_on"] if outline.timed else []
    shown = ["detector", *DETECTION_SCORES, *timed, "split", "images", "data", "notes"]
    return pd.DataFrame(rows, columns=[*shown, *_bounds(DETECTION_SCORES)])


def tracker_scores(folder: Path) -> pd.DataFrame:
    """One row per run, pooled over the sequences."""
    outline, rows = Outline.read(folder), []
    for run in outline.scored_runs:
        scores, records = _read_run(folder, run)
        row = run_keys(run) | scores["combined"] | _origin(outline, run, outline.scored, records)
        comparison = folder / "comparisons/trackers" / outline.compared_on(run)
        rows.append(row | _intervals(comparison, run.method))
    shown = ["tracker", "detections", *TRACKING_SCORES, "preset", "data", "notes"]
    return pd.DataFrame(rows, columns=[*shown, *_bounds(TRACKING_SCORES)])


def sequence_scores(folder: Path) -> pd.DataFrame:
    outline, rows = Outline.read(folder), []
    for run in outline.scored_runs:
        scores, records = _read_run(folder, run)
        rows += [
            run_keys(run) | {"sequence": name} | row | _origin(outline, run, [name], records)
            for name, row in scores["sequences"].items()
        ]
    return pd.DataFrame(rows, columns=[*RUN_KEYS, "sequence", *TRACKING_SCORES, "data", "notes"])


def run_keys(run: Run) -> dict[str, str]:
    return {"tracker": run.name, "detections": run.detections, "preset": run.preset}


def data_kind(outline: Outline, names: list[str]) -> str:
    """Whether the named sequences are real or simulated."""
    simulated = set(outline.simulated) & set(names)
    return "simulated" + _extent(outline.simulated, names) if simulated else "real"


def _read_run(folder: Path, run: Run) -> tuple[dict[str, Any], dict[str, Any]]:
    scores = read_json(folder / "scores/trackers" / f"{run.folder}.json")
    records = read_json(folder / "tracks" / run.folder / "run.json")["sequences"]
    for name in scores.get("partly_labelled", []):
        records[name]["partly_labelled"] = True
    return scores, records


def _bounds(metrics: list[str]) -> list[str]:
    return [f"{metric}_{end}" for metric in metrics for end in ("low", "high")]


def _intervals(comparison: Path, label: str) -> dict[str, float]:
    table = read_csv(comparison / "intervals.csv")
    rows = table[table["label"] == label].to_dict("records")
    return {f"{row['metric']}_{end}": row[end] for row in rows for end in ("low", "high")}


def _origin(
    outline: Outline, run: Run, names: list[str], records: dict[str, Any]
) -> dict[str, str]:
    """The `data` and `notes` of a score that pools the named sequences."""
    seen = [name for name in names if records[name]["tuned_on"]]
    marks = {"tuned on the scored data": seen}
    if run.detections not in (ORACLE, OWN_DETECTIONS, NO_DETECTOR):
        marks["detector trained on the scored data"] = outline.trained_on * (run.setup != LOO)
        marks["det.txt in place of the detector"] = outline.frameless
    learned = run.tracker in MODELS
    if learned and run.setup != LOO:
        marks["trained on the scored data"] = outline.taught
    marks["published weights; their training videos are unknown"] = names * (run.setup == PUBLISHED)
    marks["on the labelled frames only"] = [n for n in names if "partly_labelled" in records[n]]
    marks["told the number of animals"] = [name for name in names if records[name].get("animals")]
    marks["corrected by a person"] = [name for name in names if records[name].get("corrections")]
    marks["the count seems wrong"] = [name for name in names if records[name].get("warnings")]
    for name in names:
        for cue in records[name]["without"]:
            marks.setdefault(f"without {cue}", []).append(name)
    notes = [mark + _extent(where, names) for mark, where in marks.items() if {*where} & {*names}]
    if outline.tuned and not (seen or learned):
        notes.insert(0, "tuned on other sequences")
    return {"data": data_kind(outline, names), "notes": "; ".join(notes)}


def _extent(affected: list[str], names: list[str]) -> str:
    count = len(set(affected) & set(names))
    return f" ({count} of {len(names)} sequences)" if count < len(names) else ""
