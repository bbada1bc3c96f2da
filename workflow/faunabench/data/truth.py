"""Which rows of a truth table count."""

from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes

_LONG_GAP = 10  # frames
_PEDESTRIAN = 1
_MOT17_CLASSES = range(1, 14)
_MOT17_DISTRACTORS = (2, 7, 8, 12)  # person on a vehicle, static person, distractor, reflection
_MOT20_DISTRACTORS = (*_MOT17_DISTRACTORS, 6)  # and vehicles without a motor


def counted(truth: Boxes) -> np.ndarray:
    """(n,) mask: every row but those marked 0 in the seventh column, whatever its class."""
    return truth.scores != 0


def distractors(truth: Boxes, sequence: str) -> np.ndarray:
    """(n,) mask of the boxes that a tracker may follow without penalty.

    Only MOT17-style truth has any: all classes are MOT17's, and only pedestrians count.
    """
    mot17_style = (
        np.isin(truth.classes, _MOT17_CLASSES).all()
        and (truth.classes[counted(truth)] == _PEDESTRIAN).all()
    )
    classes = _MOT20_DISTRACTORS if sequence.startswith("MOT20") else _MOT17_DISTRACTORS
    return np.isin(truth.classes, classes) & mot17_style


def labels_only_keyframes(truth: Boxes) -> bool:
    """Whether frames without rows were skipped by the labeller, and are not empty.

    So it is when most labelled frames stand alone, with the same animals across the gaps.
    """
    labelled = np.flatnonzero(np.diff(truth.offsets))
    before_gap = np.flatnonzero(np.diff(labelled) > 1)
    if 2 * len(before_gap) < max(len(labelled), 1):
        return False
    carried_over = sum(
        np.isin(truth.ids[truth.rows(labelled[k])], truth.ids[truth.rows(labelled[k + 1])]).any()
        for k in before_gap
    )
    return bool(2 * carried_over > len(before_gap))


def unlabelled_frames(truth: Boxes) -> np.ndarray:
    """(n_frames,) mask of the frames without rows that the labeller skipped, as opposed to empty.

    Several animals do not vanish in one frame, and come back together or stay away for long.
    """
    empty = np.diff(truth.offsets) == 0
    if labels_only_keyframes(truth):
        return empty
    skipped = np.zeros_like(empty)
    for start, end in (
        np.flatnonzero(np.diff(empty, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        sides = [truth.ids[truth.rows(at)] for at in (start - 1, end) if 0 <= at < len(empty)]
        together = len(np.intersect1d(sides[0], sides[-1])) if sides else 0
        skipped[start:end] = together > 1 and (len(sides) == 2 or end - start >= _LONG_GAP)
    return skipped


def check_identities(path: Path | str, boxes: Boxes) -> None:
    """Refuse an identity that is in two places at once."""
    frames = boxes.frames
    order = np.lexsort((boxes.ids, frames))
    repeated = order[1:][(np.diff(frames[order]) == 0) & (np.diff(boxes.ids[order]) == 0)]
    if len(repeated):
        frame, identity = frames[repeated[0]], boxes.ids[repeated[0]]
        hint = "; these look like detections, not tracks" if identity == -1 else ""
        raise InputError(f"{path}, frame {frame}: id {identity} appears twice{hint}")
