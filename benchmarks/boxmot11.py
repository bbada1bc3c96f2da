"""Cases to track, and boxmot 11.0.6's answers to them, for the parity check and the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes, to_xywh
from faunabench.evaluation.overlap import overlaps
from faunabench.tracking.methods import METHODS

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PYTHON = Path(os.environ.get("BOXMOT11_PYTHON", ROOT / ".venv-boxmot11/bin/python"))
TRACKERS = [name for name, method in METHODS.items() if method.presets.get("pigbench")]


@dataclass(frozen=True, eq=False)
class Case:
    truth: Boxes
    detections: Boxes
    embeddings: np.ndarray
    frames: np.ndarray | None = None  # from which each side estimates the camera's motion
    warps: np.ndarray | None = None  # or the motion itself


def make_case(truth: Boxes, detections: Boxes, **pixels: np.ndarray) -> Case:
    """Add simulated embeddings: noisy around one vector per true identity, all somewhat alike."""
    rng = np.random.default_rng(0)
    ids = np.unique(truth.ids, return_inverse=True)[1]
    looks = rng.standard_normal((ids.max() + 1, 512), np.float32)
    embeddings = rng.standard_normal((len(detections), 512), np.float32)  # for false alarms
    true_boxes, boxes = truth.xyxy, detections.xyxy
    for index in range(min(truth.n_frames, detections.n_frames)):
        rows, true_rows = detections.rows(index), truth.rows(index)
        iou = overlaps(boxes[rows], true_boxes[true_rows])
        if iou.size:
            found = iou.max(axis=1) >= 0.5
            embeddings[rows][found] = looks[ids[true_rows][iou.argmax(axis=1)[found]]]
    embeddings += rng.standard_normal(512, np.float32)
    embeddings += 0.7 * rng.standard_normal(embeddings.shape, np.float32)
    return Case(truth, detections, embeddings, **pixels)


def paper_values(tracker: str, **changes: object) -> dict:
    method = METHODS[tracker]
    return resolve(tracker, method.parameters, method.presets.get("pigbench", {}), changes)


def run_boxmot11(jobs: list[tuple[str, dict, Case]]) -> list[tuple[Boxes, float, float]]:
    """Return each job's tracks, the CPU seconds of the tracker's updates, and the peak GB."""
    if not PYTHON.exists():
        sys.exit(f"{PYTHON}: not found; `make .venv-boxmot11` builds that environment")
    with tempfile.TemporaryDirectory() as scratch:
        listing = []
        for number, (tracker, values, case) in enumerate(jobs):
            file = Path(scratch, f"case{id(case)}.npz")
            if not file.exists():
                _save(file, case)
            listing.append(
                {
                    "tracker": tracker,
                    "values": values,
                    "min_score": 0.5 if tracker == "strongsort" else 0.1,  # as PigBench's runner
                    "case": str(file),
                    "output": f"{scratch}/{number}.npz",
                }
            )
        Path(scratch, "jobs.json").write_text(json.dumps(listing))
        worker = Path(__file__).with_name("boxmot11_worker.py")
        subprocess.run([PYTHON, worker, f"{scratch}/jobs.json"], check=True, stdout=sys.stderr)
        return [_load(job["output"], case) for job, (*_, case) in zip(listing, jobs, strict=True)]


def _save(file: Path, case: Case) -> None:
    found = case.detections
    arrays = {
        "offsets": found.offsets,
        "detections": np.column_stack([found.xyxy, found.scores, np.zeros(len(found))]),
        "embeddings": case.embeddings,
        "frames": case.frames,
        "warps": case.warps,
    }
    np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


def _load(file: str, case: Case) -> tuple[Boxes, float, float]:
    with np.load(file) as result:
        rows, cost = result["rows"], result["cost"].tolist()
    first = case.detections.first_frame
    tracks = Boxes.from_rows(
        rows[:, 0] + first,
        to_xywh(rows[:, 1:5]),
        rows[:, 5],
        rows[:, 6],
        first_frame=first,
        n_frames=case.detections.n_frames,
    )
    return tracks, *cost
