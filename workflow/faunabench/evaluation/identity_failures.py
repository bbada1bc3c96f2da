"""How end-to-end trackers lose identities, found from their tracks and the truth."""

from typing import NamedTuple

import numpy as np

from faunabench.data.boxes import Boxes
from faunabench.evaluation.overlap import (
    MATCH_IOU,
    find_mutual_overlaps,
    find_overlaps,
    ious,
)

CONFLICT_THRESHOLDS = np.arange(20) / 20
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
    frames, boxes, names = truth.frames, tracks.xyxy, np.append(tracks.ids, -1)
    losses, switches = [], []
    for rows in truth.rows_by_id():
        own, last = matched[rows], len(rows) - 1
        for at in np.flatnonzero((own[:-1] >= 0) & (own[1:] < 0)).tolist():
            recent = np.arange(max(0, at + 1 - LOSS_FRAMES), at + 1)
            recent = recent[frames[rows[recent]] >= frames[rows[at + 1]] - LOSS_FRAMES]
            if doubled[rows[recent]].any():
                worst = int(recent[doubled[rows[recent]].argmax()])
                story = [max(0, worst - 3), worst, at + 1, min(at + 3, last)]
                losses.append(Failure(rows[story].tolist(), doubled[rows[worst]]))
                doubled[rows[recent]] = 0  # one duplicate explains one loss
        followed = (own[:-1] >= 0) & (own[1:] >= 0) & (np.diff(frames[rows]) == 1)
        for at in np.flatnonzero(followed & (np.diff(names[own]) != 0)).tolist():
            if (iou := float(ious(boxes[own[at]], boxes[own[at + 1]]))) >= STILL_IOU:
                story = [max(0, at - 1), at, at + 1, min(at + 2, last)]
                switches.append(Failure(rows[story].tolist(), iou))
    return {"duplicate_then_loss": losses, "switch_on_still_box": switches}


def _follow(truth: Boxes, tracks: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """For each true box: its row of the tracks or -1, and the IoU of a duplicate of that or 0."""
    found = find_overlaps(truth, tracks)
    close = found.select(found.ious >= MATCH_IOU)
    animals, ids = (np.unique(each.ids, return_inverse=True)[1] for each in (truth, tracks))
    matches = close.select(close.loyal(animals, ids, forever=True))
    matched, doubled = np.full(len(truth), -1), np.zeros(len(tracks) + 1)
    matched[matches.true_rows] = matches.track_rows
    # Two animals that really lie on each other make no duplicate.
    mutual = find_mutual_overlaps(tracks)
    mutual = mutual.select((mutual.ious >= DUPLICATE_IOU) & ~np.isin(mutual.track_rows, matched))
    np.maximum.at(doubled, mutual.true_rows, mutual.ious)
    return matched, doubled[matched]
