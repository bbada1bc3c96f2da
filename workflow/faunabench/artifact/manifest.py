"""`manifest.json`: a checksum of every file, and for tables what finds an altered line."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError
from faunabench.common.files import file_digest, read_json, write_json

NAME, VERSION = "manifest.json", 1
_OF_LINES = (".txt", ".csv")


def write_manifest(folder: Path) -> None:
    entries: dict[str, Any] = {}
    for name, path in _files(folder).items():
        entries[name] = {"sha256": file_digest(path)}
        if path.suffix in _OF_LINES:
            entries[name]["line_sums"] = _line_sums(path)
    write_json(folder / NAME, {"version": VERSION, "files": entries})


def check_manifest(folder: Path) -> Iterator[str]:
    """Each way in which the folder differs from its manifest."""
    if not (folder / NAME).is_file():
        raise InputError(f"has no {NAME}, so it is not an artifact")
    manifest, files = read_json(folder / NAME), _files(folder)
    if (version := manifest.get("version")) != VERSION:
        raise InputError(f"has format version {version}; upgrade faunabench to read it")
    for name, entry in manifest["files"].items():
        if name not in files:
            yield f"{name}: is missing"
        elif file_digest(files[name]) != entry["sha256"]:
            line = "line_sums" in entry and _altered_line(files[name], entry["line_sums"])
            yield f"{name}{f', line {line}' if line else ''}: differs from the manifest"
    yield from (
        f"{name}: is not in the manifest" for name in files if name not in manifest["files"]
    )


def _files(folder: Path) -> dict[str, Path]:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {name: path for name, path in paths.items() if path.is_file() and name != NAME}


def _line_sums(path: Path) -> list[str]:
    """The sum of the lines' CRCs, and that sum weighted by their numbers."""
    crcs = [zlib.crc32(line) for line in path.read_bytes().splitlines()]
    return [str(sum(crcs)), str(sum(number * crc for number, crc in enumerate(crcs, 1)))]


def _altered_line(path: Path, recorded: list[str]) -> int | None:
    """If one line alone has changed, the weighted sum has moved by its number times the plain."""
    plain, weighted = (int(a) - int(b) for a, b in zip(_line_sums(path), recorded, strict=True))
    return weighted // plain if plain and weighted % plain == 0 else None
