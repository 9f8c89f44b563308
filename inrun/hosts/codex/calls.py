"""Codex's tool calls, in host-neutral terms."""

import posixpath
import re
import shlex
from typing import Any
from urllib.parse import unquote

from inrun.hosts.codex.reads import read_in
from inrun.hosts.codex.records import object_in
from inrun.hosts.fields import field, items, string
from inrun.hosts.patches import hunks_of
from inrun.limits import is_too_deep
from inrun.redact import start_of
from inrun.trace import FileChange, PatchHunk, ToolCall
from inrun.trace.calls import Todo, TodoChange

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_STOPPED = re.compile(r"aborted by user|rejected by user|\Aaborted\Z")
_FAILED = re.compile(r"(?:\w+ ){1,2}failed\b|failed to |unsupported call|Script failed")
_TO_THE_FORK = "You are the newly spawned agent."
_HEAD_CHARS = 200
_TITLE_CHARS = 80
_PATCHED = re.compile(
    r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)\n((?:\+.*\n)*)", re.MULTILINE
)


def started_call(fields: Any, folder: str) -> ToolCall:
    """From the response item that makes it."""
    tool = string(fields, "name") or string(fields, "type").removesuffix("_call")
    given = string(fields, "input") or object_in(string(fields, "arguments")) or field(fields, "action")
    arguments = None if is_too_deep(given) else {"input": given} if isinstance(given, str) else given
    call = ToolCall(id=string(fields, "call_id"), tool=tool, kind="other", input=arguments, foldable=False)
    if tool in _SHELLS:
        call.kind, call.workdir = "command", _absolute(folder, string(arguments, "workdir"))
        call.target = string(arguments, "cmd") or _command_line(field(arguments, "command"))
    elif tool == "apply_patch":
        call.kind, call.workdir = "edit", folder
        call.target = next((change.path for change in _changes_in_patch(call)), "")
    elif tool == "spawn_agent":
        call.kind, call.target = "delegate", title_of_task(arguments)
    elif tool == "web_search":
        call.kind, call.state = "fetch", "ok"
        call.target = string(arguments, "query") or string(arguments, "url")
    elif tool == "update_plan":
        steps = enumerate(items(arguments, "plan"))
        todos = (
            Todo(str(n), string(step, "step"), string(step, "status") != "completed") for n, step in steps
        )
        call.todos = TodoChange(tuple(todos), replaces_all=True)
    return call


def finish_call(call: ToolCall, output: str) -> None:
    """`output` is what the model got."""
    call.result = output
    header, has_header, printed = ("\n" + output).partition("\nOutput:\n")
    if (wrapped := object_in(output)) and isinstance(
        code := field(field(wrapped, "metadata"), "exit_code"), int
    ):
        call.exit_code, printed = code, string(wrapped, "output")
    elif has_header and (exited := _EXIT.search(header)):
        call.exit_code = int(exited[1])
    start = header[1:_HEAD_CHARS]
    if call.exit_code is None and _STOPPED.search(start):
        call.state = "stopped"
    else:
        call.state = "failed" if call.exit_code or (call.exit_code is None and _FAILED.match(start)) else "ok"
    if call.kind == "command":
        note_if_a_read(call, printed if call.exit_code == 0 else "")
    elif call.kind == "edit" and call.state == "ok":
        call.changes = call.changes or _changes_in_patch(call)
    elif call.kind == "delegate" and call.state != "stopped" and not wrapped:
        # Only a receipt is JSON. Without one, no run began here.
        call.kind, call.state = "other", "ok" if output.startswith(_TO_THE_FORK) else "failed"


def title_of_task(arguments: Any) -> str:
    line = string(arguments, "message").partition("\n")[0].rstrip()
    start = start_of(line, _TITLE_CHARS)
    return string(arguments, "task_name") or (line if start == line else f"{start} …")


def process_left_running(call: ToolCall) -> str | None:
    """The id by which `write_stdin` asks for more of its output."""
    found = _RUNNING.search(call.result.partition("\nOutput:\n")[0])
    return found[1] if found else None


def note_if_a_read(call: ToolCall, printed: str) -> None:
    if read := read_in(call.target, call.workdir or ""):
        call.kind, call.target, call.lines = "read", read.path, read.lines_in(printed)
        call.blind = call.lines is None


def inner_call(item: Any, folder: str) -> ToolCall:
    """One that a script made, from its completed item. Its `result` is what the script got."""
    is_done = string(item, "status") == "completed"
    call = ToolCall(id=string(item, "id"), tool="apply_patch", kind="edit", foldable=False)
    call.state = "ok" if is_done else "stopped" if string(item, "status") == "declined" else "failed"
    if string(item, "type") == "FileChange":
        note_changes(call, item, folder)
        call.result = string(item, "stdout") or string(item, "stderr")
        return call
    call.tool, call.kind, call.target = "exec_command", "command", _command_line(field(item, "command"))
    where = string(item, "cwd")
    call.workdir = _absolute(folder, unquote(where[7:]) if where.startswith("file://") else where)
    call.exit_code = code if isinstance(code := field(item, "exit_code"), int) else None
    call.input, call.result = {"cmd": call.target}, string(item, "aggregated_output")
    return call


def note_changes(call: ToolCall, event: Any, folder: str) -> None:
    """The host's own account of a patch has line numbers, which the patch lacks."""
    recorded, changes = field(event, "changes"), []
    for name, change in recorded.items() if isinstance(recorded, dict) else ():
        path = _absolute(folder, name)
        if moved_to := string(change, "move_path"):
            changes += [FileChange(_absolute(folder, moved_to)), FileChange(path, deleted=True)]
        elif string(change, "type") == "delete":
            changes.append(FileChange(path, deleted=True))
        elif string(change, "type") == "add":
            lines = string(change, "content").removesuffix("\n").split("\n")
            changes.append(FileChange(path, (PatchHunk(0, ["+" + line for line in lines]),)))
        else:
            changes.append(FileChange(path, hunks_of("--- a\n+++ b\n" + string(change, "unified_diff"))))
    if changes:
        # A patch may also come as a shell command.
        call.kind, call.target = "edit", changes[0].path
        if string(event, "status") == "completed" or field(event, "success") is True:
            call.changes = tuple(changes)


def _changes_in_patch(call: ToolCall) -> tuple[FileChange, ...]:
    return tuple(
        FileChange(
            _absolute(call.workdir or "", name.strip()),
            (PatchHunk(0, added.split("\n")[:-1]),) if action == "Add File" else (),
            deleted=action == "Delete File",
        )
        for action, name, added in _PATCHED.findall(string(call.input, "input"))
    )


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = list(map(str, command))
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def _absolute(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
