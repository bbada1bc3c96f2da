"""Bringing a catalogue's entry to a path, whole and verified or not at all."""

import csv
import logging
import shutil
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from faunabench.common.errors import InputError
from faunabench.common.files import staged_file, write_json
from faunabench.common.locks import only_run
from faunabench.data.remote import image_sets, sequence_sets
from faunabench.data.remote.catalogue import VERIFIED, Catalogue, ImageSet, SequenceSet, Weights
from faunabench.data.remote.copies import Copies
from faunabench.data.remote.counts import check_counts
from faunabench.data.remote.supply import Supply

log = logging.getLogger(__name__)

VERSION = 1  # of verified.json

# Each has `assemble`, `count` and `published_counts`.
_LAYOUTS: dict[str, ModuleType] = {"images": image_sets, "sequences": sequence_sets}


def fetch(
    catalogue: Catalogue, name: str, output: Path, archives: Path, copies: Collection[Path] = ()
) -> None:
    """Downloads stay in `archives/name`, so that none is made twice."""
    entry, output = catalogue.entry(name), output.resolve()
    if output.exists() and output.is_dir() == isinstance(entry, Weights):
        found, wanted = ("folder", "file") if output.is_dir() else ("file", "folder")
        raise InputError(f"{output}: is a {found}, but {name} is a {wanted}")
    if (archives / name).resolve().is_relative_to(output):
        raise InputError(f"{output}: would hold its own archives, in {archives / name}")
    supply = Supply(entry, archives / name, Copies(copies), output.parent)

    with only_run(archives / f".{name}.lock"):
        if isinstance(entry, Weights):
            file = supply.gather([entry.file])[entry.file]
            with staged_file(output) as staged:
                shutil.copyfile(file, staged)
        else:
            with only_run(output.with_name(f".{output.name}.fetching")):
                if output.is_dir() and any(output.iterdir()):
                    _verify_again(name, entry, output)
                else:
                    _build(name, entry, supply, output)
    log.info("%s is in %s", name, output)


def _build(name: str, entry: ImageSet | SequenceSet, supply: Supply, output: Path) -> None:
    # Its name is fixed, so that the gigabytes that a killed run leaves are cleared by the next.
    work = output.with_name(f".{output.name}.partial")
    shutil.rmtree(work, ignore_errors=True)
    folder = work / name
    folder.mkdir(parents=True)
    try:
        rows = _LAYOUTS[entry.kind].assemble(entry, supply, folder, work / ".unpacked")
        marks = {"simulated": True} if entry.simulated else {}
        _write_metadata(folder, [row | marks for row in rows])
        write_json(folder / VERIFIED, _verified(name, entry, folder) | {"files": supply.record})
        folder.replace(output)
    except InputError as error:
        raise InputError(str(error).replace(f"{work}/", "")) from None
    finally:
        shutil.rmtree(work)


def _verify_again(name: str, entry: ImageSet | SequenceSet, folder: Path) -> None:
    """A folder that holds anything is never overwritten: the user may have added to it."""
    try:
        if not (folder / "metadata.csv").is_file():
            raise InputError(f"{folder}: holds something other than a fetched {name}")
        verified = _verified(name, entry, folder)
    except InputError as error:
        raise InputError(f"{error}; fetch into another folder, or delete this one") from None
    if not (folder / VERIFIED).exists():
        write_json(folder / VERIFIED, verified | {"files": {}})


def _verified(name: str, entry: ImageSet | SequenceSet, folder: Path) -> dict[str, object]:
    layout = _LAYOUTS[entry.kind]
    counts = layout.count(folder)
    check_counts(folder, counts, layout.published_counts(entry))
    return {"version": VERSION, "name": name, "simulated": entry.simulated, "counts": counts}


def _write_metadata(folder: Path, rows: list[dict[str, object]]) -> None:
    with (folder / "metadata.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(rows[:1])  # the keys
        for row in rows:
            writer.writerow(str(x).lower() if isinstance(x, bool) else x for x in row.values())
