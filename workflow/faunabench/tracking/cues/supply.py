"""Giving a tracker the cues that it wants: from a cache, from the frames, or not at all."""

import logging
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.tracking.cue_names import (
    DEFAULT_EMBEDDER,
    EMBEDDINGS,
    MOTIONS,
    motion_cue,
    motion_name,
)
from faunabench.tracking.cues.cache import CachedCue, read_cue
from faunabench.tracking.method import Cues, Film, Motion
from faunabench.tracking.settings import Settings
lazy from faunabench.tracking.cues.extraction import (
    Embedder,
    extract_embeddings,
    extract_motion,
    make_embedder,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CueFiles:
    """Where one sequence's cues are, which is all that a worker needs to be sent."""

    embeddings: Path | None
    warps: Path | None
    size: tuple[int, int] | None
    without: list[str]  # wanted but not to be had: "appearance", "camera motion"
    animals: int | None = None
    film: Film | None = None
    name: str = ""

    def load(self) -> Cues:
        embeddings, warps = (
            None if path is None else read_cue(path) for path in (self.embeddings, self.warps)
        )
        return Cues(embeddings, warps, self.size, self.animals, film=self.film, name=self.name)


@dataclass(frozen=True)
class CueSupply:
    """Reads the cache folders that are given. Other cues are computed into `scratch`."""

    scratch: Path
    embeddings: Path | None = None
    motion: Path | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        for folder in (self.embeddings, self.motion):
            if folder and not folder.is_dir():
                raise InputError(f"{folder}: no such folder")

    def provide(self, sequence: Sequence, detections: Boxes, settings: Settings) -> CueFiles:
        method, wants = settings.method, settings.wants()
        if wants.frames and not sequence.has_frames:
            raise InputError(f"{sequence.name}: {method.name} needs frames, and there are none")
        model = wants.embedder or DEFAULT_EMBEDDER
        embeddings = self._embeddings(sequence, detections, model) if wants.appearance else None
        if wants.requires_appearance and not embeddings:
            raise InputError(
                f"{sequence.name}: {method.name} needs the animals' appearance, but the sequence "
                "has no frames and no cached --embeddings"
            )
        warps = self._warps(sequence, detections, wants.motion) if wants.motion else None
        without = []
        if wants.appearance and not embeddings:
            without.append("appearance")
        if wants.motion and not warps:
            without.append("camera motion")
        if without:
            lacking = " and ".join(without)
            log.warning("%s: no frames, so %s does without %s", sequence.name, method.name, lacking)
        film = Film(sequence, self.device) if wants.frames else None
        animals = sequence.animals if method.offline else None
        return CueFiles(
            embeddings, warps, sequence.frame_size(), without, animals, film, sequence.name
        )

    def _embeddings(self, sequence: Sequence, detections: Boxes, model: str) -> Path | None:
        if self.embeddings:
            cached = CachedCue(self.embeddings, sequence, detections, EMBEDDINGS)
            return _checked(cached, expected=sequence.has_frames, command="embed")
        if not sequence.has_frames:
            return None

        return extract_embeddings(self.scratch, sequence, detections, _embedder(model, self.device))

    def _warps(self, sequence: Sequence, detections: Boxes, motion: Motion) -> Path | None:
        if self.motion:
            cached = CachedCue(self.motion, sequence, detections, motion_cue(motion))
            any_motion = tuple(f"{sequence.name}.{name}" for name in MOTIONS)
            has_other = any(path.name.startswith(any_motion) for path in self.motion.iterdir())
            mask = f" --mask-above {motion.mask_above}" if motion.mask_above else ""
            command = f"motion --method {motion_name(motion)}{mask}"
            return _checked(cached, sequence.has_frames or has_other, command)
        if not sequence.has_frames:
            return None

        return extract_motion(self.scratch, sequence, detections, motion)


@cache
def _embedder(model: str, device: str | None) -> Embedder:
    return make_embedder(model, device)


def _checked(cached: CachedCue, expected: bool, command: str) -> Path | None:
    if cached.path.exists():
        cached.check()
        return cached.path
    if expected:
        raise InputError(f"{cached.path}: no such file; `faunabench {command}` writes it")
    return None
