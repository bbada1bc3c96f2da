"""The one kind of error that a user can mend."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message is one line that names the file, the place and the cause."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Describe a name that is not among the known ones, suggesting the nearest."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} '{name}'; {hint}")


@contextmanager
def blamed_on(place: str | Callable[[], str]) -> Iterator[None]:
    """A missing key or a wrong value in the block is a fault of the input, at this place.

    A function lets one block span a long loop, and say how far that had come.
    """
    try:
        yield
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        cause = f"has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{place() if callable(place) else place}: {cause}") from None
