"""Libraries that may be absent. pip cannot install boxmot as a dependency: see envs/boxmot.txt."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from faunabench.common.errors import InputError


def has_boxmot() -> bool:
    return find_spec("boxmot") is not None


def require_boxmot(user: str) -> None:
    if not has_boxmot():
        raise InputError(f"{user} needs boxmot; envs/boxmot.txt says how to install it")


@contextmanager
def as_if_absent(*libraries: str) -> Iterator[None]:
    """For importing a library that loads these wherever it finds them, which takes seconds."""
    hidden = [name for name in libraries if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
