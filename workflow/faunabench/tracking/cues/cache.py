"""Cues on disk: SEQUENCE.CUE.npy, beside a SEQUENCE.CUE.json that says what it was made from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faunabench.common.digests import pixels_digest, sample_digest
from faunabench.common.errors import InputError
from faunabench.common.files import read_json, write_json
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.tracking.digests import boxes_digest

VERSION = 1


@dataclass(frozen=True)
class CachedCue:
    """One cue of one sequence and its detections."""

    folder: Path
    sequence: Sequence
    detections: Boxes
    cue: str

    @property
    def path(self) -> Path:
        return self.folder / f"{self.sequence.name}.{self.cue}.npy"

    def write_embeddings(self, batches: Iterable[np.ndarray], width: int, model: str) -> Path:
        """Write (k, width) batches as they come, so that only one is ever in memory."""
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(self.detections), width)}
        with self.path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for batch in batches:
                file.write(batch.astype("<f4").tobytes())
        return self._describe(model)

    def write_warps(self, warps: np.ndarray) -> Path:
        np.save(self.path, warps)
        return self._describe(self.cue)

    def _describe(self, made_by: str) -> Path:
        description = {"version": VERSION, "made_by": made_by, **self._digests()}
        write_json(self.path.with_suffix(".json"), description)
        return self.path

    def check(self) -> None:
        """Refuse a cue that was not made from these detections and, if at hand, these frames."""
        description_path = self.path.with_suffix(".json")
        description = read_json(description_path)
        version = description.get("version") if isinstance(description, dict) else None
        if version != VERSION:
            raise InputError(
                f"{description_path}: cache version {version} is unknown; make it again"
            )
        faults = {
            "detections": "was made for other detections",
            "frames": f"was made from other frames than {self.sequence.pixels}",
            "array": f"is not the array that {description_path.name} describes",
        }
        for part, digest in self._digests().items():
            if description.get(part) != digest:
                raise InputError(f"{self.path}: {faults[part]}; make it again")

    def _digests(self) -> dict[str, str]:
        digests = {
            "detections": boxes_digest(self.detections),
            "array": sample_digest(read_cue(self.path)),
        }
        if self.sequence.pixels:
            digests["frames"] = pixels_digest(self.sequence.frame_files() or [self.sequence.pixels])
        return digests


def read_cue(path: Path) -> np.ndarray:
    """Map the array into memory; pages are read as they are used."""
    try:
        return np.asarray(np.load(path, mmap_mode="c"))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: not a whole array ({error}); make it again") from None
