"""What a search maximises: a tracker's HOTA, pooled over labelled sequences."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

import faunabench
from faunabench.common.digests import digest, pixels_digest
from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.evaluation.pairing import pair
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.supply import CueFiles, CueSupply
from faunabench.tracking.digests import boxes_digest
from faunabench.tracking.external import external_path
from faunabench.tracking.method import Values
from faunabench.tracking.settings import Settings
from faunabench.tuning.hota import pooled_hota, renumbered

# The code that a score depends on.
SOURCES = ("tracking/**/*.py", "tuning/*.py", "evaluation/*.py", "data/truth.py")
LIBRARIES = ("boxmot", "numba", "numpy")


@dataclass(frozen=True)
class Case:
    sequence: Sequence
    truth: Boxes
    detections: Boxes
    cues: CueFiles

    @classmethod
    def of(
        cls, sequence: Sequence, detections: Boxes, settings: Settings, supply: CueSupply
    ) -> Self:
        truth = renumbered(sequence.truth())
        cues = supply.provide(sequence, detections, settings)
        return cls(sequence, truth, detections, cues)

    def fingerprint(self) -> str:
        cues = self.cues.load()
        # Pairing the detections shows which rows and frames the sequence's rules let count.
        counted = pair(self.sequence, self.truth, self.detections)
        return digest(
            [boxes_digest(boxes) for boxes in (self.truth, self.detections, *counted)],
            self.truth.classes,
            [self.detections.first_frame, self.detections.n_frames, cues.size, cues.animals],
            cues.film and pixels_digest(self.sequence.pixel_files()),
            cues.embeddings,
            cues.warps,
        )


@dataclass(frozen=True)
class Objective:
    """It can be pickled for a worker, and stays small: cues travel as paths."""

    tracker: str
    cases: list[Case]

    def __post_init__(self) -> None:
        for side in ("truth", "detections"):
            if not any(len(getattr(case, side)) for case in self.cases):
                names = ", ".join(case.sequence.name for case in self.cases)
                raise InputError(f"{names}: no {side} to tune on")

    def __call__(self, values: Values) -> float:
        run = find_tracker(self.tracker).run
        return pooled_hota(
            pair(case.sequence, case.truth, run(case.detections, case.cues.load(), values))
            for case in self.cases
        )

    def fingerprint(self) -> str:
        """Differs whenever the same values could score differently."""
        package = Path(faunabench.__file__).parent
        files = sorted(path for pattern in SOURCES for path in package.glob(pattern))
        files += filter(None, [external_path(self.tracker)])
        return digest(
            self.tracker,
            [case.fingerprint() for case in self.cases],
            [path.read_text(encoding="utf-8") for path in files],
            [version(library) for library in LIBRARIES],
        )
