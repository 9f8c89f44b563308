"""Claude Code's tool calls, in host-neutral terms."""

import os.path
import re
import sys
from typing import Any

from inrun.hosts.claude.outputs import can_be_replaced
from inrun.hosts.claude.reads import is_stub, lines_left_in
from inrun.hosts.dialogue import read_dialogue
from inrun.hosts.fields import field, items, string
from inrun.limits import is_too_deep
from inrun.trace import CallKind, FileChange, FileLines, PatchHunk, ToolCall

# Each tool's kind, and the argument that says what it is about.
_TOOLS: dict[str, tuple[CallKind, str]] = {
    "Read": ("read", "file_path"),
    "Write": ("write", "file_path"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Bash": ("command", "command"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "WebFetch": ("fetch", "url"),
    "WebSearch": ("fetch", "query"),
    "Agent": ("delegate", "description"),
    "Task": ("delegate", "description"),
    "Skill": ("instructions", "skill"),
}
_PADDED_TO = 6
_EXIT_CODE = re.compile(r"(?:Exit code |\[inrun view \w+: this really ran just now \(exit code )(-?\d{1,9})")
_STOPPED = re.compile(
    r"(?:<tool_use_error>)?(?:The user doesn't want to|User rejected|\[Request interrupted"
    r"|Cancelled: |Sibling tool call)"
)


def started_call(call_id: str, tool: str, tool_input: Any, cwd: str, step: int, at: float = 0) -> ToolCall:
    kind, argument = _TOOLS.get(tool, ("other", ""))
    target = string(tool_input, argument)
    if target and argument.endswith("_path"):
        target = sys.intern(_absolute(target, cwd))
    tool_input = None if is_too_deep(tool_input) else tool_input
    tool, cwd = sys.intern(tool), sys.intern(cwd)
    return ToolCall(
        id=call_id, tool=tool, kind=kind, input=tool_input, target=target, step=step, at=at, workdir=cwd
    )


def finish_call(call: ToolCall, text: str, details: Any, failed: bool) -> ToolCall:
    """`text` is the result as the model got it, and `details` the host's own object for it, if known."""
    call.result = text
    call.foldable = (
        (call.kind == "read" or can_be_replaced(call.tool))
        and not failed
        and not field(field(details, "file"), "truncatedByTokenCap")
    )
    stopped = field(details, "interrupted") or (failed and _STOPPED.match(text))
    call.state = "stopped" if stopped else "failed" if failed else "ok"
    if call.kind == "command":
        call.exit_code = _exit_code(call, details)
    elif call.kind == "read" and call.target:
        _finish_read(call, details)
    elif call.kind in ("write", "edit") and call.target:
        _finish_change(call, details)
    read_dialogue(call)
    return call


def mod_can_shorten(call: ToolCall) -> bool:
    """Any text that a tool gave, failing or not, but for instructions and subagents' reports."""
    return call.state in ("ok", "failed") and call.kind not in ("delegate", "instructions")


def file_of(tool_input: Any, cwd: str) -> str:
    path = string(tool_input, "file_path")
    return path and _absolute(path, cwd)


def _absolute(path: str, cwd: str) -> str:
    # Only this form: looking up the user in `~name` can block, or fail.
    path = os.path.expanduser(path) if path.partition("/")[0] == "~" else path  # noqa: PTH111
    return os.path.normpath(os.path.join(cwd, path))  # noqa: PTH118


def _exit_code(call: ToolCall, details: Any) -> int | None:
    if call.state == "failed":
        found = _EXIT_CODE.match(call.result)
        return int(found[1]) if found else None
    goes_on = field(call.input, "run_in_background") or field(details, "backgroundTaskId")
    return 0 if call.state == "ok" and not goes_on else None


def _finish_read(call: ToolCall, details: Any) -> None:
    if numbered := lines_left_in(call.result):
        total = field(field(details, "file"), "totalLines")
        call.lines = FileLines(
            *numbered, total if isinstance(total, int) else None, _PADDED_TO * call.result.startswith(" ")
        )
    else:
        call.blind = not is_stub(call.result) if call.state == "ok" else "does not exist" in call.result


def _finish_change(call: ToolCall, details: Any) -> None:
    if call.state != "ok":
        return
    call.blind = bool(field(details, "userModified"))
    call.changes = (FileChange(call.target, tuple(map(_hunk, items(details, "structuredPatch")))),)
    if call.kind == "write":
        # The host counts what follows the final newline as a line.
        lines = string(call.input, "content").split("\n")
        call.lines = FileLines(1, lines, len(lines))


def _hunk(hunk: Any) -> PatchHunk:
    start = field(hunk, "oldStart")
    lines = [
        line for line in items(hunk, "lines") if isinstance(line, str) and line.startswith((" ", "-", "+"))
    ]
    return PatchHunk(start if isinstance(start, int) else 1, lines)
