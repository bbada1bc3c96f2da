"""What a rule needs to know of a job, and how its command line is spelt."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from faunabench.common.digests import digest
from faunabench.study import fingerprints
from faunabench.study.plan import Study


@dataclass(frozen=True)
class Job:
    inputs: list[Path]  # made by other jobs
    arguments: list[str]  # for the command, all but its output
    fingerprint: str = ""  # of the user's files that it reads, and of `settings`
    sources: tuple[Path, ...] = ()  # those files, or their folders
    code: tuple[str, ...] = ()  # the implementations that its command chooses: see `study/code.py`
    settings: dict[str, Any] = field(default_factory=dict)  # values that its arguments imply

    def plus(self, *arguments: str, inputs: Iterable[Path] = ()) -> Job:
        return replace(
            self, inputs=[*self.inputs, *inputs], arguments=[*self.arguments, *arguments]
        )

    def knowing(self, fingerprint: str) -> Job:
        return replace(self, fingerprint=self.fingerprint + fingerprint)

    def reading(self, *files: Path) -> Job:
        """The same job, rerun when these files of the user's change."""
        return replace(self, sources=(*self.sources, *files)).knowing(fingerprints.of_files(files))

    def running(self, *code: str, **settings: Any) -> Job:
        job = replace(self, code=(*self.code, *code), settings=self.settings | settings)
        return job.knowing(digest(json.dumps(settings, sort_keys=True, default=str)))


def on_sequences(study: Study, names: list[str], *operands: str, **tables: bool) -> Job:
    """A job that reads these sequences. `tables` says which of their files matter to it."""
    footage, sequences = study.footage, [study.sequences[name] for name in names]
    assert footage
    fingerprint = footage.fingerprint(sequences, **tables)
    sources = () if footage.inputs else tuple(each.path for each in sequences)
    return Job(footage.inputs, [operand(footage.path), *operands], fingerprint, sources)


def on_dataset(study: Study, *operands: str) -> Job:
    dataset = study.folder / "dataset"
    return Job([dataset], [operand(dataset), *operands])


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
