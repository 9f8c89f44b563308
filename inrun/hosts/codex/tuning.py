"""Codex's settings that change the bill. Each holds for all models."""

import re
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path

from inrun.analysis.tuning import Output
from inrun.edits import ListItem, Setting, TomlSetting
from inrun.errors import UnreadableSettingsError
from inrun.hosts.codex import HOST, NAME
from inrun.hosts.codex.code_mode import COMPLETED, SCRIPT_TOOLS, USUAL_OUTPUT_TOKENS
from inrun.hosts.codex.config import Config, config_file, profile_files, read_config_file, value_in
from inrun.hosts.codex.measuring import FEATURES, bundled_model
from inrun.hosts.tuning import LifetimeDial, OutputDial, WarmingDial, WindowDial, settings_at
from inrun.settings import Folders
from inrun.trace import CHARS_PER_TOKEN, ToolCall
from inrun.trace.digest import Billed
from inrun.trace.extras import extra, kind_of, name_of

_WINDOW, _OUTPUT = "model_auto_compact_token_limit", "tool_output_token_limit"
# It compacts at this share of the model's context, at the latest.
_FULLEST = 0.9
# A command's result is cut to the limit, and any other to this much of it.
_ALLOWANCE, _COMMANDS = 1.2, ("exec_command", "write_stdin", "shell_command", "shell")
_TRIED = (2_500, 4_000, 6_000, 8_000)
_CUT = re.compile(r"…(\d{1,9}) tokens truncated…")
# The tools whose use shows that of a feature.
_SIGNS = {"agents": ("spawn_agent",), "web_search": ("web_search", "web__run"), "skills": ("skills",)}


class CodexTuning:
    name, title = NAME, HOST.title
    oldest = (0, 177, 3)
    counts_new_results = True
    keeps_new_results = False
    results_cut_to: int | None = None
    lifetime_reaches_subagents = False
    records_lifetime = True

    def __init__(self) -> None:
        self._config = Config()
        self._others: dict[Path, object] = {}

    def scope_of(self, request: Billed) -> str:
        return ""

    def window(self, scope: str) -> WindowDial | None:
        # With another scope, the limit counts only a part of the context.
        if self._config.at(f"{_WINDOW}_scope") not in (None, "total"):
            return None
        limits = [self._config.tokens(_WINDOW), int(_FULLEST * (self._context() or 0))]
        now = min(filter(None, limits), default=None)
        return WindowDial(now, 0, lambda size: [_setting((_WINDOW,), size)]) if now else None

    def lifetime(self, scope: str) -> LifetimeDial | None:
        return None

    def warming(self) -> WarmingDial | None:
        return None

    def output(self) -> OutputDial | None:
        now = self._config.tokens(_OUTPUT) or USUAL_OUTPUT_TOKENS
        return OutputDial(
            now,
            lambda limit: [_setting((_OUTPUT,), limit)],
            _outputs_of,
            _TRIED,
            "tool result(s) lose their middle",
        )

    def overridden_by(self, change: Setting | ListItem, project: str) -> str | None:
        return next(iter(self._that_set(change, self._config.stronger_files(project))), None)

    def profiles_over(self, change: Setting | ListItem) -> list[str]:
        return self._that_set(change, profile_files())

    def configured_extras(self) -> dict[str, int | None]:
        servers = self._config.at("mcp_servers")
        return {extra("mcp", name): None for name in servers} if isinstance(servers, dict) else {}

    def is_used(self, extra: str, used: Set[str]) -> bool:
        if kind_of(extra) == "mcp":
            # A tool's name has no dashes.
            return extra.replace("-", "_") in {each.replace("-", "_") for each in used}
        return any(name_of(each) in _SIGNS.get(name_of(extra), ()) for each in used)

    def switch(self, extra: str) -> Setting | ListItem | None:
        if kind_of(extra) == "mcp":
            keys, off = ("mcp_servers", name_of(extra), "enabled"), False
            return None if self._config.at(*keys) is off else _setting(keys, off)
        if (feature := FEATURES.get(extra)) and self._config.at(*feature[0]) != feature[1]:
            return _setting(*feature)
        return None

    def _context(self) -> int | None:
        binary, chosen = HOST.binary(), self._config.tokens("model_context_window")
        name = str(self._config.at("model") or "") or None
        if not (model := bundled_model(Folders.of_user(), binary, name) if binary else None):
            return chosen
        return min(chosen, model.max_context_window or chosen) if chosen else model.context_window

    def _that_set(self, change: Setting | ListItem, files: Iterable[Path]) -> list[str]:
        """A file that turns the same thing off does not stand in the way."""
        is_a_limit = change.keys in ((_WINDOW,), (_OUTPUT,))
        off = change.value if isinstance(change, Setting) and not is_a_limit else None
        return [str(file) for file in files if value_in(self._read(file), change.keys) not in (None, off)]

    def _read(self, file: Path) -> object:
        if file not in self._others:
            self._others[file] = {}
            # Codex does not start with it, so it sets nothing.
            with suppress(UnreadableSettingsError):
                self._others[file] = read_config_file(file)
        return self._others[file]


def doubtful_settings() -> list[Setting]:
    """Those that `tune` writes, which look no different when the user did."""
    file = config_file()
    config = read_config_file(file)
    written = {_WINDOW: None, _OUTPUT: None, "mcp_servers.*.enabled": False}
    switches = {".".join(keys): off for keys, off in FEATURES.values()}
    return [
        each for key, only in (written | switches).items() for each in settings_at(file, config, key, only)
    ]


def _setting(keys: tuple[str, ...], value: object) -> Setting:
    return TomlSetting(config_file(), keys, value)


def _outputs_of(calls: Sequence[ToolCall]) -> list[Output]:
    """A script's output is cut as one, though history shares it out among the calls that it made.

    Of several scripts at once, it does not say which made a call. Each then counts alone, and less is cut.
    """
    # A script may have left only its header, with one of its calls.
    scripts = sum(call.tool in SCRIPT_TOOLS or call.result.startswith(COMPLETED) for call in calls)
    outputs, printed = [], ""
    for call in calls:
        if scripts == 1 and call.tool in (*SCRIPT_TOOLS, "exec_command", "apply_patch"):
            printed += call.result
        else:
            allowance = 1 if call.tool in _COMMANDS and not scripts else _ALLOWANCE
            outputs.append(_output(call.id, call.result, allowance))
    return [*outputs, _output("", printed, _ALLOWANCE)] if printed else outputs


def _output(call: str, text: str, allowance: float) -> Output:
    tokens, cut = len(text) / CHARS_PER_TOKEN, _CUT.search(text)
    return Output(call, len(text), tokens, allowance, uncut_size=tokens + int(cut[1]) if cut else 0)
