"""Where a study's images or sequences come from: the user, the simulator or a download."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from faunabench.data.datasets import dataset_sources, labelled_videos
from faunabench.data.images import IMAGE_SUFFIXES
from faunabench.data.omission import Omission
from faunabench.data.remote.catalogue import VERIFIED, Catalogue, SequenceSet
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences, given_splits
from faunabench.data.simulate import planned_sequences
from faunabench.data.splits import read_metadata
from faunabench.study import fingerprints


@dataclass(frozen=True)
class Downloads:
    """The config's `downloads`: one folder that all studies share."""

    folder: Path
    catalogue_file: Path | None
    copies: list[Path]  # where the user has some of it already

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue.load(self.catalogue_file)


@dataclass(frozen=True)
class Data:
    """Data that a job makes. What it will hold is known beforehand, so the DAG is static."""

    path: Path

    @property
    def inputs(self) -> list[Path]:
        """What a job that reads this data waits for."""
        return []

    @cached_property
    def sequences(self) -> list[Sequence]:
        return []

    @cached_property
    def videos(self) -> list[Sequence]:
        """The sequences that a detector can learn from; none if this is still images."""
        return [each for each in self.sequences if each.has_truth and each.has_frames]

    @property
    def simulated(self) -> bool:
        return any(each.simulated for each in self.videos)

    def splits(self, sequences: list[Sequence]) -> dict[str, str | None]:
        """The split that the data itself gives each, if any."""
        return {each.name: None for each in sequences}

    @cached_property
    def traits(self) -> dict[str, dict[str, str]]:
        """The rows of its metadata.csv, as far as they are known beforehand."""
        return {}

    def has_stills_of(self, omission: Omission) -> bool:
        return False

    def dataset_fingerprint(self) -> str:
        return ""

    def fingerprint(self, sequences: list[Sequence], **tables: bool) -> str:
        return ""


@dataclass(frozen=True)
class SimulatedData(Data):
    size: Mapping[str, Any]

    @property
    def inputs(self) -> list[Path]:
        return [self.path]

    @cached_property
    def sequences(self) -> list[Sequence]:
        film = not self.size.get("truth_only")
        return planned_sequences(self.path, self.size["videos"], self.size["frames"], film)


@dataclass(frozen=True)
class DownloadedData(Data):
    catalogue: Catalogue

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def inputs(self) -> list[Path]:
        return [self.path / VERIFIED]

    @property
    def simulated(self) -> bool:
        return self.catalogue.entry(self.name).simulated

    @cached_property
    def sequences(self) -> list[Sequence]:
        filmed = self.catalogue.kind(self.name) == "sequences"
        return self.catalogue.planned_sequences(self.name, self.path) if filmed else []

    def splits(self, sequences: list[Sequence]) -> dict[str, str | None]:
        return {each.name: self.catalogue.splits(self.name)[each.name] for each in sequences}

    @cached_property
    def traits(self) -> dict[str, dict[str, str]]:
        entry = self.catalogue.entry(self.name)
        videos = entry.sequences if isinstance(entry, SequenceSet) else []
        return {video.name: {"pen": video.pen} for video in videos if video.pen}


class OwnData(Data):
    """The user's files, which are there already and may change between runs."""

    @cached_property
    def sequences(self) -> list[Sequence]:
        return find_sequences(self.path)

    @cached_property
    def videos(self) -> list[Sequence]:
        return labelled_videos(self.path)

    def splits(self, sequences: list[Sequence]) -> dict[str, str | None]:
        return given_splits(self.path, sequences) if sequences else {}

    @cached_property
    def traits(self) -> dict[str, dict[str, str]]:
        return read_metadata(self.path if self.path.is_dir() else self.path.parent)

    def has_stills_of(self, omission: Omission) -> bool:
        return any(omission.covers_image(*still) for still in self._stills)

    @cached_property
    def _stills(self) -> list[tuple[Path, dict[str, str]]]:
        """Each still image, with any row of metadata.csv that may be its own."""
        rows = defaultdict(list)
        for name, row in self.traits.items():
            rows[Path(name).name].append(row)
        files = [] if self.videos else dataset_sources(self.path)
        return [
            (file, row)
            for file in files
            if file.suffix.lower() in IMAGE_SUFFIXES
            for row in rows[file.name] + rows[file.stem] or [{}]
        ]

    def dataset_fingerprint(self) -> str:
        return self._dataset_fingerprint

    def fingerprint(self, sequences: list[Sequence], **tables: bool) -> str:
        return fingerprints.of_sequences(sequences, **tables)

    @cached_property
    def _dataset_fingerprint(self) -> str:
        return fingerprints.of_files(dataset_sources(self.path))


DOWNLOAD = "download:"


def find_data(reference: str, downloads: Downloads) -> Data:
    """`reference` is a path, or `download:NAME` for an entry of the catalogue."""
    if not reference.startswith(DOWNLOAD):
        return OwnData(Path(reference).expanduser())
    name = reference.removeprefix(DOWNLOAD)
    downloads.catalogue.kind(name)
    return DownloadedData(downloads.folder / "data" / name, downloads.catalogue)
