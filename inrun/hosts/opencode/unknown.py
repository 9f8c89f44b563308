"""Tells a result in a form that inrun does not know from one that it leaves alone on purpose."""

import re

from inrun.hosts.opencode.reads import can_be_cut
from inrun.trace import ToolCall

_WITHOUT_LINES = re.compile(
    r"(?:Image|PDF) read successfully"
    r"|<path>[^\n]+</path>\n<type>(?:directory</type>|file</type>\n<content>\s*\(End of file - total 0 lines)"
    r"|Read directory |Read file [^\n]+, 0 lines|\s*Attached file: "
)


def unknown_in_result(call: ToolCall) -> str | None:
    if call.state != "ok":
        return None
    if call.kind == "read" and not (call.lines and can_be_cut(call.result)):
        return None if _WITHOUT_LINES.match(call.result) else "read's lines are laid out differently"
    if call.kind == "edit" and not call.changes:
        return f"{call.tool} names no file"
    if call.tool == "edit" and not call.changes[0].hunks:
        return "edit has no patch"
    return None
