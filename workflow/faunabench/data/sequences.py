"""MOTChallenge sequences: `seqinfo.ini`, `gt/gt.txt`, `det/det.txt`, and `img1/` or a video."""

import configparser
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import holds, read_text
from faunabench.data.boxes import Boxes
from faunabench.data.images import list_images, natural_order, read_image
from faunabench.data.mot import MAX_FRAME, read_mot
from faunabench.data.outline import Outline, within
from faunabench.data.splits import read_metadata
from faunabench.data.truth import check_identities, counted
lazy from faunabench.data.video import read_video, video_frame_rate, video_frame_times, video_length

VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xml"}
_PARTS = ("seqinfo.ini", "gt/gt.txt", "det/det.txt", "img1")
CVAT_EXPORT = "annotations.xml"


@dataclass(frozen=True)
class Sequence:
    """Where a sequence's parts are. Any of them may be missing."""

    name: str
    path: Path
    truth_file: Path | None = None
    detections_file: Path | None = None
    pixels: Path | None = None  # a video, or a folder of images
    length: int | None = None
    frame_rate: float | None = None
    size: tuple[int, int] | None = None  # width, height
    animals: int | None = None
    simulated: bool = False
    point_size: float | None = None  # of a box round a point in its tables
    outline: Outline | None = None  # detections outside it are dropped

    @property
    def has_frames(self) -> bool:
        return self.pixels is not None

    @property
    def video(self) -> Path | None:
        return self.pixels if self.pixels and not self.pixels.is_dir() else None

    @property
    def has_truth(self) -> bool:
        return self.truth_file is not None

    @cached_property
    def first_frame(self) -> int:
        """0 if the sequence's own tables count frames from 0, otherwise 1."""
        tables = {self.truth_file, self.detections_file}
        return min((read_mot(path, 1).first_frame for path in tables if path), default=1)

    def frames(self) -> Iterator[np.ndarray]:
        """Yield every frame as BGR pixels."""
        if self.pixels is None:
            raise InputError(f"{self.path}: has no frames: neither img1/ nor a video")
        frames = read_video(video) if (video := self.video) else map(read_image, self.frame_files())
        count = 0
        for frame in frames:
            count += 1
            yield frame
        self._check_frame_count(count)

    def frame_files(self) -> list[Path]:
        """The frames' image files, in order; none for a video."""
        if self.pixels is None or not self.pixels.is_dir():
            return []
        files = list_images(self.pixels)
        self._check_frame_count(len(files))
        return files

    def sources(self) -> list[Path]:
        """Every file of the sequence."""
        parts = (self.truth_file, self.detections_file, *self.path.glob("seqinfo.ini"))
        return [file for file in parts if file] + self.pixel_files()

    def pixel_files(self) -> list[Path]:
        """The images or the video, if any."""
        return self.frame_files() or ([self.pixels] if self.pixels else [])

    def playback_rate(self) -> float:
        """Frames a second: from seqinfo.ini, or else the video, or else 25."""
        return self.frame_rate or (self.video and video_frame_rate(self.video)) or 25.0

    def frame_times(self, count: int) -> np.ndarray | None:
        """Seconds since the first frame: `count` by seqinfo.ini's rate, or else the video's own."""
        if self.frame_rate:
            return np.arange(count) / self.frame_rate
        return video_frame_times(self.video) if self.video else None

    def stated_length(self) -> int | None:
        """The number of frames, as far as it is known without reading them."""
        return (
            self.length
            or len(self.frame_files())
            or (self.video and video_length(self.video))
            or None
        )

    def frame_size(self) -> tuple[int, int] | None:
        if self.size or not self.has_frames:
            return self.size
        return next(((frame.shape[1], frame.shape[0]) for frame in self.frames()), None)

    def truth(self) -> Boxes:
        """Every row of the truth, including those that do not count."""
        if self.truth_file is None:
            raise InputError(f"{self.path}: has no gt/gt.txt")
        truth = self.read_table(self.truth_file)
        if len(truth) and not counted(truth).any():
            raise InputError(f"{self.truth_file}: every row has confidence 0, which means 'ignore'")
        check_identities(self.truth_file, truth.select(counted(truth)))
        return truth

    def true_count(self) -> int:
        truth = self.truth()
        return len(np.unique(truth.ids[counted(truth)]))

    def detections(self, folder: Path | None = None, oracle: bool = False) -> Boxes:
        """The true boxes if `oracle`; else those in `folder`, or the sequence's own.

        A sequence without frames cannot have been through a detector, so it may lack a file in
        `folder`.
        """
        return within(self._detections(folder, oracle), self.outline)

    def _detections(self, folder: Path | None, oracle: bool) -> Boxes:
        if oracle:
            return _anonymous(self.truth())
        if folder is not None:
            cached = folder / f"{self.name}.txt"
            if cached.exists() or self.has_frames or not folder.is_dir():
                return self.read_table(cached).scored()
        if self.detections_file is None:
            raise InputError(f"{self.path}: has no det/det.txt; give a detector, or use the oracle")
        return self.read_table(self.detections_file).scored()

    def read_tracks(self, path: Path) -> Boxes:
        """A tracker's output, from the sequence's first frame on."""
        tracks = self.read_table(path)
        check_identities(path, tracks)
        return tracks.spanning(min(self.first_frame, tracks.first_frame), 0)

    def read_table(self, path: Path) -> Boxes:
        boxes = read_mot(path, self.point_size)
        if self.length and boxes.n_frames > self.length:
            raise InputError(
                f"{path}, frame {boxes.frames[-1]}: past the end of the sequence, "
                f"which seqinfo.ini gives {self.length} frames"
            )
        return boxes.spanning(boxes.first_frame, self.length or 0)

    def _check_frame_count(self, count: int) -> None:
        if self.length and count != self.length:
            raise InputError(f"{self.pixels}: has {count} frames; seqinfo.ini says {self.length}")


def find_sequences(path: Path, only: list[str] | None = None) -> list[Sequence]:
    """The sequences at `path`: a folder of them, one sequence, one table or one video."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    sequences = list_sequences(path)
    if not sequences:
        raise InputError(
            f"{path}: holds no sequence: no video, and no folder with any of {', '.join(_PARTS)}"
        )
    names = Counter(sequence.name for sequence in sequences)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{path}: two sequences are both named '{repeated[0]}'")
    for name in only or []:
        if name not in names:
            raise unknown(f"sequence of {path}:", name, names)
    return [sequence for sequence in sequences if not only or sequence.name in only]


def list_sequences(path: Path) -> list[Sequence]:
    """As `find_sequences`, but unchecked, and empty if there are none."""
    if path.is_file():
        return [_from_file(path)] if path.suffix.lower() in VIDEO_SUFFIXES | TABLE_SUFFIXES else []
    if _has_parts(path):
        return [_from_folder(path)]
    entries = sorted(_visible(path), key=natural_order)
    folders = [
        _from_folder(entry)
        for entry in entries
        if entry.is_dir() and (_has_parts(entry) or _videos(entry))
    ]
    return folders + [_from_file(video) for video in _videos(path)]


def given_splits(folder: Path, sequences: Iterable[Sequence]) -> dict[str, str | None]:
    """The split that `metadata.csv` gives each of these sequences of the folder, if any."""
    metadata = read_metadata(folder)
    known = [each.name for each in find_sequences(folder)] if metadata else []
    for name in metadata:
        if name not in known:  # a misspelt test video would be trained on
            raise InputError(f"{folder / 'metadata.csv'}: {unknown('sequence', name, known)}")
    return {each.name: metadata.get(each.name, {}).get("split") for each in sequences}


def _visible(folder: Path) -> list[Path]:
    return [entry for entry in folder.iterdir() if not entry.name.startswith(".")]


def _videos(folder: Path) -> list[Path]:
    return sorted(entry for entry in _visible(folder) if entry.suffix.lower() in VIDEO_SUFFIXES)


def _has_parts(folder: Path) -> bool:
    return any((folder / part).exists() for part in _PARTS) or _holds_tracks(folder / CVAT_EXPORT)


def _from_file(path: Path) -> Sequence:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        truth = path.with_suffix(".xml")
        return Sequence(path.stem, path, truth if _holds_tracks(truth) else None, pixels=path)
    if path.absolute().parent.name in ("gt", "det"):
        return _from_folder(path.absolute().parent.parent, table=path)
    return Sequence(path.stem, path, truth_file=path, detections_file=path)


def _from_folder(folder: Path, table: Path | None = None) -> Sequence:
    """`table`, one of the folder's own files, stands in for its gt.txt or det.txt."""
    ini = folder / "seqinfo.ini"
    info = _read_info(ini) if ini.exists() else {}

    def number(key: str) -> float | None:
        if not info.get(key.lower()):
            return None
        try:
            if 0 < (value := float(info[key.lower()])) <= MAX_FRAME:
                return value
        except ValueError:
            pass
        raise InputError(f"{ini}: {key} is '{info[key.lower()]}', not from 1 to {MAX_FRAME:,}")

    def whole(key: str) -> int | None:
        return math.ceil(value) if (value := number(key)) else None

    def part(kind: str) -> Path | None:
        own = folder / kind / f"{kind}.txt"
        if table and (table.absolute().parent.name == kind or kind == "det"):
            return table
        return own if own.exists() else None

    width, height = whole("imWidth"), whole("imHeight")
    return Sequence(
        # The folder names the sequence, as in TrackEval: names in seqinfo.ini are often stale.
        name=folder.resolve().name if folder.name in ("", "..") else folder.name,
        path=folder,
        truth_file=part("gt") or next(filter(_holds_tracks, [folder / CVAT_EXPORT]), None),
        detections_file=part("det"),
        pixels=_find_pixels(folder, info.get("imdir") or "img1"),
        length=whole("seqLength"),
        frame_rate=number("frameRate"),
        size=(width, height) if width and height else None,
        animals=whole("animals"),
        simulated=info.get("simulated", "").lower() == "true",
        point_size=number("pointSize"),
    )


def _holds_tracks(path: Path) -> bool:
    """Cameras and editors leave XML files beside videos too."""
    return path.is_file() and holds(path, b"<annotations", b"<track ")


def _read_info(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(read_text(path), source=path.name)
    except configparser.Error as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    return {key: value.strip('"') for part in parser.values() for key, value in part.items()}


def _find_pixels(folder: Path, image_folder: str) -> Path | None:
    for images in (
        folder / image_folder,
        folder / "img1",
        *[folder / "images"] * (folder / CVAT_EXPORT).exists(),
    ):
        if images.is_dir() and _visible(images):
            return images
    videos = _videos(folder)
    named = [video for video in videos if video.stem == folder.absolute().name]
    if len(named or videos) > 1:
        raise InputError(
            f"{folder}: holds several videos; name the sequence's own after the folder"
        )
    return next(iter(named or videos), None)


def _anonymous(truth: Boxes) -> Boxes:
    """The rows that count as detections, ordered by place so that order reveals no identity."""
    truth = truth.select(counted(truth))
    order = np.lexsort(truth.xywh.T[::-1])
    return Boxes.from_rows(
        truth.frames[order],
        truth.xywh[order],
        first_frame=truth.first_frame,
        n_frames=truth.n_frames,
    )
