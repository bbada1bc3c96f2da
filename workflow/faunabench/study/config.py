"""Checking the config, so that a mistake is one line that names its file and place."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import read_text, read_yaml

_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping of keys to values",
    "string": "text",
}


class ConfigError(InputError):
    """A mistake at the place that `keys` lead to, from the top of the config."""

    def __init__(self, keys: Sequence[Any], cause: object) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}")
        self.keys = keys

    def located(self, files: Sequence[Path]) -> str:
        """The message, led by the file that follows the keys furthest; later files win ties."""
        places = [(*_follow(file, self.keys), file) for file in reversed(files)]
        depth, line, file = max(places, key=lambda place: place[0], default=(0, 0, None))
        return f"{file}, line {line}: {self}" if depth else f"config: {self}"


@contextmanager
def at(*keys: Any) -> Iterator[None]:
    """Blame any bad input met in the block on this place in the config."""
    try:
        yield
    except ConfigError:
        raise
    except (InputError, OSError) as error:
        raise ConfigError(keys, error) from None


def check_schema(config: Mapping[str, Any], schema: Path) -> None:
    for error in Draft202012Validator(read_yaml(schema)).iter_errors(config):
        raise _explain(error)


def check_unique_keys(file: Path) -> None:
    """YAML keeps only the last of two equal keys, which would drop a setting without a word."""
    pending = [yaml.compose(read_text(file), yaml.SafeLoader)]
    while pending:
        if isinstance(node := pending.pop(), yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{file}, line {line}: '{key.value}' is given twice")
                seen.add(key.value)
                pending.append(value)


def _explain(error: ValidationError) -> ConfigError:
    keys, value, rule = list(error.absolute_path), error.instance, error.validator_value
    details: Any = error.schema
    if "propertyNames" in error.schema_path:
        return ConfigError([*keys, value], "a name is a letter, then letters, digits, _ or -")
    if error.validator == "additionalProperties" and isinstance(value, dict):
        key = next(key for key in value if key not in details["properties"])
        return ConfigError([*keys, key], unknown("key", key, details["properties"]))
    if error.validator == "type":
        kinds = [_TYPES[kind] for kind in (rule if isinstance(rule, list) else [str(rule)])]
        found = "empty" if value is None else repr(value)
        return ConfigError(keys, f"must be {' or '.join(kinds)}, not {found}")
    return ConfigError(keys, error.message)


def _follow(file: Path, keys: Sequence[Any]) -> tuple[int, int]:
    """How many of the keys the file has, and the line of the last of them."""
    node, depth, line = yaml.compose(read_text(file), yaml.SafeLoader), 0, 0
    for wanted in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        found = [(key, value) for key, value in entries if key.value == str(wanted)]
        if not found:
            break
        key, node = found[0]
        depth, line = depth + 1, key.start_mark.line + 1
    return depth, line
