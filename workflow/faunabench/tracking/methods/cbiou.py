"""C-BIoU (Yang et al., WACV 2023): match widened boxes, first with a small buffer, then a large.

There is no filter and no appearance. A track moves on by its recent mean displacement.
"""

from faunabench.common.compiled import kernel
from faunabench.common.parameters import Parameter
from faunabench.tracking.core.continuity import continuity
from faunabench.tracking.core.frames import above, add_track, begin_frame, write
from faunabench.tracking.core.geometry import centred, iou, place_centred
from faunabench.tracking.core.history import recall, remember
from faunabench.tracking.core.matching import is_free, match
from faunabench.tracking.core.neighbours import find_pairs
from faunabench.tracking.core.records import ACTIVE, DELETED, NONE, Output, Record, Store, Video
from faunabench.tracking.methods.declare import CONTINUITY, declare, lost_frames, share

PARAMETERS = {
    "small_buffer": Parameter(
        0.3, "first round: margin, in box sizes", (0, 100), search=(0.0, 0.7)
    ),
    "large_buffer": Parameter(0.4, "second round: the same", (0, 100), search=(0.1, 2.0)),
    "min_biou": share(0.1, "a match needs a buffered IoU above this", (0.0, 0.6)),
    "motion_window": Parameter(5, "detections that give the velocity", (1, 1000), search=(1, 10)),
    "max_coast": Parameter(
        30, "frames for which a lost track moves on", (1, 10**9), search=(1, 30), log=True
    ),
    "max_age": lost_frames(30),
    "det_thresh": share(0.6, "a detection that scores no more is ignored", (0.1, 0.9)),
    "new_track_thresh": share(0.7, "least score that starts a track", (0.1, 0.95)),
    **CONTINUITY,
}


@kernel
def cbiou(video: Video, store: Store, output: Output, settings: Record) -> None:
    reach = max(settings.small_buffer, settings.large_buffer)
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, above(settings.det_thresh))
        for track in tracks:
            last = recall(store.history, track, 0)
            first = recall(store.history, track, settings.motion_window - 1)
            x, y, width, height = centred(last.box)
            first_x, first_y, _, _ = centred(first.box)
            steps = min(frame - last.frame, settings.max_coast) / max(last.frame - first.frame, 1)
            x, y = x + (x - first_x) * steps, y + (y - first_y) * steps
            place_centred(track.box, x, y, width, height)
            place_centred(track.window, x, y, width * (1 + 2 * reach), height * (1 + 2 * reach))
        pairs = store.pairs[: find_pairs(store, tracks, detections, reach)]

        for buffer in (settings.small_buffer, settings.large_buffer):
            for pair in pairs:
                track, detection = tracks[pair.track], detections[pair.detection]
                if is_free(track, detection):
                    pair.gain = iou(track.box, detection.box, buffer) - settings.min_biou
                    pair.gain *= continuity(track, detection, settings)
            match(store, pairs, 0.0)

        for index in range(len(detections)):
            detection = detections[index]
            if detection.track == NONE and detection.score >= settings.new_track_thresh:
                add_track(store, index, frame, ACTIVE)
        for track in store.tracks[: store.counts[0].tracks]:
            if track.detection != NONE:
                track.seen, track.score = frame, detections[track.detection].score
                remember(store.history, track, detections[track.detection].box, frame)
                write(store, output, frame, track, detections[track.detection].box)
            elif frame - track.seen > settings.max_age:
                track.state = DELETED


METHOD = declare("cbiou", cbiou, PARAMETERS, {"waspmot": {}}, history="motion_window")
