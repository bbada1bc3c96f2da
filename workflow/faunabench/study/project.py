"""The whole config, as the Snakefile sees it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError, unknown
from faunabench.study.config import ConfigError, check_schema, check_unique_keys
from faunabench.study.plan import Study
from faunabench.study.settings import StudySettings


class Project:
    """Bad config ends the process with one line."""

    def __init__(self, config: Mapping[str, Any], files: Sequence[str], schema: Path) -> None:
        self._files = [Path(file) for file in files]
        self._checked: set[str] = set()
        with self._one_line():
            for file in self._files:
                check_unique_keys(file)
            check_schema(config, schema)
            self.results = Path(config["results"]).expanduser()
            if {"{", "}"} & set(config["results"]):
                raise ConfigError(["results"], "Snakemake reads { and } as wildcards; rename it")
            self.studies = {
                name: Study(StudySettings.parse(name, entry), self.results / name)
                for name, entry in config["studies"].items()
            }
            self.run = [config["run"]] if isinstance(config["run"], str) else config["run"]
            for name in self.run:
                if name not in self.studies:
                    raise ConfigError(["run"], unknown("study", name, self.studies))

    def study(self, name: str) -> Study:
        """A study's data is looked at only when the DAG needs it, so others may lack theirs."""
        if name not in self._checked:
            with self._one_line():
                self.studies[name].check()
            self._checked.add(name)
        return self.studies[name]

    def reserve(self, names: Collection[str]) -> None:
        """Each study is a target, so it cannot share a rule's name."""
        with self._one_line():
            for name in self.studies.keys() & set(names):
                raise ConfigError(["studies", name], "a rule has this name; choose another")

    @contextmanager
    def _one_line(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            raise SystemExit(f"faunabench: {error.located(self._files)}") from None
        except InputError as error:
            raise SystemExit(f"faunabench: {error}") from None
