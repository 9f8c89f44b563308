"""The configs that OpenCode prefers to the user's global one, and whether they set what `tune` would."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Any

from inrun.edits import ListItem, Setting, json_syntax
from inrun.errors import InrunError
from inrun.hosts.fields import field, items, string
from inrun.hosts.memory_files import repository_of
from inrun.hosts.opencode.config import config_folder
from inrun.hosts.opencode.user_config import merged, read_config_file

MANAGED_FOLDER = Path(
    "/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode"
)
_INLINE = "OPENCODE_CONFIG_CONTENT"


def stronger_configs(project: str, above_repository: bool) -> Iterator[tuple[str, Any]]:
    """Each with its source, the strongest first. One that cannot be read is the host's to complain of."""
    folders = [MANAGED_FOLDER, *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG_DIR")]))]
    if Path(project).is_absolute():
        with suppress(OSError, ValueError):
            top = None if above_repository else repository_of(Path(project))
            above = [f for f in (Path(project), *Path(project).parents) if not top or f.is_relative_to(top)]
            folders += [*(folder / ".opencode" for folder in above), *above]
    files = [
        f / name for f in folders if f != config_folder() for name in ("opencode.jsonc", "opencode.json")
    ]
    with suppress(ValueError, RecursionError):
        yield _INLINE, json_syntax.loads(os.environ.get(_INLINE, ""))
    for file in (*files, *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")]))):
        with suppress(InrunError):
            if config := read_config_file(file):
                yield str(file), config


def overrides(config: Any, change: Setting | ListItem) -> bool:
    """In the spelling of either version."""
    match change.keys:
        case ("warming" as key,):
            return field(config, key) is not None
        case (_, provider, "models", model, "limit", *_):
            return field(field(config, "compaction"), "auto") is False or _has(
                config, provider, model, "limit"
            )
        case (_, provider, "models", model, *_):
            places = (("options", "cacheControl"), ("options", "cache"), ("settings", "cache"))
            return any(_has(config, provider, model, *keys) for keys in places)
        case ("mcp", *_, name, _):
            servers = field(config, "mcp")
            server = field(servers, name) or field(field(servers, "servers"), name)
            return field(server, "enabled") is True or field(server, "disabled") is False
        case ("permission", action, *resource):
            return _allows(config, action, resource[0] if resource else "*")
    rule = change.item if isinstance(change, ListItem) else None
    return _allows(config, string(rule, "action"), string(rule, "resource"))


def loses_to_a_later_rule(config: Any, change: Setting | ListItem) -> bool:
    """In the config that it goes into: a permission that is there already keeps its place."""
    if not isinstance(change, Setting) or change.keys[0] != "permission":
        return False
    addition = reduce(lambda inner, key: {key: inner}, reversed(change.keys), change.value)
    return overrides(merged({"permission": field(config, "permission")}, addition), change)


def _has(config: Any, provider: str, model: str, *keys: str) -> bool:
    paths = ((section, provider, "models", model, *keys) for section in ("provider", "providers"))
    return any(reduce(field, path, config) is not None for path in paths)


def _allows(config: Any, action: str, resource: str) -> bool:
    """The last rule that matches wins."""
    rules: list[Sequence[Any]] = [
        (pattern, inner, effect)
        for pattern, value in _by_pattern(field(config, "permission"))
        for inner, effect in _by_pattern(value)
    ]
    rules += [
        [string(r, key) for key in ("action", "resource", "effect")] for r in items(config, "permissions")
    ]
    effects = [effect for a, r, effect in rules if fnmatchcase(action, a) and fnmatchcase(resource, r)]
    return bool(effects) and effects[-1] != "deny"


def _by_pattern(value: Any) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else [("*", value)] if value else []
