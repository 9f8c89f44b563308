"""Reads `Options`: flags over the environment over the settings file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

from inrun.errors import InrunError
from inrun.limits import cannot_read, read_within
from inrun.settings import Folders, Options

# tomllib is slow, and the server reads the file between hooks.
_MOST_BYTES = 1 << 20
# Its memory grows with the square of a dotted key's length.
_MOST_DOTS = 1000
_DEFAULTS = Options()
_TYPES = get_type_hints(Options)
_TRUTH = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def _kind_of(name: str) -> inspect.Type:
    kind = inspect.type_info(_TYPES[name])
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind


# Lists and tables have no plain spelling in a variable, so only the file holds them.
VARIABLES = {
    name: f"INRUN_{name.upper()}"
    for name in _TYPES
    if not isinstance(_kind_of(name), inspect.CollectionType | inspect.DictType)
}


def load_options(flags: Mapping[str, Any]) -> Options:
    """`flags` holds only those that were given."""
    from_environment = {
        name: _from_text(name, text, variable)
        for name, variable in VARIABLES.items()
        if name not in flags and (text := os.environ.get(variable))
    }
    try:
        return replace(file_options(), **from_environment, **flags)
    except ValueError as error:
        raise InrunError(str(error)) from error


def file_options() -> Options:
    """Costs one `stat` while the file is unchanged, so that a running server can see an edit."""
    path = Folders.of_user().settings
    try:
        status = path.stat()
        return _read(path, (status.st_mtime_ns, status.st_size))
    except FileNotFoundError:
        return _DEFAULTS
    except UnicodeDecodeError as error:
        raise InrunError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InrunError(cannot_read(path, error)) from error


@lru_cache(maxsize=1)
def _read(path: Path, version: tuple[int, int]) -> Options:
    """`version` is only the cache's key."""
    values = {}
    text = read_within(path, _MOST_BYTES).decode("utf-8-sig")
    if any(line.count(".") > _MOST_DOTS for line in text.split("\n")):
        raise ValueError(f"a line has more than {_MOST_DOTS:,} dots")
    for name, value in tomllib.loads(text).items():
        if name not in _TYPES:
            raise InrunError(f'{path} has an unknown key "{name}". The keys are {", ".join(_TYPES)}.')
        try:
            values[name] = msgspec.convert(value, _TYPES[name])
        except msgspec.ValidationError as error:
            raise InrunError(f"{path}: {name} cannot be {value!r}. {_advice(name, error)}.") from error
    try:
        return Options(**values)
    except ValueError as error:
        raise InrunError(f"{path}: {error}") from error


def _from_text(name: str, text: str, variable: str) -> Any:
    spelled = _TRUTH.get(text.lower(), text) if _TYPES[name] is bool else text
    try:
        return msgspec.convert(spelled, _TYPES[name], strict=False)
    except msgspec.ValidationError as error:
        raise InrunError(f"{variable} cannot be {text!r}. {_advice(name, error)}.") from error


def _advice(name: str, error: msgspec.ValidationError) -> str:
    match _kind_of(name):
        case inspect.BoolType():
            return "Use true or false"
        case inspect.IntType():
            return "Use a whole number"
        case inspect.EnumType(cls=choices) if issubclass(choices, Enum):
            return f"Use one of {', '.join(choice.value for choice in choices)}"
        case inspect.CollectionType():
            return f'Use a list, such as {name} = ["...", "..."]'
    return str(error)
