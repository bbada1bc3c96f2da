"""What a rule needs to know of a job, and how its command line is spelt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from faunabench.study import fingerprints
from faunabench.study.plan import Study


@dataclass(frozen=True)
class Job:
    inputs: list[Path]  # made by other jobs
    arguments: list[str]  # for the command, all but its output
    fingerprint: str = ""  # of the user's files that it reads

    def plus(self, *arguments: str, inputs: Iterable[Path] = ()) -> Job:
        return Job([*self.inputs, *inputs], [*self.arguments, *arguments], self.fingerprint)

    def reading(self, *files: Path) -> Job:
        """The same job, rerun when these files of the user's change."""
        return replace(self, fingerprint=self.fingerprint + fingerprints.of_files(files))


def on_sequences(study: Study, names: list[str], *operands: str, **tables: bool) -> Job:
    """A job that reads these sequences. `tables` says which of their files matter to it."""
    footage = study.footage
    assert footage
    fingerprint = footage.fingerprint([study.sequences[name] for name in names], **tables)
    return Job(footage.inputs, [operand(footage.path), *operands], fingerprint)


def options(**values: Any) -> list[str]:
    """A list repeats its option, and None leaves it out. `=` lets a value begin with a dash."""
    return [
        f"--{key.replace('_', '-')}={each}"
        for key, value in values.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]


def assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in sorted(values.items())]


def operand(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
