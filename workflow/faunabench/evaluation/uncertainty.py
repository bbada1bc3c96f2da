"""Bootstrap intervals, paired tests and breakdowns of methods scored on the same items."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from faunabench.data.statistics import grouped
from faunabench.data.traits import setting
from faunabench.evaluation.pooling import Results

RESAMPLES = 2000
FEWEST_SWAPS = 10_000
SWAPS_PER_PAIR = 50  # lets Holm's p reach 1/50, however many pairs there are
_BATCH = 100  # resamples or swaps worked on at a time
_ROUNDING = 1e-9
_LIMITS = {"MOTA": (-np.inf, 100), "IDSW": (0, np.inf)}  # other scores lie from 0 to 100

Pair = tuple[str, str]


def compare(
    results: Mapping[str, Results], units: list[str], traits: list[Mapping[str, str]], seed: int
) -> dict[str, pd.DataFrame]:
    """The tables `intervals`, `pairs` and `groups`.

    `units` and `traits` have an entry for each item. Items that depend on each other, such as the
    frames of one video, name the same unit and are resampled together.
    """
    unit = np.unique(units, return_inverse=True)[1]
    count, random = len(set(units)), np.random.default_rng(seed)
    draws = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    resampled = {
        label: pd.concat(pd.DataFrame(each.scores(part[:, unit])) for part in _batches(draws))
        for label, each in results.items()
    }
    intervals = []
    for label, each in results.items():
        for metric, value in each.values.items():
            ends = _interval(value, resampled[label][metric], count, _LIMITS.get(metric, (0, 100)))
            intervals.append([label, metric, value, *ends])

    metric = next(iter(each.values))
    ranked = sorted(results, key=lambda label: -results[label].values[metric])
    pairs, gaps = list(combinations(ranked, 2)), []
    for better, worse in pairs:
        gap = results[better].values[metric] - results[worse].values[metric]
        ends = _interval(
            gap, resampled[better][metric] - resampled[worse][metric], count, (-100, 100)
        )
        gaps.append([better, worse, metric, gap, *ends])
    p = _p_values(results, pairs, unit, random)
    return {
        "intervals": pd.DataFrame(intervals, columns=["label", "metric", "value", "low", "high"]),
        "pairs": pd.DataFrame(
            gaps, columns=["better", "worse", "metric", "difference", "low", "high"]
        ).assign(p=p, p_holm=holm(p)),
        "groups": _groups(results, traits),
    }


def holm(p: np.ndarray) -> np.ndarray:
    """Adjust p-values so that the chance of any false finding among them stays at the level."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _interval(
    value: float, resampled: pd.Series, units: int, limits: tuple[float, float]
) -> np.ndarray:
    """Student's 95% interval on the bootstrap's standard error; NaN on one unit.

    Percentiles of the resamples would be far too close together on few units.
    """
    error = resampled.std() * np.sqrt(units / max(units - 1, 1))
    return np.clip(value + error * stdtrit(units - 1, [0.025, 0.975]), *limits)


def _p_values(
    results: Mapping[str, Results], pairs: list[Pair], unit: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """How often two methods lie as far apart when they swap their results on some of the units."""
    count = unit.max() + 1
    if count < 2 or not pairs:
        return np.full(len(pairs), np.nan)
    tallies = {}
    for label, each in results.items():
        tallies[label] = np.zeros((count, *each.tallies.shape[1:]))
        np.add.at(tallies[label], unit, each.tallies)

    def gaps(swaps: np.ndarray) -> np.ndarray:
        given = {label: np.tensordot(swaps, each, 1) for label, each in tallies.items()}
        kept = {label: each.sum(axis=0) - given[label] for label, each in tallies.items()}
        return np.array(
            [
                results[a].merit(kept[a] + given[b]) - results[b].merit(kept[b] + given[a])
                for a, b in pairs
            ]
        )

    swaps = _swaps(count, max(FEWEST_SWAPS, SWAPS_PER_PAIR * len(pairs)), random)
    observed = gaps(swaps[:1])
    as_far = sum((abs(gaps(part)) >= observed - _ROUNDING).sum(axis=1) for part in _batches(swaps))
    return np.asarray(as_far) / len(swaps)


def _swaps(units: int, most: int, random: np.random.Generator) -> np.ndarray:
    """(k, units) of 0 and 1, from no swap at all: every choice, or `most` at random.

    A choice and its opposite give the same gap, so the last unit never swaps.
    """
    if (choices := 2 ** int(units - 1)) <= most:
        return np.arange(choices)[:, None] >> np.arange(units) & 1
    swaps = random.integers(2, size=(most, units), dtype=np.uint8)
    swaps[0] = swaps[:, -1] = 0
    return swaps


def _batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + _BATCH].astype(float) for start in range(0, len(rows), _BATCH))


def _groups(results: Mapping[str, Results], traits: list[Mapping[str, str]]) -> pd.DataFrame:
    """Scores on the items of each setting and of each pen, where those are known."""
    items = np.arange(len(traits))
    known = {"setting": list(map(setting, traits)), "pen": [row.get("pen") for row in traits]}
    groups = [
        (trait, group, members)
        for trait, values in known.items()
        for group, members in grouped(items, values.__getitem__).items()
        if group
    ]
    rows = [
        [label, trait, group, len(members), *(score[0] for score in scores.values())]
        for label, each in results.items()
        for trait, group, members in groups
        for scores in [each.scores(np.isin(items, members)[None].astype(float))]
    ]
    metrics = next(iter(results.values())).values
    return pd.DataFrame(rows, columns=["label", "trait", "group", "count", *metrics])
