"""The one kind of error that a user can mend."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message is one line that names the file, the place and the cause."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Describe a name that is not among the known ones, suggesting the nearest."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} '{name}'; {hint}")
