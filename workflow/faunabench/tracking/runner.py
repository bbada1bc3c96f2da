"""Running one tracker over sequences, and recording how it ran."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from faunabench.common.files import staged_folder, write_json
from faunabench.data.boxes import Boxes
from faunabench.data.mot import write_mot
from faunabench.data.sequences import Sequence
from faunabench.tracking.cues.supply import CueSupply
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
    with staged_folder(folder) as staged:
        for sequence in sequences:
            detections = detect(sequence)
            cues = supply.provide(sequence, detections, method, values)
            start = time.perf_counter()
            tracks = method.run(detections, cues.load(), values)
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
            log.info("%s: %d frames in %.2f s%s", sequence.name, detections.n_frames, seconds, note)
        run = {
            "version": VERSION,
            "tracker": method.name,
            "parameters": values,
            "preset": settings.preset,
            "sequences": records,
        }
        write_json(staged / "run.json", run)
