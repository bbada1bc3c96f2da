"""OC-SORT's rounds of matching, which reward a detection for lying in a track's direction."""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.geometry import HMIOU, IOU, similarity
from faunabench.tracking.core.history import recall
from faunabench.tracking.core.matching import is_free, join, match, rank_pairs
from faunabench.tracking.core.neighbours import EVERYWHERE, find_pairs
from faunabench.tracking.core.observation_centric import direction
from faunabench.tracking.core.records import ACTIVE, NONE, Record, Store, StoreFullError


@part
def find_similar(store: Store, tracks: np.ndarray, detections: np.ndarray, kind: int) -> int:
    """As `find_pairs`, with one of OVERLAPS for the overlap. Most of them never fall to 0."""
    reach = 0.0 if kind == IOU or kind == HMIOU else EVERYWHERE  # noqa: SIM109
    count = find_pairs(store, tracks, detections, reach)
    for pair in store.pairs[:count]:
        track, detection = tracks[pair.track], detections[pair.detection]
        pair.overlap, pair.likeness = similarity(track.box, detection.box, pair.overlap, kind), 0.0
    return count


@part
def match_if_obvious(store: Store, pairs: np.ndarray, high: float, threshold: float) -> bool:
    """Accept the pairs above the threshold if there are some, and no two of them compete."""
    for pair in pairs:
        is_high = store.detections[pair.detection].score > high
        pair.gain = 1.0 if is_high and pair.overlap > threshold else 0.0
    rank_pairs(store, pairs)
    most = 0
    for pair in pairs:
        row, column = store.track_nodes[pair.track], store.detection_nodes[pair.detection]
        most = max(most, max(row.count, column.count))
    for pair in pairs:
        if most == 1 and pair.gain > 0:
            join(store.tracks, store.detections, pair)
        pair.gain = 0.0
    return most == 1


@part
def match_with_momentum(
    store: Store, detections: np.ndarray, count: int, high: float, threshold: float, inertia: float
) -> None:
    """Maximise overlap + likeness + momentum over a full assignment; drop what overlaps too little.

    In a full assignment even a distant pair counts, by its momentum. But that is bounded, so a
    pair that beats its rivals by enough is certain, and only the few others need every pairing.
    """
    tracks, pairs = store.tracks, store.pairs[:count]
    bound = 0.0  # on the gain of a pair that is not listed
    for detection in detections:
        bound = max(bound, inertia * detection.score / 2)
    worst = -bound
    for pair in pairs:
        detection = detections[pair.detection]
        if detection.score > high:
            momentum = _momentum(tracks[pair.track], detection, inertia)
            pair.gain = pair.overlap + pair.likeness + momentum
            worst = min(worst, pair.gain)

    progress, undecided = True, True
    while progress and undecided:
        rank_pairs(store, pairs)
        progress, undecided = False, False
        for pair in pairs:
            row, column = store.track_nodes[pair.track], store.detection_nodes[pair.detection]
            if pair.gain > max(row.second, bound) + max(column.second, bound) - worst:
                join(tracks, detections, pair)
                progress = True
        for pair in pairs:
            if not is_free(tracks[pair.track], detections[pair.detection]):
                pair.gain = 0.0
            elif pair.overlap >= threshold and detections[pair.detection].score > high:
                undecided = True
    if undecided:
        end = _pair_all_free(store, detections, count, high, inertia, 1 - worst)
        match(store, store.pairs[count:end], threshold)
    for pair in pairs:
        pair.gain = 0.0
        if tracks[pair.track].detection == pair.detection and pair.overlap < threshold:
            tracks[pair.track].detection, detections[pair.detection].track = NONE, NONE


@part
def match_last_observations(
    store: Store,
    tracks: np.ndarray,
    detections: np.ndarray,
    high: float,
    threshold: float,
    kind: int,
) -> None:
    """Look for the tracks left over where they were last seen."""
    for track in tracks:
        if track.detection == NONE and track.remembered:
            track.window = recall(store.history, track, 0).box
            track.box = track.window
    pairs = store.pairs[: find_similar(store, tracks, detections, kind)]
    for pair in pairs:
        track = tracks[pair.track]
        if track.remembered and track.state == ACTIVE and detections[pair.detection].score > high:
            pair.gain = pair.overlap
    match(store, pairs, threshold)


@part
def _momentum(track: Record, detection: Record, inertia: float) -> float:
    if track.remembered < 2:
        return 0.0
    x, y = direction(track, detection.box)
    cosine = min(max(x * track.heading_x + y * track.heading_y, -1.0), 1.0)
    return inertia * detection.score * math.asin(cosine) / math.pi


@part
def _pair_all_free(
    store: Store, detections: np.ndarray, count: int, high: float, inertia: float, lift: float
) -> int:
    """Append every free pair to the listed ones, and return the new end of the list.

    Their gains are lifted above 0, so that the best matching is a full one.
    """
    tracks, pairs, free = store.tracks, store.pairs, store.cells
    n_free = 0
    for index in range(len(detections)):
        if detections[index].track == NONE and detections[index].score > high:
            free[n_free], store.detection_nodes[index].first = index, n_free
            n_free += 1
    end = count
    for index in range(store.counts[0].tracks):
        if tracks[index].detection == NONE and tracks[index].state == ACTIVE:
            if end + n_free > len(pairs):
                raise StoreFullError
            store.track_nodes[index].first = end
            for k in free[:n_free]:
                pair = pairs[end]
                pair.track, pair.detection, pair.overlap = index, k, 0.0
                pair.gain = lift + _momentum(tracks[index], detections[k], inertia)
                end += 1
    for near in pairs[:count]:
        detection = detections[near.detection]
        if is_free(tracks[near.track], detection) and detection.score > high:
            row, column = store.track_nodes[near.track], store.detection_nodes[near.detection]
            pair = pairs[row.first + column.first]
            pair.overlap, pair.gain = near.overlap, lift + near.gain
    return end
