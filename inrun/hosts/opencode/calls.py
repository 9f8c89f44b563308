"""OpenCode's tool calls, in host-neutral terms. One session may hold those of both major versions."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from inrun.hosts.dialogue import read_dialogue
from inrun.hosts.fields import field, items, string
from inrun.hosts.opencode.reads import parse_read
from inrun.hosts.patches import hunks_of
from inrun.limits import is_too_deep
from inrun.trace import CallKind, CallState, FileChange, FileLines, ToolCall
from inrun.trace.lines_of_text import LinesOfText

# A file that the user attached with "@", which the model sees as a read.
ATTACHMENT = "attachment"

# Each tool's kind, and the argument that says what it is about, under each name that it has had.
_FILE = ("filePath", "path")
_TOOLS: dict[str, tuple[CallKind, tuple[str, ...]]] = {
    "read": ("read", _FILE),
    ATTACHMENT: ("read", _FILE),
    "write": ("write", _FILE),
    "edit": ("edit", _FILE),
    "apply_patch": ("edit", ()),
    "patch": ("edit", ()),
    "bash": ("command", ("command",)),
    "shell": ("command", ("command",)),
    "grep": ("search", ("pattern",)),
    "glob": ("search", ("pattern",)),
    "webfetch": ("fetch", ("url",)),
    "websearch": ("fetch", ("query",)),
    "task": ("delegate", ("description",)),
    "subagent": ("delegate", ("description",)),
    "skill": ("instructions", ("name", "id")),
}
_STOPPED = (
    "Tool execution aborted",
    "Tool execution interrupted",
    "The user rejected permission",
    "The user declined",
    "The user dismissed",
    "Task cancelled",
    "Subagent cancelled",
)
_MOVE = re.compile(r"^\*\*\* Update File:(.+)\n\*\*\* Move to:(.+)", re.MULTILINE)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File:(.+)", re.MULTILINE)


def tool_call(call_id: str, tool: str, state: Any, directory: str, step: int) -> ToolCall:
    """`state` is the tool part's, as OpenCode 1 stores it. Newlines join the text blocks of OpenCode 2."""
    kind, arguments = _TOOLS.get(tool, ("other", ()))
    tool_input, metadata = field(state, "input"), field(state, "metadata")
    target = next(filter(None, (string(tool_input, argument) for argument in arguments)), "")
    if target and arguments is _FILE:
        target = _absolute(directory, target)
    tool_input = None if is_too_deep(tool_input) else tool_input
    result = string(state, "output") or string(state, "error")
    call = ToolCall(
        id=call_id, tool=tool, kind=kind, input=tool_input, target=target, step=step, result=result
    )
    call.state = _state(string(state, "status"), result)
    call.foldable = call.state == "ok" and kind not in ("delegate", "instructions")
    if kind == "command":
        _finish_command(call, metadata, directory)
    elif kind == "read":
        _finish_read(call, directory)
    elif kind == "edit" and not arguments:
        _finish_patch(call, metadata, directory)
    elif kind in ("write", "edit") and target:
        _finish_change(call, metadata)
    read_dialogue(call)
    return call


def _state(status: str, result: str) -> CallState:
    if status == "error":
        return "stopped" if result.removeprefix("Error: ").startswith(_STOPPED) else "failed"
    return "ok" if status == "completed" else "running"


def _absolute(directory: str, path: str) -> str:
    if path.startswith("~/"):
        path = posixpath.expanduser(path)
    return posixpath.normpath(posixpath.join(directory, path))


def _finish_command(call: ToolCall, metadata: Any, directory: str) -> None:
    exit_code = field(metadata, "exit")
    call.exit_code = exit_code if isinstance(exit_code, int) else None
    call.workdir = _absolute(directory, string(call.input, "workdir"))
    has_ended = isinstance(metadata, dict) and (
        "exit" in metadata or metadata.get("timeout") or metadata.get("signal")
    )
    # The host calls a command completed however it exits.
    if call.state == "ok" and call.exit_code != 0 and has_ended:
        call.state = "stopped" if "User aborted the command" in call.result[-200:] else "failed"


def _finish_read(call: ToolCall, directory: str) -> None:
    if call.state == "ok" and (parsed := parse_read(call.result)):
        path, shown = parsed
        call.lines = structs.replace(shown, lines=LinesOfText(call.result, _lines_read, len(shown.lines)))
        call.target = _absolute(directory, path) if path else call.target
    elif call.target:
        call.blind = call.state == "ok" or "File not found" in call.result[:30]


def _lines_read(result: str) -> Sequence[str]:
    return parsed[1].lines if (parsed := parse_read(result)) else []


def _finish_change(call: ToolCall, metadata: Any) -> None:
    if call.state != "ok":
        return
    patch = string(field(metadata, "filediff"), "patch") or string(metadata, "diff")
    patch = patch or "".join(string(file, "patch") for file in items(metadata, "files"))
    call.changes = (FileChange(call.target, hunks_of(patch)),)
    if call.kind == "write" and (content := string(call.input, "content")):
        lines = content.removesuffix("\n").split("\n")
        call.lines = FileLines(1, lines, len(lines))


def _finish_patch(call: ToolCall, metadata: Any, directory: str) -> None:
    # OpenCode 2 records only where a file went.
    moves = _MOVE.findall(string(call.input, "patchText"))
    origins = {_absolute(directory, new.strip()): _absolute(directory, old.strip()) for old, new in moves}
    changes: list[FileChange] = []
    for file in items(metadata, "files"):
        if not (name := string(file, "movePath") or string(file, "filePath") or string(file, "file")):
            continue
        path = _absolute(directory, name)
        origin = string(file, "filePath") if string(file, "movePath") else origins.get(path)
        if origin:
            changes += [FileChange(path), FileChange(origin, deleted=origin != path)]
        elif string(file, "type") == "delete" or string(file, "status") == "deleted":
            changes.append(FileChange(path, deleted=True))
        else:
            changes.append(FileChange(path, hunks_of(string(file, "patch") or string(file, "diff"))))
    call.changes = tuple(changes)
    call.target = changes[0].path if changes else ""
    if not changes and call.state == "failed":
        paths = [
            _absolute(directory, name.strip()) for name in _PATCHED.findall(string(call.input, "patchText"))
        ]
        call.target = next((path for path in paths if path in call.result), "".join(paths[:1]))
