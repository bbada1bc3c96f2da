"""Identities for a whole video, found offline. Its parts are in `tracking/longterm/`."""

import numpy as np

from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.tracking.cue_names import PATCHES
from faunabench.tracking.longterm.corrections import apply_answers, find_rows
from faunabench.tracking.longterm.doubts import check_count, list_joins
from faunabench.tracking.longterm.finish import finish_tracks
from faunabench.tracking.longterm.scene import chains_of, make_scene
from faunabench.tracking.longterm.solver import Solver
from faunabench.tracking.method import Cues, Method, ReviewedTracks, Values, Wants
from faunabench.tracking.methods.declare import share, switch
from faunabench.tracking.review import JOIN

PARAMETERS = {
    "min_score": share(0.1, "a detection that scores no more is ignored", (0.02, 0.5)),
    "duplicate_cost": Parameter(
        14.0, "log odds against a tracklet inside a better-scored box", (0, 100), search=(0.0, 25.0)
    ),
    "rounds": Parameter(2, "of linking, and learning from the links", (1, 10)),
    "passes": Parameter(10, "of exchanging tracks' futures, at most", (0, 100)),
    "hindsight": Parameter(
        0.5, "body sizes of travel over which boxes vouch for a link", (0, 100), search=(0.0, 2.0)
    ),
    "with_appearance": Parameter(True, "use appearance, where there are frames"),
    "smooth": switch(True, "remove the detector's jitter"),
    "fill": switch(True, "fill the gaps where the detector merely missed"),
}


def link(boxes: Boxes, animals: int, values: Values, certain: np.ndarray) -> Solver:
    """By motion alone."""
    solver = Solver(make_scene(boxes), values["hindsight"])
    # The first rounds only teach, and are far quicker without a count.
    for count in [0] * (values["rounds"] - 1) + [animals]:
        solver.link(count, values["duplicate_cost"], certain)
    return solver.refine(values["passes"])


def usable(detections: Boxes, min_score: float) -> np.ndarray:
    return (detections.scores > min_score) & (detections.xywh[:, 2:] > 0.01).all(axis=1)


def run(detections: Boxes, cues: Cues, values: Values) -> Boxes:
    kept = usable(detections, values["min_score"])
    boxes = detections if kept.all() else detections.select(kept)
    answered = find_rows(boxes, cues.answers)
    if not len(boxes):
        return ReviewedTracks(**vars(boxes), joins=np.zeros(0, JOIN), doubts=np.zeros(0, JOIN))

    solver = link(boxes, cues.animals or 0, values, answered.ravel())
    if values["with_appearance"] and cues.embeddings is not None:
        embeddings = cues.embeddings if kept.all() else cues.embeddings[kept]
        if solver.look(embeddings).looks.weight:
            solver.refine(2 * values["passes"])
    apply_answers(solver, cues.answers, answered)

    chains = chains_of(solver.links)
    tracks = finish_tracks(boxes, chains, values["smooth"], (solver.trust > 0) & values["fill"])
    joins, doubts = list_joins(solver, chains, boxes)
    return ReviewedTracks(
        **vars(tracks),
        joins=joins,
        doubts=doubts,
        warnings=tuple(check_count(solver)),
        appearance_weight=solver.looks.weight,
    )


METHOD = Method(
    "longterm",
    PARAMETERS,
    run,
    presets={"waspmot": {}, "pigbench": {}, "pigbench-corrected": {}},
    wants=lambda values: Wants(appearance=values["with_appearance"], embedder=PATCHES),
    offline=True,
)
