"""MOTRv2 and MOTIP as trackers. The networks are in `endtoend/`."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from faunabench.common.device import choose_device
from faunabench.common.errors import InputError
from faunabench.common.progress import progress
from faunabench.data.boxes import Boxes
from faunabench.endtoend.recipes import MODELS, RUNNING
from faunabench.tracking.method import Cues, Method, NotedTracks, Values, Wants
lazy from faunabench.endtoend.families import load_model
lazy from faunabench.endtoend.inference import Tracker

PIGBENCH = {"motrv2": {"min_area": 100, "swap_colours": True}, "motip": {"min_area": 100}}


def run(name: str, detections: Boxes, cues: Cues, values: Values) -> Boxes:
    if not values["weights"]:
        raise InputError(f"{name}: needs trained weights; add --set weights=FILE")
    if not cues.film:
        return detections.select(np.zeros(len(detections), bool))
    path, sequence = Path(values["weights"]), cues.film.sequence
    tracker = _load(name, path, path.stat().st_mtime_ns, cues.film.device)
    proposals = sequence.aligned(detections)
    frames = progress(sequence.frames(), f"{sequence.name}: tracking", sequence.stated_length())
    tracks, notes = tracker.track(frames, proposals, values)
    if len(proposals) and proposals.frames[-1] >= tracks.first_frame + tracks.n_frames:
        last = proposals.frames[-1]
        raise InputError(f"has {tracks.n_frames} frames, but a detection in frame {last}")
    return NotedTracks(**vars(tracks), notes=notes)


@lru_cache(maxsize=1)
def _load(name: str, path: Path, modified: int, device: str | None) -> Tracker:
    return Tracker(load_model(name, path).to(choose_device(device)))


def _declare(name: str, family: str) -> Method:
    wants = Wants(frames=True, boxes=family == "motrv2")
    presets = {"pigbench": PIGBENCH[family], "pigbench-corrected": {"min_area": 100}}
    return Method(name, RUNNING[family], partial(run, name), presets, lambda _: wants, learned=True)


LEARNED = {
    name: _declare(name, each.family) for name, each in MODELS.items() if each.family in PIGBENCH
}
