"""What a tracker asks a person to check, and the answers: joins/, doubts/ and corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_rows, write_text

_ENDS = [f"{end}_{part}" for end in ("from", "to") for part in ("frame", "x", "y")]
JOIN = np.dtype(
    [("frame", int), ("animal", int), ("rival", int), ("confidence", float)]
    + [(name, int if name.endswith("frame") else float) for name in _ENDS]
)
_ROW = "%d,%d,%d,%.6f,%d,%.0f,%.0f,%d,%.0f,%.0f"
_VERDICTS = dict.fromkeys(("yes", "y", "true", "1"), True)
_VERDICTS |= dict.fromkeys(("no", "n", "false", "0"), False)


class Sighting(NamedTuple):
    frame: int
    x: int
    y: int


@dataclass(frozen=True)
class Answer:
    """Whether two sightings are of the same animal."""

    sightings: tuple[Sighting, Sighting]
    same: bool
    source: str  # the file and the line


def read_answers(path: Path) -> tuple[Answer, ...]:
    """The rows of a doubts file in which `same` has been filled in."""
    answers = []
    for number, row in read_rows(path, "same"):
        if "same" not in row:
            continue
        source = f"{path}, line {number}"
        if row["same"].lower() not in _VERDICTS:
            raise InputError(f"{source}: same must be yes or no, not '{row['same']}'")
        try:
            numbers = [int(row[name].removesuffix(".0")) for name in _ENDS]
        except KeyError, ValueError:
            wanted = f"needs a number under each of {', '.join(_ENDS)}, in digits alone"
            raise InputError(f"{source}: {wanted}") from None
        first, second = Sighting(*numbers[:3]), Sighting(*numbers[3:])
        answers.append(Answer((first, second), _VERDICTS[row["same"].lower()], source))
    return tuple(answers)


def find_answers(path: Path, names: Sequence[str]) -> dict[str, tuple[Answer, ...]]:
    """By sequence, from a folder of SEQUENCE.csv, or from the one sequence's file."""
    if path.is_dir():
        files = {name: path / f"{name}.csv" for name in names}
        if not any(file.exists() for file in files.values()):
            raise InputError(f"{path}: holds no {names[0]}.csv, nor that of another sequence")
        return {name: read_answers(file) for name, file in files.items() if file.exists()}
    if len(names) > 1 and path.stem not in names:
        raise InputError(f"{path}: is named after none of the {len(names)} sequences")
    return {path.stem if len(names) > 1 else names[0]: read_answers(path)}


def protect_answers(path: Path, carried: Sequence[Answer]) -> None:
    """Refuse to overwrite a doubts file whose answers would be lost."""
    kept = {answer.sightings for answer in carried}
    if path.exists() and any(answer.sightings not in kept for answer in read_answers(path)):
        raise InputError(f"{path}: holds answers; give it as --corrections, or move it away")


def write_joins(path: Path, joins: np.ndarray) -> None:
    _write(path, "", [_ROW % join for join in joins.tolist()])


def write_doubts(path: Path, doubts: np.ndarray, answers: Sequence[Answer]) -> None:
    """The answers come last, so that the file can serve as the next round's corrections."""
    lines = [_ROW % doubt + "," for doubt in doubts.tolist()]
    for answer in answers:
        ends = ",".join(str(value) for each in answer.sightings for value in each)
        lines.append(f",,,,{ends},{'yes' if answer.same else 'no'}")
    _write(path, ",same", lines)


def _write(path: Path, more_columns: str, lines: list[str]) -> None:
    write_text(path, "\n".join([",".join(JOIN.names or ()) + more_columns, *lines, ""]))
