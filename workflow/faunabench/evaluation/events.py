"""What makes identities hard to keep, counted in the truth, and how long tracks keep them."""

from typing import NamedTuple

import numpy as np

from faunabench.common.pairs import best_pairs
from faunabench.data.boxes import Boxes, to_xyxy
from faunabench.evaluation.overlap import (
    EPSILON,
    MATCH_IOU,
    find_mutual_overlaps,
    find_overlaps,
    overlaps,
)

JUMP = 1.5  # body lengths from one box to the animal's next
JUMP_SPEED = 0.5  # and at least this many for each frame between them
TOGETHER = 5  # frames between take-offs that count as simultaneous
COVERED = 0.5  # of the smaller box, in an occlusion
# The original ByteTrack, BoT-SORT and OC-SORT scripts write no box beyond these.
PEDESTRIAN_FILTER = {"max_aspect": 1.6, "min_area": 100}


class Jumps(NamedTuple):
    takeoffs: np.ndarray  # rows of the truth, in time order
    landings: np.ndarray
    simultaneous: np.ndarray  # a mask


def find_jumps(truth: Boxes) -> Jumps:
    order, frames, xywh = np.argsort(truth.ids, kind="stable"), truth.frames, truth.xywh
    earlier, later = order[:-1], order[1:]
    centres = xywh[:, :2] + xywh[:, 2:] / 2
    lengths = np.hypot(*(centres[later] - centres[earlier]).T) / xywh[earlier, 2:].max(axis=1)
    least = np.maximum(JUMP, JUMP_SPEED * (frames[later] - frames[earlier]))
    jumps = np.flatnonzero((truth.ids[earlier] == truth.ids[later]) & (lengths > least))
    jumps = jumps[np.argsort(earlier[jumps])]
    when, who = frames[earlier[jumps]], truth.ids[earlier[jumps]]
    windows = np.searchsorted(when, [when - TOGETHER, when + TOGETHER + 1]).T
    together = [(who[slice(*near)] != own).any() for near, own in zip(windows, who, strict=True)]
    return Jumps(earlier[jumps], later[jumps], np.array(together, bool))


def count_occlusions(truth: Boxes) -> int:
    """Unbroken runs of labelled frames in which two animals' boxes cover each other."""
    found, areas = find_mutual_overlaps(truth), truth.xywh[:, 2:].prod(axis=1)
    first, second, iou = found.true_rows, found.track_rows, found.ious
    shared = iou * (areas[first] + areas[second]) / (1 + iou)
    covered = shared > COVERED * np.minimum(areas[first], areas[second])
    first, second = (
        rows[covered & (truth.ids[first] < truth.ids[second])] for rows in (first, second)
    )
    clock = np.unique(truth.frames, return_inverse=True)[1]
    moments = np.array([clock[first], truth.ids[first], truth.ids[second]])
    steps = np.diff(moments[:, np.lexsort(moments)]).T
    return len(first) - int((steps == [1, 0, 0]).all(axis=1).sum())


def count_events(truth: Boxes) -> dict[str, int]:
    jumps, (width, height) = find_jumps(truth), truth.xywh[:, 2:].T
    unlike_a_person = (width > PEDESTRIAN_FILTER["max_aspect"] * height) | (
        width * height <= PEDESTRIAN_FILTER["min_area"]
    )
    margin = truth.n_frames // 100 + 1
    at_the_ends = truth.ids[: truth.offsets[margin]], truth.ids[truth.offsets[-1 - margin] :]
    return {
        "frames": truth.n_frames,
        "boxes": len(truth),
        "tracks": len(np.unique(truth.ids)),
        "whole_tracks": len(np.intersect1d(*at_the_ends)),
        "occlusions": count_occlusions(truth),
        "jumps": len(jumps.takeoffs),
        "simultaneous_jumps": int(jumps.simultaneous.sum()),
        "wide_or_small_boxes": int(unlike_a_person.sum()),
    }


def identity_counts(truth: Boxes, tracks: Boxes, lengths: np.ndarray) -> np.ndarray:
    """(lengths, 2): IDF1's numerator and denominator if the video ended after so many frames."""
    found = find_overlaps(truth, tracks)
    close = found.select(found.ious >= MATCH_IOU - EPSILON)
    animals, ids = (np.unique(each.ids, return_inverse=True)[1] for each in (truth, tracks))
    keys = animals[close.true_rows] * len(tracks) + ids[close.track_rows]
    keys, couples = np.unique(keys, return_inverse=True)
    members, counts = np.divmod(keys, max(1, len(tracks))), []
    for end in lengths.clip(max=truth.n_frames):
        together = np.bincount(couples[: close.offsets[end]], minlength=len(keys))
        right = together[best_pairs(*members, together)].sum()
        counts.append((2 * right, truth.offsets[end] + tracks.offsets[end]))
    return np.array(counts)


def track_at(truth: Boxes, row: int, tracks: Boxes) -> int | None:
    """The id of the track that covers a row of the truth. Both span the same frames."""
    index = int(np.searchsorted(truth.offsets, row, side="right")) - 1
    rows = tracks.rows(index)
    iou = overlaps(to_xyxy(truth.xywh[[row]]), to_xyxy(tracks.xywh[rows]))[0]
    return int(tracks.ids[rows][iou.argmax()]) if iou.max(initial=0) >= 0.5 else None
