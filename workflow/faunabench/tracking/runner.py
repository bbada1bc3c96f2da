"""Running one tracker over sequences, and recording how it ran."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, staged_folder, write_json
from faunabench.data.boxes import Boxes
from faunabench.data.mot import write_mot
from faunabench.data.sequences import Sequence
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.method import Cues
from faunabench.tracking.settings import Settings

log = logging.getLogger(__name__)

VERSION = 1


def track_sequences(
    sequences: Iterable[Sequence],
    detect: Callable[[Sequence], Boxes],
    settings: Settings,
    supply: CueSupply,
    folder: Path,
) -> None:
    """Write SEQUENCE.txt for each, and run.json. If one fails, nothing is written."""
    method, values = settings.method, settings.values
    records = {}
    # Load or compile the tracker now, so that the first sequence's time does not include it.
    method.run(Boxes.from_rows([], []), Cues(np.empty((0, 1), np.float32)), values)
    with staged_folder(folder) as staged:
        for sequence in sequences:
            detections = detect(sequence)
            cues = supply.provide(sequence, detections, settings)
            loaded = cues.load()
            start = time.perf_counter()
            try:
                tracks = method.run(detections, loaded, values)
            except InputError as error:
                raise InputError(f"{sequence.name}: {error}") from None
            seconds = time.perf_counter() - start
            write_mot(staged / f"{sequence.name}.txt", tracks)
            tuned_on = settings.was_tuned_on(sequence, detections)
            records[sequence.name] = {
                "frames": detections.n_frames,
                "seconds": seconds,
                "without": cues.without,
                "tuned_on": tuned_on,
            }
            note = " (the parameters were tuned on it)" if tuned_on else ""
            counts = f"{len(tracks)} tracked boxes from {len(detections)} detections"
            log.info("%s: %s in %.2f s%s", sequence.name, counts, seconds, note)
        run = {
            "version": VERSION,
            "tracker": method.name,
            "parameters": values,
            "preset": settings.preset,
        }
        write_json(
            staged / "run.json", run | {"sequences": _earlier_records(folder, run) | records}
        )


def _earlier_records(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    """Tracks that are already in the folder keep their marks, and say how their run differed."""
    path = folder / "run.json"
    earlier = read_json(path) if path.exists() else None
    if not isinstance(earlier, dict) or earlier.get("version") != VERSION:
        return {}
    different = {key: earlier[key] for key in run if earlier[key] != run[key]}
    return {
        name: different | record
        for name, record in earlier["sequences"].items()
        if (folder / f"{name}.txt").exists()
    }
