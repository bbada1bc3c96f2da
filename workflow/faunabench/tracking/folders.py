"""Finished folders of tracks: stitching one, and pooling several."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, staged_folder, write_json
from faunabench.data.formats.mot import read_mot, write_mot
from faunabench.tracking.runner import earlier_records
from faunabench.tracking.stitching import Stitching


def stitch_folder(tracks: Path, stitching: Stitching, folder: Path) -> None:
    """Stitch each SEQUENCE.txt of a folder. The record of the run that made them goes along."""
    files, record = sorted(tracks.glob("*.txt")), tracks / "run.json"
    if not files:
        raise InputError(f"{tracks}: is not a folder with tracks in SEQUENCE.txt")
    if tracks.resolve() == folder.resolve():
        raise InputError(f"{folder}: is the input; write to another folder")
    with staged_folder(folder) as staged:
        for file in files:
            boxes = read_mot(file)
            if (boxes.ids < 0).any():
                raise InputError(f"{file}: has rows without an id, so these are not tracks")
            write_mot(staged / file.name, stitching.apply(boxes))
        if record.exists():
            write_json(staged / "run.json", read_json(record) | {"stitching": asdict(stitching)})


def pool_folders(parts: list[Path], folder: Path) -> None:
    """Gather runs on different sequences. Each sequence's record says how its run differed."""
    run, records = read_json(parts[0] / "run.json"), dict[str, Any]()
    del run["sequences"]
    with staged_folder(folder) as staged:
        for part in parts:
            own = earlier_records(part, run)
            if not own:
                raise InputError(f"{part}: is not the output of `faunabench track`")
            if repeated := own.keys() & records:
                raise InputError(f"{part}: {min(repeated)} is in another of the folders too")
            records |= own
            shutil.copytree(part, staged, copy_function=shutil.copyfile, dirs_exist_ok=True)
        write_json(staged / "run.json", run | {"sequences": records})
