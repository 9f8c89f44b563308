"""In code mode the model sends a script, which calls the tools. It sees only what the script prints."""

from msgspec import json

from inrun.hosts.codex.calls import note_if_a_read
from inrun.trace import CHARS_PER_TOKEN, ToolCall

# `wait` asks for more of a script that is still running.
SCRIPT_TOOLS = ("exec", "wait")
USUAL_OUTPUT_TOKENS = 10_000


def as_sent(output: str, most_tokens: int) -> str:
    """The rollout has all of it, and the model got only its two ends."""
    half = most_tokens * CHARS_PER_TOKEN // 2
    if (cut := len(output) - 2 * half) <= 0:
        return output
    return f"{output[:half]}…{cut // CHARS_PER_TOKEN} tokens truncated…{output[len(output) - half :]}"


def share_output(script: ToolCall, inner: list[ToolCall]) -> None:
    """Moves to each inner call what the script printed of it, so that all text counts once.

    A result that it did not print whole never reached the model as such, and is dropped.
    """
    for call in inner:
        got, call.result = call.result, ""
        text = got.strip()
        for form in (got, text, json.encode(got).decode()[1:-1]) if text else ():
            before, is_there, after = script.result.rpartition(form)
            if is_there:
                script.result, call.result = before + after, got
                break
        if call.kind == "command":
            note_if_a_read(call, call.result if call.state == "ok" else "")
