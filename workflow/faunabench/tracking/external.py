"""Trackers from outside the package: a Python file, or `tracks:FOLDER` of ready-made output."""

import importlib.util
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from faunabench.common.errors import InputError
from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.truth import check_identities
from faunabench.tracking.method import Cues, Method, Values, Wants
lazy from faunabench.data.dataframes import from_frame, to_frame

READY_MADE = "tracks:"


def external_path(name: str) -> Path | None:
    """The file or folder that a tracker's name stands for, if any."""
    if name.startswith(READY_MADE) or name.endswith(".py"):
        return Path(name.removeprefix(READY_MADE)).expanduser()
    return None


@cache
def declare(name: str, path: Path, modified: int) -> Method:
    if name.startswith(READY_MADE):
        wants = Wants(boxes=False)
        return Method(name, {}, partial(_read, path), wants=lambda _: wants, external=True)
    spec: Any = importlib.util.spec_from_file_location(f"faunabench_tracker_{path.stem}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(getattr(module, "track", None)):
        raise InputError(f"{path}: defines no function track(detections)")
    parameters = {
        key: each if isinstance(each, Parameter) else Parameter(each)
        for key, each in getattr(module, "PARAMETERS", {}).items()
    }
    return Method(name, parameters, partial(_call, path, module.track), external=True)


def _call(path: Path, track: Any, detections: Boxes, cues: Cues, values: Values) -> Boxes:
    result = track(to_frame(detections).drop(columns="id"), **values)
    tracks = from_frame(result, f"{path}: the result of track", detections.first_frame)
    check_identities(path, tracks)
    return tracks


def _read(folder: Path, detections: Boxes, cues: Cues, values: Values) -> Boxes:
    tracks = read_mot(file := folder / f"{cues.name}.txt")
    check_identities(file, tracks)
    return tracks
