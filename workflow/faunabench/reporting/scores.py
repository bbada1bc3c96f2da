"""A study's scores as data frames. Each row says what it was measured on."""

from pathlib import Path
from typing import Any

import pandas as pd

from faunabench.common.files import read_json
from faunabench.reporting.outline import Outline, Run

DETECTION_SCORES = ["AP", "AP50", "AP75"]
TRACKING_SCORES = ["HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW"]
_SPLIT_NOTES = {
    "test": "",
    "val": "these images chose the checkpoint",
    "train": "scored on its training images",
}


def study_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """One row per detector; per tracker and source of boxes; and per sequence of those."""
    outline = Outline.read(folder)
    pooled, by_sequence = [], []
    for run in outline.scored_runs:
        scores = read_json(folder / "scores/trackers" / f"{run.folder}.json")
        records = read_json(folder / "tracks" / run.folder / "run.json")["sequences"]
        names = list(scores["sequences"])
        pooled.append(vars(run) | scores["combined"] | _origin(outline, run, names, records))
        by_sequence += [
            vars(run) | {"sequence": name} | row | _origin(outline, run, [name], records)
            for name, row in scores["sequences"].items()
        ]
    detectors = [_detector_row(folder, outline, name) for name in outline.detectors]
    measured = [*TRACKING_SCORES, "data", "notes"]
    return {
        "detectors": pd.DataFrame(
            detectors, columns=["detector", *DETECTION_SCORES, "split", "images", "data", "notes"]
        ),
        "trackers": pd.DataFrame(pooled, columns=["tracker", "detections", *measured]),
        "sequences": pd.DataFrame(
            by_sequence, columns=["tracker", "detections", "sequence", *measured]
        ),
    }


def _detector_row(folder: Path, outline: Outline, name: str) -> dict[str, Any]:
    scores = read_json(folder / "scores/detectors" / f"{name}.json")
    data = "simulated" if outline.simulated_images else "real"
    origin = {"data": data, "notes": _SPLIT_NOTES[scores["split"]]}
    return {"detector": name, **scores["combined"], **scores, **origin}


def _origin(
    outline: Outline, run: Run, names: list[str], records: dict[str, Any]
) -> dict[str, str]:
    """The `data` and `notes` of a score that pools the named sequences."""

    def extent(affected: list[str]) -> str:
        count = len(set(affected) & set(names))
        return f" ({count} of {len(names)} sequences)" if count < len(names) else ""

    marks = {"tuned on the scored data": [name for name in names if records[name]["tuned_on"]]}
    if run.detections in outline.detectors:
        marks["detector trained on the scored data"] = outline.trained_on
        marks["det.txt in place of the detector"] = outline.frameless
    for name in names:
        for cue in records[name]["without"]:
            marks.setdefault(f"without {cue}", []).append(name)
    notes = [mark + extent(where) for mark, where in marks.items() if set(where) & set(names)]
    if outline.tuned_on and not marks["tuned on the scored data"]:
        notes.insert(0, "tuned on other sequences")
    simulated = set(outline.simulated) & set(names)
    return {
        "data": "simulated" + extent(outline.simulated) if simulated else "real",
        "notes": "; ".join(notes),
    }
