"""Running a tracker's kernel over a video: the only place where its memory is allocated."""

from collections.abc import Callable, Mapping

import numpy as np

from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.tracking.core import records
from faunabench.tracking.core.records import Output, Record, Store, StoreFullError, Video
from faunabench.tracking.method import Cues, Values, Wants


def launch(
    kernel: Callable[[Video, Store, Output, Record], None],
    detections: Boxes,
    cues: Cues,
    wants: Wants,
    settings: Record,
    *,
    history: int = 0,
    gallery: int = 0,
    write_detections: bool = False,
) -> Boxes:
    """`history` and `gallery` say how many past boxes and past features each track keeps."""
    video = _video(detections, cues, wants)
    crowd = int(np.diff(detections.offsets).max(initial=0))
    n_tracks = 8 * crowd + 64
    while True:
        store = new_store(n_tracks, crowd, history, (1 + gallery, video.embeddings.shape[1]))
        n = len(detections)
        output = Output(
            np.zeros(detections.n_frames, int), np.empty((n, 4)), np.empty(n, int), np.empty(n, int)
        )
        try:
            kernel(video, store, output, settings)
            break
        except StoreFullError:
            n_tracks *= 2
    n = store.counts[0]["rows"]
    return Boxes(
        np.concatenate([[0], output.counts.cumsum()]),
        detections.xywh[output.rows[:n]] if write_detections else output.xywh[:n],
        output.ids[:n],
        detections.scores[output.rows[:n]],
        detections.classes[output.rows[:n]],
        detections.first_frame,
    )


def as_settings(parameters: Mapping[str, Parameter], values: Values) -> Record:
    """Pack values into a record for a kernel. A choice of text becomes its index."""
    fields, packed = [], []
    for name, parameter in parameters.items():
        is_text = isinstance(parameter.default, str)
        fields.append((name, int if is_text else type(parameter.default)))
        packed.append(parameter.choices.index(values[name]) if is_text else values[name])
    return np.array([tuple(packed)], np.dtype(fields, align=True))[0]


def _video(detections: Boxes, cues: Cues, wants: Wants) -> Video:
    embeddings, warps = np.empty((len(detections), 0)), np.empty((0, 2, 3))
    if wants.appearance and cues.embeddings is not None:
        embeddings = cues.embeddings
    elif wants.requires_appearance:
        raise ValueError("this tracker needs embeddings")
    if wants.motion and cues.warps is not None:
        warps = cues.warps
        if warps.shape[1:] != (2, 3) or len(warps) < detections.n_frames:
            raise ValueError(f"warps of shape {warps.shape} for {detections.n_frames} frames")
    if len(embeddings) != len(detections):
        raise ValueError(f"{len(embeddings)} embeddings for {len(detections)} detections")
    return Video(
        _read_only(detections.offsets, np.int64),
        _read_only(detections.xywh, np.float64),
        _read_only(detections.scores, np.float64),
        _read_only(embeddings, np.float32),
        _read_only(warps, np.float64),
    )


def _read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """One array type for every caller, so that a kernel is compiled once."""
    view: np.ndarray = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def new_store(n_tracks: int, crowd: int, history: int, features: tuple[int, int]) -> Store:
    tracks = np.zeros(n_tracks, records.TRACK)
    tracks["slot"] = np.arange(n_tracks)
    # Systems hand out memory as it is first touched, so unused room costs next to nothing.
    return Store(
        counts=np.zeros(1, records.COUNTS),
        tracks=tracks,
        detections=np.zeros(crowd, records.DETECTION),
        pairs=np.zeros(n_tracks * (min(crowd, 128) + 1), records.PAIR),
        spots=np.zeros(n_tracks + crowd, records.SPOT),
        cells=np.zeros(n_tracks, int),
        track_nodes=np.zeros(n_tracks, records.NODE),
        detection_nodes=np.zeros(crowd, records.NODE),
        features=np.zeros((n_tracks, *features), np.float32),
        history=np.zeros((n_tracks, history), records.OBSERVATION),
    )
