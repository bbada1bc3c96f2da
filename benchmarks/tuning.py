"""How fast a tuning trial is, and whether tuned values hold on sequences that were left out.

usage: tuning.py [speed] [halves]     (default: both)
"""

import io
import json
import os
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd
from boxmot11 import SHARED, TRACKERS, make_case, run_boxmot11
from trackeval_peer import trackevals_scores

from faunabench.cli.main import main as faunabench
from faunabench.data.sequences import find_sequences
from faunabench.evaluation.pairing import pair
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cue_names import EMBEDDINGS
from faunabench.tracking.cues.cache import CachedCue
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.settings import Settings, choose_settings
from faunabench.tuning.objective import Case, Objective
from faunabench.tuning.search import Plan, run_trial, search
from faunabench.tuning.space import search_space
from faunabench.tuning.store import TrialStore

COPIES = 6  # of pigs23's 1,260 frames
TIMED = Plan(trials=25, batch=8, seed=0)
SEEDS = (0, 1, 2)
DANCETRACK = SHARED / "data/dancetrack"


def cpu_seconds(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def time_search(objective: Objective, start: Settings, store: TrialStore) -> tuple[float, float]:
    """CPU seconds of the first trial and of the mean one. Both include a share of Optuna's."""
    trials = []

    def run(batch):
        timed = [cpu_seconds(run_trial, objective, store, values) for values in batch]
        trials.extend(seconds for _, seconds in timed)
        return [outcome for outcome, _ in timed]

    space = search_space(start, fixed=(), has_embeddings=True)
    total = cpu_seconds(search, start.values, space, TIMED, store, run)[1]
    return trials[0] + (total - sum(trials)) / len(trials), total / len(trials)


def speed(scratch: Path) -> None:
    """Neither side is charged for start-up or for reading text files."""
    [pigs] = find_sequences(SHARED / "data/pigs23")
    simulated = make_case(pigs.truth(), pigs.detections())
    detections, embeddings = simulated.detections, simulated.embeddings
    copies = [replace(pigs, name=f"copy{k}") for k in range(COPIES)]
    for copy in copies:
        cached = CachedCue(scratch, copy, detections, EMBEDDINGS)
        cached.write_embeddings([embeddings], embeddings.shape[1], "simulated")

    rows = []
    for tracker in TRACKERS:
        start = choose_settings(find_tracker(tracker), "pigbench")
        with redirect_stderr(io.StringIO()):  # it warns that there is no camera motion
            cases = [Case.of(c, detections, start, CueSupply(scratch, scratch)) for c in copies]
        objective = Objective(tracker, cases)
        hota = objective(start.values)  # this compiles
        first, mean = time_search(objective, start, TrialStore(scratch / tracker))

        [(tracks, tracking)] = run_boxmot11([(tracker, start.values, simulated)])
        paired = {"": pair(pigs, simulated.truth, tracks)}
        (scores, _), scoring = cpu_seconds(trackevals_scores, paired)
        tracking, scoring = COPIES * tracking, COPIES * scoring
        rows.append(
            {
                "tracker": tracker,
                "boxmot 11.0.6 (s)": tracking,
                "TrackEval (s)": scoring,
                "our trial (ms)": round(1000 * first),
                "times faster": round((tracking + scoring) / first),
                "mean trial of the search (ms)": round(1000 * mean),
                "same HOTA": "yes" if abs(hota - 100 * scores["HOTA"].mean()) < 0.05 else "NO",
            }
        )
    print(f"\nCPU time of a trial on {COPIES * detections.n_frames} frames of 23 pigs.")
    print(f"Both sides use PigBench's values, which start our search of {TIMED.trials} trials.")
    print(f"The peers run one of the {COPIES} equal sequences; their times are multiplied.\n")
    print(pd.DataFrame(rows).round(1).to_markdown(index=False))


def command(*arguments: object) -> str:
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = faunabench([str(argument) for argument in arguments])
    if status:
        sys.exit(err.getvalue())
    return out.getvalue()


def only(names: list[str]) -> list[str]:
    return [f"--only={name}" for name in names]


def mean_hota(folder: Path, names: list[str], *options: object) -> float:
    """The mean over sequences, as the peers' baseline has it."""
    command("track", DANCETRACK, *only(names), *options, "-o", folder)
    scores = json.loads(command("evaluate", DANCETRACK, folder, *only(names), "--json"))
    assert "tuned_on" not in scores
    return sum(scores["sequences"][name]["HOTA"] for name in names) / len(names)


def halves(scratch: Path) -> None:
    """The sequences, sorted by name, are dealt in turn to halves A and B."""
    names = sorted(sequence.name for sequence in find_sequences(DANCETRACK))
    half = {"A": names[::2], "B": names[1::2]}
    baselines = pd.read_csv(SHARED / "baselines/dancetrack.tsv", sep="\t")
    rows = []
    for tuned_on, scored_on in ("AB", "BA"):
        unseen = half[scored_on]
        there = baselines[baselines.sequence.isin(unseen)]
        peers = there.groupby(["tracker", "lost_frames"]).HOTA.mean()
        for tracker in ("cbiou", "botsort"):
            folder = scratch / tuned_on / tracker
            score = partial(mean_hota, folder / "tracks", unseen, "--tracker", tracker)
            row = {"tuned on": tuned_on, "scored on": scored_on, "tracker": tracker}
            row["defaults"] = score()
            for seed in SEEDS:
                options = "--tracker", tracker, "--seed", seed, "-o", folder
                command("tune", DANCETRACK, *only(half[tuned_on]), *options)
                row[f"seed {seed}"] = score("--params", folder / "best.yaml")
            rows.append(row | {"best peer": peers.max(), "which": "{}, {}".format(*peers.idxmax())})
    print("\nMean HOTA on the half of dancetrack that was not tuned on.\n")
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".2f"))


PARTS = {"speed": speed, "halves": halves}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
