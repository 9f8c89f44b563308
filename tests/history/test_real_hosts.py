"""A fresh run of each host is counted as the scripted model billed it."""

import json
import pkgutil
from functools import partialmethod

import pytest

from inrun.history import load, price_of_request
from inrun.history.watching import Watch, load_latest
from inrun.probe import Bash, Call, ClaudeCode, Do, Edit, HttpError, OpenCode, Read, Subagent, total_usage
from inrun.trace import MAIN, Failure, Prompt, Removal, Request, ToolCall, Usage
from tests.support.histories import listed, totals
from tests.support.server import inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host


def billed(*scripts, beside=()):
    sent = total_usage([*beside, *(request for script in scripts for request in script.requests)])
    written = sent.cache_write + sent.cache_write_1h
    return Usage(sent.uncached, sent.output, sent.cache_read, written, sent.cache_write_1h)


def check_subagents_a_resume_and_a_fork(host, model, fork_flag):
    children = [model.script(Bash("true"), "Seen.") for _ in range(2)]
    first = model.script([Subagent(child) for child in children], "Done.")
    resumed, forked, last = (model.script(Bash("true"), "Done.") for _ in range(3))
    session = host.run(first).session
    host.run(resumed, resume=session)
    # The rest is then read as an addition.
    listed()
    fork = host.run(forked, resume=session, args=[fork_flag]).session
    host.run(last, resume=session)

    entries = listed()
    expected = {session: billed(first, *children, resumed, last), fork: billed(forked)}
    assert {entry.id: entry.usage for entry in entries} == expected
    assert [(entry.agents, entry.bad_lines) for entry in entries] == [(3, 0), (1, 0)]
    assert first.prompt in entries[0].first_prompt
    for entry in entries:
        assert sum((r.usage for r in load(entry).each(Request) if not r.inherited), Usage()) == entry.usage
    original = load(entries[0])
    assert [(run.state, run.result) for run in original.delegations] == [("completed", "Seen.")] * 2
    assert {run.agent for run in original.delegations} == {agent.id for agent in original.agents[1:]}


def test_claude_code_with_subagents_a_resume_and_a_fork_is_counted_as_billed(sandbox, model, claude_binary):
    check_subagents_a_resume_and_a_fork(ClaudeCode(claude_binary, sandbox, model), model, "--fork-session")


@pytest.mark.thorough
def test_opencode_with_subagents_a_resume_and_a_fork_is_counted_as_billed(sandbox, model, opencode_binary):
    check_subagents_a_resume_and_a_fork(OpenCode(opencode_binary, sandbox, model), model, "--fork")


@pytest.mark.thorough
def test_claude_code_is_read_in_steps(sandbox, model, claude_binary, monkeypatch):
    check_reading_in_steps(ClaudeCode(claude_binary, sandbox, model), model, monkeypatch)


@pytest.mark.thorough
@pytest.mark.parametrize("binary", ["opencode_binary", "opencode2_binary"])
def test_opencode_is_read_in_steps(sandbox, model, binary, request, monkeypatch):
    check_reading_in_steps(OpenCode(request.getfixturevalue(binary), sandbox, model), model, monkeypatch)


def check_reading_in_steps(host, model, monkeypatch):
    """Each step gives what a fresh reading does, and few start from the beginning."""
    watches, readings, readers = [], [], []
    for name in ("claude.history.SessionReader", "opencode.history.AgentReader"):
        kind = pkgutil.resolve_name(f"inrun.hosts.{name}")
        monkeypatch.setattr(kind, "__init__", partialmethod(counted, kind.__init__, readers))

    def look():
        for entry in listed():
            watches[:] = watches or [Watch(entry)]
            watches[0].relist(entry)
            # The host may write between the two.
            eventually(lambda entry=entry: read() == load_latest(entry))

    def read():
        before = len(readers)
        session = watches[0].read()
        readings.append(len(readers) > before)
        return session

    steps = [Bash("true"), Do(look), Bash("exit 3"), Do(look)] * 3
    host.run(model.script(*steps, Subagent(model.script(*steps, "Seen.")), Do(look), "Done."))
    look()
    assert [run.state for run in watches[0].read().delegations] == ["completed"]
    assert len(readings) > 10 and sum(readings) <= 4


def counted(reader, start, readers, *arguments):
    readers.append(reader)
    start(reader, *arguments)


def usage_by_session(path=None):
    warnings = []
    entries = listed(path, tell=warnings.append)
    assert warnings == []
    for entry in entries:
        assert sum((r.usage for r in load(entry).each(Request) if not r.inherited), Usage()) == entry.usage
    return {entry.id: entry.usage for entry in entries}


def save_export(host, name, *command):
    process = host.start(*command)
    assert process.wait() == 0
    return host.sandbox.write(f"exports/{name}.json", json.dumps(json.loads(process.stdout))).parent


def test_opencode_2_is_counted_as_billed_and_every_report_reads_it(sandbox, model, opencode2_binary):
    sandbox.write("a.py", "one\n")
    sandbox.write(".opencode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\nBe tidy.\n")
    host = OpenCode(opencode2_binary, sandbox, model)
    host.use_own_list_of_models()  # It picks the title's model from there.
    watched = []

    def note_the_listing():
        watched.extend(listed())

    def look_at_the_running_subagent():
        watched.append(load_latest(watched[0]))

    with host.serve() as server:
        session = server.new_session(title=None)
        child = model.script(Bash("true"), Do(look_at_the_running_subagent), "Seen.")
        steps = Read("a.py"), Edit("a.py", "one", "two"), Bash("exit 3"), Call("skill", {"id": "tidy"})
        first = session.play(*steps, Do(note_the_listing), Subagent(child), "Done.")
        session.play(HttpError(400, "Scripted refusal"))
        session.summarize()
        reverted = session.play(Bash("true"), "Taken back.")
        kept = billed(first, child, beside=model.requests_of("compaction"))
        assert usage_by_session() == {session.id: kept + billed(reverted)}
        session.revert(session.prompt_ids()[-1])
        assert [each.cause for each in load(listed()[0]).each(Removal)] == ["compaction", "rewind"]
        last = session.play("Again.")
        fork = session.fork()
        forked = fork.play("Forked.")

    assert usage_by_session() == {session.id: kept + billed(last), fork.id: billed(forked)}
    running = watched[-1]
    assert [(run.state, run.agent) for run in running.delegations] == [("running", running.agents[1].id)]
    entry = listed()[0]
    whole = load(entry)
    assert entry.used == {"tool:read", "tool:edit", "tool:shell", "tool:skill", "tool:subagent", "skill:tidy"}
    assert [(call.kind, call.state) for call in whole.agent(MAIN).each(ToolCall)] == [
        ("read", "ok"),
        ("edit", "ok"),
        ("command", "failed"),
        ("instructions", "ok"),
        ("delegate", "ok"),
    ]
    assert [(run.type, run.state, run.result) for run in whole.delegations] == [
        ("general", "completed", "Seen.")
    ]
    assert [each.text for each in whole.each(Failure)] == ["Scripted refusal"]
    assert next(whole.each(Prompt)).text == first.prompt

    # Only the host's own total still has the title and the steps that were taken back.
    # A cheaper model writes the title.
    price = price_of_request(entry.requests[0])
    report = inrun_json(sandbox, "report", session.id)
    for_the_title = report["parts"]["host_only"]["cost_usd"] - price.cost(billed(reverted))
    assert 1e-6 < for_the_title <= price.cost(billed(beside=model.requests_of("title")))
    assert inrun_json(sandbox, "handoff", session.id)["files"]["changed"] == [
        {"path": "a.py", "edits": 1, "added": 1, "removed": 1, "deleted": False}
    ]
    assert inrun_json(sandbox, "replay")["totals"]["read_chars"] == len(first.requests[1].prompt.results[0])

    folder = save_export(host, "fork", "session", "export", fork.id)
    assert totals(folder).usage == billed(first, last, forked, beside=model.requests_of("compaction"))


def test_a_database_that_both_versions_write_is_counted_as_billed(
    sandbox, model, opencode_binary, opencode2_binary
):
    old, new = (OpenCode(binary, sandbox, model) for binary in (opencode_binary, opencode2_binary))
    with old.serve() as server:
        session = server.new_session()
        child = model.script("Seen.")
        first = session.play(Subagent(child), "Done.")
        session.summarize()
        old_fork = session.fork()
        expected = {
            session.id: billed(first, child, beside=model.requests_of("compaction")),
            old_fork.id: billed(old_fork.play("Forked.")),
        }
        assert usage_by_session() == expected

        # Version 1's newer routes write the new table.
        eventually(lambda: old.model_id in str(server.request("GET", "/api/model")))
        routed = model.script(Bash("true"), "Routed.")
        server.request("POST", f"/api/session/{old_fork.id}/prompt", {"prompt": {"text": routed.prompt}})
        eventually(lambda: routed.finished and totals().requests == len(model.requests))
        assert usage_by_session() == expected | {old_fork.id: expected[old_fork.id] + billed(routed)}

    with new.serve() as server:
        eventually(lambda: server.request("GET", "/api/session")["data"])
        # The upgrade has deleted those rows.
        assert usage_by_session() == expected
        migrated = type(server.new_session())(server, session.id)
        expected[session.id] += billed(migrated.play("On version 2."))
        new_fork = migrated.fork()
        expected[new_fork.id] = billed(new_fork.play("Forked."))
    back = model.script("On version 1.")
    old.run(back, resume=session.id)
    expected[session.id] += billed(back)
    assert usage_by_session() == expected
    assert [len(entry.compactions) for entry in listed()] == [1, 0, 0]

    save_export(old, "old", "export", session.id)
    folder = save_export(new, "new", "session", "export", session.id)
    assert usage_by_session(folder)[session.id] + billed(child) == expected[session.id]
