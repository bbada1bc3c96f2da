"""What every tracker does with a frame: load it, start tracks, write some, drop the deleted."""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.geometry import place
from faunabench.tracking.core.records import (
    DELETED,
    NONE,
    Output,
    Record,
    Store,
    StoreFullError,
    Video,
)


@part
def begin_frame(
    video: Video, store: Store, frame: int, min_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the live tracks, and the detections that have an area and score at least so much."""
    tracks, live, index = store.tracks, store.counts[0].tracks, 0
    while index < live:
        tracks[index].detection = NONE
        if tracks[index].state == DELETED:
            live -= 1
            slot = tracks[index].slot
            tracks[index] = tracks[live]
            tracks[live].slot = slot
        else:
            index += 1
    store.counts[0].tracks = live

    n, xywh = 0, video.xywh
    for row in range(video.offsets[frame], video.offsets[frame + 1]):
        left, top = xywh[row, 0], xywh[row, 1]
        right, bottom = left + xywh[row, 2], top + xywh[row, 3]
        if left < right < math.inf and top < bottom < math.inf and video.scores[row] >= min_score:
            detection = store.detections[n]
            place(detection.box, left, top, right, bottom)
            detection.score, detection.row, detection.track = video.scores[row], row, NONE
            n += 1
    return tracks[:live], store.detections[:n]


@part
def above(score: float) -> float:
    """The least score that exceeds this one."""
    return np.nextafter(score, math.inf)


@part
def add_track(store: Store, index: int, frame: int, state: int) -> Record:
    """Start a track from the frame's detection with this index."""
    counts, detection = store.counts[0], store.detections[index]
    if counts.tracks == len(store.tracks):
        raise StoreFullError
    track = store.tracks[counts.tracks]
    track.detection, detection.track = index, counts.tracks
    counts.tracks += 1
    track.box, track.window, track.score = detection.box, detection.box, detection.score
    track.state, track.born, track.seen, track.expired = state, frame, frame, False
    track.id, track.hits, track.remembered = 0, 1, 0
    track.heading_x, track.heading_y = 0.0, 0.0
    return track


@part
def write(store: Store, output: Output, frame: int, track: Record, box: Record) -> None:
    """Write a row for a track that has a detection in this frame. Ids count up from 1."""
    counts, detection = store.counts[0], store.detections[track.detection]
    if not (box.left < box.right and box.top < box.bottom):  # a filter can shrink past nothing
        box = detection.box
    if track.id == 0:
        counts.ids += 1
        track.id = counts.ids
    row, xywh = counts.rows, output.xywh
    xywh[row, 0], xywh[row, 2] = box.left, box.right - box.left
    xywh[row, 1], xywh[row, 3] = box.top, box.bottom - box.top
    output.ids[row], output.rows[row] = track.id, detection.row
    output.counts[frame] += 1
    counts.rows += 1
