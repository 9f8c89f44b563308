"""OpenCode's limit on a tool's output, which both versions have under one name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from inrun.analysis.tuning import Output
from inrun.hosts.fields import field
from inrun.hosts.opencode.config import data_folder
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
# Its other limit, by default.
_MOST_LINES = 2000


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
        _output(call)
        for call in calls
        if call.kind not in _EXEMPT and (call.state == "ok" or call.kind == "command")
    ]


def _output(call: ToolCall) -> Output:
    """One that was cut names the host's copy of it all, which tells its size until the host deletes that."""
    text, uncut = call.result, 0.0
    size = len(text.encode(errors="replace"))
    copy = rf"saved to:? ({re.escape(str(data_folder()))}/(?:tool-output|shell/\w+)/\w+(?:\.out)?)"
    if named := re.search(copy, text):
        with suppress(OSError):
            uncut = min(Path(named[1]).stat().st_size, size * _MOST_LINES / (text.count("\n") + 1))
    return Output(call.id, len(text), size, note_chars=_NOTE_CHARS, uncut_size=uncut)
