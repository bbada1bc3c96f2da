"""Time the trackers on one core: against peers, as a whole command, and at scale.

Name some of `speed`, `command`, `scale` and `longterm` to run only those. All times are CPU times.
"""

import os
import sys

os.environ["OMP_NUM_THREADS"] = "1"

import itertools
import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import scale
from boxmot11 import SHARED, TRACKERS, Case, make_case, paper_values, run_boxmot11
from identity_set import make_identity_set
from peers import time_boxmot, time_trackers
from process import measure
from tabulate import tabulate

from faunabench.common.files import read_json
from faunabench.common.parameters import resolve
from faunabench.data.sequences import find_sequences
from faunabench.data.simulate import simulate
from faunabench.data.simulated.arena import Arena
from faunabench.tracking.method import Cues
from faunabench.tracking.methods import METHODS

SCENES = [(25, 20_000), (500, 1_000), (500, 10_000), (10, 100_000), (10, 1_000_000)]


def speed(scratch: Path) -> list[dict]:
    """Frames a second on 23 pigs. Targets: 50 times boxmot 11.0.6, 10 times the best other peer."""
    [sequence] = find_sequences(SHARED / "data/pigs23")
    detections = sequence.detections()
    still = np.tile(np.eye(2, 3), (detections.n_frames, 1, 1))
    case = make_case(sequence.truth(), detections, warps=still)
    answers = run_boxmot11([(name, paper_values(name), case) for name in TRACKERS])
    old = {name: seconds for name, (_, seconds) in zip(TRACKERS, answers, strict=True)}
    table = []
    for name, method in scale.ONLINE.items():
        settings = resolve(name, method.parameters), paper_values(name)
        ours = max(time_ours(name, values, case) for values in settings)
        peers = {
            "trackers": time_trackers(name, detections),
            "boxmot 25": time_boxmot(name, case, "python"),
            "its C++": time_boxmot(name, case, "cpp"),
        }
        best = min(filter(None, peers.values()), default=None)
        times = {"faunabench": ours, "boxmot 11.0.6": old.get(name), **peers}
        table.append(
            {
                "tracker": name,
                **{who: taken and detections.n_frames / taken for who, taken in times.items()},
                "x boxmot 11.0.6": old.get(name) and old[name] / ours,
                "x best other": best and best / ours,
            }
        )
    return table


def command(scratch: Path) -> list[dict]:
    """`faunabench track` on the identity set. Target: 10 times `trackers`' ByteTrack loop."""
    sequences = make_identity_set(scratch / "in", 1)
    peer = sum(time_trackers("bytetrack", sequence.detections()) for sequence in sequences)
    table = []
    for name in ("bytetrack", "ocsort", "botsort", "cbiou"):
        _, *runs = (track(scratch / "in", name, scratch / "out")[0] for _ in range(4))
        ours = statistics.median(runs)  # of those after the first, which may have to compile
        table.append(
            {"tracker": name, "command, s": ours, "peer's loop, s": peer, "x": peer / ours}
        )
    return table


def at_scale(scratch: Path) -> list[dict]:
    """Microseconds a box, and peak GB, on simulated scenes. Targets: level, and under 2 GB."""
    table = []
    for animals, n_frames in SCENES:
        n_boxes = scale.save_scene(scratch, animals, n_frames)
        _, peak, printed = measure(scale.__file__, scratch)
        seconds, command_peak = track(scratch, "bytetrack", scratch / "out")
        table.append(
            {
                "animals x frames": f"{animals} x {n_frames:,}",
                **{name: 1e6 * taken / n_boxes for name, taken in json.loads(printed).items()},
                "GB": peak,
                "command": 1e6 * seconds / n_boxes,
                "command, GB": command_peak,
            }
        )
    return table


def longterm(scratch: Path) -> list[dict]:
    """`faunabench track --tracker longterm` on 25 simulated animals. Targets: 3 s, 13x, 2 GB."""
    table = []
    for scene, n_frames in itertools.product(("circling", "arena"), (12_000, 120_000)):
        folder, source = scratch / f"{scene}{n_frames}", []
        if scene == "circling":
            scale.save_scene(folder, 25, n_frames)
        else:  # its first video has 29% fewer wasps than the average
            simulate(folder, 1, n_frames, 35, 0, Arena(jumps=n_frames // 3000), film=False)
            source = ["--oracle"]
        runs = []
        for _ in range(3):
            used = track(folder, "longterm", folder / "out", "--animals=25", *source)
            [record] = read_json(folder / "out/run.json")["sequences"].values()
            runs.append((record["seconds"], *used))
        row = dict(zip(("tracker, s", "command, s", "GB"), np.median(runs, axis=0), strict=True))
        table.append({"scene": scene, "frames": n_frames, **row})
    return table


def time_ours(name: str, values: dict, case: Case) -> float:
    """The median of several runs, so not the first, which loads the compiled code."""
    times = []
    for _ in range(9):
        start = time.process_time()
        METHODS[name].run(case.detections, Cues(case.embeddings, case.warps), values)
        times.append(time.process_time() - start)
    return statistics.median(times)


def track(sequences: Path, name: str, output: Path, *options: str) -> tuple[float, float]:
    arguments = sequences, "--tracker", name, "-o", output, *options
    return measure("-m", "faunabench", "track", *arguments)[:2]


PARTS = {
    "speed": (speed, ",.0f"),
    "command": (command, ".2f"),
    "scale": (at_scale, ".2f"),
    "longterm": (longterm, ".2f"),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    for part, digits in map(PARTS.get, sys.argv[1:] or PARTS):
        with tempfile.TemporaryDirectory() as folder:
            rows = tabulate(part(Path(folder)), "keys", "github", floatfmt=digits, missingval="-")
        print(f"\n{part.__doc__}\n\n{rows}", flush=True)
