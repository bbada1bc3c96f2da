"""A video's detections as `longterm` sees them, and the links that make tracks of them."""

from typing import NamedTuple

import numpy as np

from faunabench.common.compiled import compiled
from faunabench.data.boxes import Boxes

# A detection is a point: the log odds of its score, and its edges.
SCORE, BOTTOM, TOP, LEFT, RIGHT = range(5)
COORDINATES = 5
NONE = -1  # as a row: the track starts or ends here
DROPPED = -2  # as a link: the detection is in no track
SPOT = np.dtype(
    [
        ("point", np.float32, COORDINATES),
        ("x", np.float32),
        ("y", np.float32),
        ("size", np.float32),  # the root of the area
        ("overlap", np.float32),  # the largest IoU with another box of the frame
        ("shadow", np.float32),  # the largest share of it that a better-scored box covers
        ("frame", np.int32),
    ]
)


class Scene(NamedTuple):
    offsets: np.ndarray  # as in Boxes
    spots: np.ndarray  # a SPOT for each row


class Links(NamedTuple):
    """Each row's neighbours in its track."""

    before: np.ndarray
    after: np.ndarray


class Chains(NamedTuple):
    """Track k is `rows[offsets[k]:offsets[k + 1]]`, in time order."""

    rows: np.ndarray
    offsets: np.ndarray

    @property
    def firsts(self) -> np.ndarray:
        return self.rows[self.offsets[:-1]]

    @property
    def lasts(self) -> np.ndarray:
        return self.rows[self.offsets[1:] - 1]

    @property
    def owners(self) -> np.ndarray:
        """The track of each entry of `rows`."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def track(self, index: int) -> np.ndarray:
        return self.rows[self.offsets[index] : self.offsets[index + 1]]

    def tracks_by_row(self, n_rows: int) -> np.ndarray:
        """Each row's track, and a last entry so that the row NONE has the track NONE."""
        tracks = np.full(n_rows + 1, NONE)
        tracks[self.rows] = self.owners
        return tracks

    def places_by_row(self, n_rows: int) -> np.ndarray:
        places = np.zeros(n_rows, np.int64)
        places[self.rows] = np.arange(len(self.rows))
        return places


def make_scene(boxes: Boxes) -> Scene:
    """There must be a box. If only every k-th frame has any, time counts in steps of k frames."""
    counts = np.diff(boxes.offsets)
    filled = np.flatnonzero(counts)
    stride = np.median(np.diff(filled)) if len(filled) > 1 else 1
    steps = np.rint(np.diff(filled, prepend=0, append=boxes.n_frames - 1) / stride).astype(int)
    steps[1:-1] = steps[1:-1].clip(1)
    spots = np.zeros(len(boxes), SPOT)
    left, top, width, height = boxes.xywh.T
    odds = boxes.scores.clip(0.01, 0.99)
    for index, values in enumerate((np.log(odds / (1 - odds)), top + height, top, left)):
        spots["point"][:, index] = values
    spots["point"][:, RIGHT] = left + width
    spots["x"], spots["y"] = left + width / 2, top + height / 2
    spots["size"] = np.sqrt(width * height)
    spots["frame"] = np.repeat(steps[:-1].cumsum(), counts[filled])
    scene = Scene(np.searchsorted(spots["frame"], np.arange(steps.sum() + 2)), spots)
    _measure_overlaps(scene)
    return scene


def chains_of(links: Links) -> Chains:
    return Chains(*_follow(links))


def distances(spots: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between the centres of two lists of rows, in body sizes."""
    x, y, size = spots["x"], spots["y"], spots["size"]
    return 2 * np.hypot(x[first] - x[second], y[first] - y[second]) / (size[first] + size[second])


@compiled
def _follow(links: Links) -> tuple[np.ndarray, np.ndarray]:
    firsts = np.flatnonzero(links.before == NONE)
    rows, offsets, n = np.empty(len(links.before), np.int64), np.zeros(len(firsts) + 1, np.int64), 0
    for track, row in enumerate(firsts):
        while row != NONE:
            rows[n], row, n = row, links.after[row], n + 1
        offsets[track + 1] = n
    return rows[:n], offsets


@compiled
def _measure_overlaps(scene: Scene) -> None:
    spots = scene.spots
    for frame in range(len(scene.offsets) - 1):
        for i in range(scene.offsets[frame], scene.offsets[frame + 1]):
            a = spots[i]
            for j in range(scene.offsets[frame], i):
                b = spots[j]
                width = min(a.point[RIGHT], b.point[RIGHT]) - max(a.point[LEFT], b.point[LEFT])
                height = min(a.point[BOTTOM], b.point[BOTTOM]) - max(a.point[TOP], b.point[TOP])
                if min(width, height) > 0:
                    iou = width * height / (a.size**2 + b.size**2 - width * height)
                    a.overlap, b.overlap = max(a.overlap, iou), max(b.overlap, iou)
                    if a.point[SCORE] != b.point[SCORE]:
                        weaker = a if a.point[SCORE] < b.point[SCORE] else b
                        weaker.shadow = max(weaker.shadow, width * height / weaker.size**2)


@compiled
def nearest_links(scene: Scene) -> Links:
    """Link boxes of neighbouring frames that are clearly each other's nearest, with no model."""
    spots, offsets, n = scene.spots, scene.offsets, len(scene.spots)
    links = Links(np.full(n, NONE), np.full(n, NONE))
    nearest, least, second = np.full((2, n), NONE), np.full((2, n), np.inf), np.full((2, n), np.inf)
    for frame in range(len(offsets) - 2):
        for i in range(offsets[frame], offsets[frame + 1]):
            for j in range(offsets[frame + 1], offsets[frame + 2]):
                distance = 0.0
                for edge in range(BOTTOM, COORDINATES):
                    distance += (spots[i].point[edge] - spots[j].point[edge]) ** 2
                for side, row, other in ((0, i, j), (1, j, i)):
                    if distance < second[side, row]:
                        second[side, row] = max(distance, least[side, row])
                        if distance < least[side, row]:
                            least[side, row], nearest[side, row] = distance, other
        for i in range(offsets[frame], offsets[frame + 1]):
            j = nearest[0, i]
            if (
                j != NONE
                and nearest[1, j] == i
                and 2 * least[0, i] < min(second[0, i], second[1, j])
            ):
                links.after[i], links.before[j] = j, i
    return links
