"""Putting truth and tracks on the same frames, with only the rows that count."""

import logging
from pathlib import Path

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequence import Sequence
from faunabench.data.truth import check_identities, counted, distractors, unlabelled_frames
from faunabench.evaluation.overlap import EPSILON, overlaps

log = logging.getLogger(__name__)


def read_pairs(sequences: list[Sequence], prediction: Path) -> dict[str, tuple[Boxes, Boxes]]:
    """Pair each sequence's truth with `prediction/NAME.txt`, or with the one file given."""
    if not prediction.exists():
        raise InputError(f"{prediction}: no such file or folder")
    if prediction.is_file() and len(sequences) > 1:
        raise InputError(f"{prediction}: is one file, but the truth has {len(sequences)} sequences")
    pairs = {}
    for sequence in sequences:
        file = prediction if prediction.is_file() else prediction / f"{sequence.name}.txt"
        if not file.exists():
            raise InputError(f"{file}: is missing, so sequence {sequence.name} has no prediction")
        truth, tracks = sequence.truth(), read_mot(file, sequence.point_size)
        check_identities(file, tracks)
        first = (
            sequence.first_frame if tracks.first_frame < truth.first_frame else truth.first_frame
        )
        check_frames(truth, tracks, sequence.truth_file, file, first, sequence.length)
        pairs[sequence.name] = pair(sequence, truth, tracks)
        if (skipped := unlabelled_frames(pairs[sequence.name][0])).any():
            log.warning(
                "%s: only %d frames are labelled, and frame %d is the first that is not; "
                "scoring the labelled ones",
                *(sequence.truth_file, (~skipped).sum(), skipped.argmax() + truth.first_frame),
            )
        elif extra := len(np.setdiff1d(_filled(tracks), _filled(truth))):
            log.info(
                "%s: %d frames with tracks have no truth: taken as empty", sequence.name, extra
            )
    return pairs


def pair(sequence: Sequence, truth: Boxes, tracks: Boxes) -> tuple[Boxes, Boxes]:
    """Drop ignored truth, tracks on MOT17's distractors, and frames that were not labelled."""
    first = min(truth.first_frame, tracks.first_frame)
    length = max(boxes.first_frame + boxes.n_frames for boxes in (truth, tracks)) - first
    truth, tracks = truth.spanning(first, length), tracks.spanning(first, length)
    keep = ~_on_distractors(truth, tracks, distractors(truth, sequence.name))
    keep &= ~np.repeat(unlabelled_frames(truth), np.diff(tracks.offsets))
    return truth.select(counted(truth)), tracks.select(keep)


def _filled(boxes: Boxes) -> np.ndarray:
    return np.flatnonzero(np.diff(boxes.offsets)) + boxes.first_frame


def _on_distractors(truth: Boxes, tracks: Boxes, is_distractor: np.ndarray) -> np.ndarray:
    """(n,) mask of the track boxes whose best one-to-one match, at IoU 0.5, is a distractor."""
    matched = np.zeros(len(tracks), bool)
    if not is_distractor.any():
        return matched
    true_boxes, track_boxes = truth.xyxy, tracks.xyxy
    for index in np.unique(truth.frames[is_distractor]) - truth.first_frame:
        true_rows, track_rows = truth.rows(index), tracks.rows(index)
        iou = overlaps(true_boxes[true_rows], track_boxes[track_rows])
        iou[iou < 0.5 - EPSILON] = 0
        rows, columns = linear_sum_assignment(-iou)
        matched[track_rows][columns] = is_distractor[true_rows][rows] & (iou[rows, columns] > 0)
    return matched


def check_frames(
    truth: Boxes,
    tracks: Boxes,
    truth_file: object,
    file: object,
    first_frame: int,
    length: int | None = None,
) -> None:
    """`first_frame` is the sequence's, whose truth may lack a frame 0."""
    if not len(tracks) or not len(truth):
        return
    last, end = tracks.frames[-1], truth.first_frame + truth.n_frames - 1
    from_zero = tracks.first_frame < truth.first_frame and first_frame == 1
    from_one = tracks.first_frame > truth.first_frame and last == end + 1
    if from_zero or from_one:
        raise InputError(
            f"{file}, frame {0 if from_zero else last}: frames count from {tracks.first_frame} "
            f"here, but from {truth.first_frame} in {truth_file}"
        )
    if length and last > end:
        raise InputError(f"{file}, frame {last}: past the sequence's last frame, {end}")
