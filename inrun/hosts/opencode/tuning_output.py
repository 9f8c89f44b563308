"""OpenCode's limit on a tool's output, which both versions have under one name."""

from collections.abc import Sequence
from pathlib import Path

from inrun.analysis.tuning import Output
from inrun.hosts.fields import field
from inrun.hosts.opencode.user_config import config_files, read_config_file, setting
from inrun.hosts.tuning import OutputDial
from inrun.trace import ToolCall

OUTPUT_SECTION, _LIMIT = "tool_output", "max_bytes"
_USUAL = 51_200
_TRIED = (10_000, 16_000, 24_000, 32_000)
# They have limits of their own, which no setting changes.
_EXEMPT = ("read", "search")
# It names the file with the whole output. Its length depends on the tool and the version.
_NOTE_CHARS = 250


def output_dial(usual_file: Path, merges_files: bool) -> OutputDial:
    """Version 2 takes the whole section from the last file that has one, so that is the one to change."""
    sections = {
        file: section
        for file in config_files()
        if (section := field(read_config_file(file), OUTPUT_SECTION)) is not None
    }
    file = next(reversed(sections), usual_file)
    limits = [field(own, _LIMIT) for each, own in sections.items() if merges_files or each == file]
    return OutputDial(
        next((limit for limit in reversed(limits) if type(limit) is int and limit > 0), _USUAL),
        lambda limit: [setting(file, (OUTPUT_SECTION, _LIMIT), limit)],
        _outputs_of,
        _TRIED,
        "tool result(s) are cut to that many bytes, as a long skill or subagent's answer would be",
    )


def _outputs_of(calls: Sequence[ToolCall]) -> list[Output]:
    """A tool's error goes out whole, but a failing command is none."""
    return [
        Output(call.id, len(call.result), len(call.result.encode(errors="replace")), note_chars=_NOTE_CHARS)
        for call in calls
        if call.kind not in _EXEMPT and (call.state == "ok" or call.kind == "command")
    ]
