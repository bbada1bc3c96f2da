"""A tracker's parameter values: defaults, then a preset, a parameter file and overrides.

A parameter file is a YAML mapping from names to values. One that `tune` wrote also has a `tuning`
block, which says what the values were tuned on.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_yaml, write_text
from faunabench.common.parameters import resolve
from faunabench.data.boxes import Boxes
from faunabench.data.mot import read_mot
from faunabench.data.sequences import Sequence
from faunabench.tracking.digests import boxes_digest
from faunabench.tracking.method import Method, Values

VERSION = 1


@dataclass(frozen=True)
class Imprint:
    """Enough to recognise a sequence that was tuned on, even renamed or detected anew."""

    name: str
    truth: str | None
    detections: str

    @classmethod
    def of(cls, sequence: Sequence, detections: Boxes) -> Self:
        truth = boxes_digest(read_mot(sequence.truth_file)) if sequence.truth_file else None
        return cls(sequence.name, truth, boxes_digest(detections))

    def matches(self, tuned: "Imprint") -> bool:
        """Without truth to tell two sequences apart, a shared name counts too."""
        same = self.truth == tuned.truth if self.truth else self.name == tuned.name
        return same or self.detections == tuned.detections


@dataclass(frozen=True)
class Settings:
    method: Method
    values: dict[str, Any]
    preset: str | None = None
    tuned_on: tuple[Imprint, ...] = ()

    def was_tuned_on(self, sequence: Sequence, detections: Boxes) -> bool:
        if not self.tuned_on:
            return False
        return any(map(Imprint.of(sequence, detections).matches, self.tuned_on))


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
    stored, tuned_on = _read_parameters(file, method) if file else ({}, ())
    layers = method.presets[preset] if preset else {}, stored, overrides or {}
    return Settings(method, resolve(method.name, method.parameters, *layers), preset, tuned_on)


def write_tuned(path: Path, settings: Settings, search: Mapping[str, Any]) -> None:
    """Write a parameter file. `search` is for the reader: scores, trials, seed."""
    tuning = {
        "version": VERSION,
        "tracker": settings.method.name,
        **search,
        "tuned_on": [asdict(imprint) for imprint in settings.tuned_on],
    }
    write_text(path, yaml.safe_dump({**settings.values, "tuning": tuning}, sort_keys=False))


def _read_parameters(path: Path, method: Method) -> tuple[Values, tuple[Imprint, ...]]:
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: must map parameter names to values")
    try:
        tuned_on = _read_tuning(values.pop("tuning"), method) if "tuning" in values else ()
        resolve(method.name, method.parameters, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return values, tuned_on


def _read_tuning(tuning: Any, method: Method) -> tuple[Imprint, ...]:
    try:
        if tuning["version"] != VERSION:
            raise InputError(f"tuning version {tuning['version']} is unknown")
        if tuning["tracker"] != method.name:
            raise InputError(f"was tuned for {tuning['tracker']}, not {method.name}")
        return tuple(Imprint(**imprint) for imprint in tuning["tuned_on"])
    except (KeyError, TypeError):
        raise InputError("its tuning block is not as `faunabench tune` wrote it") from None
