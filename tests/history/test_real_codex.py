"""A fresh run of Codex is counted as the scripted model billed it, and the reports show what it did."""

import time

import pytest

from inrun.history import load
from inrun.hosts.codex.runner import PLAIN_TOOLS_MODEL, Codex
from inrun.probe import Bash, Do, Edit, Read, Subagent, total_usage
from inrun.trace import MAIN, Request, ToolCall, Usage
from tests.support.histories import listed
from tests.support.server import inrun_json

pytestmark = pytest.mark.host

FAILING = "ls missing"
# About 8,000 tokens: more than the room that the limit leaves, and less than Codex cuts.
LONG_OUTPUT = "seq 100000 104500"
ROOM_TOKENS = 4000


def billed(requests):
    sent = total_usage(requests)
    return Usage(sent.uncached, sent.output, sent.cache_read, sent.cache_write)


@pytest.mark.parametrize("model_id", [None, PLAIN_TOOLS_MODEL])
def test_a_subagent_a_resume_a_compaction_and_a_fork_are_counted_as_billed(
    sandbox, model, codex_binary, model_id
):
    settings = {"features.multi_agent_v2": True} if model_id else {}
    host = Codex(codex_binary, sandbox, model, model_id=model_id, settings=settings)
    child = model.script(Bash("true"), "Seen.")
    first = model.script(Subagent(child), "Done.")
    session = host.run(first).session
    # The rest is then read as an addition.
    listed()
    host.settings["model_auto_compact_token_limit"] = first.requests[-1].usage.input + ROOM_TOKENS
    resumed, forked, last = (model.script(Bash(each), "Done.") for each in (LONG_OUTPUT, "true", "true"))
    host.run(resumed, resume=session)
    fork = host.fork(forked, session).session
    host.run(last, resume=session)

    [compaction] = model.requests_of("compaction")
    own = [*first.requests, *child.requests, *resumed.requests, compaction, *last.requests]
    rows = inrun_json(sandbox, "sessions")
    assert {row["id"]: (row["requests"], row["agents"]) for row in rows["sessions"]} == {
        session: (len(own), 2),
        fork: (len(forked.requests), 1),
    }
    for row in rows["sessions"]:
        counted = Usage(row["input"], row["output"], row["cache_read"], row["cache_write"])
        assert counted == billed(own if row["id"] == session else forked.requests)
    assert rows["totals"]["requests"] == len(model.requests)
    assert (rows["bad_lines"], rows["unknown_records"]) == (0, [])

    entries = listed()
    assert [len(entry.compactions) for entry in entries] == [1, 0]
    for entry in entries:
        assert sum((r.usage for r in load(entry).each(Request) if not r.inherited), Usage()) == entry.usage


def test_every_report_shows_a_run_in_code_mode(sandbox, model, codex_binary):
    sandbox.write("a.py", "x = 1\n")
    notes = sandbox.write("notes.txt", "".join(f"Note number {number}\n" for number in range(200)))
    now = int(time.time())
    window = {"used-percent": 23.5, "window-minutes": 300, "reset-at": now + 3600}
    model.response_headers = {f"x-codex-primary-{name}": str(value) for name, value in window.items()}
    running = []
    child = model.script(Read("a.py"), "Seen.")
    script = model.script(
        Read("notes.txt"),
        Read("a.py"),
        Edit("a.py", "1", "2"),
        Read("notes.txt"),
        Bash(FAILING),
        Bash(FAILING),
        Do(lambda: running.extend(inrun_json(sandbox, "status")["processes"])),
        Subagent(child),
        "Finished.",
    )
    run = Codex(codex_binary, sandbox, model).run(script)
    assert script.last.calls[0].tool == "exec"

    assert [(row["pid"], row["host"], row["role"], row["folder"]) for row in running] == [
        (run.process.pid, "codex", "headless", str(sandbox.project))
    ]
    calls = load(listed()[0]).agent(MAIN).each(ToolCall)
    assert [(call.kind, call.state) for call in calls] == [
        *[(kind, "ok") for kind in ("read", "read", "edit", "read")],
        *[("command", "failed")] * 2,
        ("delegate", "ok"),
        ("other", "ok"),  # the wait for it
    ]

    report = inrun_json(sandbox, "report", run.session)
    assert {row["name"]: row["calls"] for row in report["files"]} == {
        str(notes): 2,
        str(sandbox.project / "a.py"): 2,
    }
    assert [(row["name"], row["calls"]) for row in report["commands"]] == [(FAILING, 2)]
    assert [row["requests"] for row in report["subagents"]] == [len(child.requests)]
    for_input = report["total"]["billed_tokens"] - report["parts"]["output"]["billed_tokens"]
    assert for_input == pytest.approx(model.usage.billed_input, rel=0.01)

    metrics = inrun_json(sandbox, "score", run.session)["metrics"]
    assert metrics["redundant_rereads"]["value"] == pytest.approx(0.5, abs=0.02)
    assert metrics["retry_waste"]["value"] == 0.5

    handoff = inrun_json(sandbox, "handoff", run.session)
    assert handoff["objective"]["text"] == script.prompt
    assert handoff["files"]["changed"] == [
        {"path": "a.py", "edits": 1, "added": 1, "removed": 1, "deleted": False}
    ]
    assert "notes.txt" in str(handoff["files"]["read"])
    assert handoff["observed"]["failed_calls"] == 2
    assert handoff["claim"] == "Finished."

    [delegated] = inrun_json(sandbox, "agents", "list")["runs"]
    spent = total_usage(child.requests)
    assert (delegated["state"], delegated["tokens"]) == ("completed", spent.input + spent.output)

    [limit] = inrun_json(sandbox, "limits")["windows"]
    assert limit["percent_used"] == 23.5


def test_a_scripts_results_are_as_long_as_sent_and_its_failed_patch_stays_open(sandbox, model, codex_binary):
    file = sandbox.write("a.py", "x = 1\n")
    script = model.script(Edit("a.py", "absent", "2"), Bash(LONG_OUTPUT), "Finished.")
    run = Codex(codex_binary, sandbox, model, settings={"tool_output_token_limit": 1000}).run(script)

    patch, command = load(listed()[0]).each(ToolCall)
    assert (patch.kind, patch.state, patch.target) == ("edit", "failed", str(file))
    assert command.target == LONG_OUTPUT
    assert len(command.result) == pytest.approx(len(script.last.results[1]), rel=0.01)
    failures = inrun_json(sandbox, "handoff", run.session)["observed"]["failures"]
    assert failures == {"fixed": 0, "redone": 0, "open": 1}
