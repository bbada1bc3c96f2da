"""For notebooks: `faunabench.read`, `faunabench.track` and `faunabench.evaluate`.

A table is a data frame with the columns frame, id, left, top, width, height and score, an array
with them in that order, or the path of a file.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.dataframes import from_frame, to_frame
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequence import Sequence
from faunabench.data.truth import check_identities, counted
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.method import Cues
from faunabench.tracking.settings import choose_settings
lazy from faunabench.evaluation.pairing import check_frames, pair
lazy from faunabench.evaluation.tracks import score_sequences

type Table = pd.DataFrame | np.ndarray | str | os.PathLike[str]


def read(path: str | os.PathLike[str], point_size: float | None = None) -> pd.DataFrame:
    """A MOT table or CVAT's XML. Points become squares with sides of `point_size` pixels."""
    boxes = read_mot(Path(path), point_size)
    table = to_frame(boxes)
    return table.assign(**{"class": boxes.classes}) if (boxes.classes >= 0).any() else table


def track(
    detections: Table,
    tracker: str = "longterm",
    *,
    animals: int | None = None,
    preset: str | None = None,
    embeddings: np.ndarray | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Give the detections ids. `embeddings` may hold a row of appearance for each."""
    settings = choose_settings(find_tracker(tracker), preset, overrides=parameters)
    wants, boxes = settings.wants(), _boxes(detections, "detections").scored()
    if wants.frames or not wants.boxes or (wants.requires_appearance and embeddings is None):
        raise InputError(f"{tracker} needs more than boxes; use the command `faunabench track`")
    if embeddings is not None:
        if len(embeddings) != len(boxes):
            raise InputError(f"embeddings: has {len(embeddings)} rows for {len(boxes)} detections")
        if isinstance(detections, pd.DataFrame | np.ndarray):  # whose rows are now sorted by frame
            frames = (
                detections["frame"] if isinstance(detections, pd.DataFrame) else detections[:, 0]
            )
            embeddings = np.asarray(embeddings)[np.argsort(frames, kind="stable")]
        embeddings = np.ascontiguousarray(embeddings, np.float32)
    return to_frame(settings.method.run(boxes, Cues(embeddings, animals=animals), settings.values))


def evaluate(truth: Table, tracks: Table) -> dict[str, float]:
    """One video's HOTA, DetA, AssA, MOTA, IDF1, IDSW and more, in percent."""
    true, found = _boxes(truth, "truth"), _boxes(tracks, "tracks")
    if not counted(true).any():
        raise InputError("truth: there is no true box to score against")
    check_identities("truth", true.select(counted(true)))
    check_identities("tracks", found)
    check_frames(true, found, "truth", "tracks", first_frame=true.first_frame)
    return score_sequences({"": pair(Sequence("", Path()), true, found)})["combined"]


def _boxes(table: Table, what: str) -> Boxes:
    return (
        read_mot(Path(table)) if isinstance(table, str | os.PathLike) else from_frame(table, what)
    )
