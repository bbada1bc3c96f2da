"""Running one tracker over sequences, and recording how it ran."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, staged_folder, write_json
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import write_mot
from faunabench.data.outline import within
from faunabench.data.sequence import Sequence
from faunabench.tracking import review
from faunabench.tracking.cues.supply import CueSupply
from faunabench.tracking.method import Cues, NotedTracks, ReviewedTracks
from faunabench.tracking.settings import Settings
from faunabench.tracking.stitching import Stitching

log = logging.getLogger(__name__)

VERSION = 1


def track_sequences(
    sequences: list[Sequence],
    detect: Callable[[Sequence], Boxes],
    settings: Settings,
    supply: CueSupply,
    folder: Path,
    answers: Mapping[str, tuple[review.Answer, ...]] | None = None,
    stitching: Stitching | None = None,
) -> None:
    """Write SEQUENCE.txt for each, and run.json. If one fails, nothing is written."""
    method, values, records = settings.method, settings.values, dict[str, Any]()
    answers = {each.name: (answers or {}).get(each.name, ()) for each in sequences}
    for name in answers if method.offline else ():
        review.protect_answers(folder / "doubts" / f"{name}.csv", answers[name])
    # Load or compile the tracker now, so that the first sequence's time does not include it.
    if not method.external:
        method.run(Boxes.from_rows([1], [0, 0, 9, 9]), Cues(np.ones((1, 1), np.float32)), values)
    with staged_folder(folder) as staged:
        for sequence in sequences:
            name, nothing = sequence.name, Boxes.from_rows([], [])
            detections = detect(sequence) if settings.wants().boxes else nothing
            files = supply.provide(sequence, detections, settings)
            cues = replace(files.load(), answers=answers[name])
            start = time.perf_counter()
            try:
                tracks = method.run(detections, cues, values)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            notes = tracks.notes if isinstance(tracks, NotedTracks) else {}
            tracks = tracks if settings.wants().boxes else within(tracks, sequence.outline)
            tracks = stitching.apply(tracks) if stitching else tracks
            seconds = time.perf_counter() - start
            write_mot(staged / f"{name}.txt", tracks)
            tuned_on = settings.was_tuned_on(sequence, detections)
            note = " (the parameters were tuned on it)" if tuned_on else ""
            counts = f"{len(tracks)} tracked boxes from {len(detections)} detections"
            log.info("%s: %s in %.2f s%s", name, counts, seconds, note)
            records[name] = {
                "frames": max(detections.n_frames, tracks.n_frames),
                "seconds": seconds,
                "without": files.without,
                "tuned_on": tuned_on,
            }
            if isinstance(tracks, ReviewedTracks):
                records[name] |= _write_review(staged, name, tracks, cues)
            records[name] |= notes
            for warning in records[name].get("warnings", ()):
                log.warning("%s: %s", name, warning)
        run = {
            "version": VERSION,
            "tracker": method.name,
            "parameters": values,
            "preset": settings.preset,
            "stitching": stitching and asdict(stitching),
        }
        write_json(staged / "run.json", run | {"sequences": earlier_records(folder, run) | records})


def _write_review(folder: Path, name: str, tracks: ReviewedTracks, cues: Cues) -> dict[str, Any]:
    """Returns what run.json should say of it."""
    review.write_joins(folder / "joins" / f"{name}.csv", tracks.joins)
    review.write_doubts(folder / "doubts" / f"{name}.csv", tracks.doubts, cues.answers)
    log.info("%s: %d identities, %d doubts", name, len(np.unique(tracks.ids)), len(tracks.doubts))
    return {
        "animals": cues.animals,
        "corrections": len(cues.answers),
        "appearance_weight": tracks.appearance_weight,
        "warnings": tracks.warnings,
    }


def earlier_records(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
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
