"""BoT-SORT (Aharon et al., 2022): ByteTrack with camera motion and appearance."""

from faunabench.common.compiled import kernel
from faunabench.common.parameters import Parameter
from faunabench.tracking.core import features, kalman, lifecycle
from faunabench.tracking.core.continuity import continuity
from faunabench.tracking.core.frames import above, add_track, begin_frame
from faunabench.tracking.core.kalman import XYWH
from faunabench.tracking.core.matching import is_free, match
from faunabench.tracking.core.neighbours import EVERYWHERE, find_pairs
from faunabench.tracking.core.records import ACTIVE, NONE, TENTATIVE, Output, Record, Store, Video
from faunabench.tracking.method import Values, Wants
from faunabench.tracking.methods.declare import (
    CONTINUITY,
    DROP_REVIVED,
    WRITE_DETECTIONS,
    camera,
    declare,
    lost_frames,
    share,
    switch,
    wanted_motion,
)

PARAMETERS = {
    "track_high_thresh": share(0.6, "a detection that scores more is a high one", (0.2, 0.9)),
    "track_low_thresh": share(0.1, "a detection that scores no more is ignored", (0.05, 0.5)),
    "new_track_thresh": share(0.7, "least score that starts a track", (0.1, 0.95)),
    "match_thresh": share(0.8, "limit on the cost in the first round", (0.5, 0.99)),
    "fuse_first_associate": switch(False, "multiply IoU by the score in the first round"),
    "track_buffer": lost_frames(30),
    "with_reid": Parameter(True, "use appearance"),
    "proximity_thresh": share(0.5, "appearance counts up to this 1 - IoU", (0.25, 0.95)),
    "appearance_thresh": share(0.25, "appearance counts up to this cost", (0.05, 0.8)),
    "write_detections": WRITE_DETECTIONS,
    **CONTINUITY,
    **camera("sof"),
    "drop_revived": DROP_REVIVED,
}
PIGBENCH = {
    "track_high_thresh": 0.6595900946916247,
    "track_low_thresh": 0.1283576782067845,
    "new_track_thresh": 0.7177058359568127,
    "match_thresh": 0.8379566538645464,
    "track_buffer": 66,
    "proximity_thresh": 0.33034906447694784,
    "appearance_thresh": 0.5865390662326794,
    "static_corners": True,
    "drop_revived": True,
}


@kernel
def botsort(video: Video, store: Store, output: Output, settings: Record) -> None:
    high, embeddings = settings.track_high_thresh, video.embeddings
    min_score = above(min(settings.track_low_thresh, high))
    with_reid = embeddings.shape[1] > 0
    reach = EVERYWHERE if with_reid and settings.proximity_thresh == 1 else 0.0
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, min_score)
        features.normalise(detections, embeddings)
        for track in tracks:
            if track.state != TENTATIVE:
                kalman.predict(track, XYWH)
            if len(video.warps):
                kalman.follow_camera(track, video.warps[frame])
        pairs = store.pairs[: find_pairs(store, tracks, detections, reach)]

        # High detections meet the confirmed tracks, and last of all the tentative ones.
        for tentative in (False, True):
            limit = lifecycle.TENTATIVE_LIMIT if tentative else settings.match_thresh
            fuse_score = tentative or settings.fuse_first_associate
            for pair in pairs:
                track, detection = tracks[pair.track], detections[pair.detection]
                in_round = detection.score > high and (track.state == TENTATIVE) == tentative
                if in_round and is_free(track, detection):
                    cost = 1 - pair.overlap * (detection.score if fuse_score else 1.0)
                    if with_reid and 1 - pair.overlap <= settings.proximity_thresh:
                        cosine = features.likeness(store.features, track, embeddings, detection)
                        if (1 - cosine) / 2 <= settings.appearance_thresh:
                            cost = min(cost, (1 - cosine) / 2)
                    pair.gain = (limit - cost) * continuity(track, detection, settings)
            match(store, pairs, 0.0)
            if not tentative:
                lifecycle.match_low_scores(store, pairs, high)

        for track in tracks:
            if track.detection == NONE:
                lifecycle.mark_missed(track, frame - track.seen, settings.track_buffer, XYWH)
                continue
            detection = detections[track.detection]
            kalman.correct(track, detection.box, XYWH, 0.0)
            track.score = detection.score
            lifecycle.mark_found(track, frame, settings.drop_revived)
            if with_reid and detection.score > high:
                features.blend(store.features, track, embeddings, detection, 0.9)
        for index in range(len(detections)):
            detection = detections[index]
            score = detection.score
            if detection.track == NONE and score > high and score >= settings.new_track_thresh:
                track = add_track(store, index, frame, ACTIVE if frame == 0 else TENTATIVE)
                kalman.start(track, detection.box, XYWH)
                features.adopt(store.features, track, embeddings, detection)
        lifecycle.end_frame(store, output, frame)


def wants(values: Values) -> Wants:
    return Wants(values["with_reid"], motion=wanted_motion(values, mask_above=0.1))


METHOD = declare(
    "botsort",
    botsort,
    PARAMETERS,
    {"pigbench": PIGBENCH, "waspmot": {"fuse_first_associate": True}},
    wants,
    appearance_parameters=("proximity_thresh", "appearance_thresh"),
)
