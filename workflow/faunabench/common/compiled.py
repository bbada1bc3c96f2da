"""Decorators for compiled code. numba is imported at the first call, not before.

`compiled` and `kernel` mark functions that Python calls: they release the GIL and are cached on
disk. `part` marks a function that they call. Kernels and parts cannot allocate arrays, so they
need no reference counts, which makes them faster both to compile and to run.
"""

import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from typing import Any

lazy import numba
lazy from numba.extending import register_jitable

lazy from faunabench.common.code_cache import CodeCache

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_sources: dict[str, bytes] = {}  # by module name, as they were when imported
_lock = threading.Lock()


class _Entry:
    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._allocates = allocates
        self._dispatcher: Any = None
        _note_sources(function.__module__)

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self._build())(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """Lets compiled code call this function too."""
        return self._build()._numba_type_

    def _build(self) -> Any:

        with _lock:
            while _unregistered:
                function, options = _unregistered.pop()
                register_jitable(_nrt=False, **_OPTIONS, **options)(function)
            if self._dispatcher is None:
                jit: Any = numba.njit
                dispatcher = jit(nogil=True, _nrt=self._allocates, **_OPTIONS)(self._function)
                dispatcher._cache = CodeCache(self._function, _sources)
                self._dispatcher = dispatcher
        return self._dispatcher


def _note_sources(module: str) -> None:
    """Read now what is loaded of this package and of ours: by the first call it may be edited."""
    packages = {module.partition(".")[0], __name__.partition(".")[0]}
    for name, loaded in list(sys.modules.items()):
        if name.partition(".")[0] in packages and name not in _sources:
            path = getattr(loaded, "__file__", None)
            _sources[name] = Path(path).read_bytes() if path else b""


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that may allocate arrays. It takes positional arguments only."""
    return _Entry(function, allocates=True)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that works in the arrays it is given."""
    return _Entry(function, allocates=False)


def part[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call a function. From Python it stays plain Python."""
    _unregistered.append((function, {}))
    return function


def inlined_part[Function: Callable[..., Any]](function: Function) -> Function:
    """A small, hot part: it is compiled into its callers, and its arithmetic may be reordered."""
    _unregistered.append((function, {"forceinline": True, "fastmath": {"reassoc", "contract"}}))
    return function


def vectorised_part[Function: Callable[..., Any]](function: Function) -> Function:
    """A part whose sums may be reordered, so that they run on vector units."""
    _unregistered.append((function, {"fastmath": {"reassoc", "contract"}}))
    return function
