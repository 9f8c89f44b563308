"""Claude Code's limit on a command's output.

Its limits on reads and on MCP tools are left alone: they answer a long result with an error.
"""

import re
from collections.abc import Sequence

from inrun.analysis.tuning import Output
from inrun.edits import Setting
from inrun.hosts.claude.config import settings_file
from inrun.hosts.fields import field
from inrun.hosts.tuning import OutputDial
from inrun.trace import ToolCall

OUTPUT_LIMIT = "bashOutputMaxChars"
_LEAST, _USUAL, _MOST = 4_000, 30_000, 128_000
_TRIED = (4_000, 8_000, 12_000, 16_000, 24_000)
# The first 2,000 characters, and the path of the file that has them all.
_PREVIEW_CHARS = 2250
_PREVIEW = re.compile(r"<persisted-output>\s*Output too large \((\d{1,4}(?:\.\d)?)KB\)")
# Whatever the limit, the host cuts a failing command's output to this.
_MOST_OF_A_FAILURE = 10_000


def output_dial(settings: dict[str, object]) -> OutputDial:
    return OutputDial(
        _limit_in(settings),
        lambda limit: [Setting(settings_file(), (OUTPUT_LIMIT,), limit)],
        _outputs_of,
        _TRIED,
        "command output(s) shrink to a preview, or lose their end if they failed",
    )


def sets_the_limit(settings: dict[str, object]) -> bool:
    """The host ignores any other value."""
    return type(chosen := settings.get(OUTPUT_LIMIT)) is int and chosen > 0


def _limit_in(settings: dict[str, object]) -> int:
    if sets_the_limit(settings):
        return int(min(max(_LEAST, field(settings, OUTPUT_LIMIT)), _MOST))
    # Without the setting, this variable can lower the limit.
    variable = str(field(settings.get("env"), "BASH_MAX_OUTPUT_LENGTH"))
    return min(int(variable) or _USUAL, _USUAL) if variable.isdecimal() and len(variable) < 9 else _USUAL


def _outputs_of(calls: Sequence[ToolCall]) -> list[Output]:
    """Despite its name, the limit counts bytes."""
    outputs = []
    for call in (call for call in calls if call.tool == "Bash"):
        if call.state == "ok":
            size = len(call.result.encode(errors="replace"))
            uncut = float(preview[1]) * 1024 if (preview := _PREVIEW.match(call.result)) else 0
            outputs.append(
                Output(call.id, len(call.result), size, 1, _PREVIEW_CHARS, is_replaced=True, uncut_size=uncut)
            )
        else:
            kept = call.result[:_MOST_OF_A_FAILURE]
            outputs.append(Output(call.id, len(kept), len(kept.encode(errors="replace"))))
    return outputs
