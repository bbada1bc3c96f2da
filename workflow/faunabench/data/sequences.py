"""Finding sequences: `seqinfo.ini`, `gt/gt.txt`, `det/det.txt`, and `img1/` or a video."""

import configparser
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import holds, read_text
from faunabench.data.images import natural_order
from faunabench.data.rows import MAX_FRAME
from faunabench.data.sequence import Sequence
from faunabench.data.splits import read_metadata

VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xml"}
_PARTS = ("seqinfo.ini", "gt/gt.txt", "det/det.txt", "img1")
CVAT_EXPORT = "annotations.xml"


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
