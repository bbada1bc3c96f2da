"""Compare each tracker, under `--preset pigbench`, with boxmot 11.0.6. Fails if they differ.

Both sides get the same detections and the same simulated embeddings.
"""

import os
import sys
from dataclasses import replace

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from boxmot11 import SHARED, TRACKERS, Case, make_case, paper_values, run_boxmot11
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from tabulate import tabulate

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences
from faunabench.evaluation.pairing import pair
from faunabench.evaluation.tracks import score_sequences
from faunabench.tracking.cues.camera import estimate_motion
from faunabench.tracking.method import Cues
from faunabench.tracking.methods import METHODS

MAX_SCORE_GAP, MIN_SAME_ROWS = 0.05, 99.9  # percent
SAME_BOX = 0.01  # pixels, the precision of a MOTChallenge file
# Paths that the paper's values leave unused, tried under a shaking camera.
VARIANTS = [
    ("botsort", {}),
    ("botsort", {"fuse_first_associate": True, "proximity_thresh": 0.9}),
    ("imprassoc", {"with_reid": False}),
    ("strongsort", {"skip_first_warp": False, "nn_budget": 7}),
    ("deepocsort", {"cmc_method": "sof", "aw_off": True}),
    ("ocsort", {"use_byte": False, "min_hits": 3, "inertia": 0.4}),
    *(("ocsort", {"asso_func": kind}) for kind in ("hmiou", "giou", "diou")),
]

Group = list[tuple[Sequence, Case]]


def stored(name: str, file: str = "det.txt") -> Group:
    group = []
    for sequence in find_sequences(SHARED / "data" / name):
        detections = read_mot(SHARED / "data" / name / sequence.name / "det" / file)
        group.append((sequence, make_case(sequence.truth(), detections)))
    return group


def panned() -> Group:
    """A 768 px window that swings over the video, by up to 19 px a frame."""
    [sequence] = find_sequences(SHARED / "data/videos/three_flies")
    truth = sequence.truth()
    phase = np.arange(truth.n_frames)[:, None] * [0.15, 0.1]
    corners = (128 + 125 * np.sin(phase)).astype(int)
    frames = [
        frame[y : y + 768, x : x + 768]
        for frame, (x, y) in zip(sequence.frames(), corners, strict=True)
    ]
    shift = np.pad(corners, ((0, 0), (0, 2)))[truth.frames - truth.first_frame]
    truth = replace(truth, xywh=truth.xywh - shift)
    scores = np.random.default_rng(0).uniform(0.7, 1, len(truth))
    return [(sequence, make_case(truth, replace(truth, scores=scores), frames=np.array(frames)))]


def shaken() -> Group:
    """Real boxes with simulated warps that shift, turn and zoom."""
    [sequence] = find_sequences(SHARED / "data/dancetrack/dancetrack0094")
    detections = sequence.detections()
    rng = np.random.default_rng(0)
    zoom, turn, x, y = rng.normal([1, 0, 0, 0], [0.002, 0.002, 3, 3], (detections.n_frames, 4)).T
    warps = np.stack([zoom, -turn, x, turn, zoom, y], axis=1).reshape(-1, 2, 3)
    return [(sequence, make_case(sequence.truth(), detections, warps=warps))]


def track(tracker: str, values: dict, case: Case) -> Boxes:
    method, warps = METHODS[tracker], case.warps
    if case.frames is not None and (motion := method.wants(values).motion):
        warps = estimate_motion(case.frames, case.detections, motion)
    return method.run(case.detections, Cues(case.embeddings, warps), values)


def same_rows(ours: Boxes, theirs: Boxes) -> int:
    """Rows with the same frame, box and score, and the same id under the best renumbering."""
    points = [np.column_stack([b.frames, b.xywh, b.scores]) for b in (ours, theirs)]
    distance, nearest = KDTree(points[1]).query(points[0], p=np.inf)
    ids = [np.unique(boxes.ids, return_inverse=True)[1] for boxes in (ours, theirs)]
    shared = np.zeros([side.max() + 1 for side in ids], int)
    close = distance < SAME_BOX
    np.add.at(shared, (ids[0][close], ids[1][nearest[close]]), 1)
    return shared[linear_sum_assignment(shared, maximize=True)].sum()


def compare(tracker: str, values: dict, group: Group, reference: list[Boxes]) -> dict:
    ours = [track(tracker, values, case) for _, case in group]
    scores = [
        score_sequences(
            {
                sequence.name: pair(sequence, case.truth, tracks)
                for (sequence, case), tracks in zip(group, side, strict=True)
            }
        )["combined"]
        for side in (ours, reference)
    ]
    rows = sum(max(len(a), len(b)) for a, b in zip(ours, reference, strict=True))
    return {
        "rows": rows,
        "same %": 100 * sum(map(same_rows, ours, reference, strict=True)) / rows,
        "HOTA": scores[1]["HOTA"],
        "HOTA gap": scores[0]["HOTA"] - scores[1]["HOTA"],
        "IDF1": scores[1]["IDF1"],
        "IDF1 gap": scores[0]["IDF1"] - scores[1]["IDF1"],
    }


def trials() -> list[tuple[str, str, dict, Group]]:
    groups = {
        "pigs23": stored("pigs23"),
        "dancetrack": stored("dancetrack"),
        "mot17, public": stored("mot17"),
        "mot17, YOLOX": stored("mot17", "det_yolox.txt"),
        "three_flies, panned": panned(),
    }
    shaking = shaken()
    return [
        *((name, tracker, {}, group) for name, group in groups.items() for tracker in TRACKERS),
        *(("dancetrack0094, shaken", *variant, shaking) for variant in VARIANTS),
    ]


def main() -> None:
    planned = trials()
    jobs = [
        (tracker, paper_values(tracker, **changes), case)
        for _, tracker, changes, group in planned
        for _, case in group
    ]
    answers = iter(run_boxmot11(jobs))
    table = []
    for name, tracker, changes, group in planned:
        reference = [next(answers)[0] for _ in group]
        row = compare(tracker, paper_values(tracker, **changes), group, reference)
        gap = max(abs(row["HOTA gap"]), abs(row["IDF1 gap"]))
        agrees = gap <= MAX_SCORE_GAP and row["same %"] >= MIN_SAME_ROWS
        label = " ".join([tracker, *(f"{key}={value}" for key, value in changes.items())])
        table.append({"data": name, "tracker": label, **row, "agrees": "yes" if agrees else "NO"})
    print(tabulate(table, "keys", "github", floatfmt=".3f"))
    if any(row["agrees"] == "NO" for row in table):
        sys.exit("Some results differ from boxmot 11.0.6's.")


if __name__ == "__main__":
    main()
