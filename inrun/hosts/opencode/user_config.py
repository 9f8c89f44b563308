"""Reads OpenCode's global config, which may have comments, and what it knows of models and skills."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inrun.edits import Setting, json_syntax
from inrun.errors import UnreadableSettingsError
from inrun.hosts.opencode.config import config_folder
from inrun.hosts.opencode.storage import databases
from inrun.limits import RECORD_BYTES, cannot_read, read_within, require_utf8

# A later one wins.
_NAMES = ("config.json", "opencode.json", "opencode.jsonc")
_FRONT_MATTER = re.compile(r"---[^\S\n]*+\n(.*?)\n---", re.DOTALL)
_NEWEST_MODEL_LIST = (
    "FROM kv WHERE key LIKE 'models-dev:v2:catalog%' AND key NOT LIKE '%:meta' ORDER BY time_updated DESC"
)


def config_files() -> list[Path]:
    return [file for name in _NAMES if (file := config_folder() / name).is_file()]


def file_to_change() -> Path:
    return (config_files() or [config_folder() / "opencode.json"])[-1]


def setting(file: Path, keys: tuple[str, ...], value: object) -> Setting:
    """Both versions take comments in any config, and `"permission": "allow"` as a rule for everything."""
    return Setting(file, keys, value, allows_comments=True, expands_strings=keys[0] == "permission")


def read_config() -> Any:
    config: Any = {}
    for file in config_files():
        try:
            config = merged(config, read_config_file(file))
        except RecursionError as fault:
            raise UnreadableSettingsError(cannot_read(file, fault)) from fault
    return config


def read_config_file(file: Path) -> Any:
    try:
        return json_syntax.loads(require_utf8(file, read_within(file)).decode(errors="replace"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as fault:
        raise UnreadableSettingsError(cannot_read(file, fault)) from fault


def model_list_file() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("OPENCODE_MODELS_PATH") or cache / "opencode" / "models.json")


def read_model_list() -> Any:
    """Version 1's copy of models.dev, by provider, or the file that either version is told to use."""
    with suppress(OSError, ValueError, RecursionError):
        return json.loads(read_within(model_list_file(), RECORD_BYTES))
    return {}


def read_stored_model_list() -> Any:
    """Version 2's copy of models.dev, which it keeps in its database."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return json.loads(json.loads(_of_the_stored_model_list("value"))["body"])
    return {}


def stored_model_list_time() -> Any:
    return _of_the_stored_model_list("time_updated")


def _of_the_stored_model_list(column: str) -> Any:
    for path in databases():
        with (
            suppress(sqlite3.Error, TypeError),
            closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db,
        ):
            return db.execute(f"SELECT {column} {_NEWEST_MODEL_LIST}").fetchone()[0]
    return None


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: Path


def global_skills() -> Iterator[Skill]:
    for folder in (Path.home() / ".claude", Path.home() / ".agents", config_folder()):
        for file in sorted(folder.glob("skills/*/SKILL.md")):
            with suppress(OSError):
                if head := _FRONT_MATTER.match(read_within(file).decode(errors="replace")):
                    yield Skill(_value_in(head[1], "name"), _value_in(head[1], "description"), file)


def _value_in(front_matter: str, key: str) -> str:
    found = re.search(rf"^{key}:(.*(?:\n[ \t].*)*)", front_matter, re.MULTILINE)
    return " ".join(found[1].split()).strip("\"'") if found else ""


def merged(base: Any, over: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(over, dict):
        return over
    return base | {key: merged(base.get(key), value) for key, value in over.items()}
