"""Turns a tool call into the engine's events, for a live run and for a replay alike."""

import json

from msgspec import structs
from xxhash import xxh3_64_hexdigest

from inrun.fold.events import Edit, Event, Forget, Hunk, Output, Read, Text, Write, without_its_text
from inrun.limits import RESULT_LINES, is_oversized
from inrun.redact import redact, start_of
from inrun.trace import FileChange, ToolCall

_NAME_END = 50
_LONGEST_REDACTED = 10_000


def events_of(call: ToolCall) -> list[Event]:
    lines = list(call.lines.lines) if call.lines and not call.blind else []
    if call.blind or len(lines) > RESULT_LINES + 1:
        return [Forget(call.target)]
    if call.lines:
        text = Text.of(lines, call.lines.start, call.lines.total)
        is_read = call.kind == "read"
        return [Read(call.id, call.target, call.step, text) if is_read else Write(call.id, call.target, text)]
    if call.kind in ("read", "write", "edit"):
        return [_edit(change) for change in call.changes]
    if is_oversized(call.result):
        return [without_its_text(_output(structs.replace(call, result="")))]
    return [_output(call)]


def _edit(change: FileChange) -> Edit | Forget:
    if sum(len(hunk.lines) for hunk in change.hunks) > RESULT_LINES:
        return Forget(change.path)
    hunks = tuple(Hunk.of(hunk.old_start, hunk.lines) for hunk in change.hunks)
    return Edit(change.path, hunks) if hunks else Forget(change.path)


def _output(call: ToolCall) -> Output:
    about = call.target or json.dumps(call.input or {}, ensure_ascii=False, sort_keys=True)
    # Notes are stored, and they quote this. Commands often differ only at their ends.
    about = redact(start_of(about, _LONGEST_REDACTED))
    about = about if len(about) <= 2 * _NAME_END else f"{about[:_NAME_END]}...{about[-_NAME_END:]}"
    is_command = call.kind == "command"
    repeats = [call.tool, call.target if is_command else call.input]
    lines = call.result.split("\n")
    return Output(
        key=call.id,
        subject=f"{call.tool} {about}",
        identity=xxh3_64_hexdigest(json.dumps(repeats, sort_keys=True).encode()),
        step=call.step,
        text=Text.of(lines, total=len(lines)),
        command=call.target if is_command else "",
        printed=Output.with_and_without_numbers(call.result) if is_command else frozenset(),
        failed=call.state != "ok",
        exit_code=call.exit_code,
    )
