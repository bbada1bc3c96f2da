"""HOTA, CLEAR and identity scores. They equal TrackEval's, but work on overlapping boxes alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from faunabench.common.pairs import best_pairs
from faunabench.data.boxes import Boxes
from faunabench.evaluation.overlap import EPSILON, MATCH_IOU, Overlaps, find_overlaps

COUNTS_VERSION = 1
THRESHOLDS = np.arange(0.05, 0.99, 0.05) - EPSILON  # HOTA's, on IoU, allowing for rounding

Sums = dict[str, Any]  # they add up over sequences; HOTA's have a value for each threshold


def score_sequences(pairs: Mapping[str, tuple[Boxes, Boxes]]) -> dict[str, Any]:
    """Score paired truth and tracks: `{"combined": {...}, "sequences": {NAME: {...}}}`.

    Ratios are in percent. The combined row pools counts; it is not a mean over sequences.
    Under `"counts"` is what else it takes to pool any other choice of sequences.
    """
    sums = {name: _sums(*pair) for name, pair in pairs.items()}
    sequences = {name: _summary(each) for name, each in sums.items()}
    for row in sequences.values():
        row["MOTA"] *= row["GT_Dets"] > 0  # TrackEval leaves it at 0 for a sequence without truth
    return {
        "combined": _pooled(sums.values()),
        "sequences": sequences,
        "counts": {
            "version": COUNTS_VERSION,
            "sequences": {name: _for_pooling(each) for name, each in sums.items()},
        },
    }


def pooled_scores(pairs: Iterable[tuple[Boxes, Boxes]]) -> dict[str, float]:
    return _pooled(_sums(*pair) for pair in pairs)


def _pooled(parts: Iterable[Sums]) -> dict[str, float]:
    total: Any = Counter()
    for sums in parts:
        total.update(sums)
    return _summary(total)


def _sums(truth: Boxes, tracks: Boxes) -> Sums:
    overlaps = find_overlaps(truth, tracks)
    (_, animals, true_lengths), (_, ids, lengths) = (
        np.unique(each.ids, return_inverse=True, return_counts=True) for each in (truth, tracks)
    )
    # A couple is an animal and a track that ever overlap.
    keys = animals[overlaps.true_rows] * len(lengths) + ids[overlaps.track_rows]
    keys, couples = np.unique(keys, return_inverse=True)
    members = np.divmod(keys, max(1, len(lengths)))

    together = np.bincount(couples[overlaps.ious >= MATCH_IOU], minlength=len(keys))
    return {
        **_hota(overlaps, couples, true_lengths[members[0]], lengths[members[1]]),
        **_clear(overlaps.select(overlaps.ious >= MATCH_IOU - EPSILON), animals, ids),
        "IDTP": int(together[best_pairs(*members, together)].sum()),
        "IDs": len(lengths),
        "GT_IDs": len(true_lengths),
        "Dets": len(tracks),
        "GT_Dets": len(truth),
    }


def _hota(
    overlaps: Overlaps, couples: np.ndarray, true_lengths: np.ndarray, lengths: np.ndarray
) -> Sums:
    """Each frame favours the couples that align over the whole video. Lengths are by couple."""
    ious, both, levels = overlaps.ious, true_lengths + lengths, len(THRESHOLDS) + 1
    rivals = overlaps.rivalry(ious) - ious
    shared = np.bincount(couples, ious / np.where(rivals > EPSILON, rivals, np.inf), len(both))
    chosen = overlaps.best((shared / (both - shared))[couples] * ious)
    reached = np.searchsorted(THRESHOLDS, ious[chosen], side="right")

    def at_each_threshold(by_level: np.ndarray) -> np.ndarray:
        return by_level[..., ::-1].cumsum(axis=-1)[..., -2::-1]

    cells = np.bincount(couples[chosen] * levels + reached, minlength=len(both) * levels)
    hits = at_each_threshold(cells.reshape(-1, levels)).T
    return {
        "hits": hits.sum(axis=1),
        "AssA": (hits**2 / (both - hits)).sum(axis=1),
        "AssRe": (hits**2 / true_lengths).sum(axis=1),
        "AssPr": (hits**2 / lengths).sum(axis=1),
        "LocA": at_each_threshold(np.bincount(reached, ious[chosen], levels)),
    }


def _clear(close: Overlaps, animals: np.ndarray, ids: np.ndarray) -> Sums:
    active = np.diff(close.truth.offsets) * np.diff(close.tracks.offsets) > 0
    animal, track = animals[close.true_rows], ids[close.track_rows]
    chosen = close.loyal(animals, ids)
    order = np.flatnonzero(chosen)[np.argsort(animal[chosen], kind="stable")]
    clock = np.repeat(active.cumsum(), np.diff(close.offsets))[order]
    same_animal = np.diff(animal[order]) == 0
    return {
        "matches": len(order),
        "MOTP": close.ious[chosen].sum(),
        "IDSW": int((same_animal & (np.diff(track[order]) != 0)).sum()),
        "Frag": int((same_animal & (np.diff(clock) > 1)).sum()),
    }


def _summary(sums: Sums) -> dict[str, float]:
    def share(part: Any, whole: Any) -> Any:
        return part / np.maximum(1, whole)

    true, found, hits, matches = (sums[key] for key in ("GT_Dets", "Dets", "hits", "matches"))
    detection, association = share(hits, true + found - hits), share(sums["AssA"], hits)
    ratios = {
        "HOTA": np.sqrt(detection * association),
        "DetA": detection,
        "AssA": association,
        "MOTA": share(2 * matches - found - sums["IDSW"], true),
        "IDF1": share(sums["IDTP"], (true + found) / 2),
        "DetRe": share(hits, true),
        "DetPr": share(hits, found),
        "AssRe": share(sums["AssRe"], hits),
        "AssPr": share(sums["AssPr"], hits),
        "LocA": np.where(hits > 0, share(sums["LocA"], hits), 1),
        "MOTP": share(sums["MOTP"], matches),
        "IDR": share(sums["IDTP"], true),
        "IDP": share(sums["IDTP"], found),
    }
    counts = {"IDSW": sums["IDSW"], "Frag": sums["Frag"]}
    counts |= {"CLR_FP": found - matches, "CLR_FN": true - matches}
    counts |= {key: sums[key] for key in ("IDs", "GT_IDs", "Dets", "GT_Dets")}
    return {name: 100 * float(np.mean(each)) for name, each in ratios.items()} | counts


def _for_pooling(sums: Sums) -> dict[str, Any]:
    hits = sums["hits"].astype(float)
    arrays = {
        "HOTA_TP": hits,
        "HOTA_FN": sums["GT_Dets"] - hits,
        "HOTA_FP": sums["Dets"] - hits,
        "AssA": sums["AssA"] / np.maximum(1, hits),
    }
    return {name: each.tolist() for name, each in arrays.items()} | {"IDTP": sums["IDTP"]}
