"""A tracker's parameter values: defaults, then a preset, a parameter file and overrides.

A parameter file is a YAML mapping from names to values. One that `tune` wrote also has a `tuning`
block, which says what the values were tuned on.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import yaml

from faunabench.common.digests import SAMPLES
from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_yaml, write_text
from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.sequence import Sequence
from faunabench.tracking.cue_names import motion_name
from faunabench.tracking.digests import box_keys
from faunabench.tracking.method import Method, Motion, Values, Wants

VERSION = 1


@dataclass(frozen=True)
class Imprint:
    """A sample of a sequence's boxes, which recognises it renamed, corrected or detected anew."""

    name: str
    truth: list[int]
    detections: list[int]

    @classmethod
    def of(cls, name: str, truth: Boxes, detections: Boxes) -> Self:
        return cls(name, *(box_keys(boxes)[:SAMPLES].tolist() for boxes in (truth, detections)))

    def found_in(self, keys: np.ndarray) -> bool:
        """Fewer than a quarter may be fixtures that two videos of one pen share."""
        samples = self.truth, self.detections
        return any(np.isin(sample, keys).mean() >= 0.25 for sample in samples if sample)


@dataclass(frozen=True)
class Settings:
    method: Method
    values: dict[str, Any]
    preset: str | None = None
    tuned_on: tuple[Imprint, ...] = ()
    tuned_motion: Motion | None = None

    def wants(self) -> Wants:
        """A search may move the threshold of the motion's mask; its trials all kept the first."""
        wants, tuned = self.method.wants(self.values), self.tuned_motion
        if wants.motion and tuned and motion_name(wants.motion) == motion_name(tuned):
            return replace(wants, motion=tuned)
        return wants

    def was_tuned_on(self, sequence: Sequence, detections: Boxes) -> bool:
        """Without truth to tell two sequences apart, a shared name counts too."""
        if not self.tuned_on:
            return False
        keys = box_keys(detections)
        if sequence.truth_file:
            keys = np.concatenate(
                [keys, box_keys(read_mot(sequence.truth_file, sequence.point_size))]
            )
        return any(
            imprint.found_in(keys) or (not sequence.has_truth and imprint.name == sequence.name)
            for imprint in self.tuned_on
        )


def choose_settings(
    method: Method,
    preset: str | None = None,
    file: Path | None = None,
    overrides: Values | None = None,
) -> Settings:
    if preset and not method.presets:
        raise InputError(f"{method.name} has no presets, so not '{preset}'")
    if preset and preset not in method.presets:
        raise unknown(f"{method.name} preset", preset, method.presets)
    stored, tuning = _read_parameters(file, method) if file else ({}, {})
    layers = method.presets[preset] if preset else {}, stored, overrides or {}
    return Settings(method, resolve(method.name, method.parameters, *layers), preset, **tuning)


def write_tuned(path: Path, settings: Settings, search: Mapping[str, Any]) -> None:
    """Write a parameter file. `search` is for the reader: scores, trials, seed."""
    tuning = {
        "version": VERSION,
        "tracker": settings.method.name,
        **search,
        "motion": settings.tuned_motion and asdict(settings.tuned_motion),
        "tuned_on": [asdict(imprint) for imprint in settings.tuned_on],
    }
    content = {**settings.values, "tuning": tuning}
    write_text(path, yaml.safe_dump(content, sort_keys=False, default_flow_style=None))


def _read_parameters(path: Path, method: Method) -> tuple[Values, dict[str, Any]]:
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: must map parameter names to values")
    try:
        tuning = _read_tuning(values.pop("tuning"), method) if "tuning" in values else {}
        resolve(method.name, method.parameters, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return values, tuning


def _read_tuning(tuning: Any, method: Method) -> dict[str, Any]:
    """The fields of `Settings` that a tuning block holds."""
    try:
        if tuning["version"] != VERSION:
            raise InputError(f"tuning version {tuning['version']} is unknown")
        if tuning["tracker"] != method.name:
            raise InputError(f"was tuned for {tuning['tracker']}, not {method.name}")
        return {
            "tuned_on": tuple(Imprint(**imprint) for imprint in tuning["tuned_on"]),
            "tuned_motion": tuning["motion"] and Motion(**tuning["motion"]),
        }
    except KeyError, TypeError:
        raise InputError("its tuning block is not as `faunabench tune` wrote it") from None
