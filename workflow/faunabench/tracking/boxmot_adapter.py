"""The installed boxmot's trackers as `boxmot:NAME`, replaying our detections and cues."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
lazy import torch
lazy from boxmot import structures
lazy from boxmot.trackers.config import load_tracker_config
lazy from boxmot.trackers.registry import get_tracker_definition
lazy from boxmot.utils import logger

from faunabench.common.errors import InputError
from faunabench.common.files import read_yaml
from faunabench.common.optional import has_boxmot
from faunabench.common.parameters import Parameter
from faunabench.data.boxes import Boxes, to_xywh
from faunabench.tracking.cue_names import BOXMOT, BOXMOT_ESTIMATORS
from faunabench.tracking.method import Cues, Method, Motion, Values, Wants

PREFIX = "boxmot:"
NEED_MASKS = {"sam2mot"}
# These two have no parameter for it.
FIXED_ESTIMATORS = {"deepocsort": "sof", "strongsort": "ecc"}
# Boxes here are upright and frames evenly spaced, so these would do nothing or fail.
UNUSED_PARAMETERS = ("obb_", "variable_dt", "kf_time_unit", "kf_reference_dt_s")


def names() -> list[str]:
    configs = _configs().glob("*.yaml") if has_boxmot() else ()
    return sorted(PREFIX + path.stem for path in configs)


def declare(name: str) -> Method:
    """Read a tracker's defaults and search ranges from boxmot's own file."""
    tracker = name.removeprefix(PREFIX)
    if tracker in NEED_MASKS:
        raise InputError(f"{name} needs a mask for each detection, and these detections are boxes")
    entries = read_yaml(_configs() / f"{tracker}.yaml")
    parameters = {
        key: _parameter(entry)
        for key, entry in _flatten(entries)
        if not key.startswith(UNUSED_PARAMETERS)
    }
    if method := parameters.get("cmc_method"):
        parameters["cmc_method"] = replace(method, choices=BOXMOT_ESTIMATORS)
    appearance = _flatten(entries.get("use_embeddings", {}).get("activates", {}))
    return Method(
        name,
        parameters,
        run=partial(_run, tracker),
        wants=partial(_wants, tracker),
        appearance_parameters=tuple(key for key, _ in appearance),
    )


def _configs() -> Path:
    return Path(str(files("boxmot"))) / "configs" / "trackers"


def _flatten(entries: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, entry in entries.items():
        yield key, entry
        yield from _flatten(entry.get("activates", {}))


def _parameter(entry: dict[str, Any]) -> Parameter:
    default, kind = entry["default"], entry.get("type")
    if kind == "uniform":
        return Parameter(float(default), search=tuple(entry["range"]))
    if kind in ("randint", "qrandint"):  # boxmot's upper bound is exclusive
        return Parameter(default, search=(entry["range"][0], entry["range"][1] - 1))
    options = tuple(entry.get("options", entry.get("values", ())))
    if isinstance(default, bool | str):
        return Parameter(default, choices=options, search=options)
    return Parameter(default, search=(min(options), max(options)) if len(options) > 1 else ())


def _wants(tracker: str, values: Values) -> Wants:
    required = tracker == "strongsort"
    estimator = values.get("cmc_method", FIXED_ESTIMATORS.get(tracker))
    moving = estimator and values.get("use_cmc", True) and not values.get("cmc_off", False)
    return Wants(
        appearance=values.get("use_embeddings", required),
        requires_appearance=required,
        motion=Motion(f"{BOXMOT}{estimator}", mask_above=_mask(tracker, values))
        if moving
        else None,
    )


def _mask(tracker: str, values: Values) -> float:
    """The score above which a tracker shows its estimator a detection. Most show it all."""
    if tracker == "strongsort":  # it keeps a score that equals its threshold
        return max(0.0, round(values["min_conf"] - 1e-6, 7))
    return values["det_thresh"] if tracker == "deepocsort" else 0.0


class _ReplayedMotion:
    """Takes the place of a boxmot estimator, so that no pixels are read."""

    warp = np.eye(2, 3)

    def apply(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self.warp.copy()


def _run(name: str, detections: Boxes, cues: Cues, values: Values) -> Boxes:

    embeddings = cues.embeddings
    tracker = _create(name, values, has_embeddings=embeddings is not None)
    motion = _ReplayedMotion()
    if getattr(tracker, "cmc", None) is not None:
        tracker.cmc = motion

    xyxy = detections.xyxy.astype(np.float32)
    # boxmot refuses boxes without area and scores outside 0 to 1.
    has_area = (xyxy[:, 2] > xyxy[:, 0]) & (xyxy[:, 3] > xyxy[:, 1])
    scores = detections.scores.clip(0, 1).astype(np.float32)
    width, height = cues.size or np.ceil(xyxy[:, 2:].max(axis=0, initial=1)).astype(int)
    blank = np.zeros((height, width, 3), np.uint8)  # only its size is read

    found = [np.empty((0, 7))]  # frame, id, score, left, top, right, bottom
    for index in range(detections.n_frames):
        rows = detections.offsets[index] + np.flatnonzero(has_area[detections.rows(index)])
        if cues.warps is not None:
            motion.warp = cues.warps[index]
        batch = structures.Detections(
            structures.Boxes(torch.from_numpy(xyxy[rows])),
            torch.from_numpy(scores[rows]),
            class_ids=torch.zeros(len(rows), dtype=torch.int64),
            sample_id=str(index),
            embeddings=None if embeddings is None else torch.from_numpy(_unit(embeddings[rows])),
        )
        try:
            tracks = tracker.update(batch, blank)
        except ValueError as error:  # it checks its own output, which some values make invalid
            frame = detections.first_frame + index
            raise InputError(f"{PREFIX}{name} failed in frame {frame}: {error}") from None
        frames = np.full(len(tracks), detections.first_frame + index)
        found.append(
            np.column_stack([frames, tracks.track_ids, tracks.scores, tracks.geometry.values])
        )
    table = np.concatenate(found)
    ids = table[:, 1] - table[:, 1].min(initial=1) + 1  # some of boxmot's trackers count from 0
    return Boxes.from_rows(
        table[:, 0],
        to_xywh(table[:, 3:]),
        ids,
        table[:, 2],
        first_frame=detections.first_frame,
        n_frames=detections.n_frames,
    )


def _unit(embeddings: np.ndarray) -> np.ndarray:
    """boxmot scales the embeddings that it computes to length 1, but not those that it is given."""
    lengths = np.linalg.norm(embeddings.astype(np.float64), axis=1, keepdims=True)
    return (embeddings / lengths.clip(1e-12)).astype(np.float32)


def _create(name: str, values: Values, has_embeddings: bool) -> Any:
    """Calls the class itself: boxmot's factory refuses Hybrid-SORT's own parameter names."""

    logger.setLevel(logging.WARNING)
    options = load_tracker_config(name, None, values)
    if "use_embeddings" in options and not has_embeddings:
        options["use_embeddings"] = False
    try:
        return resolve_name(get_tracker_definition(name).class_path)(**options)
    except ValueError as error:
        raise InputError(f"{PREFIX}{name}: {error}") from None
