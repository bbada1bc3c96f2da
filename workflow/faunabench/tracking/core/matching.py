"""One round of matching: the one-to-one set of pairs with the greatest total gain.

A tracker with a cost and a limit sets `gain = limit - cost`. The method is successive shortest
augmenting paths over the listed pairs alone, so a search never leaves its own cluster of animals.
"""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.records import NONE, Record, Store


@part
def match(store: Store, pairs: np.ndarray, min_overlap: float) -> None:
    """Match still unmatched tracks and detections, then set every gain back to 0.

    Pairs are grouped by track. One that overlaps less than `min_overlap` competes like any other,
    but comes to nothing if it wins.
    """
    rows, columns = store.track_nodes, store.detection_nodes
    for index in range(len(pairs)):
        pair = pairs[index]
        row, column = rows[pair.track], columns[pair.detection]
        if index == 0 or pairs[index - 1].track != pair.track:
            row.first, row.pair, row.count = index, NONE, 0
        row.stop = index + 1
        column.pair, column.price, column.distance = NONE, 0.0, math.inf
        if pair.gain > 0 and is_free(store.tracks[pair.track], store.detections[pair.detection]):
            row.count += 1
        else:
            pair.gain = 0.0
    for index in range(len(pairs)):
        row = rows[pairs[index].track]
        if row.first == index and row.count > 0:
            _add_track(pairs[index].track, pairs, rows, columns, store.cells)
    for index in range(len(pairs)):
        pair = pairs[index]
        pair.gain = 0.0
        if rows[pair.track].pair == index and pair.overlap >= min_overlap:
            join(store.tracks, store.detections, pair)


@part
def is_free(track: Record, detection: Record) -> bool:
    return track.detection == NONE and detection.track == NONE


@part
def join(tracks: np.ndarray, detections: np.ndarray, pair: Record) -> None:
    tracks[pair.track].detection, detections[pair.detection].track = pair.detection, pair.track


@part
def rank_pairs(store: Store, pairs: np.ndarray) -> None:
    """Give each node of a pair the count of its positive gains, and the two greatest, else 0."""
    rows, columns = store.track_nodes, store.detection_nodes
    for pair in pairs:
        row, column = rows[pair.track], columns[pair.detection]
        row.count, row.best, row.second = 0, 0.0, 0.0
        column.count, column.best, column.second = 0, 0.0, 0.0
    for pair in pairs:
        if pair.gain > 0:
            rank(rows[pair.track], pair.gain)
            rank(columns[pair.detection], pair.gain)


@part
def rank(node: Record, value: float) -> None:
    node.count += 1
    node.second = max(node.second, min(node.best, value))
    node.best = max(node.best, value)


@part
def _add_track(
    start: int, pairs: np.ndarray, rows: np.ndarray, columns: np.ndarray, reached: np.ndarray
) -> None:
    """Extend an optimal matching by one track, along the path that loses least (Dijkstra).

    The path ends at a free detection, or with some track left unmatched.
    """
    n_settled = n_reached = 0  # `reached` lists detections, the settled ones first
    track, base, floor = start, 0.0, -math.inf
    length, end = 0.0, NONE  # the best path so far leaves `start` itself unmatched
    while True:
        for index in range(rows[track].first, rows[track].stop):
            pair = pairs[index]
            column = columns[pair.detection]
            distance = max(base - pair.gain + column.price, floor)
            if pair.gain > 0 and distance < min(column.distance, length):
                if column.distance == math.inf:
                    reached[n_reached] = pair.detection
                    n_reached += 1
                column.distance, column.via = distance, index
        nearest, floor = NONE, length
        for k in range(n_settled, n_reached):
            if columns[reached[k]].distance < floor:
                nearest, floor = k, columns[reached[k]].distance
        if nearest == NONE:
            break
        detection = reached[nearest]
        reached[nearest], reached[n_settled] = reached[n_settled], detection
        n_settled += 1
        column = columns[detection]
        if column.pair == NONE:
            length, end = floor, detection
            break
        track, base = pairs[column.pair].track, floor + pairs[column.pair].gain - column.price
        if base < length:
            length, end = base, detection

    for detection in reached[:n_reached]:
        column = columns[detection]
        column.price += max(length - column.distance, 0.0)
        column.distance = math.inf
    if end != NONE and columns[end].pair != NONE:
        rows[pairs[columns[end].pair].track].pair = NONE
    while end != NONE:
        column = columns[end]
        row = rows[pairs[column.via].track]
        end = NONE if row.pair == NONE else pairs[row.pair].detection
        row.pair = column.pair = column.via
