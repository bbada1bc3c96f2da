"""Which parameters a search varies, and over what."""

from collections.abc import Collection
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from faunabench.common.errors import InputError
from faunabench.common.parameters import Parameter
from faunabench.tracking.settings import Settings


def search_space(
    start: Settings, fixed: Collection[str], has_embeddings: bool
) -> dict[str, BaseDistribution]:
    """Each declared range, widened to hold its starting value.

    Left out are the fixed parameters, those that would have no effect, and those that choose the
    cues, so that the tuned tracker wants the same caches as the untuned one.
    """
    method = start.method
    held = {*fixed, *(() if has_embeddings else method.appearance_parameters)}
    space = {
        name: _distribution(parameter, start.values[name])
        for name, parameter in method.parameters.items()
        if parameter.search and name not in held and not _chooses_cues(start, name)
    }
    if not space:
        raise InputError(f"{method.name}: no parameter is left to tune")
    return space


def _is_range(parameter: Parameter) -> bool:
    return type(parameter.default) in (int, float)


def _chooses_cues(start: Settings, name: str) -> bool:
    parameter, wants = start.method.parameters[name], start.method.wants
    return not _is_range(parameter) and any(
        wants(start.values | {name: option}) != wants(start.values) for option in parameter.search
    )


def _distribution(parameter: Parameter, start: Any) -> BaseDistribution:
    options = (*parameter.search, start)
    if not _is_range(parameter):
        return CategoricalDistribution(list(dict.fromkeys(options)))
    low, high = min(options), max(options)
    kind = IntDistribution if isinstance(parameter.default, int) else FloatDistribution
    return kind(low, high, log=parameter.log and low > 0)
