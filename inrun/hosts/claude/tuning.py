"""Claude Code's settings that change the bill."""

import os
from collections.abc import Set
from pathlib import Path

from inrun.edits import ListItem, Setting
from inrun.hosts import fields
from inrun.hosts.claude import HOST, NAME
from inrun.hosts.claude.config import read_settings, settings_file, stronger_settings
from inrun.hosts.claude.tuning_output import OUTPUT_LIMIT, output_dial, sets_the_limit
from inrun.hosts.claude.window import window_in_force
from inrun.hosts.executables import Version
from inrun.hosts.tuning import LIFETIME_NAMES, LifetimeDial, OutputDial, WarmingDial, WindowDial
from inrun.settings import Folders
from inrun.trace.digest import Billed
from inrun.trace.extras import kind_of, name_of

# The most that can be set. It stands in where there is no host to ask, and replays history as it was.
_LARGEST_WINDOW = 1_000_000
_MARGIN = 33_000
# These beat the settings, or turn off what the settings would size.
_WINDOW_VARIABLES = (
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
    "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
    "DISABLE_AUTO_COMPACT",
    "DISABLE_COMPACT",
)
_LIFETIME_VARIABLES = (
    "CLAUDE_CODE_PROMPT_CACHE_TTL",
    "ENABLE_PROMPT_CACHING_1H",
    "FORCE_PROMPT_CACHING_5M",
    "DISABLE_PROMPT_CACHING",
)
_ESSENTIAL_TOOLS = frozenset(
    {"Bash", "Read", "Edit", "Write", "Glob", "Grep", "Skill", "ToolSearch", "DeferredToolPlaceholder"}
    | {"ExitPlanMode"}
)


class ClaudeTuning:
    name, title = NAME, "Claude Code"
    oldest = (2, 1, 312)
    counts_new_results = True
    keeps_new_results = True
    results_cut_to: int | None = None
    lifetime_reaches_subagents = False
    records_lifetime = True

    def __init__(self, version: Version | None) -> None:
        self._version, self._settings = version, read_settings()
        # The settings' variables beat the shell's.
        own = self._settings.get("env")
        self._settings["env"] = {**os.environ, **(own if isinstance(own, dict) else {})}
        self._stronger: dict[str, dict[Path, dict[str, object]]] = {}

    def scope_of(self, request: Billed) -> str:
        return ""

    def window(self, scope: str) -> WindowDial | None:
        if _beats_the_window(self._settings):
            return None
        now = None
        if self._version and (binary := HOST.binary()):
            now = window_in_force(Folders.of_user(), binary, self._version)
        if now is None:
            chosen = self._settings.get("autoCompactWindow")
            now = chosen if isinstance(chosen, int) else _LARGEST_WINDOW
        return WindowDial(now, _MARGIN, lambda size: [Setting(settings_file(), ("autoCompactWindow",), size)])

    def lifetime(self, scope: str) -> LifetimeDial | None:
        if _has_any(_LIFETIME_VARIABLES, self._settings):
            return None
        # Unset, it depends on how the user signs in.
        chosen = self._settings.get("promptCacheTtl")
        now = next((seconds for seconds, name in LIFETIME_NAMES.items() if name == chosen), None)
        return LifetimeDial(
            now, lambda seconds: [Setting(settings_file(), ("promptCacheTtl",), LIFETIME_NAMES[seconds])]
        )

    def warming(self) -> WarmingDial | None:
        return None

    def output(self) -> OutputDial | None:
        return output_dial(self._settings)

    def profiles_over(self, change: Setting | ListItem) -> list[str]:
        return []

    def overridden_by(self, change: Setting | ListItem, project: str) -> str | None:
        if project not in self._stronger:
            self._stronger[project] = dict(stronger_settings(Path(project), settings_file()))
        return next(
            (str(file) for file, own in self._stronger[project].items() if _overrides(own, change)), None
        )

    def configured_extras(self) -> dict[str, int | None]:
        return {}

    def is_used(self, extra: str, used: Set[str]) -> bool:
        return extra in used

    def switch(self, extra: str) -> Setting | ListItem | None:
        kind, name = kind_of(extra), name_of(extra)
        if kind == "skill":
            # A plugin's skills, `plugin:skill`, go with their plugin.
            if ":" in name or fields.string(self._settings.get("skillOverrides"), name) == "off":
                return None
            return Setting(settings_file(), ("skillOverrides", name), "off")
        rule = f"mcp__{name}" if kind == "mcp" else name
        if rule in _ESSENTIAL_TOOLS or rule in fields.items(self._settings.get("permissions"), "deny"):
            return None
        return ListItem(settings_file(), ("permissions", "deny"), rule, marker=rule)


def _overrides(settings: dict[str, object], change: Setting | ListItem) -> bool:
    match change.keys:
        case ("autoCompactWindow" as key,):
            return key in settings or _beats_the_window(settings)
        case ("promptCacheTtl" as key,):
            return key in settings or _has_any(_LIFETIME_VARIABLES, settings)
        case (key,) if key == OUTPUT_LIMIT:
            return sets_the_limit(settings)
        case ("skillOverrides" as key, name):
            return fields.string(settings.get(key), name) not in ("", "off")
    # Otherwise the rules of all files add up.
    return settings.get("allowManagedPermissionRulesOnly") is True


def _beats_the_window(settings: dict[str, object]) -> bool:
    # `/autocompact` saves a window for one model, which beats the general one.
    per_model = settings.get("modelSettings")
    return (
        settings.get("autoCompactEnabled") is False
        or _has_any(_WINDOW_VARIABLES, settings)
        or (
            isinstance(per_model, dict)
            and any(fields.field(own, "autoCompactWindow") for own in per_model.values())
        )
    )


def _has_any(variables: tuple[str, ...], settings: dict[str, object]) -> bool:
    values = (fields.field(settings.get("env"), name) for name in variables)
    return any(value and str(value).lower() not in ("0", "false") for value in values)
