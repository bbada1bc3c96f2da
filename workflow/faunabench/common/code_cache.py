"""Compiled code on disk, safe for many jobs on many kinds of CPU at once.

numba's own cache misses edits to a called function in another file, refuses a read-only file
system, and numbers its files in an index that two jobs can race for. Here each combination of
function, argument types, CPU and versions has one file of its own, which is replaced atomically.
"""

import ast
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from faunabench.common.errors import InputError
from faunabench.common.files import staged_file


class CodeCache(NullCache):
    def __init__(self, function: Callable[..., Any], sources: Mapping[str, bytes]) -> None:
        """`sources` has the text of each module that the function might depend on."""
        source = Path(function.__code__.co_filename)
        self._name = f"{function.__module__}.{function.__name__}"
        self._sources = _sources_digest(function.__module__, sources)
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            self._folders = [Path(chosen)]
        else:
            home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
            self._folders = [source.parent / "__pycache__", Path(home, "faunabench")]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for path in self._paths(sig, target_context.codegen()):
            with suppress(OSError):
                content = path.read_bytes()
                seal, code = content[:32], content[32:]
                if seal == self._seal(code):
                    rtsys.initialize(target_context)
                    return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        code = dumps(cres._reduce())
        for path in self._paths(sig, cres.codegen):
            with suppress(OSError, InputError):
                with staged_file(path) as scratch:
                    scratch.write_bytes(self._seal(code) + code)
                return

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        key = repr((str(signature), codegen.magic_tuple(), versions, checked))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.numba"
        return [folder / name for folder in self._folders]

    def _seal(self, code: bytes) -> bytes:
        """Differs if a source file has changed, this one included, or if the code is damaged."""
        return hashlib.sha256(self._sources + code).digest()


def _sources_digest(module: str, sources: Mapping[str, bytes]) -> bytes:
    """Hash a module and those among `sources` that it imports, at any remove."""
    texts = {__name__: Path(__file__).read_bytes()}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in sources and name not in texts:
            texts[name] = sources[name]
            waiting += _imports(sources[name], sys.modules[name].__package__)
    return hashlib.sha256(b"\0".join(texts[name] for name in sorted(texts))).digest()


@cache
def _imports(text: bytes, package: str | None) -> list[str]:
    """The names that a module's top level imports, some of which are modules."""
    names = []
    for node in ast.parse(text).body:
        if getattr(node, "is_lazy", False):  # compiled code cannot use these
            continue
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return names
