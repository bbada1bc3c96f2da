"""Getting an entry's published files: from the user's copies, an earlier download or the host."""

import logging
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from faunabench.common.errors import InputError
from faunabench.data.remote.catalogue import Entry, Weights
from faunabench.data.remote.copies import Copies
from faunabench.data.remote.dataverse import ListedFile, find_file, read_listing
from faunabench.data.remote.disk import require_space
from faunabench.data.remote.integrity import Checksum, check_format, check_sum
from faunabench.data.remote.transfer import ATTEMPTS, download, part_of

log = logging.getLogger(__name__)


class _Published(NamedTuple):
    """As far as it is known."""

    url: str | None = None
    size: int = 0
    checksum: Checksum | None = None


class Supply:
    def __init__(self, entry: Entry, archives: Path, copies: Copies, output: Path) -> None:
        self.copies = copies
        self.record: dict[str, dict[str, Any]] = {}  # of every file that was handed out
        self._entry, self._archives, self._output = entry, archives, output
        self._listing: list[ListedFile] | None = None
        self._host_failed = False

    def at_hand(self, name: str) -> list[Path]:
        """Unverified candidates for a file."""
        downloaded = self._archives / name
        return self.copies.files(name) + ([downloaded] if downloaded.is_file() else [])

    def gather(self, names: Collection[str]) -> dict[str, Path]:
        """Verified files by their published names."""
        # Absent files come first: once they have the listing, the others get their checksums.
        wanted = {name: self._look_up(name) for name in names if not self.at_hand(name)}
        wanted |= {name: self._look_up_if_possible(name) for name in names if name not in wanted}
        paths = {name: path for name in names if (path := self._first_sound(name, wanted[name]))}
        missing = {name: self._look_up(name) for name in names if name not in paths}

        size = sum(each.size for each in missing.values())
        parts = [part_of(self._archives / name) for name in missing]
        require_space(
            (self._archives, max(0, size - _bytes(parts))),
            (self._output, size + _bytes(paths.values())),
        )
        for number, (name, each) in enumerate(missing.items(), 1):
            why = ", which no copy holds" if self.copies.given else ""
            log.info("Downloading %s%s (%d of %d)", name, why, number, len(missing))
            paths[name] = self._download(name, each)

        for name, each in (wanted | missing).items():
            checksum = each.checksum or Checksum.of(paths[name])
            self.record[name] = {
                "bytes": paths[name].stat().st_size,
                checksum.algorithm: checksum.value,
                "checksum_is_published": each.checksum is not None,
            }
        return paths

    def _look_up(self, name: str, attempts: int = ATTEMPTS) -> _Published:
        entry = self._entry
        if name in entry.urls:
            return _Published(entry.urls[name])
        if entry.dataverse is None:
            raise InputError(f"{name}: the catalogue gives neither its URL nor a Dataverse dataset")
        if self._listing is None:
            self._listing = read_listing(entry.dataverse, attempts)
        doi = entry.doi if isinstance(entry, Weights) else None
        file = find_file(entry.dataverse, self._listing, name, doi)
        return _Published(file.url, file.size, file.checksum)

    def _look_up_if_possible(self, name: str) -> _Published:
        """A file that is at hand can do without its host, which gets one chance to answer."""
        if self._listing is not None or not self._host_failed:
            try:
                return self._look_up(name, attempts=1)
            except InputError as error:
                log.warning("%s; checking what is at hand without a checksum", error)
                self._host_failed = True
        return _Published()

    def _first_sound(self, name: str, published: _Published) -> Path | None:
        for path in self.at_hand(name):
            try:
                _verify(name, published, path)
                log.info("Using %s", path)
                return path
            except InputError as error:
                log.warning("%s; passing over it", error)
        return None

    def _download(self, name: str, published: _Published) -> Path:
        assert published.url
        try:
            download(published.url, self._archives / name, partial(_verify, name, published))
        except InputError as error:
            remedy = f"try again later, or give a folder that holds {name} as a copy"
            raise InputError(f"{error}; {remedy}") from None
        return self._archives / name


def _verify(name: str, published: _Published, path: Path) -> None:
    if published.checksum:
        check_sum(path, published.checksum)
    else:
        check_format(path, name)


def _bytes(paths: Collection[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.exists())
