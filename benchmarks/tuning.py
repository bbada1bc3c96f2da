"""Whether tuned values hold on sequences that were left out."""

import io
import json
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import pandas as pd
from boxmot11 import SHARED

from faunabench.cli.main import main as faunabench
from faunabench.data.sequences import find_sequences

SEEDS = (0, 1, 2)
DANCETRACK = SHARED / "data/dancetrack"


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        halves(Path(scratch))
