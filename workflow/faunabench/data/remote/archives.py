"""Unpacking zip and tar archives, whatever they are named, into one folder and nowhere else."""

import gzip
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from faunabench.common.errors import InputError
from faunabench.data.remote.disk import require_space

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
)
_UNSUPPORTED = RuntimeError  # zipfile's, for a password or an unknown compression


class _Member(NamedTuple):
    name: str
    size: int
    plain: bool  # a file, and not a link or a device
    open: Callable[[], Any]


def is_archive(path: Path) -> bool:
    return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def check_archive(path: Path) -> None:
    """Read every member, which tests the archive's own checksums."""
    with _members(path) as members:
        for member in members:
            with member.open() as stream:
                while stream.read(2**20):
                    pass


def unpack(path: Path, folder: Path) -> None:
    with _members(path) as members:
        require_space((folder, sum(member.size for member in members)))
        folder.mkdir(parents=True, exist_ok=True)
        for member in members:
            target = folder / member.name
            target.parent.mkdir(parents=True, exist_ok=True)
            with member.open() as stream, target.open("wb") as file:
                shutil.copyfileobj(stream, file)


@contextmanager
def _members(path: Path) -> Iterator[list[_Member]]:
    try:
        with path.open("rb") as file:
            members = list(_zipped(file) if zipfile.is_zipfile(path) else _tarred(file))
            if not members:
                raise InputError(f"{path}: holds no files")
            for member in members:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts or not member.plain:
                    raise InputError(f"{path}: holds {member.name!r}, which leads out of it")
            yield members
    except (*_DAMAGE, _UNSUPPORTED) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: cannot be unpacked: {cause}") from None


def _zipped(file: IO[bytes]) -> Iterator[_Member]:
    archive = zipfile.ZipFile(file)
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")  # some Windows tools write these
        if not name.endswith("/"):
            plain = not stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(name, info.file_size, plain, partial(archive.open, info))


def _tarred(file: IO[bytes]) -> Iterator[_Member]:
    archive = tarfile.TarFile.open(fileobj=file)
    for info in archive:
        if not info.isdir():
            yield _Member(info.name, info.size, info.isfile(), partial(archive.extractfile, info))
    while archive.fileobj.read(2**20):  # gzip tests its checksum only at the very end
        pass
