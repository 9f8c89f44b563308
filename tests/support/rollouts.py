"""Small rollouts, in the forms that Codex 0.118 and 0.177 write. A line is its type and its payload."""

import json
from datetime import UTC, datetime
from pathlib import Path

START = 1_780_000_000
PROJECT = "/p/shop"


def uuid(order):
    """Of version 7: a higher `order` is a later time."""
    return f"019d{order:04x}-0000-7000-8000-0123456789ab"


def meta(order=1, **more):
    fields = {"id": uuid(order), "cwd": PROJECT, "cli_version": "0.177.3", "model_provider": "openai"}
    return "session_meta", fields | more


def spawned_by(order):
    return {"subagent": {"thread_spawn": {"parent_thread_id": uuid(order)}}}


def event(kind, /, **fields):
    return "event_msg", {"type": kind, **fields}


def item(kind, /, **fields):
    return event("item_completed", item={"type": kind, **fields})


def message(role, text):
    return "response_item", {"type": "message", "role": role, "content": [{"text": text}]}


def turn(order=1, prompt="Fix the cart", model="gpt-5.4"):
    return [
        event("task_started", turn_id=uuid(order)),
        message("user", "<environment_context></environment_context>"),
        ("turn_context", {"model": model}),
        message("user", prompt),
        event("user_message", message=prompt),
    ]


def call(call_id, name, **arguments):
    fields = {"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
    return "response_item", {"type": "function_call", **fields}


def custom_call(call_id, name, text):
    return "response_item", {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": text}


def output(call_id, text):
    return "response_item", {"type": "function_call_output", "call_id": call_id, "output": text}


def exited(printed, code=0):
    return f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{printed}"


def recorded(response, tokens, cached=0, **more):
    usage = {"input_tokens": tokens, "cached_input_tokens": cached, "output_tokens": 10, **more}
    return "token_usage_record", {"response_id": response, "usage": usage}


def count(total, last, **more):
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}}
    return event("token_count", info=info, **more)


def text_of(*lines, at=START):
    """A line every tenth of a second."""
    times = (datetime.fromtimestamp(at + n / 10, UTC).isoformat() for n in range(len(lines)))
    return "".join(
        json.dumps({"timestamp": time, "type": kind, "payload": payload}) + "\n"
        for time, (kind, payload) in zip(times, lines, strict=True)
    )


def write(*lines, at=START):
    path = Path.home() / f".codex/sessions/2026/05/28/rollout-2026-05-28T20-26-40-{lines[0][1]['id']}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text_of(*lines, at=at))
    return path
