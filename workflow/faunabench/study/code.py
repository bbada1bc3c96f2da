"""A fingerprint of the code that a job runs, so that an edit reruns what it can change.

From a job's entry points, names are followed through the package's top-level definitions, without
importing anything. Comments, layout, docstrings, type hints and log messages do not count.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from faunabench.common.digests import digest

PACKAGE = Path(__file__).parents[1]
# Where a module chooses among implementations, these names are not followed. A job adds its choice.
CHOICES = {
    "cli.evaluate": {"_score_detections", "_score_tracks"},
    "cli.track": {"write_all"},
    "cli.tracking_options": {"Detector", "resumable"},
    "cli.train": {"_train_detector", "_train_tracker", "DETECTORS", "MODELS", "add_options"},
    "detection.catalog": {"DETECTORS"},
    "detection.inference": {"DETECTORS"},
    "endtoend.families": {"FAMILIES", "Motip"},
    "endtoend.recipes": {"MODELS"},
    "endtoend.training": {"RUNNING"},
    "reporting.scores": {"MODELS"},
    "tracking.catalog": {"LEARNED", "METHODS", "declare", "names"},
    "tracking.cues.supply": {"extract_embeddings", "extract_motion", "make_embedder"},
}
REFERENCE = re.compile(r"faunabench[\w.]+:\w+")  # as text, for `pkgutil.resolve_name`
ON_IMPORT = ""  # as a name: the statements that define nothing

Name = tuple[str, str]  # a module below the package, and a name in it


class Module(NamedTuple):
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, str]  # each local name's dotted origin


def code_fingerprint(entries: Iterable[str]) -> str:
    """An entry is `module:name`, or a whole `module`, such as `cli.track`."""
    return _fingerprint(tuple(sorted(entries)))


def reached(entries: Iterable[str]) -> set[Name]:
    waiting = []
    for entry in entries:
        module, _, name = entry.partition(":")
        names = [name] if name else _module(module).definitions.keys() - CHOICES.get(module, set())
        waiting += [(module, each) for each in names]
    found = set(waiting)
    while waiting:
        fresh = set(_uses(*waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found


@cache
def _fingerprint(entries: tuple[str, ...]) -> str:
    """Modules' names are left out, so that moving a definition changes nothing."""
    return digest(sorted({_text(*each) for each in reached(entries)}))


@cache
def _text(module: str, name: str) -> str:
    definitions, imports = _module(module)
    origin = imports.get(name, "")
    library = "" if origin.startswith("faunabench") else origin
    return "\n".join(map(ast.unparse, definitions.get(name, ()))) + library


@cache
def _uses(module: str, name: str) -> tuple[Name, ...]:
    definitions, imports = _module(module)
    used = [(module, ON_IMPORT), *_origin(imports.get(name, ""))]
    closed = CHOICES.get(module, set())
    for node in (each for top in definitions.get(name, ()) for each in ast.walk(top)):
        match node:
            case ast.Name(id=other) if other in definitions or other in imports:
                used += [(module, other)] * (other not in closed)
            case ast.Attribute(value=ast.Name(id=other), attr=attribute) if other in imports:
                used += _origin(f"{imports[other]}.{attribute}") * (attribute not in closed)
            case ast.Constant(str(reference)) if REFERENCE.fullmatch(reference):
                used += _origin(reference.replace(":", "."))
            case ast.ImportFrom():
                used += [each for dotted in _imported(node).values() for each in _origin(dotted)]
    if name == ON_IMPORT:  # a module may be imported for what it does
        origins = (each for dotted in imports.values() for each in _origin(dotted))
        used += [each for each in origins if each[1] == ON_IMPORT]
    return tuple(used)


def _origin(dotted: str) -> list[Name]:
    """The package's definition at a dotted path, if it is one."""
    package, _, path = dotted.partition(".")
    if package != "faunabench" or not path:
        return []
    module, _, name = path.rpartition(".")
    return [(path, ON_IMPORT)] if _file(path) else [(module, name)] * bool(_file(module))


@cache
def _file(module: str) -> Path | None:
    base = PACKAGE.joinpath(*module.split("."))
    return next(filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py")), None)


@cache
def _module(module: str) -> Module:
    file = _file(module)
    assert file, module
    parsed = Module(defaultdict(list), {})
    for node in _Bare().visit(ast.parse(file.read_bytes())).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            parsed.imports.update(_imported(node))
        else:
            for name in set(_defined(node)) or [ON_IMPORT]:
                parsed.definitions[name].append(node)
    return Module(dict(parsed.definitions), parsed.imports)


def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return {alias.asname or alias.name: prefix + alias.name for alias in node.names}


def _defined(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Assign(targets=targets):
            names = (each for target in targets for each in ast.walk(target))
            yield from (each.id for each in names if isinstance(each, ast.Name))
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            yield name


class _Bare(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Constant() | ast.Call(func=ast.Attribute(value=ast.Name(id="log"))):
                return None
        return node

    def visit_arg(self, node: ast.arg) -> Any:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        node.returns = None
        return self.generic_visit(node)
