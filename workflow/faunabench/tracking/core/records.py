"""The layout of everything that a tracker's kernel reads and writes."""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # one element of an array of the types below; its fields are attributes
Four = tuple[float, float, float, float]

TENTATIVE, ACTIVE, LOST, DELETED = range(4)
NONE = -1  # in place of an index


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


BOX = _record(left=float, top=float, right=float, bottom=float)
# Two independent planes, the centre and the shape, each of two coordinates and their velocities.
FILTER = _record(mean=(float, (2, 4)), covariance=(float, (2, 4, 4)))
DETECTION = _record(
    box=BOX,
    score=float,
    row=int,  # in the video's detections
    track=int,  # its match in this frame
    scale=float,  # what gives its embedding the length that the tracker wants
)
TRACK = _record(
    box=BOX,  # where it is thought to be
    window=BOX,  # where to look for its detection
    detection=int,  # its match in this frame
    state=int,
    id=int,  # 0 until it is first written
    slot=int,  # its row of `Store.features` and of `Store.history`
    born=int,  # frame indices
    seen=int,
    hits=int,
    score=float,  # of its last detection
    expired=bool,  # the next miss deletes it
    remembered=int,  # how many observations or features it has ever stored
    filter=FILTER,
    # OC-SORT's own:
    origin_x=float,  # the earlier centre from which directions are taken
    origin_y=float,
    heading_x=float,  # a unit vector, or 0 until there is one
    heading_y=float,
    anchor=BOX,  # where the path through a gap starts
    frozen=FILTER,  # the filter as it was at the first frame of a gap
)
OBSERVATION = _record(box=BOX, frame=int)
PAIR = _record(track=int, detection=int, overlap=float, likeness=float, gain=float)
# A box in the search grid.
SPOT = _record(box=BOX, owner=int, next=int)
# A track's or a detection's working values during one round of matching.
NODE = _record(
    pair=int,
    first=int,
    stop=int,
    via=int,
    price=float,
    distance=float,
    best=float,
    second=float,
    count=int,
)
COUNTS = _record(tracks=int, ids=int, rows=int)


class Video(NamedTuple):
    offsets: np.ndarray
    xywh: np.ndarray
    scores: np.ndarray
    embeddings: np.ndarray  # (n_boxes, d); d is 0 if appearance is not used
    warps: np.ndarray  # (n_frames, 2, 3), or empty for a still camera


class Store(NamedTuple):
    """Room for the live tracks and for one frame's work."""

    counts: np.ndarray  # one COUNTS
    tracks: np.ndarray
    detections: np.ndarray
    pairs: np.ndarray
    spots: np.ndarray
    cells: np.ndarray  # indices: the grid's cells, or the matcher's frontier
    track_nodes: np.ndarray
    detection_nodes: np.ndarray
    features: np.ndarray  # (slots, 1 + gallery, d): the moving average, then its past values
    history: np.ndarray  # (slots, n) OBSERVATION, as rings


class Output(NamedTuple):
    """Columns with room for one row per detection."""

    counts: np.ndarray  # (n_frames,) rows in each frame
    xywh: np.ndarray
    ids: np.ndarray
    rows: np.ndarray  # the detection behind each


class StoreFullError(Exception):
    """Kernels cannot allocate, so they ask to be run again with more room."""
