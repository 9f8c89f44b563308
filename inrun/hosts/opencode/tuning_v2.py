"""OpenCode 2's settings that change the bill.

It also reads version 1's spelling, but `providers.ID` replaces `provider.ID` in the same file, key and URL
included. So a change takes the spelling of its file: version 1's, unless the file shows otherwise.
"""

import json
import re
from collections.abc import Set
from fnmatch import fnmatchcase
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from inrun.edits import ListItem, Setting
from inrun.hosts.fields import field, items, string
from inrun.hosts.opencode.tuning import OpenCodeTuning, seconds_of, skill_tokens
from inrun.hosts.opencode.user_config import (
    config_files,
    global_skills,
    read_config_file,
    read_model_list,
    read_stored_model_list,
    setting,
)
from inrun.hosts.opencode.warming import warming_dial
from inrun.hosts.tuning import LIFETIME_NAMES, LifetimeDial, WarmingDial, WindowDial
from inrun.trace.extras import extra, kind_of, name_of

_LEAST_BUFFER, _BUFFER_SHARE = 16_000, 0.15
_OPTIONS_KEY = {"provider": "options", "providers": "settings"}
# `execute` is the way to every MCP tool.
_ESSENTIAL_TOOLS = frozenset({"shell", "patch", "execute"})
_SUBAGENT_TOOL, _OLD_SUBAGENT_TOOL = extra("tool", "subagent"), extra("tool", "task")


class OpenCode2Tuning(OpenCodeTuning):
    oldest = (2, 2, 5)
    counts_new_results = True
    results_cut_to = None
    _reads_above_repository = True
    _merges_output_limits = False

    def window(self, scope: str) -> WindowDial | None:
        if self._at("compaction", "auto") is False:
            return None
        provider, _, model = scope.partition("/")
        sections = self._sections(provider)
        limits = [self._at(section, provider, "models", model, "limit") for section in sections]
        limits.append(reduce(field, (provider, "models", model, "limit"), self._model_list))
        context, output, chosen = (
            next((size for limit in limits if isinstance(size := field(limit, key), int)), 0)
            for key in ("context", "output", "input")
        )
        if not context:
            return None

        def changes(size: int) -> list[Setting]:
            # Version 1's spelling wants all three.
            others = {"context": context, "output": output} if sections[0] == "provider" else {}
            keys = (sections[0], provider, "models", model, "limit")
            return [
                setting(self._file, (*keys, key), value) for key, value in {"input": size, **others}.items()
            ]

        margin, share = self._buffer()
        return WindowDial(min(chosen or context, context), margin, changes, share)

    def lifetime(self, scope: str) -> LifetimeDial | None:
        provider, _, model = scope.partition("/")
        if provider != "anthropic":
            return None
        places = [
            (section, provider, *level, _OPTIONS_KEY[section], "cache", "ttl")
            for section in self._sections(provider)
            for level in (("models", model), ())
        ]
        now = next(filter(None, (seconds_of(self._at(*keys)) for keys in places)), None)
        return LifetimeDial(now, lambda seconds: [setting(self._file, places[0], LIFETIME_NAMES[seconds])])

    def warming(self) -> WarmingDial | None:
        return warming_dial(self._file)

    def configured_extras(self) -> dict[str, int | None]:
        extras: dict[str, int | None] = {extra("mcp", name): None for name in self._servers}
        for skill in global_skills():
            key = skill.file.parent.name
            extras[extra("skill", key)] = skill_tokens(id=key, name=skill.name, description=skill.description)
        return extras

    def is_used(self, extra: str, used: Set[str]) -> bool:
        return super().is_used(extra, used) or self._old_names.get(extra) in used

    def switch(self, extra: str) -> Setting | ListItem | None:
        kind, name = kind_of(extra), name_of(extra)
        if kind == "mcp":
            return self._server_switch(name)
        action, resource = ("skill", name) if kind == "skill" else (name, "*")
        if (kind == "tool" and name in _ESSENTIAL_TOOLS) or self._is_denied(action, resource):
            return None
        if extra == _SUBAGENT_TOOL and super().switch(_OLD_SUBAGENT_TOOL) is None:
            return None
        switch = super().switch(extra)
        if switch is None or self._at("permissions") is None:
            return switch
        # The last rule that matches wins, and these come after those of `permission`.
        rule = {"action": action, "resource": resource, "effect": "deny"}
        return ListItem(self._file, ("permissions",), rule, json.dumps(rule), allows_comments=True)

    def _sections(self, provider: str) -> list[str]:
        """Where a provider's settings may be. The first is where to write them."""
        own = read_config_file(self._file)
        has_old, has_new = (field(field(own, key), provider) is not None for key in _OPTIONS_KEY)
        if has_new:
            return ["providers"] if has_old else ["providers", "provider"]
        if has_old or self._at("providers") is None:
            return ["provider", "providers"]
        return ["providers", "provider"]

    def _buffer(self) -> tuple[int, float]:
        """What stays free of the window: in tokens, and as a share of it."""
        for chosen in (self._at("compaction", "buffer"), self._at("compaction", "reserved")):
            if isinstance(chosen, int):
                return chosen, 0
            if isinstance(chosen, str) and re.fullmatch(r"\d\d?(\.\d+)?%", chosen):
                return 0, float(chosen[:-1]) / 100
        return _LEAST_BUFFER, _BUFFER_SHARE

    def _is_denied(self, action: str, resource: str) -> bool:
        effects = [
            string(rule, "effect")
            for file in config_files()
            for rule in items(read_config_file(file), "permissions")
            if fnmatchcase(action, string(rule, "action")) and fnmatchcase(resource, string(rule, "resource"))
        ]
        return effects[-1:] == ["deny"]

    def _server_switch(self, name: str) -> Setting | None:
        file, keys, server = self._servers[name]
        key, off = ("disabled", True) if keys[:-1] == ("mcp", "servers") else ("enabled", False)
        return None if field(server, key) is off else setting(file, (*keys, key), off)

    @cached_property
    def _servers(self) -> dict[str, tuple[Path, tuple[str, ...], Any]]:
        """Where each is defined. A switch in any other file would be ignored."""
        servers = {}
        for file in config_files():
            config = read_config_file(file)
            for keys in (("mcp",), ("mcp", "servers")):
                group = reduce(field, keys, config)
                for name, server in group.items() if isinstance(group, dict) else ():
                    if string(server, "type"):
                        servers[name] = file, (*keys, name), server
        return servers

    @cached_property
    def _old_names(self) -> dict[str, str]:
        """What version 1's history calls them. It knows a skill by its name, and version 2 by its folder."""
        skills = {extra("skill", s.file.parent.name): extra("skill", s.name) for s in global_skills()}
        return {_SUBAGENT_TOOL: _OLD_SUBAGENT_TOOL, **skills}

    @cached_property
    def _model_list(self) -> Any:
        return read_stored_model_list() or read_model_list()
