"""Finding the boxes that touch, in time linear in their number, with a uniform grid."""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.geometry import iou
from faunabench.tracking.core.records import NONE, Record, Store, StoreFullError

EVERYWHERE = 1e9  # a reach that pairs everything with everything


@part
def find_pairs(store: Store, tracks: np.ndarray, detections: np.ndarray, reach: float) -> int:
    """List in `store.pairs` the unmatched detections in each track's window.

    A detection counts as wider on every side by `reach` times its size. Returns the pairs' number.
    """
    n = 0
    for index in range(len(detections)):
        if detections[index].track == NONE:
            store.spots[n].box, store.spots[n].owner = detections[index].box, index
            n += 1
    if n == 0:
        return 0
    windows = store.spots[n : n + len(tracks)]
    for index in range(len(tracks)):
        windows[index].box, windows[index].owner = tracks[index].window, index
    count = find_touching(windows, store.spots[:n], reach, store.cells, store.pairs)
    for pair in store.pairs[:count]:
        pair.overlap = iou(tracks[pair.track].box, detections[pair.detection].box, 0.0)
    return count


@part
def find_touching(
    windows: np.ndarray, spots: np.ndarray, reach: float, cells: np.ndarray, pairs: np.ndarray
) -> int:
    """Pair the owners of windows, as tracks and in their order, with the owners of spots."""
    if len(windows) == 0 or len(spots) == 0:
        return 0
    # A spot belongs to the cell of its top left corner.
    x0, y0, x1, y1, widest, tallest = math.inf, math.inf, -math.inf, -math.inf, 0.0, 0.0
    for spot in spots:
        box = spot.box
        width, height = box.right - box.left, box.bottom - box.top
        box.left, box.right = box.left - reach * width, box.right + reach * width
        box.top, box.bottom = box.top - reach * height, box.bottom + reach * height
        x0, x1, y0, y1 = min(x0, box.left), max(x1, box.left), min(y0, box.top), max(y1, box.top)
        widest, tallest = max(widest, box.right - box.left), max(tallest, box.bottom - box.top)
    side = int(math.sqrt(len(spots)))
    per_x, per_y = side / (x1 - x0 + 1), side / (y1 - y0 + 1)
    for cell in range(side * side):
        cells[cell] = NONE
    for index in range(len(spots)):
        box = spots[index].box
        cell = _cell((box.top - y0) * per_y, side) * side + _cell((box.left - x0) * per_x, side)
        spots[index].next, cells[cell] = cells[cell], index

    count = 0
    for window in windows:
        if count + len(spots) > len(pairs):
            raise StoreFullError
        box = window.box
        first_x = _cell((box.left - widest - x0) * per_x, side)
        first_y = _cell((box.top - tallest - y0) * per_y, side)
        for y in range(first_y, _cell((box.bottom - y0) * per_y, side) + 1):
            for x in range(first_x, _cell((box.right - x0) * per_x, side) + 1):
                index = cells[y * side + x]
                while index != NONE:
                    pair, spot = pairs[count], spots[index]
                    pair.track, pair.detection, pair.gain = window.owner, spot.owner, 0.0
                    count += _touch(box, spot.box)  # cheaper than a branch that cannot be guessed
                    index = spot.next
    return count


@part
def _cell(position: float, side: int) -> int:
    return int(min(position, side - 1.0)) if position > 0 else 0  # NaN gives 0 too


@part
def _touch(a: Record, b: Record) -> bool:
    return (a.left < b.right) & (b.left < a.right) & (a.top < b.bottom) & (b.top < a.bottom)
