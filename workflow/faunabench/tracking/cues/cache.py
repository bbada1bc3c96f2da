"""Cues on disk: SEQUENCE.CUE.npy, beside a SEQUENCE.CUE.json that says what it was made from."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_json, write_json
from faunabench.data.boxes import Boxes
from faunabench.tracking.cues.names import EMBEDDINGS
from faunabench.tracking.digests import boxes_digest

VERSION = 1


def cue_path(folder: Path, sequence: str, cue: str) -> Path:
    return folder / f"{sequence}.{cue}.npy"


def write_embeddings(
    path: Path, batches: Iterable[np.ndarray], width: int, detections: Boxes, model: str
) -> None:
    """Write (k, width) batches as they come, so that only one is ever in memory."""
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(detections), width)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for batch in batches:
            file.write(batch.astype("<f4").tobytes())
    _describe(path, detections, model)


def write_warps(path: Path, warps: np.ndarray, detections: Boxes, estimator: str) -> None:
    np.save(path, warps)
    _describe(path, detections, estimator)


def _describe(path: Path, detections: Boxes, made_by: str) -> None:
    description = {"version": VERSION, "detections": boxes_digest(detections), "made_by": made_by}
    write_json(path.with_suffix(".json"), description)


def read_cue(path: Path) -> np.ndarray:
    """Map the array into memory; pages are read as they are used."""
    try:
        return np.asarray(np.load(path, mmap_mode="c"))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: not a whole array ({error}); make it again") from None


def check_cue(path: Path, detections: Boxes) -> None:
    """Refuse a cue that was not made for exactly these detections."""
    description_path = path.with_suffix(".json")
    description = read_json(description_path)
    version = description.get("version") if isinstance(description, dict) else None
    if version != VERSION:
        raise InputError(f"{description_path}: cache version {version} is unknown; make it again")
    rows = len(detections) if path.stem.endswith(EMBEDDINGS) else detections.n_frames
    if description.get("detections") != boxes_digest(detections) or len(read_cue(path)) != rows:
        raise InputError(f"{path}: was made for other detections; make it again from these")
