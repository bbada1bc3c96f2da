"""The meaning of a row of `metadata.csv`."""

from collections.abc import Mapping

from faunabench.common.errors import InputError

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def flag(traits: Mapping[str, str], column: str) -> bool | None:
    """A true-or-false trait such as `night`; None where it is unknown."""
    if column not in traits:
        return None
    if (text := traits[column]).lower() not in _FLAGS:
        raise InputError(
            f"metadata.csv, row '{traits['name']}': {column} is '{text}', not true, false or blank"
        )
    return _FLAGS[text.lower()]


def setting(traits: Mapping[str, str]) -> str | None:
    """Day or Night, where that is known."""
    return {True: "Night", False: "Day", None: None}[flag(traits, "night")]
