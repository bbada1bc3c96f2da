"""ByteTrack's life cycle of tentative, active and lost tracks, which its descendants share."""

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.frames import write
from faunabench.tracking.core.geometry import iou
from faunabench.tracking.core.kalman import XYWH
from faunabench.tracking.core.matching import match
from faunabench.tracking.core.neighbours import find_touching
from faunabench.tracking.core.records import (
    ACTIVE,
    DELETED,
    LOST,
    TENTATIVE,
    Output,
    Record,
    Store,
)

LOW_SCORE_LIMIT, TENTATIVE_LIMIT = 0.5, 0.7  # on the cost in the second and third rounds
DUPLICATE_IOU = 0.85


@part
def match_low_scores(store: Store, pairs: np.ndarray, high_score: float) -> None:
    """Active tracks that are left over meet the low-score detections, by IoU."""
    for pair in pairs:
        is_low = store.detections[pair.detection].score <= high_score
        if is_low and store.tracks[pair.track].state == ACTIVE:
            pair.gain = LOW_SCORE_LIMIT - (1 - pair.overlap)
    match(store, pairs, 0.0)


@part
def mark_found(track: Record, frame: int, drop_revived: bool) -> None:
    track.state, track.seen = ACTIVE, frame
    track.expired = track.expired and drop_revived


@part
def mark_missed(track: Record, frames_lost: int, buffer: int, model: int) -> None:
    """A track that outstays the buffer has one more chance, in the next frame."""
    if track.state == TENTATIVE or track.expired:
        track.state = DELETED
    elif track.state == LOST:
        track.expired = frames_lost > buffer
    else:
        track.state = LOST
        stop_growing(track, model)


@part
def stop_growing(track: Record, model: int) -> None:
    track.filter.mean[1, 3] = 0.0
    if model == XYWH:
        track.filter.mean[1, 2] = 0.0


@part
def end_frame(store: Store, output: Output, frame: int) -> None:
    """Of a lost track and another on the same spot, delete the younger. Write the active ones."""
    tracks, spots = store.tracks[: store.counts[0].tracks], store.spots
    n_lost, first_found = 0, len(tracks)
    for index in range(len(tracks)):
        if tracks[index].state == LOST:
            spots[n_lost].box, spots[n_lost].owner = tracks[index].box, index
            n_lost += 1
        elif tracks[index].state != DELETED:
            first_found -= 1
            spots[first_found].box, spots[first_found].owner = tracks[index].box, index
    found = spots[first_found : len(tracks)]
    for pair in store.pairs[: find_touching(spots[:n_lost], found, 0.0, store.cells, store.pairs)]:
        lost, other = tracks[pair.track], tracks[pair.detection]
        if iou(lost.box, other.box, 0.0) > DUPLICATE_IOU:
            if other.seen - other.born > lost.seen - lost.born:
                lost.state = DELETED
            else:
                other.state = DELETED
    for track in tracks:
        if track.state == ACTIVE:
            write(store, output, frame, track, track.box)
