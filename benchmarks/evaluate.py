"""`faunabench evaluate` beside TrackEval's runner, as whole commands on one core."""

import json
import os
import shutil
import tempfile
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

from boxmot11 import SHARED
from process import measure
from tabulate import tabulate

PIGS = SHARED / "data/pigs23"
COPIES = (1, 10)
# Without its plots and files, which `evaluate` does not make either.
RUNNER = """import os, sys, trackeval
truth, tracks = sys.argv[1:]
dataset = trackeval.datasets.MotChallenge2DBox({
    "GT_FOLDER": truth, "TRACKERS_FOLDER": tracks, "TRACKERS_TO_EVAL": [""], "SKIP_SPLIT_FOL": True,
    "TRACKER_SUB_FOLDER": "", "SEQ_INFO": dict.fromkeys(os.listdir(truth)), "DO_PREPROC": False})
off = "PRINT_RESULTS", "TIME_PROGRESS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"
metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
results, _ = trackeval.Evaluator(dict.fromkeys(off, False)).evaluate([dataset], metrics)
print(100 * results[dataset.get_name()][""]["COMBINED_SEQ"]["pedestrian"]["HOTA"]["HOTA"].mean())"""


def compare(copies: int, scratch: Path) -> dict:
    truth, tracks = scratch / "truth", scratch / "tracks"
    tracks.mkdir()
    for copy in range(copies):
        shutil.copytree(PIGS / "2M30S", truth / f"copy{copy}")
        shutil.copyfile(PIGS / "trackers/published/2M30S.txt", tracks / f"copy{copy}.txt")
    their_time, their_memory, theirs = measure("-c", RUNNER, truth, tracks)
    time, memory, ours = measure("-m", "faunabench", "evaluate", truth, tracks, "--json")
    gap = json.loads(ours)["combined"]["HOTA"] - float(theirs.split()[-1])
    return {
        "sequences": copies,
        "TrackEval (s)": their_time,
        "ours (s)": time,
        "times faster": their_time / time,
        "TrackEval (GB)": their_memory,
        "ours (GB)": memory,
        "same HOTA": "yes" if abs(gap) < 1e-9 else "NO",
    }


if __name__ == "__main__":
    rows = []
    for count in COPIES:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(compare(count, Path(folder)))
    print(f"{__doc__}\n\n{tabulate(rows, 'keys', 'github', floatfmt='.2f')}")
