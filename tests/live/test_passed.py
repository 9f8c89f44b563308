"""What a later host may send: it goes through untouched, and `inrun status` says so."""

import json
import subprocess

import pytest

from inrun.hosts.claude.install import script_path
from inrun.server.fail_open import LARGEST_REQUEST_BYTES
from inrun.settings import Folders
from tests.support import simulated_claude
from tests.support.decoder import is_folded
from tests.support.files import source
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

FILE = {"filePath": "/a.py", "content": "one", "numLines": 1, "startLine": 1, "totalLines": 1}
HOOK = {"session_id": "other", "transcript_path": "/absent.jsonl", "cwd": "/"}


def passed(sandbox):
    rows = inrun_json(sandbox, "status")["server"]["passed_through"]
    return {(row["host"], row["cause"]): row["count"] for row in rows}


def call_claudes_hook(payload):
    body = payload if isinstance(payload, bytes) else json.dumps(HOOK | payload).encode()
    done = subprocess.run(["sh", script_path(Folders.of_user())], input=body, capture_output=True)
    return done.stdout + done.stderr


def result(tool, response):
    return {
        "hook_event_name": "PostToolUse",
        "tool_name": tool,
        "tool_use_id": "1",
        "tool_response": response,
    }


@pytest.fixture
def claude(sandbox):
    Server(sandbox, "--optimize", "--host", "claude-code")
    session = simulated_claude.Session(sandbox, {"a.py": source()})
    session.say()
    return session


def test_reads_in_a_new_layout_go_out_whole_and_show_in_status(sandbox, session):
    for _ in range(2):
        part = session.read_part("a.py")
        part["state"]["output"] = part["state"]["output"].replace(": ", "| ")
        assert session.use(part) == part["state"]["output"]
    session.use(session.part("edit", {"filePath": session.path("a.py")}, "Edited.", changes=[]))

    assert passed(sandbox) == {("opencode", "unknown output"): 3}
    assert "opencode: unknown output, 3 time(s)" in inrun(sandbox, "status").stdout


def test_messages_in_a_new_shape_go_out_as_they_are(sandbox, host, session):
    messages = [{"role": "user", "content": []}]
    answer = host.call("experimental.chat.messages.transform", {}, {"messages": messages})
    assert answer == {"output": {"messages": messages}}
    assert eventually(lambda: passed(sandbox)) == {("opencode", "unknown payload"): 1}

    session.read("a.py")
    assert is_folded(session.read("a.py"))


def test_claudes_results_in_new_forms_are_counted_and_known_ones_are_not(sandbox, claude):
    known = [
        result("Read", {"type": "image", "file": {}}),
        result("Read", {"type": "text", "file": FILE | {"truncatedByTokenCap": True}}),
        result("Read", {"type": "text", "file": FILE | {"notText": "not_utf8"}}),
        result("Bash", {"stdout": ""}),
        result("mcp__any__tool", 7),
    ]
    unknown = [
        result("Read", {"type": "lines", "lines": ["one"]}),
        result("Read", {"type": "text", "file": FILE | {"encoding": "utf-8"}}),
        result("Bash", {"output": "one"}),
    ]
    delivered = {"tool_name": "Read", "tool_use_id": "1", "tool_response": "L1: one"}
    renumbered = [
        result("Read", {"type": "text", "file": FILE}),
        {"hook_event_name": "PostToolBatch", "tool_calls": [delivered]},
    ]
    assert {call_claudes_hook(payload) for payload in known + unknown + renumbered} == {b""}
    assert passed(sandbox) == {("claude-code", "unknown output"): 4}


def test_after_calls_that_cannot_be_read_folding_goes_on(sandbox, claude):
    too_deep = json.dumps(HOOK | result("Bash", "here")).replace('"here"', "[" * 100_000 + "]" * 100_000)
    payloads = [{"hook_event_name": 7}, b"{", too_deep.encode(), b" " * (LARGEST_REQUEST_BYTES + 1)]
    assert {call_claudes_hook(payload) for payload in payloads} == {b""}
    claude.record("assistant", message="in a new form")
    claude.record("a-new-kind-of-record", message=7)
    claude.say()

    assert [claude.read("a.py"), claude.read("a.py")] == ["whole", "folded"]
    assert passed(sandbox) == {
        ("claude-code", "unknown payload"): 2,
        ("claude-code", "past a limit"): 2,
        ("claude-code", "unknown transcript line"): 1,
    }


def test_a_hook_of_another_protocol_is_counted(sandbox, claude):
    script = script_path(Folders.of_user())
    script.write_text(script.read_text().replace("/claude/1/", "/claude/2/"))

    assert [claude.read("a.py"), claude.read("a.py")] == ["whole", "whole"]
    assert passed(sandbox) == {("claude-code", "other protocol"): 4}


def test_half_an_emoji_in_a_hooks_call_is_no_unknown_payload(sandbox, claude):
    cut = {"stdout": "cut \ud83d", "stderr": "", "interrupted": False}
    assert call_claudes_hook(result("Bash", cut) | {"tool_input": {"command": "ls"}}) == b""
    assert passed(sandbox) == {}
