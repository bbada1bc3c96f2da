"""Noticing that a user's data changed.

Snakemake reruns a job whose parameters differ. Unlike its check for newer inputs, a fingerprint
also sees a file that was removed, or replaced by an older one.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from faunabench.common.digests import digest
from faunabench.common.files import file_digest
from faunabench.data.sequence import Sequence


def of_files(files: Iterable[Path | None]) -> str:
    states = [(str(file), file.stat()) for file in files if file]
    return digest([(name, state.st_size, state.st_mtime_ns) for name, state in states])


def of_contents(files: Iterable[Path | None]) -> str:
    """For small files, which may be saved again without a change."""
    return digest([_content(file, file.stat().st_mtime_ns) for file in files if file])


@cache
def _content(file: Path, modified: int) -> str:
    return file_digest(file)


def of_sequences(
    sequences: list[Sequence], truth: bool = False, detections: bool = False, metadata: bool = False
) -> str:
    """Of seqinfo.ini and the frames, and of the tables that are asked for."""
    files: list[Path | None] = [ini for each in sequences for ini in each.path.glob("seqinfo.ini")]
    files += [each.truth_file for each in sequences if truth]
    files += [each.detections_file for each in sequences if detections]
    folders = {folder for each in sequences if metadata for folder in (each.path, each.path.parent)}
    files += [file for folder in sorted(folders) for file in folder.glob("metadata.csv")]
    return digest([_of_pixels(each) for each in sequences], of_contents(files))


@cache
def _of_pixels(sequence: Sequence) -> str:
    return of_files(sequence.pixel_files())
