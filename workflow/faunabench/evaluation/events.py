"""What makes identities hard to keep, counted in the truth, and how long tracks keep them."""

from typing import NamedTuple

import numpy as np

from faunabench.data.boxes import Boxes, to_xyxy
from faunabench.evaluation.pairing import EPSILON, overlaps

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
    together = [
        (who[abs(when - frame) <= TOGETHER] != animal).any()
        for frame, animal in zip(when, who, strict=True)
    ]
    return Jumps(earlier[jumps], later[jumps], np.array(together, bool))


def count_occlusions(truth: Boxes) -> int:
    """Unbroken runs of labelled frames in which two animals' boxes cover each other."""
    corners, areas, count = truth.xyxy, truth.xywh[:, 2:].prod(axis=1), 0
    before: set[frozenset[int]] = set()
    for index in np.flatnonzero(np.diff(truth.offsets)).tolist():
        rows = truth.rows(index)
        iou, area = overlaps(corners[rows], corners[rows]), areas[rows]
        shared = iou * (area[:, None] + area) / (1 + iou)
        covered = np.triu(shared > COVERED * np.minimum(area[:, None], area), 1)
        now = set(map(frozenset, truth.ids[rows][np.argwhere(covered)].tolist()))
        count, before = count + len(now - before), now
    return count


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
    from scipy.optimize import linear_sum_assignment

    animals, ids = (np.unique(each.ids, return_inverse=True)[1] for each in (truth, tracks))
    matches = np.zeros((animals.max(initial=0) + 1, ids.max(initial=0) + 1))
    true_boxes, track_boxes, done, counts = truth.xyxy, tracks.xyxy, 0, []
    for end in lengths.clip(max=truth.n_frames):
        for index in range(done, end):
            rows, columns = truth.rows(index), tracks.rows(index)
            i, j = np.nonzero(overlaps(true_boxes[rows], track_boxes[columns]) >= 0.5 - EPSILON)
            matches[animals[rows][i], ids[columns][j]] += 1
        right, done = matches[linear_sum_assignment(-matches)].sum(), end
        counts.append((2 * right, truth.offsets[end] + tracks.offsets[end]))
    return np.array(counts)


def track_at(truth: Boxes, row: int, tracks: Boxes) -> int | None:
    """The id of the track that covers a row of the truth. Both span the same frames."""
    index = int(np.searchsorted(truth.offsets, row, side="right")) - 1
    rows = tracks.rows(index)
    iou = overlaps(to_xyxy(truth.xywh[[row]]), to_xyxy(tracks.xywh[rows]))[0]
    return int(tracks.ids[rows][iou.argmax()]) if iou.max(initial=0) >= 0.5 else None
