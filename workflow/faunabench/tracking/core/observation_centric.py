"""OC-SORT's track, which trusts its detections over its filter. Deep OC-SORT shares it."""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core import kalman
from faunabench.tracking.core.frames import add_track, write
from faunabench.tracking.core.geometry import centred, place_centred, warp_corners
from faunabench.tracking.core.history import recall, remember
from faunabench.tracking.core.kalman import XYSR
from faunabench.tracking.core.records import ACTIVE, DELETED, NONE, Output, Record, Store

MEASUREMENT_NOISE = 1.0, 1.0, 10.0, 10.0


@part
def start(store: Store, index: int, frame: int) -> Record:
    """The box that starts a track is no observation, and is no part of its streak of hits."""
    track = add_track(store, index, frame, ACTIVE)
    kalman.start(track, store.detections[index].box, XYSR)
    track.hits = 0
    return track


@part
def predict(track: Record, history: np.ndarray, frame: int, q_xy: float, q_s: float) -> None:
    mean = track.filter.mean
    if mean[1, 0] + mean[1, 2] <= 0:
        mean[1, 2] = 0.0
    _advance(track, q_xy, q_s)
    kalman.read_box(track, XYSR)
    if math.isnan(track.box.left + track.box.top):
        track.state = DELETED
    if frame - track.seen > 1:
        track.hits = 0
    if track.remembered:
        back = delta_t = history.shape[1]
        while back > 0 and recall(history, track, back).frame < frame - delta_t:
            back -= 1
        track.origin_x, track.origin_y, _, _ = centred(recall(history, track, back).box)


@part
def direction(track: Record, box: Record) -> tuple[float, float]:
    """The unit vector from the track's earlier observation to a box."""
    x, y, _, _ = centred(box)
    dx, dy = x - track.origin_x, y - track.origin_y
    length = math.sqrt(dx * dx + dy * dy) + 1e-6
    return dx / length, dy / length


@part
def observe(
    track: Record, box: Record, history: np.ndarray, frame: int, q_xy: float, q_s: float
) -> None:
    gap = frame - track.seen
    if track.remembered:
        track.heading_x, track.heading_y = direction(track, box)
    if track.remembered and gap > 1:  # run the filter again, along a straight path through the gap
        track.filter = track.frozen
        (x0, y0, w0, h0), (x1, y1, w1, h1) = centred(track.anchor), centred(box)
        for step in range(1, gap + 1):
            t = step / gap
            width, height = w0 + t * (w1 - w0), h0 + t * (h1 - h0)
            virtual = x0 + t * (x1 - x0), y0 + t * (y1 - y0), width * height, width / height
            kalman.update(track.filter, virtual, MEASUREMENT_NOISE)
            if step < gap:
                _advance(track, q_xy, q_s)
    kalman.update(track.filter, kalman.measure(box, XYSR), MEASUREMENT_NOISE)
    remember(history, track, box, frame)
    track.anchor, track.seen = box, frame
    track.hits += 1


@part
def end_frame(store: Store, output: Output, frame: int, min_hits: int, max_age: int) -> None:
    for track in store.tracks[: store.counts[0].tracks]:
        if track.detection != NONE:
            if track.hits >= min_hits or frame < min_hits:
                write(store, output, frame, track, store.detections[track.detection].box)
        elif frame - track.seen > max_age:
            track.state = DELETED
        elif frame - track.seen == 1:
            track.frozen = track.filter


@part
def follow_camera(
    track: Record, history: np.ndarray, frame: int, warp: np.ndarray, uneven: bool
) -> None:
    """Warp a track's centre, velocity and observations. `uneven` is boxmot 11.0.6's way."""
    _warp_filter(track.filter, warp, uneven)
    if not track.remembered:
        return
    _warp_filter(track.frozen, warp, uneven)
    for observation in history[track.slot, : min(track.remembered, history.shape[1])]:
        warp_corners(observation.box, warp)
    if not uneven:
        x, y, width, height = centred(track.anchor)
        new_x = warp[0, 0] * x + warp[0, 1] * y + warp[0, 2]
        new_y = warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]
        place_centred(track.anchor, new_x, new_y, width, height)
    elif frame - 1 - track.seen <= history.shape[1]:
        warp_corners(recall(history, track, 0).box, warp)


@part
def _warp_filter(state: Record, warp: np.ndarray, uneven: bool) -> None:
    """x and y share one covariance here, so a rotation leaves it alone and a zoom scales it."""
    mean, zoom_squared = state.mean, warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]
    for x in range(0, 4, 2):
        u, v = mean[0, x], mean[0, x + 1]
        mean[0, x], mean[0, x + 1] = (
            warp[0, 0] * u + warp[0, 1] * v,
            warp[1, 0] * u + warp[1, 1] * v,
        )
    mean[0, 0] += warp[0, 2]
    mean[0, 1] += warp[1, 2]
    for i in range(4):
        for j in range(4):
            if i // 2 == j // 2 or not uneven:
                state.covariance[0, i, j] *= zoom_squared


@part
def _advance(track: Record, q_xy: float, q_s: float) -> None:
    kalman.advance(track.filter, (1.0, 1.0, 1.0, 1.0), (q_xy, q_xy, q_s, 0.0))
