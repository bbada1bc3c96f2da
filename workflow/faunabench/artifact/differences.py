"""Where a recomputed file differs from the published one."""

import csv
import math
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from faunabench.common.files import read_json, read_text

TOLERANCE = 1e-6  # relative; libraries and CPUs round differently


def differences(name: str, published: Path, recomputed: Path) -> Iterator[str]:
    if not recomputed.is_file():
        yield f"{name}: no job of the artifact makes it"
        return
    read = {".csv": _cells, ".json": _values}.get(published.suffix, _lines)
    theirs, ours = dict(read(published)), dict(read(recomputed))
    for place in theirs | ours:
        if not _same(given := theirs.get(place), found := ours.get(place)):
            yield f"{name}, {place}: has {given!r}, but recomputes to {found!r}"


def _cells(path: Path) -> Iterator[tuple[str, str]]:
    rows = list(csv.reader(read_text(path).splitlines()))
    for number, row in enumerate(rows, 1):
        for heading, cell in zip_longest(rows[0], row):
            yield f"line {number} ({row[0] if row else ''}), column {heading}", cell


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    def leaves(place: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from leaves(f"{place}.{key}" if place else str(key), each)
        else:
            yield place, value

    return leaves("", read_json(path))


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    return ((f"line {n}", line) for n, line in enumerate(read_text(path).splitlines(), 1))


def _same(first: Any, second: Any) -> bool:
    try:
        numbers = float(first), float(second)
    except TypeError, ValueError:
        return first == second
    return math.isclose(*numbers, rel_tol=TOLERANCE, abs_tol=1e-9) or all(map(math.isnan, numbers))
