"""Deep OC-SORT (Maggiolino et al., ICIP 2023): OC-SORT with appearance and camera motion."""

import math

import numpy as np

from faunabench.common.compiled import kernel, part
from faunabench.common.parameters import Parameter
from faunabench.tracking.core import features, momentum, observation_centric
from faunabench.tracking.core.frames import above, begin_frame
from faunabench.tracking.core.matching import rank
from faunabench.tracking.core.records import NONE, Output, Record, Store, Video
from faunabench.tracking.method import Values, Wants
from faunabench.tracking.methods import ocsort
from faunabench.tracking.methods.declare import camera, declare, fault, share, switch, wanted_motion

APPEARANCE = {
    "w_association_emb": Parameter(0.75, "weight of appearance", (0, 100), search=(0.1, 1.5)),
    "alpha_fixed_emb": share(0.95, "least share of a track's appearance kept", (0.8, 0.999)),
    "aw_off": switch(False, "do not weight appearance by how clear its best match is"),
    "aw_param": Parameter(
        0.5, "second best / best at which that weight starts to fall", (0, 0.999), search=(0.3, 0.7)
    ),
}
PARAMETERS = {
    "det_thresh": Parameter(
        0.5, "a detection that scores no more is ignored", (0, 0.999), search=(0.1, 0.9)
    ),
    **ocsort.SHARED,
    "with_reid": Parameter(True, "use appearance"),
    **APPEARANCE,
    **camera("sof"),
    "matrix_norm": fault("a frame's embeddings are normalised together, not one by one"),
    "ignore_iou_thresh": fault("0.3 applies whatever iou_thresh says"),
    "uneven_warps": fault("the last observation is warped twice, and a gap's start never"),
}
PIGBENCH = {
    "det_thresh": 0.5909595221531623,
    "max_age": 10,
    "min_hits": 1,
    "iou_thresh": 0.11598242332629433,
    "delta_t": 5,
    "inertia": 0.11798141542627824,
    "Q_xy_scaling": 0.4045788533934755,
    "Q_s_scaling": 0.513772288853203,
    "w_association_emb": 0.6202027963935023,
    "alpha_fixed_emb": 0.9983295790282244,
    "aw_param": 0.5205587874559818,
    "cmc_method": "none",
    "static_corners": True,
    "matrix_norm": True,
    "ignore_iou_thresh": True,
    "uneven_warps": True,
}


@kernel
def deepocsort(video: Video, store: Store, output: Output, settings: Record) -> None:
    high, kind, embeddings = settings.det_thresh, settings.asso_func, video.embeddings
    threshold = 0.3 if settings.ignore_iou_thresh else settings.iou_thresh
    q_xy, q_s, history = settings.Q_xy_scaling, settings.Q_s_scaling, store.history
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, above(high))
        features.normalise(detections, embeddings)
        if settings.matrix_norm:
            _normalise_together(detections)
        for track in tracks:
            if len(video.warps):
                warp = video.warps[frame]
                observation_centric.follow_camera(
                    track, history, frame, warp, settings.uneven_warps
                )
            observation_centric.predict(track, history, frame, q_xy, q_s)
        count = momentum.find_similar(store, tracks, detections, kind)
        pairs = store.pairs[:count]

        if not momentum.match_if_obvious(store, pairs, high, threshold):
            for pair in pairs:
                if pair.overlap > 0:
                    track, detection = tracks[pair.track], detections[pair.detection]
                    cosine = features.likeness(store.features, track, embeddings, detection)
                    pair.likeness = settings.w_association_emb * cosine
            if not settings.aw_off:
                _weigh_by_clarity(store, pairs, len(tracks), len(detections), settings.aw_param)
            momentum.match_with_momentum(
                store, detections, count, high, threshold, settings.inertia
            )
        momentum.match_last_observations(store, tracks, detections, high, threshold, kind)

        for track in tracks:
            if track.detection != NONE:
                detection = detections[track.detection]
                observation_centric.observe(track, detection.box, history, frame, q_xy, q_s)
                trust = min((detection.score - high) / (1 - high), 1.0)
                keep = 1 - (1 - settings.alpha_fixed_emb) * trust
                features.blend(store.features, track, embeddings, detection, keep)
        for index in range(len(detections)):
            if detections[index].track == NONE:
                track = observation_centric.start(store, index, frame)
                features.adopt(store.features, track, embeddings, detections[index])
        observation_centric.end_frame(store, output, frame, settings.min_hits, settings.max_age)


@part
def _normalise_together(detections: np.ndarray) -> None:
    squared = 0.0
    for detection in detections:
        squared += 1 / detection.scale**2 if detection.scale else 0.0
    for detection in detections:
        detection.scale = features.inverse_length(squared)


@part
def _weigh_by_clarity(
    store: Store, pairs: np.ndarray, n_tracks: int, n_detections: int, bottom: float
) -> None:
    """Appearance counts for less where a track's or a detection's two best matches are alike."""
    rows, columns = store.track_nodes, store.detection_nodes
    for pair in pairs:
        for node in (rows[pair.track], columns[pair.detection]):
            node.count, node.best, node.second = 0, -math.inf, -math.inf
    for pair in pairs:
        rank(rows[pair.track], pair.likeness)
        rank(columns[pair.detection], pair.likeness)
    for pair in pairs:
        pair.likeness *= _clarity(rows[pair.track], n_detections, bottom)
        pair.likeness *= _clarity(columns[pair.detection], n_tracks, bottom)


@part
def _clarity(node: Record, n_partners: int, bottom: float) -> float:
    if n_partners < 2:
        return 1.0
    if node.count < n_partners:  # pairs that are not listed have a likeness of 0
        rank(node, 0.0)
    if node.best == 0:
        return 0.0
    return 1 - max(node.second / node.best - bottom, 0.0) / (1 - bottom)


def wants(values: Values) -> Wants:
    return Wants(values["with_reid"], motion=wanted_motion(values, values["det_thresh"]))


METHOD = declare(
    "deepocsort",
    deepocsort,
    PARAMETERS,
    {"pigbench": PIGBENCH},
    wants,
    appearance_parameters=tuple(APPEARANCE),
    history="delta_t",
)
