"""How well `longterm` keeps identities. Name some of the sections to run only those."""

import itertools
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from identity_set import SHARED, make_identity_set
from scipy.optimize import linear_sum_assignment

from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences
from faunabench.data.simulate import simulate
from faunabench.data.simulated.arena import Arena
from faunabench.evaluation.events import identity_counts
from faunabench.evaluation.overlap import overlaps
from faunabench.evaluation.pairing import pair
from faunabench.tracking.cues.patches import Patches
from faunabench.tracking.method import Cues
from faunabench.tracking.methods import METHODS
from faunabench.tuning.hota import pooled_hota, renumbered

SCRATCH = tempfile.TemporaryDirectory()
SEEDS = (1, 2, 3)
ABLATIONS = {
    "defaults": {},
    "no count": {"animals": None},
    "one round": {"rounds": 1},
    "no swaps": {"passes": 0},
    "no hindsight": {"hindsight": 0},
    "no duplicate cost": {"duplicate_cost": 0},
    "no smoothing": {"smooth": False},
    "no filling": {"fill": False},
}
GRID = {"hindsight": (0, 0.5, 2), "duplicate_cost": (0, 14), "rounds": (2, 3)}


def track(sequence: Sequence, detections: Boxes | None = None, name: str = "longterm", **changes):
    cues = Cues(changes.pop("embeddings", None), animals=changes.pop("animals", sequence.animals))
    values = resolve(name, METHODS[name].parameters, changes)
    return METHODS[name].run(detections or sequence.detections(), cues, values)


def idf1(sequence: Sequence, tracks: Boxes) -> float:
    truth, tracks = pair(sequence, sequence.truth(), tracks)
    [(right, total)] = identity_counts(truth, tracks, np.array([truth.n_frames]))
    return 100 * right / total


def hota(sequences: list[Sequence], tracks: list[Boxes]) -> float:
    pairs = (pair(each, each.truth(), own) for each, own in zip(sequences, tracks, strict=True))
    return pooled_hota([(renumbered(truth), renumbered(own)) for truth, own in pairs])


@cache
def cases(seed: int) -> list[Sequence]:
    return make_identity_set(Path(SCRATCH.name, str(seed)), seed)


def identity_scores(seed: int, **changes: Any) -> pd.Series:
    return pd.Series({each.name: idf1(each, track(each, **changes)) for each in cases(seed)})


def dance_scores(**changes: Any) -> pd.Series:
    dances = find_sequences(SHARED / "data/dancetrack")
    return pd.Series({each.name: hota([each], [track(each, **changes)]) for each in dances})


def best_peer(table: str, score: str) -> pd.Series:
    return pd.read_csv(SHARED / f"baselines/{table}.tsv", sep="\t").groupby("sequence")[score].max()


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean().to_frame("mean").T])


def closed() -> pd.DataFrame:
    """IDF1 on the identity set. The peer is the best of each case, on seed 1."""
    scores = {f"seed {seed}": identity_scores(seed) for seed in SEEDS}
    return with_mean(pd.DataFrame({"best peer": best_peer("identity", "IDF1"), **scores}))


def dances() -> pd.DataFrame:
    """HOTA on DanceTrack's real detections, without a count."""
    table = pd.read_csv(SHARED / "baselines/dancetrack.tsv", sep="\t")
    each = table.pivot(index="sequence", columns=["tracker", "lost_frames"], values="HOTA")
    peers = {"best peer": each[each.mean().idxmax()], "best of each": each.max(axis=1)}
    return with_mean(pd.DataFrame(peers | {"longterm": dance_scores()}))


def open_sets() -> pd.DataFrame:
    """HOTA where animals or people come and go."""
    sources = {
        "mot17": lambda each: read_mot(each.path / "det/det_yolox.txt"),
        "bee24": lambda each: each.detections(oracle=True),
    }
    table: dict[str, dict[str, float]] = {"bytetrack": {}, "longterm": {}}
    for (folder, source), name in itertools.product(sources.items(), table):
        sequences = find_sequences(SHARED / "data" / folder)
        tracks = [track(each, source(each), name) for each in sequences]
        for each, own in zip(sequences, tracks, strict=True):
            table[name][each.name] = hota([each], [own])
        table[name][f"{folder}, pooled"] = hota(sequences, tracks)
    return pd.DataFrame(table)


def ablation() -> pd.DataFrame:
    """Mean IDF1 on the identity set (seed 1), and mean HOTA on DanceTrack."""
    rows = {
        name: {"IDF1": identity_scores(1, **changes).mean(), "HOTA": dance_scores(**changes).mean()}
        for name, changes in ABLATIONS.items()
    }
    return pd.DataFrame(rows).T


def species() -> pd.DataFrame:
    """Each species' mean IDF1 (seed 1), with the parameters that are best on the other two."""
    grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    scores = pd.DataFrame([identity_scores(1, **changes) for changes in grid]).T
    peer, kinds, rows = best_peer("identity", "IDF1"), scores.index.str.extract(r"(\D+)")[0], {}
    for kind in kinds.unique():
        own = scores.index[kinds == kind]
        ours, theirs = scores.loc[own, scores.drop(own).mean().idxmax()].mean(), peer[own].mean()
        rows[kind] = {
            "longterm": ours,
            "best peer": theirs,
            "errors": (100 - ours) / (100 - theirs),
        }
    return pd.DataFrame(rows).T


def true_animal(truth: Boxes, detections: Boxes, frame: int, x: float, y: float) -> int:
    """The animal that the detection centred there is matched to, or -1."""
    true, found = (each.rows(frame - each.first_frame) for each in (truth, detections))
    low, size = detections.xywh[found, :2], detections.xywh[found, 2:]
    true_low, true_size = truth.xywh[true, :2], truth.xywh[true, 2:]
    iou = overlaps(np.c_[low, low + size], np.c_[true_low, true_low + true_size])
    row = np.hypot(*(low + size / 2 - (x, y)).T).argmin()
    column = dict(zip(*linear_sum_assignment(-iou), strict=True)).get(row)
    return -1 if column is None or iou[row, column] < 0.5 else truth.ids[true][column]


def count_wrong_joins(sequences: list[Sequence]) -> dict[str, float]:
    counts = np.zeros(3)
    for each in sequences:
        truth, detections = each.truth(), each.detections()
        joins = track(each, detections).joins
        first, second = (
            np.array([true_animal(truth, detections, *sighting) for sighting in ends.tolist()])
            for ends in (joins[[f"{e}_frame", f"{e}_x", f"{e}_y"]] for e in ("from", "to"))
        )
        wrong = (first != second) & (np.minimum(first, second) >= 0)
        counts += len(joins), wrong.sum(), wrong[: len(joins) // 10].sum()
    return {"joins": counts[0], "wrong": counts[1], "in the tenth, %": 100 * counts[2] / counts[1]}


def confidence() -> pd.DataFrame:
    """Wrong joins connect two animals. How many lie in each case's least confident tenth?"""
    sets = {f"seed {seed}": cases(seed) for seed in SEEDS}
    sets["dances"] = find_sequences(SHARED / "data/dancetrack")
    return pd.DataFrame({name: count_wrong_joins(each) for name, each in sets.items()}).T


def appearance() -> pd.DataFrame:
    """Mean IDF1 in three simulated arenas, by the contrast of the marks in grey levels."""
    rows = {}
    for marks in (0, 10):
        folder, scores = Path(SCRATCH.name, f"marks{marks}"), []
        simulate(folder, 3, 1500, 21, 0, replace(Arena(960, jumps=12), marks=marks))
        for each in find_sequences(folder):
            boxes = each.detections(oracle=True)
            patches = np.concatenate(list(Patches().embed(each.frames(), boxes)))
            scores.append([idf1(each, track(each, boxes, embeddings=e)) for e in (None, patches)])
        rows[marks] = pd.DataFrame(scores, columns=["motion alone", "with appearance"]).mean()
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    sections = closed, dances, open_sets, ablation, species, confidence, appearance
    for section in sections:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(section.__doc__, section().to_markdown(floatfmt=".2f"), "", sep="\n", flush=True)
