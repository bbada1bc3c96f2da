"""StrongSORT (Du et al., IEEE TMM 2023): match by appearance inside a motion gate, then by IoU."""

import math

import numpy as np

from faunabench.common.compiled import kernel, part
from faunabench.common.parameters import Parameter
from faunabench.tracking.core import features, kalman
from faunabench.tracking.core.frames import add_track, begin_frame, write
from faunabench.tracking.core.geometry import centred, place_centred, warp_corners
from faunabench.tracking.core.kalman import POSITION_NOISE, XYAH
from faunabench.tracking.core.matching import match, rank_pairs
from faunabench.tracking.core.neighbours import find_pairs
from faunabench.tracking.core.records import (
    ACTIVE,
    DELETED,
    NONE,
    TENTATIVE,
    Four,
    Output,
    Record,
    Store,
    Video,
)
from faunabench.tracking.method import Values, Wants
from faunabench.tracking.methods.declare import (
    WRITE_DETECTIONS,
    camera,
    declare,
    fault,
    lost_frames,
    share,
    wanted_motion,
)

GATE = 9.4877  # the 95% point of chi-squared with four degrees of freedom
CAP = 1e-5  # an unmatched pair costs its round's limit plus this

PARAMETERS = {
    "min_score": share(0.5, "a detection that scores less is ignored", (0.1, 0.9)),
    "max_cos_dist": share(0.4, "limit on the cost in the first round", (0.1, 0.6)),
    "mc_lambda": share(0.98, "weight of appearance in it, against motion", (0.9, 0.999)),
    "max_iou_dist": Parameter(
        0.7, "limit on 1 - IoU in the second round", (0, 0.999), search=(0.5, 0.95)
    ),
    "ema_alpha": share(0.9, "share of a track's appearance that a match keeps", (0.7, 0.95)),
    "nn_budget": Parameter(100, "frames of appearance in a track's gallery", (1, 1000)),
    "n_init": Parameter(3, "detections in a row that confirm a track", (1, 1000), search=(1, 3)),
    "max_age": lost_frames(30),
    "write_detections": WRITE_DETECTIONS,
    **camera("ecc"),
    "skip_first_warp": fault("the camera's first move after the first track is missed"),
    "born_confirmed": fault("under GitHub Actions, new tracks need no confirming"),
}
PIGBENCH = {
    "max_cos_dist": 0.34611618209067696,
    "mc_lambda": 0.9734407921970812,
    "max_iou_dist": 0.9263865388293092,
    "ema_alpha": 0.8001082519967331,
    "max_age": 13,
    "skip_first_warp": True,
}


@kernel
def strongsort(video: Video, store: Store, output: Output, settings: Record) -> None:
    embeddings, skip_warp = video.embeddings, settings.skip_first_warp
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, settings.min_score)
        features.normalise(detections, embeddings)
        for track in tracks:
            if len(video.warps) and not skip_warp:
                _follow_camera(track, video.warps[frame])
            kalman.predict(track, XYAH)
            _widen_window(track)
        skip_warp = skip_warp and len(tracks) == 0
        pairs = store.pairs[: find_pairs(store, tracks, detections, 0.0)]

        for pair in pairs:
            if tracks[pair.track].state == ACTIVE:
                distance = _mahalanobis(tracks[pair.track], detections[pair.detection].box)
                if distance <= GATE:
                    pair.gain = settings.max_cos_dist + CAP - (1 - settings.mc_lambda) * distance
        _charge_appearance(store, pairs, embeddings, settings.mc_lambda)
        match(store, pairs, 0.0)
        for pair in pairs:
            if frame - tracks[pair.track].seen == 1 and 1 - pair.overlap <= settings.max_iou_dist:
                pair.gain = settings.max_iou_dist + CAP - (1 - pair.overlap)
        match(store, pairs, 0.0)

        for track in tracks:
            if track.detection != NONE:
                detection = detections[track.detection]
                kalman.correct(track, detection.box, XYAH, detection.score)
                features.blend(store.features, track, embeddings, detection, settings.ema_alpha)
                track.seen, track.hits = frame, track.hits + 1
                if track.hits >= settings.n_init:
                    track.state = ACTIVE
            elif track.state == TENTATIVE or frame - track.seen > settings.max_age:
                track.state = DELETED
        for index in range(len(detections)):
            if detections[index].track == NONE:
                state = ACTIVE if settings.born_confirmed else TENTATIVE
                track = add_track(store, index, frame, state)
                kalman.start(track, detections[index].box, XYAH)
                features.adopt(store.features, track, embeddings, detections[index])
        for track in store.tracks[: store.counts[0].tracks]:
            if track.state == ACTIVE:
                features.archive(store.features, track)
                if track.detection != NONE:
                    write(store, output, frame, track, track.box)


@part
def _charge_appearance(
    store: Store, pairs: np.ndarray, embeddings: np.ndarray, weight: float
) -> None:
    """Take from each gain the weighted cosine distance to the nearest in the track's gallery."""
    rank_pairs(store, pairs)
    for pair in pairs:
        if pair.gain > 0:
            track, detection = store.tracks[pair.track], store.detections[pair.detection]
            row, column = store.track_nodes[pair.track], store.detection_nodes[pair.detection]
            cosine = features.likeness(store.features, track, embeddings, detection)
            # A pair without rivals is matched as soon as one entry is near enough.
            if row.count + column.count > 2 or pair.gain - weight * (1 - cosine) < CAP:
                cosine = features.best_likeness(store.features, track, embeddings, detection)
            gain = pair.gain - weight * (1 - cosine)
            pair.gain = gain if gain >= CAP else 0.0


@part
def _follow_camera(track: Record, warp: np.ndarray) -> None:
    warp_corners(track.box, warp)
    mean = track.filter.mean
    mean[0, 0], mean[0, 1], mean[1, 0], mean[1, 1] = kalman.measure(track.box, XYAH)


@part
def _spread(track: Record) -> Four:
    """The variances of the track's next measurement, which are uncorrelated."""
    p, (x, y, a, h) = track.filter.covariance, kalman.noise(track.filter, XYAH, POSITION_NOISE, 0.1)
    return p[0, 0, 0] + x, p[0, 1, 1] + y, p[1, 0, 0] + a, p[1, 1, 1] + h


@part
def _widen_window(track: Record) -> None:
    """Cover every centre that could pass the gate."""
    x, y, width, height = centred(track.box)
    side = 2 * math.sqrt(GATE * _spread(track)[0])
    place_centred(track.window, x, y, max(width, side), max(height, side))


@part
def _mahalanobis(track: Record, box: Record) -> float:
    measured, spread, squared = kalman.measure(box, XYAH), _spread(track), 0.0
    for k in range(4):
        squared += (measured[k] - track.filter.mean[k // 2, k % 2]) ** 2 / spread[k]
    return squared


def wants(values: Values) -> Wants:
    return Wants(True, requires_appearance=True, motion=wanted_motion(values, values["min_score"]))


METHOD = declare(
    "strongsort", strongsort, PARAMETERS, {"pigbench": PIGBENCH}, wants, gallery="nn_budget"
)
