"""Finished trials on disk, so that a search that was killed can be replayed up to where it stopped.

A trial is one file, named by its objective and its values and renamed into place whole. That needs
no locks, so it is safe on NFS, and two writers of one file can only write the same score.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

from faunabench.common.digests import digest
from faunabench.common.errors import InputError
from faunabench.common.files import read_json, write_json
from faunabench.tracking.method import Values

VERSION = 1


@dataclass(frozen=True)
class Outcome:
    hota: float | None
    error: str | None = None  # why the tracker gave no tracks with these values


@dataclass(frozen=True)
class TrialStore:
    folder: Path  # of one objective

    def read(self, values: Values) -> Outcome | None:
        path = self._path(values)
        if not path.exists():
            return None
        trial = read_json(path)
        version = trial.get("version") if isinstance(trial, dict) else None
        if version != VERSION:
            raise InputError(f"{path}: trial version {version} is unknown; use another --state")
        return Outcome(trial["hota"], trial["error"])

    def write(self, values: Values, outcome: Outcome) -> None:
        write_json(
            self._path(values), {"version": VERSION, **asdict(outcome), "parameters": values}
        )

    def trials(self) -> list[Values]:
        return [read_json(path)["parameters"] for path in sorted(self.folder.glob("*.json"))]

    def _path(self, values: Values) -> Path:
        return self.folder / f"{digest(values)}.json"
