"""Every table of a study, gathered from the files that its jobs left."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from faunabench.reporting import scores
from faunabench.reporting.event_tables import event_tables
from faunabench.reporting.outline import Outline, Training
from faunabench.reporting.paper import paper_tables
from faunabench.reporting.scores import RUN_KEYS, data_kind
from faunabench.reporting.spreadsheets import read_csv
from faunabench.reporting.table import Table

_INTERVALS = "Intervals are bootstrapped. The best value is bold and the second best underlined."
_PAIRS = (
    "Each method against the next in the ranking; p holm allows for testing every pair. "
    "With fewer than six videos, no p can reach 0.05 and intervals are rough."
)
# Each table's key columns and caption.
TABLES = {
    "image_splits": (["split"], "The labelled images, by split."),
    "image_sources": (["source"], "The labelled images, by source."),
    "video_splits": (["split"], "The labelled videos, by split."),
    "videos": (["sequence"], "Each labelled video."),
    "training": (["detector"], "How each detector was trained. Rates are at the epochs' ends."),
    "tracker_training": (
        ["model", "setup"],
        "How each end-to-end model was trained. Hours and validation scores are means over folds.",
    ),
    "detectors": (["detector"], f"Detectors: COCO average precision in percent. {_INTERVALS}"),
    "detector_pairs": (["better", "worse"], f"Paired tests of AP. {_PAIRS}"),
    "detector_groups": (["detector", "trait", "group"], "Detectors by time of day and by pen."),
    "image_budget": (["pool", "images"], "AP by the number of training images: means over runs."),
    "trackers": (RUN_KEYS, f"Trackers: TrackEval's metrics, pooled, in percent. {_INTERVALS}"),
    "tracker_pairs": (["detections", "better", "worse"], f"Paired tests of HOTA. {_PAIRS}"),
    "tracker_groups": ([*RUN_KEYS, "trait", "group"], "Trackers by time of day and by pen."),
    "sequences": ([*RUN_KEYS, "sequence"], "Trackers on each sequence."),
    "lapses": (
        ["tracker"],
        "How often each end-to-end tracker loses an identity in two typical ways.",
    ),
    "animals": (
        ["video", "animal"],
        "Each animal in the videos without truth. Speeds are in units a second.",
    ),
    "stitching": (
        ["tracker", "stitched", "detections", "preset", "data"],
        "Trackers before and after spatial stitching, with the gain in brackets.",
    ),
    "totals": (["dataset"], "The scored videos in all. A whole track spans its video."),
    "events": (["sequence"], "Events in each scored video."),
    "unseen": (RUN_KEYS, "Trackers on unseen footage, with no retraining or retuning."),
}
ALWAYS = ("detectors", "trackers")  # written even when empty, since rules name them
_RANKED = ("detectors", "trackers", "unseen")


def study_tables(folder: Path) -> list[Table]:
    outline = Outline.read(folder)
    parts = _of_detectors, _of_trackers, event_tables
    frames = {name: frame for part in parts for name, frame in part(folder, outline)}
    tables = [
        Table(name, caption, frames[name], keys, ranked=name in _RANKED)
        for name, (keys, caption) in TABLES.items()
        if name in ALWAYS or len(frames.get(name, ()))
    ]
    return tables + (paper_tables(outline.paper, tables) if outline.paper else [])


def _of_detectors(folder: Path, outline: Outline) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "detectors", (table := scores.detector_scores(folder))
    if not outline.detectors:
        return
    frames = {
        "image_splits": read_csv(folder / "statistics/images/splits.csv"),
        "image_sources": read_csv(folder / "statistics/images/sources.csv"),
        "training": pd.DataFrame([_training(folder, outline, name) for name in outline.recipes]),
        "detector_pairs": _neighbours(folder / "comparisons/detectors"),
        "detector_groups": read_csv(folder / "comparisons/detectors/groups.csv").rename(
            columns={"label": "detector"}
        ),
    }
    if outline.image_budget:
        frames["image_budget"] = read_csv(folder / "image_budget/summary/means.csv")
    for name, frame in frames.items():
        yield name, frame.assign(data=table["data"].iloc[0])


def _of_trackers(folder: Path, outline: Outline) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "trackers", scores.tracker_scores(folder)
    yield "sequences", scores.sequence_scores(folder)
    trainings = pd.DataFrame([_tracker_training(folder, each) for each in outline.trainings])
    yield "tracker_training", trainings.assign(data=data_kind(outline, outline.labelled))
    if animals := [read_csv(folder / "animals" / n / "animals.csv") for n in outline.observed]:
        table = pd.concat(animals, ignore_index=True)
        yield "animals", table.assign(data=data_kind(outline, outline.observed))
    if outline.lapses:
        counts = read_csv(folder / "lapses/counts.csv").rename(columns={"label": "tracker"})
        yield "lapses", counts.assign(data=data_kind(outline, outline.scored))
    if outline.unseen:
        yield "unseen", scores.tracker_scores(folder / "unseen")
    if outline.labelled:
        videos = read_csv(folder / "statistics/sequences/videos.csv")
        yield "videos", videos.assign(data=[data_kind(outline, [n]) for n in videos["sequence"]])
        yield "video_splits", _video_splits(folder, outline)
    pairs, groups = [], []
    for source in outline.scored_sources:
        runs = {run.method: run for run in outline.runs if outline.compared_on(run) == source}
        labels = {method: run.label for method, run in runs.items()}
        comparison = folder / "comparisons/trackers" / source
        ranking = _neighbours(comparison).replace({"better": labels, "worse": labels})
        pairs += [{"detections": source, **row} for row in ranking.to_dict("records")]
        rows = read_csv(comparison / "groups.csv").to_dict("records")
        groups += [scores.run_keys(runs[row.pop("label")]) | row for row in rows]
    yield "tracker_pairs", pd.DataFrame(pairs).assign(data=data_kind(outline, outline.scored))
    yield "tracker_groups", pd.DataFrame(groups).assign(data=data_kind(outline, outline.scored))


def _video_splits(folder: Path, outline: Outline) -> pd.DataFrame:
    table = read_csv(folder / "statistics/sequences/splits.csv")
    table["data"] = data_kind(outline, outline.labelled)
    if outline.unseen and (unseen := Outline.read(folder / "unseen")).labelled:
        whole = _video_splits(folder / "unseen", unseen).query("split == 'all'")
        return pd.concat([table, whole.assign(split="unseen")], ignore_index=True)
    return table


def _neighbours(comparison: Path) -> pd.DataFrame:
    """The tests between neighbours in the ranking, best first. pairs.csv has all the others."""
    pairs = read_csv(comparison / "pairs.csv")
    ranking = [*pairs["better"].value_counts().index, *pairs["worse"].value_counts().index[:1]]
    chain = pd.DataFrame({"better": ranking[:-1], "worse": ranking[1:]}, dtype=str)
    bounds = {"low": "difference_low", "high": "difference_high"}
    return chain.merge(pairs.drop(columns="metric")).rename(columns=bounds)


def _training(folder: Path, outline: Outline, detector: str) -> dict[str, object]:
    curves = read_csv(folder / "models" / detector / "curves.csv")
    return {"detector": detector} | _course(outline.recipes[detector], [curves])


def _tracker_training(folder: Path, training: Training) -> dict[str, object]:
    curves = [read_csv(folder / each / "curves.csv") for each in training.folders]
    row = {"model": training.recipe["name"], "setup": training.setup}
    score = "DetA" if training.recipe["family"] == "motip-detector" else "HOTA"
    return (
        row
        | _course(training.recipe, curves)
        | {
            "trainings": training.repeats * len(curves),
            "chosen_by": score,
            "validation": fmean(each[score].max() for each in curves),
        }
    )


def _course(recipe: dict[str, Any], curves: list[pd.DataFrame]) -> dict[str, object]:
    return {
        "start": {"none": "random"}.get(recipe["init"], Path(recipe["init"]).name),
        **{key: recipe[key] for key in ("optimizer", "batch", "epochs")},
        "highest_lr": curves[0]["lr"].max(),
        "lowest_lr": curves[0]["lr"].min(),
        "hours": fmean(each["seconds"].iloc[-1] for each in curves) / 3600,
    }
