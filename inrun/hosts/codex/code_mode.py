"""In code mode the model sends a script, which calls the tools. It sees only what the script prints."""

import posixpath
import re

from msgspec import json

from inrun.hosts.codex.calls import note_if_a_read
from inrun.hosts.fields import string
from inrun.trace import CHARS_PER_TOKEN, ToolCall

# `wait` asks for more of a script that is still running.
SCRIPT_TOOLS = ("exec", "wait")
COMPLETED = "Script completed"
USUAL_OUTPUT_TOKENS = 10_000
# The tools whose calls from a script are in the rollout.
_RECORDED_TOOLS = frozenset({"exec_command", "apply_patch"})
_TOOL = re.compile(r"\btools(?:\.(\w+)|\[)")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")


def as_sent(output: str, most_tokens: int) -> str:
    """The rollout has all of it, and the model got only its two ends."""
    half = most_tokens * CHARS_PER_TOKEN // 2
    if (cut := len(output) - 2 * half) <= 0:
        return output
    return f"{output[:half]}…{cut // CHARS_PER_TOKEN} tokens truncated…{output[len(output) - half :]}"


def share_output(script: ToolCall, inner: list[ToolCall]) -> list[ToolCall]:
    """Moves to each inner call what the script printed of it, so that all text counts once.

    A result that it did not print whole never reached the model as such, and is dropped.
    Returns the calls that had such a result.
    """
    unprinted = []
    for call in inner:
        got, call.result = call.result, ""
        text = got.strip()
        for form in (got, text, json.encode(got).decode()[1:-1]) if text else ():
            before, is_there, after = script.result.rpartition(form)
            if is_there:
                script.result, call.result = before + after, got
                break
        if text and not call.result:
            unprinted.append(call)
        if call.kind == "command":
            note_if_a_read(call, call.result if call.state == "ok" else "")
    return unprinted


def dissolve(script: ToolCall, inner: list[ToolCall], unprinted: list[ToolCall]) -> bool:
    """A script that only made its inner calls is no call of its own. If so, one takes the rest of its text.

    Kept, it would count each call twice, and seem to change something between any two of them.
    """
    tools = set(_TOOL.findall(string(script.input, "input")))
    if not (inner and tools and tools <= _RECORDED_TOOLS and script.result.startswith(COMPLETED)):
        return False
    heir = max(unprinted, key=lambda call: call.kind != "edit") if unprinted else inner[-1]
    heir.result = script.result + heir.result
    return True


def note_if_a_failed_patch(script: ToolCall, folder: str) -> None:
    """A patch that does not fit leaves no record but the error that ends its script."""
    if script.state == "failed" and (error := script.result.partition("apply_patch verification failed")[2]):
        names = _PATCHED_FILE.findall(string(script.input, "input"))
        name = max(names, key=lambda name: name in error, default="")
        script.kind, script.target = "edit", name and posixpath.normpath(posixpath.join(folder, name))
