"""ByteTrack (Zhang et al., ECCV 2022): low-score detections continue the tracks left over."""

from faunabench.common.compiled import kernel
from faunabench.tracking.core import kalman, lifecycle
from faunabench.tracking.core.frames import above, add_track, begin_frame
from faunabench.tracking.core.kalman import XYAH
from faunabench.tracking.core.matching import match
from faunabench.tracking.core.neighbours import find_pairs
from faunabench.tracking.core.records import ACTIVE, NONE, TENTATIVE, Output, Record, Store, Video
from faunabench.tracking.methods.declare import (
    DROP_REVIVED,
    WRITE_DETECTIONS,
    declare,
    lost_frames,
    share,
)

PARAMETERS = {
    "track_thresh": share(0.6, "a detection that scores more is a high one", (0.2, 0.9)),
    "track_low_thresh": share(0.1, "a detection that scores no more is ignored", (0.05, 0.5)),
    "birth_margin": share(0.1, "a new track needs track_thresh plus this", (0.0, 0.3)),
    "match_thresh": share(0.9, "limit on 1 - IoU x score in the first round", (0.6, 0.99)),
    "track_buffer": lost_frames(30),
    "write_detections": WRITE_DETECTIONS,
    "drop_revived": DROP_REVIVED,
}
PIGBENCH = {
    "track_thresh": 0.4368439856947476,
    "birth_margin": 0.0,
    "match_thresh": 0.8807038476118574,
    "track_buffer": 10,
    "drop_revived": True,
}


@kernel
def bytetrack(video: Video, store: Store, output: Output, settings: Record) -> None:
    high = settings.track_thresh
    min_score = above(min(settings.track_low_thresh, high))
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, min_score)
        for track in tracks:
            if track.state != TENTATIVE:
                kalman.predict(track, XYAH)
        pairs = store.pairs[: find_pairs(store, tracks, detections, 0.0)]

        for pair in pairs:
            score = detections[pair.detection].score
            if score > high and tracks[pair.track].state != TENTATIVE:
                pair.gain = settings.match_thresh - (1 - pair.overlap * score)
        match(store, pairs, 0.0)
        lifecycle.match_low_scores(store, pairs, high)
        for pair in pairs:
            score = detections[pair.detection].score
            if score > high and tracks[pair.track].state == TENTATIVE:
                pair.gain = lifecycle.TENTATIVE_LIMIT - (1 - pair.overlap * score)
        match(store, pairs, 0.0)

        for track in tracks:
            if track.detection == NONE:
                lifecycle.mark_missed(track, frame - track.seen, settings.track_buffer, XYAH)
            else:
                kalman.correct(track, detections[track.detection].box, XYAH, 0.0)
                lifecycle.mark_found(track, frame, settings.drop_revived)
        for index in range(len(detections)):
            detection = detections[index]
            score = detection.score
            if detection.track == NONE and score > high and score >= high + settings.birth_margin:
                track = add_track(store, index, frame, ACTIVE if frame == 0 else TENTATIVE)
                kalman.start(track, detection.box, XYAH)
        lifecycle.end_frame(store, output, frame)


METHOD = declare("bytetrack", bytetrack, PARAMETERS, {"pigbench": PIGBENCH, "waspmot": {}})
