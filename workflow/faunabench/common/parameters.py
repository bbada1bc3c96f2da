"""How a method declares its parameters, for the command line, the config and the tuner."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from faunabench.common.errors import InputError, unknown


@dataclass(frozen=True)
class Parameter:
    """One setting. Its type is that of its default; a default of None takes any value."""

    default: Any
    help: str = ""
    limits: tuple[float, float] = (-math.inf, math.inf)  # valid values, ends included
    choices: tuple[Any, ...] = ()  # valid values, where they can be listed
    search: tuple[Any, ...] = ()  # for the tuner: (low, high) of a number, or else the options
    log: bool = False  # search on a logarithmic scale

    def parse(self, value: Any) -> Any:
        """Return `value`, which may be text from the command line, in this parameter's type."""
        kind = type(self.default)
        if kind is bool:
            if str(value).lower() not in ("true", "false"):
                raise ValueError("must be true or false")
            return str(value).lower() == "true"
        if kind in (int, float):
            value = self._number(value, kind)
        elif kind is str:
            value = str(value)
        if self.choices and value not in self.choices:
            raise ValueError(f"must be one of {', '.join(map(str, self.choices))}")
        return value

    def _number(self, value: Any, kind: type) -> float:
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (kind is int and not number.is_integer()):
            raise ValueError("must be a whole number" if kind is int else "must be a number")
        low, high = self.limits
        if not low <= number <= high:
            raise ValueError(
                f"must be at least {low}" if number < low else f"must be at most {high}"
            )
        return kind(number)


def resolve(
    method: str, declared: Mapping[str, Parameter], *overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """Return every parameter's value: its default, then each set of overrides in turn."""
    values = {name: parameter.default for name, parameter in declared.items()}
    for override in overrides:
        for name, value in override.items():
            if name not in declared:
                raise unknown(f"{method} parameter", name, declared)
            try:
                values[name] = declared[name].parse(value)
            except ValueError as error:
                raise InputError(f"{method}: {name} {error}, not '{value}'") from None
    return values
