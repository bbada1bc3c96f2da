"""The whole config, as the Snakefile sees it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError, unknown
from faunabench.study.checks import check_data, check_settings
from faunabench.study.config import ConfigError, check_schema, check_unique_keys
from faunabench.study.data import Downloads
from faunabench.study.plan import Study
from faunabench.study.settings import StudySettings

DISCARD_HOURS = 0.5


class Project:
    """Bad config ends the process with one line."""

    def __init__(self, config: Mapping[str, Any], files: Sequence[str | Path], schema: Path):
        self._files = [Path(file) for file in files]
        self._checked: set[str] = set()
        with self.one_line():
            for file in self._files:
                check_unique_keys(file)
            check_schema(config, schema)
            self.results = _output_folder(config["results"], "results")
            self.discard_hours = config.get("discard_hours", DISCARD_HOURS)
            self.downloads = self._read_downloads(config.get("downloads", {}))
            self.studies = {}
            for name, entry in config["studies"].items():
                check_settings(settings := StudySettings.parse(name, entry))
                self.studies[name] = Study(settings, self.results / name, self.downloads)
            self.run = [config["run"]] if isinstance(config["run"], str) else config["run"]
            for name in self.run:
                if name not in self.studies:
                    raise ConfigError(["run"], unknown("study", name, self.studies))

    def study(self, folder: str) -> Study:
        """The study at `NAME`, or its part at `NAME/unseen`, `NAME/folds/X` or `NAME/setups/X`.

        Its data is looked at only now, so a study that is not run may lack its own.
        """
        name, _, part = folder.partition("/")
        if name not in self._checked:
            with self.one_line():
                if name not in self.studies:
                    raise unknown("study", name, self.studies)
                check_data(self.studies[name])
            self._checked.add(name)
        study = self.studies[name]
        if not part or part == "unseen":
            return (part and study.unseen) or study
        with self.one_line():
            if part not in study.folds:
                raise unknown(f"part of {name}:", part, study.folds)
        return study.folds[part]

    def pattern(self, names: Collection[str]) -> str:
        """A regular expression for all that `study` takes of these studies."""
        unseen = [f"{name}/unseen" for name in names if self.studies[name].settings.unseen]
        return "|".join([*(f"{name}(?:/(?:folds|setups)/[^/]+)?" for name in names), *unseen])

    def reserve(self, names: Collection[str]) -> None:
        """Each study is a target and a folder, so it cannot share a name with another."""
        with self.one_line():
            for name in self.studies.keys() & {*names, "downloads"}:
                raise ConfigError(["studies", name], "this name is taken; choose another")

    def _read_downloads(self, entry: Mapping[str, Any]) -> Downloads:
        folder = entry.get("folder", str(self.results / "downloads"))
        return Downloads(
            _output_folder(folder, "downloads", "folder"),
            Path(entry["catalogue"]).expanduser() if "catalogue" in entry else None,
            [Path(copy).expanduser() for copy in entry.get("copies", [])],
        )

    @contextmanager
    def one_line(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            raise SystemExit(f"faunabench: {error.located(self._files)}") from None
        except InputError as error:
            raise SystemExit(f"faunabench: {error}") from None


def _output_folder(text: str, *keys: str) -> Path:
    if {"{", "}"} & set(text):
        raise ConfigError(keys, "Snakemake reads { and } as wildcards; rename it")
    return Path(text).expanduser()
