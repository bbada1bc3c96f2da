"""A study's tables of events, and of what stitching gains."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from faunabench.reporting.outline import Outline
from faunabench.reporting.scores import tracker_scores
from faunabench.reporting.spreadsheets import read_csv

_GAINS = ["HOTA", "IDF1", "MOTA"]
_TOTALS = ["frames", "seconds", "boxes", "tracks"]


def event_tables(folder: Path, outline: Outline) -> Iterator[tuple[str, pd.DataFrame]]:
    if any(run.stitched for run in outline.scored_runs):
        yield "stitching", _stitching(tracker_scores(folder), outline)
    if outline.events:
        events = read_csv(folder / "events/events.csv")
        yield "events", events
        yield "totals", _totals(events)


def wide_box_share(folder: Path) -> float:
    """The percentage of true boxes that the pedestrian filter would drop."""
    events = read_csv(folder / "events/events.csv")
    return float(100 * events["wide_or_small_boxes"].sum() / events["boxes"].sum())


def _stitching(scores: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    rows, by_run = [], dict(zip(outline.scored_runs, scores.to_dict("records"), strict=True))
    for run, row in by_run.items():
        names = {"tracker": run.plain.name, "stitched": "yes" if run.stitched else "no"}
        gains = {f"{name}_gain": row[name] - by_run[run.plain][name] for name in _GAINS}
        rows.append(row | names | (gains if run.stitched else {}))
    shown = ["tracker", "stitched", "detections", "preset", *_GAINS, "data", "notes"]
    return pd.DataFrame(rows, columns=[*shown, *(f"{name}_gain" for name in _GAINS)])


def _totals(events: pd.DataFrame) -> pd.DataFrame:
    sums = events.assign(seconds=events["frames"] / events["fps"])[_TOTALS].sum().round()
    row = {"dataset": "this study", "videos": len(events), "fps": events["fps"].mean(), **sums}
    row |= {f"{name}_per_video": round(sums[name] / len(events), 1) for name in _TOTALS}
    row["percent_whole_tracks"] = 100 * events["whole_tracks"].sum() / sums["tracks"]
    return pd.DataFrame([row | {"data": events["data"].iloc[0]}])
