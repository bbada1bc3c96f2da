"""McByte (Stanczyk et al., 2025), from the `trackers` package: masks decide ambiguous matches."""

from dataclasses import replace

import numpy as np
lazy from supervision import Detections
lazy from trackers import McByteTracker

from faunabench.common.errors import InputError
from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.tracking.masks.models import DEFAULT_MASKS, mask_manager
from faunabench.tracking.method import Cues, Method, Values, Wants
from faunabench.tracking.methods.declare import share

# The package's names, with the published values.
PARAMETERS = {
    "masks": Parameter(DEFAULT_MASKS, "a SAM 2.1 model, sam-cutie, or the output of `segmenter`"),
    "high_conf_det_threshold": Parameter(0.6, "least score of a high detection", (0.11, 1)),
    "track_activation_threshold": share(0.7, "least score that starts a track"),
    "minimum_iou_threshold_first_assoc": share(0.1, "least IoU x score in the first round"),
    "lost_track_buffer": Parameter(30, "thirtieths of a second to keep a lost track", (1, 10**6)),
    "minimum_mask_creation_frames": Parameter(1, "frames before a track gets a mask", (1, 10**6)),
    "enable_cmc": Parameter(True, "estimate the camera's motion"),
    "cmc_method": Parameter("orb", "how", choices=("orb", "sift", "sparseOptFlow", "ecc")),
}


def run(detections: Boxes, cues: Cues, values: Values) -> Boxes:
    if not (cues.film and len(detections)):
        return detections.select(np.zeros(len(detections), bool))
    sequence, settings = cues.film.sequence, dict(values)
    masks = mask_manager(settings.pop("masks"), cues.film.device)

    tracker = McByteTracker(frame_rate=sequence.playback_rate(), mask_manager=masks, **settings)
    boxes, ids = sequence.aligned(detections), np.full(len(detections), -1)
    xyxy, has_area = boxes.xyxy, boxes.xywh[:, 2:].min(axis=1) > 0
    for index, frame in enumerate(sequence.frames_of(boxes)):
        rows = boxes.offsets[index] + np.flatnonzero(has_area[boxes.rows(index)])
        given = Detections(xyxy[rows], confidence=boxes.scores[rows], data={"row": rows})
        found = tracker.update(given, np.ascontiguousarray(frame[..., ::-1]))
        if tracker._consecutive_mask_failures:  # it would go on without masks, and so not be McByte
            raise InputError(f"frame {index + 1}: the masks do not fit in the GPU's memory")
        if len(found):
            ids[np.asarray(found.data["row"])] = found.tracker_id
    return replace(detections, ids=ids + 1).select(ids >= 0)


METHOD = Method("mcbyte", PARAMETERS, run, {"waspmot": {}}, lambda values: Wants(frames=True))
