"""OpenCode 1's settings that change the bill. Its window and cache lifetime are set for each model."""

import os
import re
from collections.abc import Set
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from inrun.edits import ListItem, Setting
from inrun.hosts import fields
from inrun.hosts.executables import installed_version, parse_version
from inrun.hosts.opencode import HOST, NAME
from inrun.hosts.opencode.overrides import loses_to_a_later_rule, overrides, stronger_configs
from inrun.hosts.opencode.tuning_output import OUTPUT_SECTION, output_dial
from inrun.hosts.opencode.user_config import (
    config_files,
    file_to_change,
    global_skills,
    read_config,
    read_config_file,
    read_model_list,
    setting,
)
from inrun.hosts.tuning import LIFETIME_NAMES, LifetimeDial, OutputDial, WarmingDial, WindowDial
from inrun.settings import Folders
from inrun.trace.digest import Billed
from inrun.trace.extras import extra, kind_of, name_of
from inrun.trace.usage import CHARS_PER_TOKEN

_RESERVED, _MOST_OUTPUT = 20_000, 32_000
_ESSENTIAL_TOOLS = frozenset({"bash", "read", "edit", "write", "apply_patch", "glob", "grep", "skill"})


class OpenCodeTuning:
    name, title = NAME, "OpenCode"
    oldest = (1, 19, 5)
    counts_new_results = False
    keeps_new_results = False
    results_cut_to: int | None = 500
    lifetime_reaches_subagents = True
    records_lifetime = False
    _reads_above_repository = False
    _merges_output_limits = True

    def __init__(self, file: Path | None = None) -> None:
        self._config, self._file = read_config(), file or file_to_change()
        self._stronger: dict[str, dict[str, Any]] = {}

    def scope_of(self, request: Billed) -> str:
        return f"{request.provider}/{request.model}"

    def window(self, scope: str) -> WindowDial | None:
        if self._at("compaction", "auto") is False or os.environ.get("OPENCODE_DISABLE_AUTOCOMPACT"):
            return None
        keys = (*_model_keys(scope), "limit")
        listed = reduce(fields.field, keys[1:], self._model_list)
        context, output, chosen = (
            own if (own := self._at(*keys, key)) is not None else fields.field(listed, key)
            for key in ("context", "output", "input")
        )
        if not (isinstance(context, int) and context and isinstance(output, int)):
            return None
        most_output, reserved = min(output or _MOST_OUTPUT, _MOST_OUTPUT), self._at("compaction", "reserved")
        margin = reserved if isinstance(reserved, int) else min(_RESERVED, most_output)
        now = chosen if isinstance(chosen, int) and chosen else context - most_output + margin

        def changes(size: int) -> list[Setting]:
            # It wants all three. A lower `context` would not do: a prompt above that is never compacted.
            values = {"input": size, "context": context, "output": output}
            return [setting(self._file, (*keys, key), value) for key, value in values.items()]

        return WindowDial(now, margin, changes)

    def lifetime(self, scope: str) -> LifetimeDial | None:
        # Both versions read this file, and version 2 makes an invalid request of the setting.
        if not scope.startswith("anthropic/") or self._has_version_2:
            return None
        keys = (*_model_keys(scope), "options", "cacheControl")
        return LifetimeDial(
            seconds_of(self._at(*keys, "ttl")),
            lambda seconds: [
                setting(self._file, (*keys, "ttl"), LIFETIME_NAMES[seconds]),
                setting(self._file, (*keys, "type"), "ephemeral"),
            ],
        )

    def warming(self) -> WarmingDial | None:
        return None

    def output(self) -> OutputDial | None:
        return output_dial(self._file, self._merges_output_limits)

    def profiles_over(self, change: Setting | ListItem) -> list[str]:
        return []

    def overridden_by(self, change: Setting | ListItem, project: str) -> str | None:
        if loses_to_a_later_rule(self._config, change):
            return f"a later rule in {change.path}"
        if project not in self._stronger:
            self._stronger[project] = dict(stronger_configs(project, self._reads_above_repository))
        return next(
            (source for source, own in self._stronger[project].items() if self._overrides(own, change)), None
        )

    def configured_extras(self) -> dict[str, int | None]:
        # Only a running server could say how large its tools are.
        servers = self._at("mcp")
        extras: dict[str, int | None] = {extra("mcp", name): None for name in servers or ()}
        return extras | {
            extra("skill", each.name): skill_tokens(
                name=each.name, description=each.description, location=each.file
            )
            for each in global_skills()
            if each.name
        }

    def is_used(self, extra: str, used: Set[str]) -> bool:
        if kind_of(extra) != "mcp":
            return extra in used
        start = re.sub(r"[^\w-]", "_", name_of(extra), flags=re.ASCII) + "_"
        return any(name_of(each).startswith(start) for each in used)

    def switch(self, extra: str) -> Setting | ListItem | None:
        kind, name = kind_of(extra), name_of(extra)
        if kind == "tool" and (name in _ESSENTIAL_TOOLS or self._at("tools", name) is False):
            return None
        keys = {"mcp": ("mcp", name, "enabled"), "skill": ("permission", "skill", name)}.get(
            kind, ("permission", name)
        )
        off = False if kind == "mcp" else "deny"
        if self._at(*keys) == off:
            return None
        for above in (keys[:1], keys[:-1]):
            if isinstance(shorthand := self._at(*above), str):
                # An object in a later file would hide it, and with it the rule for everything else.
                return None if shorthand == off else setting(_last_file_with(above), keys, off)
        return setting(self._file, keys, off)

    def _overrides(self, config: Any, change: Setting | ListItem) -> bool:
        if change.keys[0] != OUTPUT_SECTION:
            return overrides(config, change)
        keys = change.keys if self._merges_output_limits else change.keys[:1]
        return reduce(fields.field, keys, config) is not None

    @cached_property
    def _has_version_2(self) -> bool:
        return has_version_2(Folders.of_user())

    @cached_property
    def _model_list(self) -> Any:
        return read_model_list()

    def _at(self, *keys: str) -> Any:
        return reduce(fields.field, keys, self._config)


def has_version_2(folders: Folders) -> bool:
    """Anywhere on PATH, even behind version 1."""
    versions = (parse_version(installed_version(folders, binary) or "") for binary in HOST.binaries())
    return any(version and version[0] >= 2 for version in versions)


def seconds_of(ttl: object) -> int | None:
    return next((seconds for seconds, name in LIFETIME_NAMES.items() if name == ttl), None)


def skill_tokens(**listed: object) -> int:
    """Of its entry in the system prompt."""
    lines = "".join(f"    <{tag}>{text}</{tag}>\n" for tag, text in listed.items())
    return len(f"  <skill>\n{lines}  </skill>\n") // CHARS_PER_TOKEN


def _last_file_with(keys: tuple[str, ...]) -> Path:
    return [
        file for file in config_files() if reduce(fields.field, keys, read_config_file(file)) is not None
    ][-1]


def _model_keys(scope: str) -> tuple[str, ...]:
    provider, _, model = scope.partition("/")
    return "provider", provider, "models", model
