"""What can be fetched and what it holds, known without a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_yaml
from faunabench.data.sequence import Sequence
from faunabench.data.splits import read_metadata

PACKAGED = Path(__file__).with_name("catalogue.yaml")
VERIFIED = "verified.json"  # a fetched dataset's folder holds it only once it is whole

Split = Literal["train", "val", "test"]
_NAME = r"\w[\w.+ -]*"  # these become paths
Name = Annotated[str, Field(pattern=f"^{_NAME}$")]
RelativePath = Annotated[str, Field(pattern=f"^{_NAME}(/{_NAME})*$")]
Url = Annotated[str, Field(pattern="^https?://")]


class _Model(pydantic.BaseModel, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True):
    pass


class Dataverse(_Model):
    host: Url
    doi: str


class Entry(_Model):
    """A file is at its address in `urls`, or else in the Dataverse dataset under its name."""

    dataverse: Dataverse | None = None
    urls: dict[RelativePath, Url] = {}
    megabytes: PositiveFloat
    simulated: bool = False


class ImageCounts(_Model):
    images: NonNegativeInt
    boxes: NonNegativeInt


class ImageSource(_Model):
    name: str
    challenging: tuple[int, int] | None = None  # the first and last of their numbers, if known


class ImageSet(Entry):
    """An archive of images, beside a COCO file named after each split."""

    kind: Literal["images"]
    archive: Name
    splits: dict[Split, ImageCounts]
    sources: dict[str, ImageSource] = {}  # by what a file's name has before its first underscore


class Video(_Model):
    name: Name
    split: Split
    frame_rate: PositiveFloat
    frames: PositiveInt
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    pen: str | None = None
    night: bool | None = None
    ids: NonNegativeInt
    boxes: NonNegativeInt


class SequenceSet(Entry):
    """NAME.zip for each sequence. It holds the truth, unless `urls` has NAME/gt/gt.txt."""

    kind: Literal["sequences"]
    split_list: Name | None = None
    sequences: list[Video] = Field(min_length=1)


class Weights(Entry):
    kind: Literal["weights"]
    file: Name
    doi: str | None = None  # finds the file if Dataverse lists it under another name


class _Content(_Model):
    version: Literal[1]
    entries: dict[Name, Annotated[ImageSet | SequenceSet | Weights, Field(discriminator="kind")]]


@dataclass(frozen=True)
class Catalogue:
    entries: dict[str, ImageSet | SequenceSet | Weights]

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """Read a catalogue file, or the package's own."""
        path = path or PACKAGED
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        try:
            return cls(_Content.model_validate(_with_tables(read_yaml(path), path.parent)).entries)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            cause = f"{place}: {fault['msg']}" if place else "is not a catalogue"
            raise InputError(f"{path}: {cause}") from None

    def entry(self, name: str) -> ImageSet | SequenceSet | Weights:
        if name not in self.entries:
            raise unknown("download", name, self.entries)
        return self.entries[name]

    def kind(self, name: str) -> str:
        """One of "images", "sequences" and "weights"."""
        return self.entry(name).kind

    def megabytes(self, name: str) -> float:
        """The size of the download. What is made of it takes as much again."""
        return self.entry(name).megabytes

    def image_counts(self, name: str) -> dict[str, int]:
        return {split: each.images for split, each in self._of(name, ImageSet).splits.items()}

    def splits(self, name: str) -> dict[str, str]:
        return {video.name: video.split for video in self._of(name, SequenceSet).sequences}

    def planned_sequences(self, name: str, folder: Path) -> list[Sequence]:
        """The sequences that fetching into `folder` gives; without a size if none is published."""
        entry = self._of(name, SequenceSet)
        return [
            Sequence(
                video.name,
                folder / video.name,
                truth_file=folder / video.name / "gt/gt.txt",
                pixels=folder / video.name / "img1",
                length=video.frames,
                frame_rate=video.frame_rate,
                size=(video.width, video.height) if video.width and video.height else None,
                simulated=entry.simulated,
            )
            for video in entry.sequences
        ]

    def _of[Kind: (ImageSet, SequenceSet)](self, name: str, kind: type[Kind]) -> Kind:
        if not isinstance(entry := self.entry(name), kind):
            wanted = "images" if kind is ImageSet else "sequences"
            raise InputError(f"{name}: holds {entry.kind}, not {wanted}")
        return entry


def _with_tables(content: Any, home: Path) -> Any:
    """Where `sequences` names a folder, put the rows of its metadata.csv there."""
    entries = content.get("entries") if isinstance(content, dict) else None
    for entry in entries.values() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and isinstance(folder := entry.get("sequences"), str):
            entry["sequences"] = list(read_metadata(home / folder).values())
            if not entry["sequences"]:
                raise InputError(f"{home / folder}: has no metadata.csv that lists sequences")
    return content
