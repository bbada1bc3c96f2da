"""Trackers, stitching and tuning. No side estimates the camera's motion."""

import logging
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd
lazy import supervision
lazy import torch
lazy import trackers
lazy from boxmot import create_tracker, structures
lazy from boxmot.trackers import TrackerSpec
lazy from boxmot.trackers.registry import supported_native_trackers
lazy from boxmot.utils import logger
lazy from boxmot11 import TRACKERS, make_case, paper_values, run_boxmot11
lazy from trackers.tune import Tuner

from races.analysis import trackevals_runner
from races.race import Cost, Race, around, call, command, script
lazy import faunabench
lazy from faunabench.data.sequences import find_sequences
lazy from faunabench.tracking.catalog import find_tracker
lazy from faunabench.tracking.cues.supply import CueSupply
lazy from faunabench.tracking.settings import choose_settings
lazy from faunabench.tuning.objective import Case, Objective
lazy from races import inputs

IN_TRACKERS = {
    "bytetrack": lambda: trackers.ByteTrackTracker(),
    "ocsort": lambda: trackers.OCSORTTracker(),
    "botsort": lambda: trackers.BoTSORTTracker(enable_cmc=False),
    "cbiou": lambda: trackers.CBIoUTracker(),
}
IN_BOXMOT = ("bytetrack", "ocsort", "deepocsort", "strongsort", "botsort")
STILL_CAMERA = {"botsort": (("use_cmc", False),), "deepocsort": (("cmc_off", True),)}
TRIALS = 25
WITH_APPEARANCE = ("deepocsort", "strongsort", "botsort", "imprassoc")


def case_in(folder):
    [sequence] = find_sequences(folder / "videos")
    return make_case(sequence.truth(), sequence.detections())


def track(folder, name):
    table = faunabench.read(folder / "found/pen0.txt")
    embeddings = case_in(folder).embeddings if name in WITH_APPEARANCE else None
    return lambda: faunabench.track(table, name, embeddings=embeddings)


def by_frame(rows):
    """A MOT table's corners and scores."""
    corners = np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]]
    return np.split(corners, np.flatnonzero(np.diff(rows[:, 0])) + 1)


def loop_of_trackers(folder, name):
    frames = [
        supervision.Detections(rows[:, :4], confidence=rows[:, 4])
        for rows in by_frame(np.loadtxt(folder / "found/pen0.txt", delimiter=","))
    ]
    return lambda: list(map(IN_TRACKERS[name]().update, frames))


def files_with_trackers(folder, *names):
    """From each video's table of detections to one of tracks."""

    def work():
        for name in names:
            Path(name).mkdir()
            for file in (folder / "found").iterdir():
                tracker, tables = IN_TRACKERS[name](), []
                for frame, rows in enumerate(by_frame(np.loadtxt(file, delimiter=",")), 1):
                    found = tracker.update(
                        supervision.Detections(rows[:, :4], confidence=rows[:, 4])
                    )
                    xywh, ids = supervision.xyxy_to_xywh(found.xyxy), found.tracker_id
                    tables.append(
                        np.c_[np.full(len(ids), frame), ids, xywh, np.ones((len(ids), 3))][ids >= 0]
                    )
                np.savetxt(Path(name, file.name), np.concatenate(tables), "%.6g", ",")

    return work


def boxmots_tracker(name, backend):
    logger.setLevel(logging.WARNING)
    tracker = create_tracker(TrackerSpec(name, backend, options=STILL_CAMERA.get(name, ())))
    if name == "strongsort":  # which has no option for it
        tracker.cmc = None
    return tracker


def builds_natively(name):
    """boxmot builds its C++ on first use, given CMake, Eigen 3 and OpenCV's headers."""
    try:
        return name in supported_native_trackers() and bool(boxmots_tracker(name, "cpp"))
    except (RuntimeError, FileNotFoundError) as error:
        logging.warning("boxmot's C++ %s is left out: %s", name, error)
        return False


def loop_of_boxmot(folder, name, backend):
    case, needs = case_in(folder), boxmots_tracker(name, backend).requirements
    found = case.detections
    table = np.column_stack([found.xyxy, found.scores, np.zeros(len(found))]).astype(np.float32)
    frames = [table[found.rows(index)] for index in range(found.n_frames)]
    if needs.embeddings:  # which boxmot's faster input, an array, cannot carry
        frames = [
            structures.Detections(
                structures.Boxes(torch.tensor(rows[:, :4])),
                torch.tensor(rows[:, 4]),
                class_ids=torch.zeros(len(rows), dtype=torch.int64),
                sample_id=str(index),
                embeddings=torch.tensor(case.embeddings[found.rows(index)]),
            )
            for index, rows in enumerate(frames)
        ]
    image = np.zeros((8, 8, 3), np.uint8) if needs.frame else None

    def work():
        tracker = boxmots_tracker(name, backend)
        return [tracker.update(frame, image) for frame in frames]

    return work


def old_boxmot(name):
    def side(folders):
        jobs = [(name, paper_values(name), case_in(folder)) for folder in folders]
        return [Cost(*cost) for _, *cost in run_boxmot11(jobs)]

    return side


def peers_of(name):
    peers = {"trackers": call(loop_of_trackers, name)} if name in IN_TRACKERS else {}
    if name in TRACKERS:
        peers["boxmot 11"] = old_boxmot(name)
    if name in IN_BOXMOT:
        peers["boxmot 25"] = call(loop_of_boxmot, name, "python")
    if builds_natively(name):
        peers["boxmot 25's C++"] = call(loop_of_boxmot, name, "cpp")
    return peers


def copy_with_pandas(folder):
    return lambda: pd.read_csv(folder / "tracks/pen0.txt").to_csv("out.txt", index=False)


def run_trial(folder, name):
    [sequence], start = (
        find_sequences(folder / "videos"),
        choose_settings(find_tracker(name), "pigbench"),
    )
    objective = Objective(
        name, [Case.of(sequence, sequence.detections(), start, CueSupply(Path()))]
    )
    return lambda: objective(start.values)


def old_trial(name):
    def side(folders):
        parts = zip(old_boxmot(name)(folders), call(trackevals_runner)(folders), strict=True)
        return [Cost(a.seconds + b.seconds, max(a.gigabytes, b.gigabytes)) for a, b in parts]

    return side


def tune_with_trackers(folder, name):
    truth, found = folder / "truth", folder / "found"
    return Tuner(name, truth, found, ["HOTA"], "HOTA", n_trials=TRIALS, seed=0).run


def races():
    video = "{:,} frames", around(600), inputs.herd
    for name in (
        "bytetrack",
        "ocsort",
        "deepocsort",
        "strongsort",
        "botsort",
        "imprassoc",
        "cbiou",
    ):
        yield Race(f"`{name}`", "Python", *video, call(track, name), peers_of(name), 10)
    yield Race("`longterm`", "Python", *video, call(track, "longterm"), peers_of("bytetrack"), 10)
    ours, peer = call(track, "boxmot:bytetrack"), call(loop_of_boxmot, "bytetrack", "python")
    short = "{:,} frames", (60, 600), inputs.herd
    yield Race("`boxmot:bytetrack`", "Python", *short, ours, {"boxmot itself": peer}, None)

    peers = {"trackers": script(files_with_trackers, "bytetrack")}
    for name in ("bytetrack", "longterm"):
        ours = command(f"track {{input}}/videos --tracker {name} -o out")
        yield Race(
            f"`{name}`", "command", "{:,} frames", around(3000), inputs.herd, ours, peers, 10
        )

    floor = {"pandas copying the table": script(copy_with_pandas)}
    ours = command("track {input}/videos --tracker bytetrack -o out")
    crowd = "{:,} animals, 3,000 frames", (50, 500), lambda count: inputs.herd(3000, count)
    yield Race("`bytetrack`, in a crowd", "command", *crowd, ours, floor, None)
    ours = command("stitch {input}/tracks -o out")
    yield Race("Stitching", "command", "{:,} frames", around(6000), inputs.herd, ours, floor, None)

    trial, peers = call(run_trial, "ocsort"), {"boxmot 11 and TrackEval": old_trial("ocsort")}
    video = "{:,} frames", (600, 6000), inputs.herd
    yield Race("A trial of `ocsort`", "Python", *video, trial, peers, 100, slow_peer=True)
    ours = command(f"tune {{input}}/videos --tracker bytetrack --trials {TRIALS} -o out")
    peers = {"trackers' Tuner": script(tune_with_trackers, "bytetrack")}
    video = f"{TRIALS} trials, {{:,}} frames", (200, 2000), inputs.herd
    yield Race("Tuning `bytetrack`", "command", *video, ours, peers, 10, slow_peer=True)
