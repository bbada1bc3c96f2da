"""Which job's output each cell of a table was read from."""

from collections.abc import Mapping
from typing import Any

from faunabench.reporting.outline import Outline, Run
from faunabench.reporting.table import Table

_WHOLE = {
    "image_splits": "statistics/images",
    "image_sources": "statistics/images",
    "videos": "statistics/sequences",
    "detector_pairs": "comparisons/detectors",
    "detector_groups": "comparisons/detectors",
    "image_budget": "image_budget/summary",
    "lapses": "lapses",
    "events": "events",
    "totals": "events",
}
_TIMINGS = ("ms_per_image", "million_parameters", "timed_on")


def origin(
    outlines: Mapping[str, Outline], table: Table, row: Mapping[str, Any], column: str, kind: str
) -> str | None:
    """A path below the study's folder; None for a published value.

    `outlines` has the study's under "", and that of any unseen footage under "unseen/".
    """
    name, interval = table.source or table.name, kind == "95% interval"
    if kind == "published":
        return None
    match name:
        case "video_splits":
            return "unseen/" * (row["split"] == "unseen") + "statistics/sequences"
        case "animals":
            return f"animals/{row['video']}"
        case "training":
            return f"models/{row['detector']}/curves.csv"
        case "tracker_training":
            trainings = {(t.recipe["name"], t.setup): t for t in outlines[""].trainings}
            return f"{trainings[row['model'], row['setup']].folders[0]}/curves.csv"
        case "detectors" if interval:
            return "comparisons/detectors"
        case "detectors":
            return (
                f"{'timings' if column in _TIMINGS else 'scores/detectors'}/{row['detector']}.json"
            )
        case "tracker_pairs":
            return f"comparisons/trackers/{row['detections']}"
        case "trackers" | "sequences" | "stitching" | "tracker_groups" | "unseen":
            home = "unseen/" * (name == "unseen")
            run = _run(outlines[home], row)
            if interval or name == "tracker_groups":
                return f"{home}comparisons/trackers/{outlines[home].compared_on(run)}"
            return f"{home}scores/trackers/{run.folder}.json"
    return _WHOLE[name]


def _run(outline: Outline, row: Mapping[str, Any]) -> Run:
    def fits(run: Run) -> bool:
        if "stitched" in row:
            return run.plain.name == row["tracker"] and run.stitched == (row["stitched"] == "yes")
        return run.name == row["tracker"]

    keys = row["detections"], row["preset"]
    return next(run for run in outline.runs if (run.detections, run.preset) == keys and fits(run))
