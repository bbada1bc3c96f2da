"""OC-SORT (Cao et al., CVPR 2023): SORT that leans on observations rather than on its filter."""

from faunabench.common.compiled import kernel
from faunabench.common.parameters import Parameter
from faunabench.tracking.core import momentum, observation_centric
from faunabench.tracking.core.frames import above, begin_frame
from faunabench.tracking.core.geometry import OVERLAPS
from faunabench.tracking.core.matching import match
from faunabench.tracking.core.records import NONE, Output, Record, Store, Video
from faunabench.tracking.methods.declare import declare, lost_frames, share, switch

LOW_SCORE = 0.1
SHARED = {  # with Deep OC-SORT
    "max_age": lost_frames(30),
    "min_hits": Parameter(
        3, "matches in a row before a track is written", (0, 1000), search=(1, 5)
    ),
    "iou_thresh": Parameter(0.3, "least overlap of a match", (0.001, 1), search=(0.05, 0.5)),
    "asso_func": Parameter("iou", "the measure of overlap", choices=OVERLAPS, search=OVERLAPS),
    "delta_t": Parameter(3, "frames over which directions are taken", (1, 1000), search=(1, 5)),
    "inertia": share(0.2, "weight of keeping to a direction", (0.0, 0.4)),
    "Q_xy_scaling": Parameter(
        0.01, "process noise of the centre's velocity", (0, 1e6), search=(0.01, 1.0), log=True
    ),
    "Q_s_scaling": Parameter(
        1e-4, "process noise of the area's velocity", (0, 1e6), search=(1e-4, 1.0), log=True
    ),
}
PARAMETERS = {
    "det_thresh": share(0.6, "a detection that scores more is a high one", (0.1, 0.9)),
    "use_byte": switch(False, f"let detections between {LOW_SCORE} and det_thresh continue tracks"),
    **SHARED,
}
PIGBENCH = {
    "det_thresh": 0.566743980811342,
    "use_byte": True,
    "max_age": 20,
    "min_hits": 1,
    "delta_t": 2,
    "inertia": 0.19297324527591983,
    "Q_xy_scaling": 0.03005866770001921,
    "Q_s_scaling": 0.000497465132326278,
}


@kernel
def ocsort(video: Video, store: Store, output: Output, settings: Record) -> None:
    high, threshold, kind = settings.det_thresh, settings.iou_thresh, settings.asso_func
    q_xy, q_s = settings.Q_xy_scaling, settings.Q_s_scaling
    min_score = above(min(LOW_SCORE, high) if settings.use_byte else high)
    for frame in range(len(output.counts)):
        tracks, detections = begin_frame(video, store, frame, min_score)
        for track in tracks:
            observation_centric.predict(track, store.history, frame, q_xy, q_s)
        count = momentum.find_similar(store, tracks, detections, kind)
        pairs = store.pairs[:count]

        if not momentum.match_if_obvious(store, pairs, high, threshold):
            momentum.match_with_momentum(
                store, detections, count, high, threshold, settings.inertia
            )
        if settings.use_byte:
            for pair in pairs:
                if detections[pair.detection].score <= high:
                    pair.gain = pair.overlap
            match(store, pairs, threshold)
        momentum.match_last_observations(store, tracks, detections, high, threshold, kind)

        for track in tracks:
            if track.detection != NONE:
                box = detections[track.detection].box
                observation_centric.observe(track, box, store.history, frame, q_xy, q_s)
        for index in range(len(detections)):
            if detections[index].track == NONE and detections[index].score > high:
                observation_centric.start(store, index, frame)
        observation_centric.end_frame(store, output, frame, settings.min_hits, settings.max_age)


METHOD = declare(
    "ocsort", ocsort, PARAMETERS, {"pigbench": PIGBENCH, "waspmot": {}}, history="delta_t"
)
