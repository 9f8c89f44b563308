"""`--defer-tools`, judged by the requests."""

import sys
import time
from itertools import pairwise

import pytest

from inrun.probe import Bash, Call, Read, Subagent
from inrun.probe.runner import merge_into_file
from inrun.proof.server import folders_in
from inrun.server_client import ask
from tests.real.claude.terminal import Terminal
from tests.support.decoder import is_trimmed
from tests.support.files import source
from tests.support.histories import DAY, tool_session
from tests.support.server import inrun
from tests.support.waiting import eventually

DEFERRING = ("--optimize", "--defer-tools")
UNUSED = {"ListAgents", "ReportFindings", "Workflow"}
ESSENTIAL = {"Read", "Edit", "Write", "Bash", "Agent", "Skill", "ToolSearch"}
MCP_SERVER = """import json, sys
tool = {"name": "look", "description": "Looks. " * 200, "inputSchema": {"type": "object"}}
about = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
about["serverInfo"] = {"name": "s", "version": "1"}
for asked in map(json.loads, sys.stdin):
    result = {"initialize": about, "tools/list": {"tools": [tool]}}.get(asked["method"], {})
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def write_history(rig, sessions=3):
    """It has used none of the essential tools, and one of the four that can be deferred."""
    folder = rig.sandbox.home / ".claude/projects/-p-shop"
    for number in range(sessions):
        is_recent = number == 0
        offered = ["mcp__old__look", "mcp__busy__look", *["mcp__new__look"] * is_recent]
        at = time.time() - (2 if is_recent else 10) * DAY
        tool_session(f"a{number}", at, ["ScheduleWakeup", "mcp__busy__look"], offered, folder)


def serve(rig, *flags):
    """Returns what the server has decided."""
    rig.inrun.restart(*flags)
    folders = folders_in(rig.sandbox)

    def status():
        return ask(folders, "GET", "/status")["deferring"]

    eventually(lambda: "still reading" not in str(status()), 30)
    return status()


def tools_of(script):
    return set(script.requests[0].prompt.tools)


def assert_only_grows(requests):
    for before, after in pairwise(requests):
        assert before.prompt.is_prefix_of(after.prompt)


def test_unused_tools_leave_the_prefix_and_come_back_once_used(rig):
    script = rig.write("server.py", MCP_SERVER)
    server = {"command": sys.executable, "args": [str(script)], "alwaysLoad": True}
    merge_into_file(
        rig.sandbox.home / ".claude.json", {"mcpServers": dict.fromkeys(["old", "new", "busy"], server)}
    )
    write_history(rig)
    serve(rig, *DEFERRING)
    session, helper = rig.new_session(), rig.model.script("Helped.")
    search = Call("ToolSearch", {"query": "select:ListAgents"})
    first = session.play(Subagent(helper), search, Call("ListAgents", {}), "Done.")

    for agent in (first, helper):
        assert tools_of(agent).isdisjoint({*UNUSED, "mcp__old__look"})
        assert tools_of(agent) >= {*ESSENTIAL, "mcp__new__look", "mcp__busy__look"}
    assert "ScheduleWakeup" in tools_of(first)
    assert [block.tool for block in first.last.blocks if block.kind == "loaded_tool"] == ["ListAgents"]
    assert not first.last.calls[-1].is_error
    assert_only_grows(first.requests)

    parts, searching = rig.savings(session)["parts"], first.requests[2].usage
    assert parts["deferring"] > 0
    assert -parts["tool_searches"] == pytest.approx(searching.billed_input, rel=0.3)
    said = inrun(rig.sandbox, "status").stdout
    assert "Deferred in new sessions: old (MCP), ReportFindings, Workflow." in said
    assert tools_of(rig.new_session().play("Done.")) & UNUSED == {"ListAgents"}

    plain = rig.new_session().play("Done.", env={"ENABLE_TOOL_SEARCH": "false"})
    assert tools_of(plain) >= UNUSED
    assert (
        "No tool is deferred: the latest session had no tool search." in inrun(rig.sandbox, "status").stdout
    )


def test_a_session_keeps_its_decision_through_resumes_forks_and_outages(rig):
    write_history(rig, sessions=2)
    assert "2 session(s)" in serve(rig, *DEFERRING)["why_none"]
    plain = rig.new_session()
    assert tools_of(plain.play("Done.")) >= UNUSED

    # That session was the third.
    serve(rig, *DEFERRING)
    helper = rig.model.script("Helped.")
    plain.play(Subagent(helper), "Done.")
    assert_only_grows(plain.requests)
    assert "ListAgents" in tools_of(helper)

    session = rig.new_session()
    assert tools_of(session.play("Done.")).isdisjoint(UNUSED)
    rig.inrun.kill()
    helpers = [rig.model.script("Helped.") for _ in range(2)]
    session.play(Subagent(helpers[0]), "Done.")
    rig.inrun.start("--optimize")
    fork = session.fork()
    fork.play(Subagent(helpers[1]), "Done.")
    assert_only_grows([*session.requests, *fork.requests])
    for helper in helpers:
        assert tools_of(helper).isdisjoint(UNUSED)
    assert rig.savings(fork)["parts"]["deferring"] > 0

    fork.summarize()
    helper = rig.model.script("Helped.")
    assert tools_of(fork.play(Subagent(helper), "Done.")).isdisjoint(UNUSED)
    assert tools_of(helper).isdisjoint(UNUSED)


def test_the_terminal_decides_again_only_when_it_is_cleared(rig):
    write_history(rig)
    serve(rig, *DEFERRING)
    terminal = Terminal(rig)
    first = terminal.play(Bash("true"))
    assert tools_of(first).isdisjoint(UNUSED)
    rig.inrun.restart("--optimize")
    assert_only_grows([*first.requests, *terminal.play().requests])
    terminal.enter("/clear")
    eventually(lambda: first.marker not in terminal.screen.rpartition("Claude Code")[2])
    assert tools_of(terminal.play()) >= UNUSED


def test_a_trim_keeps_the_decision_and_a_loaded_tool(rig):
    write_history(rig)
    serve(rig, *DEFERRING, "--trim-all")
    session = rig.new_session()
    bulk = [Read(rig.write(f"{name}.py", source(300, name))) for name in "abc"]
    small = [Read(rig.write(f"{number}.txt", "x")) for number in range(15)]
    trimmed = session.play(*bulk, Call("ToolSearch", {"query": "select:ListAgents"}), *small, "Done.")
    assert is_trimmed(trimmed.last.results[0])
    rig.inrun.kill()
    helper = rig.model.script("Helped.")
    resumed = session.play(Subagent(helper), Call("ListAgents", {}), "Done.")
    assert_only_grows([trimmed.requests[-1], *resumed.requests])
    assert not resumed.last.calls[-1].is_error
    for request in (*session.requests, *helper.requests):
        assert UNUSED.isdisjoint(request.prompt.tools)
