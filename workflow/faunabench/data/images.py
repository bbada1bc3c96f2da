"""Image files, and an image with its true boxes."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import cv2
lazy from PIL import Image

from faunabench.common.errors import InputError
from faunabench.common.files import holds

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_EXIF_ORIENTATION = 0x0112
_NUMBERS = re.compile(r"(\d+)")


@dataclass(frozen=True, eq=False)
class LabelledImage:
    name: str  # unique within its dataset
    path: Path
    width: int
    height: int
    xywh: np.ndarray  # (n, 4) pixels: left, top, width, height
    split: str | None = None  # train, val or test
    video: str | None = None  # the video that it is a frame of, where that is known
    crowds: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # regions that AP ignores
    traits: dict[str, str] = field(default_factory=dict)  # its row in metadata.csv, or its video's
    dropped: int = 0  # boxes without area, which the reader left out of `xywh`


class Format(NamedTuple):
    """A format of labelled stills. Each function takes the dataset's folder, or its one file."""

    found: Callable[[Path], object]  # true if it holds this format
    read: Callable[[Path, Path], list[LabelledImage]]  # also takes a folder to unpack images into
    sources: Callable[[Path], list[Path]]  # the files that `read` depends on
    whole: bool = True  # or else unlabelled images and videos may lie among its files


def list_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """The visible files below a folder, in natural order: 2.jpg comes before 10.jpg."""
    found, endings = [], tuple(suffixes)
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        wanted = (name for name in names if name[0] != "." and name.lower().endswith(endings))
        found += [f"{parent}/{name}" for name in wanted]
    return [Path(path) for path in sorted(found, key=natural_order)]


def files_holding(
    path: Path, suffix: str, *marks: bytes, passing_over: tuple[str, ...] = ()
) -> list[Path]:
    """The files at or below `path` that have this suffix and contain all of the marks.

    Those whose names start with one of `passing_over` are not read.
    """
    if path.is_dir():
        files = list_files(path, {suffix})
    else:
        files = [path] if path.suffix.lower() == suffix else []
    return [f for f in files if not f.name.startswith(passing_over) and holds(f, *marks)]


def list_images(folder: Path) -> list[Path]:
    return list_files(folder, IMAGE_SUFFIXES)


def folder_of(dataset: Path) -> Path:
    return dataset if dataset.is_dir() else dataset.parent


def name_within(root: Path, file: Path) -> str:
    """`file.relative_to(root)` as text, many times faster."""
    return "/".join(file.parts[len(root.parts) :])


def natural_order(name: object) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in _NUMBERS.split(str(name))]


def read_image(path: Path, shrink: int = 1) -> np.ndarray:
    """Return upright (height, width, 3) uint8 pixels in BGR order.

    A `shrink` of 8 divides both sides, which JPEG decodes several times faster.
    """
    encoded = np.fromfile(path, np.uint8)
    mode = {1: cv2.IMREAD_COLOR, 8: cv2.IMREAD_REDUCED_COLOR_8}[shrink]
    pixels = cv2.imdecode(encoded, mode) if encoded.size else None
    if pixels is None:
        raise InputError(f"{path}: not a readable image")
    return pixels


def write_jpeg(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes())


def image_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    try:
        with Image.open(path) as image:
            width, height = image.size
            on_its_side = image.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: not a readable image") from None
    return (height, width) if on_its_side else (width, height)
