"""Telling a whole file from a damaged one, or from an error page."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from PIL import Image

from faunabench.common.errors import InputError
from faunabench.common.files import read_json
from faunabench.data.formats.mot import read_mot
from faunabench.data.remote.archives import check_archive, is_archive
from faunabench.data.video import video_frame_rate

_PICKLE = b"\x80"  # how torch's files began before they were zip archives


class Checksum(NamedTuple):
    algorithm: str  # as hashlib names it
    value: str

    @classmethod
    def parse(cls, algorithm: str, value: str) -> Self:
        """From a name such as SHA-256. Raises ValueError for an unknown one."""
        return cls(
            hashlib.new(algorithm.replace("-", ""), usedforsecurity=False).name, value.lower()
        )

    @classmethod
    def of(cls, path: Path, algorithm: str = "sha256") -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(
                file, lambda: hashlib.new(algorithm, usedforsecurity=False)
            )
        return cls(algorithm, digest.hexdigest())


def check_sum(path: Path, published: Checksum) -> None:
    if (found := Checksum.of(path, published.algorithm)) != published:
        raise InputError(
            f"{path}: its {found.algorithm} is {found.value}, but {published.value} is published"
        )


def check_format(path: Path, name: str) -> None:
    """Where there is no checksum: the file must at least be what its published name promises."""
    with path.open("rb") as file:
        start = file.read(512).lstrip()
    if not start or start.startswith(b"<"):
        raise InputError(f"{path}: is {'a web page' if start else 'empty'}")
    published = PurePosixPath(name)
    if published.name == "gt.txt":
        read_mot(path)
    elif published.suffix == ".json":
        if not (isinstance(content := read_json(path), dict) and "images" in content):
            raise InputError(f"{path}: holds no COCO annotations")
    elif is_archive(path):
        check_archive(path)
    elif published.suffix == ".zip":
        try:
            video_frame_rate(path)
        except InputError:
            raise InputError(f"{path}: is neither a whole archive nor a video") from None
    elif published.suffix == ".pth" and not start.startswith(_PICKLE):
        raise InputError(f"{path}: is damaged or no checkpoint")


def check_image(path: Path) -> None:
    """Read an image to its end, at the smallest scale that its decoder offers."""
    try:
        with Image.open(path) as image:
            image.draft("L", (1, 1))
            image.load()
    except OSError:
        raise InputError(f"{path}: is damaged or cut off") from None
