"""Reading users' text files, and writing outputs whole or not at all."""

import csv
import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from faunabench.common.errors import InputError

MAX_BYTES = 4 * 2**30  # of a file of text


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")


def read_text(path: Path) -> str:
    check_size(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def read_rows(path: Path, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and filled cells, of a spreadsheet's CSV file that has this column."""
    lines = read_text(path).splitlines()
    for start, line in enumerate(lines):
        delimiter = max(",;\t", key=line.count)
        header = [cell.strip(' "').lower() for cell in line.split(delimiter)]
        if column in header:
            rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
            for number, cells in enumerate(rows, start + 2):
                pairs = zip(header, map(str.strip, cells), strict=False)
                yield number, {key: cell for key, cell in pairs if cell}
            return
    raise InputError(f"{path}: has no column headed '{column}'")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from None


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {' '.join(str(error).split())}") from None


def holds(path: Path, *marks: bytes) -> bool:
    content = path.read_bytes()
    return all(mark in content for mark in marks)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, so no output can go inside it")
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=nearest) as scratch:
        yield Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(Path(scratch).rglob("*")):
            target = folder / path.relative_to(scratch)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                path.replace(target)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name


def write_text(path: Path, text: str) -> None:
    with staged_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value) + "\n")
