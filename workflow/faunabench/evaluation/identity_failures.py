"""How end-to-end trackers lose identities, found from their tracks and the truth."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from faunabench.data.boxes import Boxes
from faunabench.evaluation.pairing import overlaps

CONFLICT_THRESHOLDS = np.arange(20) / 20
MATCH_IOU = 0.5
DUPLICATE_IOU = 0.7  # between two tracks
LOSS_FRAMES = 10  # within which a loss counts as following a duplicate
STILL_IOU = 0.8  # between an animal's track boxes in adjacent frames


class Failure(NamedTuple):
    rows: list[int]  # of the truth: one animal's, in the frames that tell the story
    clarity: float  # the IoU that defines it, by which the plainest example is chosen


def count_conflicts(chances: np.ndarray) -> np.ndarray:
    """For each threshold, the boxes that claim an id which a surer box of the frame claims too.

    `chances` is (boxes, ids + 1) probabilities, the last column for a newborn.
    """
    order = np.argsort(-chances.max(axis=1), kind="stable")
    claims, scores = chances.argmax(axis=1)[order], chances.max(axis=1)[order]
    losing = claims < chances.shape[1] - 1
    losing[np.unique(claims, return_index=True)[1]] = False
    return (scores[losing, None] >= CONFLICT_THRESHOLDS).sum(axis=0)


def find_failures(truth: Boxes, tracks: Boxes) -> dict[str, list[Failure]]:
    """For paired truth and tracks, both kinds of failure.

    `duplicate_then_loss`: a second track lies on an animal's, and soon the animal has none.
    `switch_on_still_box`: an animal's id changes from one frame to the next, but not its box.
    """
    matched, doubled = _follow(truth, tracks)
    frames, boxes = truth.frames, tracks.xyxy
    losses, switches = [], []
    order = np.argsort(truth.ids, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(truth.ids[order])) + 1):
        own, last = matched[rows], len(rows) - 1
        for at in np.flatnonzero((own[:-1] >= 0) & (own[1:] < 0)).tolist():
            recent = np.flatnonzero(frames[rows[: at + 1]] > frames[rows[at + 1]] - LOSS_FRAMES - 1)
            if doubled[rows[recent]].any():
                worst = int(recent[doubled[rows[recent]].argmax()])
                story = [max(0, worst - 3), worst, at + 1, min(at + 3, last)]
                losses.append(Failure(rows[story].tolist(), doubled[rows[worst]]))
                doubled[rows[recent]] = 0  # one duplicate explains one loss
        followed = (own[:-1] >= 0) & (own[1:] >= 0) & (np.diff(frames[rows]) == 1)
        for at in np.flatnonzero(followed).tolist():
            before, after = own[at], own[at + 1]
            if tracks.ids[before] != tracks.ids[after]:
                iou = overlaps(boxes[before, None], boxes[after, None])[0, 0]
                if iou >= STILL_IOU:
                    story = [max(0, at - 1), at, at + 1, min(at + 2, last)]
                    switches.append(Failure(rows[story].tolist(), iou))
    return {"duplicate_then_loss": losses, "switch_on_still_box": switches}


def _follow(truth: Boxes, tracks: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """For each true box: its row of the tracks or -1, and the IoU of a duplicate of that or 0.

    As in CLEAR, an animal keeps its last track for as long as that still fits.
    """
    matched, doubled = np.full(len(truth), -1), np.zeros(len(truth))
    true_boxes, boxes = truth.xyxy, tracks.xyxy
    last_track: dict[int, int] = {}
    for index in np.flatnonzero(np.diff(truth.offsets) * np.diff(tracks.offsets)).tolist():
        animals, own = truth.rows(index), tracks.rows(index)
        iou = overlaps(true_boxes[animals], boxes[own])
        kept = np.array([last_track.get(each, -1) for each in truth.ids[animals]])
        gain = (iou + 1000 * (kept[:, None] == tracks.ids[own])) * (iou >= MATCH_IOU)
        rows, columns = linear_sum_assignment(gain, maximize=True)
        rows, columns = (each[gain[rows, columns] > 0] for each in (rows, columns))
        matched[animals][rows] = own.start + columns
        last_track.update(zip(truth.ids[animals][rows], tracks.ids[own][columns], strict=True))
        # Two animals that really lie on each other make no duplicate.
        mutual = overlaps(boxes[own], boxes[own])[columns]
        mutual[:, columns] = 0
        doubled[animals][rows] = (mutual * (mutual >= DUPLICATE_IOU)).max(axis=1, initial=0)
    return matched, doubled
