"""Shorthand for declaring a compiled tracker, and the parameters that several have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.tracking.core.launch import as_settings, launch
from faunabench.tracking.method import Cues, Method, Motion, Values, Wants

_FAULT = "boxmot 11.0.6 fault"


def share(default: float, help: str, search: tuple[float, ...] = ()) -> Parameter:
    """A number from 0 to 1."""
    return Parameter(default, help, limits=(0, 1), search=search)


def switch(default: bool, help: str) -> Parameter:
    return Parameter(default, help, search=(False, True))


def fault(help: str) -> Parameter:
    """Brings back a fault of boxmot 11.0.6."""
    return Parameter(False, f"{_FAULT}: {help}")


def lost_frames(default: int) -> Parameter:
    help = "frames for which a lost track is kept"
    return Parameter(default, help, limits=(0, 10**9), search=(5, 300), log=True)


def camera(estimator: str) -> dict[str, Parameter]:
    return {
        "cmc_method": Parameter(
            estimator, "how camera motion is estimated", choices=("sof", "ecc", "none")
        ),
        "static_corners": fault("sof picks its corners once and never moves them"),
    }


def wanted_motion(values: Values, mask_above: float) -> Motion | None:
    """`mask_above` is the score above which boxmot kept its static corners off a detection."""
    if values["cmc_method"] == "none":
        return None
    if values["cmc_method"] == "sof" and values["static_corners"]:
        return Motion("sof", static_corners=True, mask_above=mask_above)
    return Motion(values["cmc_method"])


WRITE_DETECTIONS = switch(False, "write the detection's box, not the filter's")
DROP_REVIVED = fault("a track found again on its last chance is deleted at its next miss")
# For core.continuity. At 0, a tracker is the published one.
CONTINUITY = {
    f"{name}_weight": Parameter(
        0.0, f"prefer a match whose {what} stays", (0, 100), search=(0.0, 4.0)
    )
    for name, what in (("top", "upper edge"), ("bottom", "lower edge"), ("score", "score"))
}
# The original ByteTrack, BoT-SORT and OC-SORT scripts filter their output so, for pedestrians.
OUTPUT_FILTER = {
    "max_aspect": Parameter(0.0, "if not 0, write no box of greater width / height", (0, np.inf)),
    "min_area": Parameter(0.0, "write no box of this many square pixels or fewer", (0, np.inf)),
}


def declare(
    name: str,
    kernel: Callable[..., None],
    parameters: dict[str, Parameter],
    presets: dict[str, dict[str, Any]],
    wants: Callable[[Values], Wants] = lambda values: Wants(),
    appearance_parameters: tuple[str, ...] = (),
    history: str | None = None,
    gallery: str | None = None,
) -> Method:
    """`history` and `gallery` name the parameters that count a track's past boxes and features."""

    def run(detections: Boxes, cues: Cues, values: Values) -> Boxes:
        tracks = launch(
            kernel,
            detections,
            cues,
            wants(values),
            as_settings(parameters, values),
            history=values[history] if history else 0,
            gallery=values[gallery] if gallery else 0,
            write_detections=values.get("write_detections", False),
        )
        return _filter_output(tracks, values["max_aspect"], values["min_area"])

    if "pigbench" in presets:
        faults = {key for key, each in parameters.items() if each.help.startswith(_FAULT)}
        corrected = {key: value for key, value in presets["pigbench"].items() if key not in faults}
        presets = presets | {"pigbench-corrected": corrected}
    return Method(name, parameters | OUTPUT_FILTER, run, presets, wants, appearance_parameters)


def _filter_output(tracks: Boxes, max_aspect: float, min_area: float) -> Boxes:
    if not (max_aspect or min_area):
        return tracks
    width, height = tracks.xywh[:, 2], tracks.xywh[:, 3]
    return tracks.select((width * height > min_area) & (width / height <= (max_aspect or np.inf)))
