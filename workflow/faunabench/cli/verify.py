"""faunabench verify: check an artifact's manifest, and recompute its scores and tables."""

import contextlib
import io
import logging
import re
import shutil
import tempfile
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from faunabench.artifact.differences import differences
from faunabench.artifact.manifest import check_manifest
from faunabench.cli.main import parse
from faunabench.common.errors import InputError
from faunabench.common.provenance import read_records

# The only commands that an artifact can make us run, in the order of their needs.
REPLAYED = ("evaluate", "describe", "events", "lapses", "budget summary", "compare", "tables")
# What they write. It is removed first, so that nothing passes without being recomputed.
DERIVED = re.compile(
    r"(unseen/)?(scores|statistics|events|lapses|image_budget/summary|comparisons|tables)/"
    r".*\.(csv|json|md|tex)"
)
MOST_BYTES = 100e9  # unpacked
SHOWN = 10  # differences in one file


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("artifact", type=Path, metavar="ARTIFACT", help="the archive, or unpacked")


def run(args: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="faunabench-") as scratch:
        copy, published = Path(scratch, "copy"), Path(scratch, "published")
        try:
            _unpack(args.artifact, copy)
            faults = list(check_manifest(copy))
        except InputError as error:
            raise InputError(f"{args.artifact}: {error}") from None
        names = [path.relative_to(copy).as_posix() for path in sorted(copy.rglob("*"))]
        derived = list(filter(DERIVED.fullmatch, names))
        for name in derived:
            (published / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).rename(published / name)
        failures = list(_replay(copy))
        faults += failures
        for name in derived:
            if (copy / name).exists() or not failures:
                faults += islice(differences(name, published / name, copy / name), SHOWN)
    for fault in faults:
        print(fault)
    if faults:
        raise InputError(f"{args.artifact}: does not hold; the first fault: {faults[0]}")
    print(f"The manifest holds, and all {len(derived)} files of scores and tables recompute.")


def _unpack(artifact: Path, folder: Path) -> None:
    if artifact.is_dir():
        shutil.copytree(artifact, folder)
        return
    try:
        with zipfile.ZipFile(artifact) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise InputError(f"unpacks to more than {MOST_BYTES / 1e9:.0f} GB")
            archive.extractall(folder)
    except zipfile.BadZipFile as error:
        raise InputError(f"is not a whole zip archive: {error}") from None


def _replay(folder: Path) -> Iterator[str]:
    """Run the recorded commands on the artifact's own files. Yields why any failed."""
    records = read_records(folder)
    logging.getLogger("faunabench").setLevel(logging.ERROR)
    for kind in REPLAYED:
        for record in records:
            command = record["command"][1:]
            if command[: len(kind.split())] == kind.split():
                try:
                    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
                        _run_inside(command + ["--no-figures"] * (kind == "describe"), folder)
                except (InputError, OSError) as error:
                    yield f"{record['outputs'][0]}: cannot be recomputed: {error}"


def _run_inside(command: list[str], folder: Path) -> None:
    args: Any = parse(command)
    if not (args.output and args.output.resolve().is_relative_to(folder.resolve())):
        raise InputError("its command writes outside the artifact")
    args.run(args)
