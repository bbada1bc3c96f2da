"""boxmot, which pip cannot install as a dependency: see envs/boxmot.txt."""

from importlib.util import find_spec

from faunabench.common.errors import InputError


def has_boxmot() -> bool:
    return find_spec("boxmot") is not None


def require_boxmot(user: str) -> None:
    if not has_boxmot():
        raise InputError(f"{user} needs boxmot; envs/boxmot.txt says how to install it")
