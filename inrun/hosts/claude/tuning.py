"""Claude Code's settings that change the bill, and their defaults by version."""

import os
from collections.abc import Set

from inrun.edits import ListItem, Setting
from inrun.hosts import fields
from inrun.hosts.claude import NAME
from inrun.hosts.claude.config import read_settings, settings_file
from inrun.hosts.executables import Version
from inrun.hosts.tuning import LIFETIME_NAMES, LifetimeDial, WindowDial
from inrun.trace.digest import Billed
from inrun.trace.extras import kind_of, name_of

# Each with the first version on which it was seen, newest first.
_DEFAULT_WINDOWS = (((2, 1, 358), 800_000), ((0, 0, 0), 1_000_000))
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
        """An unknown version is taken for the newest."""
        self._default_window = next(size for first, size in _DEFAULT_WINDOWS if (version or first) >= first)
        self._settings = read_settings()

    def scope_of(self, request: Billed) -> str:
        return ""

    def window(self, scope: str) -> WindowDial | None:
        if self._settings.get("autoCompactEnabled") is False or self._has_any(_WINDOW_VARIABLES):
            return None
        # `/autocompact` saves a window for one model, which beats the general one.
        per_model = self._settings.get("modelSettings")
        if isinstance(per_model, dict) and any(
            fields.field(own, "autoCompactWindow") for own in per_model.values()
        ):
            return None
        chosen = self._settings.get("autoCompactWindow")
        now = chosen if isinstance(chosen, int) else self._default_window
        return WindowDial(now, _MARGIN, lambda size: [Setting(settings_file(), ("autoCompactWindow",), size)])

    def lifetime(self, scope: str) -> LifetimeDial | None:
        if self._has_any(_LIFETIME_VARIABLES):
            return None
        # Unset, it depends on how the user signs in.
        chosen = self._settings.get("promptCacheTtl")
        now = next((seconds for seconds, name in LIFETIME_NAMES.items() if name == chosen), None)
        return LifetimeDial(
            now, lambda seconds: [Setting(settings_file(), ("promptCacheTtl",), LIFETIME_NAMES[seconds])]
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

    def _has_any(self, variables: tuple[str, ...]) -> bool:
        values = (fields.field(self._settings.get("env"), name) or os.environ.get(name) for name in variables)
        return any(value and str(value).lower() not in ("0", "false") for value in values)
