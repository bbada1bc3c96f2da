"""ImprAssoc (Stadler and Beyerer, CVPRW 2023): high and low detections compete in one round."""

from faunabench.common.compiled import kernel
from faunabench.common.parameters import Parameter
from faunabench.tracking.core import features, kalman, lifecycle
from faunabench.tracking.core.frames import above, add_track, begin_frame
from faunabench.tracking.core.geometry import DIOU, similarity
from faunabench.tracking.core.kalman import XYWH
from faunabench.tracking.core.matching import match
from faunabench.tracking.core.neighbours import EVERYWHERE, find_pairs
from faunabench.tracking.core.records import ACTIVE, LOST, NONE, Output, Record, Store, Video
from faunabench.tracking.method import Values, Wants
from faunabench.tracking.methods.declare import (
    DROP_REVIVED,
    WRITE_DETECTIONS,
    camera,
    declare,
    fault,
    lost_frames,
    share,
    wanted_motion,
)

PARAMETERS = {
    "track_high_thresh": share(0.5, "a detection that scores more is a high one", (0.2, 0.9)),
    "track_low_thresh": share(0.1, "a detection that scores no more is ignored", (0.05, 0.5)),
    "min_score": share(0.0, "a detection that scores less is dropped beforehand"),
    "new_track_thresh": share(0.5, "a new track needs a score above this", (0.3, 0.95)),
    "overlap_thresh": Parameter(
        0.55, "a new track needs less IoU with every other", (0.001, 1), search=(0.2, 0.8)
    ),
    "match_thresh": share(0.65, "limit on the cost", (0.1, 0.95)),
    "second_match_thresh": Parameter(
        0.19, "limit on a low detection's 1 - IoU", (0.001, 1), search=(0.1, 0.6)
    ),
    "proximity_thresh": share(0.1, "least IoU of a match with a high detection", (0.01, 0.8)),
    "track_buffer": lost_frames(35),
    "with_reid": Parameter(True, "use appearance"),
    "lambda_": share(0.05, "weight of distance, against appearance", (0.05, 0.95)),
    "write_detections": WRITE_DETECTIONS,
    **camera("sof"),
    "drop_revived": DROP_REVIVED,
    "expire_from_start": fault("track_buffer counts from the video's start, not the last match"),
    "previous_score": fault("the filter trusts a detection by the score of the one before"),
}
PIGBENCH = {
    "track_high_thresh": 0.3055280446519255,
    "track_low_thresh": 0.05796906565194155,
    "min_score": 0.1,
    "new_track_thresh": 0.8395694889572878,
    "overlap_thresh": 0.4563908823876027,
    "match_thresh": 0.8172745910677952,
    "second_match_thresh": 0.3937009050083275,
    "proximity_thresh": 0.13210817090834245,
    "track_buffer": 40,
    "lambda_": 0.2848199880844367,
    "static_corners": True,
    "drop_revived": True,
    "expire_from_start": True,
    "previous_score": True,
}


@kernel
def imprassoc(video: Video, store: Store, output: Output, settings: Record) -> None:
    high, limit, embeddings = settings.track_high_thresh, settings.match_thresh, video.embeddings
    min_score = max(above(min(settings.track_low_thresh, high)), settings.min_score)
    weight = settings.lambda_ if embeddings.shape[1] else 1.0
    reach = 0.0 if settings.proximity_thresh else EVERYWHERE
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, min_score)
        features.normalise(detections, embeddings)
        for track in tracks:
            if len(video.warps):
                kalman.follow_camera(track, video.warps[frame])
            kalman.predict(track, XYWH)

        pairs = store.pairs[: find_pairs(store, tracks, detections, reach)]
        for pair in pairs:
            track, detection = tracks[pair.track], detections[pair.detection]
            if detection.score <= high:
                pair.gain = limit * (1 - (1 - pair.overlap) / settings.second_match_thresh)
            elif pair.overlap >= settings.proximity_thresh:
                distance = 1 - similarity(track.box, detection.box, pair.overlap, DIOU)
                cosine = features.likeness(store.features, track, embeddings, detection)
                pair.gain = limit - (weight * distance + (1 - weight) * (1 - cosine))
        match(store, pairs, 0.0)

        for track in tracks:
            frames_lost = frame + 1 if settings.expire_from_start else frame - track.seen
            if track.detection == NONE:
                lifecycle.mark_missed(track, frames_lost, settings.track_buffer, XYWH)
                continue
            detection, was_lost = detections[track.detection], track.state == LOST
            trust = track.score if settings.previous_score else detection.score
            kalman.correct(track, detection.box, XYWH, trust)
            track.score = detection.score
            lifecycle.mark_found(track, frame, settings.drop_revived)
            if settings.expire_from_start and was_lost and frames_lost > settings.track_buffer:
                track.expired = True
                lifecycle.stop_growing(track, XYWH)
            if detection.score > high:
                features.blend(store.features, track, embeddings, detection, 0.9)

        # A detection on top of a track is taken for a duplicate, and starts none.
        for pair in store.pairs[: find_pairs(store, tracks, detections, 0.0)]:
            if pair.overlap >= settings.overlap_thresh:
                detections[pair.detection].track = pair.track
        for index in range(len(detections)):
            detection = detections[index]
            if detection.track == NONE and detection.score > settings.new_track_thresh:
                track = add_track(store, index, frame, ACTIVE)
                kalman.start(track, detection.box, XYWH)
                features.adopt(store.features, track, embeddings, detection)
        lifecycle.end_frame(store, output, frame)


def wants(values: Values) -> Wants:
    return Wants(values["with_reid"], motion=wanted_motion(values, values["track_high_thresh"]))


METHOD = declare(
    "imprassoc",
    imprassoc,
    PARAMETERS,
    {"pigbench": PIGBENCH},
    wants,
    appearance_parameters=("lambda_",),
)
