"""A subagent is shown as it really ran, in each report."""

import sqlite3
from contextlib import closing

import pytest
from msgspec import msgpack

from inrun.analysis.handoff import handoff_of
from inrun.history import kept, load, reviews
from inrun.server.view import view_of
from inrun.settings import Folders
from inrun.trace import MAIN, Removal, Request
from tests.history.test_delegations import called, launched, notification, session_of
from tests.support.histories import (
    answer,
    exports,
    listed,
    opencode_answer,
    opencode_prompt,
    opencode_session,
    record,
    transcript,
    user,
)
from tests.support.server import inrun, inrun_json


def view(session):
    return view_of(Folders.of_user(), session)


def delegating(session):
    return next(event for event in view(session).events if event.get("kind") == "delegate")


@pytest.mark.parametrize(
    ("status", "state", "run_state"),
    [("completed", "ok", "completed"), ("failed", "failed", "failed"), ("killed", "stopped", "stopped")],
)
def test_the_event_of_a_background_run_has_its_end_and_not_its_receipt(status, state, run_state):
    event = delegating(session_of(*launched(), user(notification("a1", status, "Its words."), 61)))
    assert (event["state"], event["run_state"], event["result"]) == (state, run_state, "Its words.")
    assert event["ended"] - event["at"] == 60


def test_a_run_without_a_result_is_running_and_an_hour_later_lost(monkeypatch):
    session = session_of(*launched())
    for later, state, run_state in (60, "running", "running"), (4000, "stopped", "lost"):
        monkeypatch.setattr("time.time", lambda later=later: session.ended + later)
        event, shown = delegating(session), view(session)
        assert (event["state"], event["ended"], event["result"]) == (state, None, "")
        assert event["run_state"] == run_state
        assert shown.graph()["agents"][1]["state"] == shown.audit()["runs"][0]["state"] == run_state


def test_a_run_whose_transcript_ends_in_an_error_has_failed_whatever_its_parent_was_told():
    error = [{"type": "text", "text": "API Error: 529"}]
    transcript("a", answer("e", 3, model="<synthetic>", content=error, isApiErrorMessage=True), agent="a1")
    event = delegating(session_of(*launched(), user(notification("a1", "completed", "Let me look."), 5)))
    assert (event["run_state"], event["result"]) == ("failed", "API Error: 529")


def test_an_answer_is_shown_without_the_words_of_the_host():
    framed = (
        "[Subagent hand-back] Not the user's. The report follows:\n  It is in a.py.\nagentId: a1 (to resume)"
    )
    assert delegating(session_of(*called("c", "Agent", 1, framed)))["result"] == "It is in a.py."


def test_a_subagent_without_a_transcript_counts_once_in_the_list_and_on_the_page():
    refused = called("call-4", "Agent", 4, "The user doesn't want to proceed", failed=True)
    session = session_of(
        *launched(), *launched("call-2", "a2", 2), *launched("call-3", at=3, resume="a1"), *refused
    )
    assert listed()[0].agents == view(session).row()["agents"] == len(view(session).graph()["agents"]) == 3


def test_on_opencode_too_a_run_is_counted_and_shown_without_its_wrapping(tmp_path):
    output = '<task id="ses_child" state="completed">\n<task_result>\nFound it.\n</task_result>\n</task>'
    state = {"status": "completed", "input": {}, "output": output, "metadata": {"sessionId": "ses_child"}}
    task = {"type": "tool", "id": "p", "callID": "c", "tool": "task", "state": state}
    [entry] = listed(
        exports(tmp_path, opencode_session("ses_a", opencode_prompt(), opencode_answer(parts=[task])))
    )
    assert entry.agents == load(entry).agent_count == 2
    assert delegating(load(entry))["result"] == "Found it."


@pytest.mark.parametrize("chore", ["acompact-1f2e3d", "aprompt_suggestion-1f2e3d"])
def test_the_hosts_own_request_is_no_agent_and_is_still_billed(chore):
    transcript("a", user("Summarize", 4), answer("summary", 5), agent=chore)
    session = session_of(answer("m1", 1), record("system", 6, subtype="compact_boundary"), answer("m2", 7))
    [entry] = listed()
    assert entry.agents == view(session).row()["agents"] == len(view(session).graph()["agents"]) == 1
    expected = [("m1", False), ("summary", True), ("m2", False)]
    assert [(r.id, r.side) for r in entry.requests if r.agent == MAIN] == expected
    assert [(r.id, r.side) for r in session.agents[0].each(Request)] == expected
    assert isinstance(session.agents[0].moments[-2], Removal)


def test_a_run_that_could_not_be_checked_is_never_said_to_have_no_findings(sandbox):
    ended = user(notification("a1", "completed", "All tests pass."), 5)
    file = transcript(
        "a", user(), *launched(), ended, answer("m", 6, content=[{"type": "text", "text": "Done."}])
    )
    for command in ["check"], ["show", "call-1"], ["stats"]:
        text = inrun(sandbox, "agents", *command).stdout
        assert "could not be checked" in text
        assert "0 finding" not in text
    assert "not checked" in inrun(sandbox, "agents", "list").stdout
    text = " ".join(inrun(sandbox, "audit", file).stdout.split())
    assert "Subagents: The claims of 1 run(s) could not be checked" in text
    assert "1 of them could be checked only in part" in text


PLAN = "/p/shop/plan.md"


def failed_after_saving(*afterwards):
    transcript(
        "a",
        user("Report the bug", 2),
        *called("w", "Write", 3, "ok", file_path=PLAN, content="x"),
        agent="a1",
    )
    failure = user(notification("a1", "failed", "API Error: 529"), 5)
    return transcript("a", user(), *launched(description="Plan"), failure, *afterwards)


READ = called("r", "Read", 6, "1\tx", file_path=PLAN)


@pytest.mark.parametrize(
    ("afterwards", "check"),
    [
        (READ, "failed_after_work"),
        (called("b", "Bash", 6, "ok", command="git commit -am Plan"), "failed_after_work"),
        ([], "error"),
        (called("b", "Bash", 6, "ok", command="cat old-plan.md"), "error"),
        ([*READ, *called("b", "Bash", 7, "", command="rm plan.md")], "error"),
        ([*READ, *called("w2", "Write", 7, "ok", file_path=PLAN, content="y")], "error"),
    ],
)
def test_a_run_that_failed_after_its_work_was_saved_and_used_is_not_undone(sandbox, afterwards, check):
    file = failed_after_saving(*afterwards)
    [finding] = inrun_json(sandbox, "agents", "check")["findings"]
    assert (finding["check"], finding["severity"] == "high") == (check, check == "error")
    assert "plan.md" in finding["evidence"]
    assert [each["check"] for each in inrun_json(sandbox, "audit", file)["subagent_findings"]] == [check]


@pytest.mark.parametrize(("afterwards", "is_open"), [([], True), (READ, False)])
def test_a_handoff_does_not_send_the_next_agent_after_work_that_was_used(afterwards, is_open):
    failed_after_saving(*afterwards)
    assert ("The subagent" in handoff_of(load(listed()[0]))) == is_open


@pytest.mark.parametrize(
    ("afterwards", "outcome"),
    [([], "open"), (READ, "redone"), (launched("call-2", "a2", 6, description="Plan"), "open")],
)
def test_a_background_failure_is_counted_with_its_own_cause_and_no_receipt_mends_it(afterwards, outcome):
    failed_after_saving(*afterwards)
    failure = delegating(load(listed()[0]))["failure"]
    assert (failure["outcome"], failure["cause"]) == (outcome, ["API Error: 529"])


def test_findings_that_other_code_stored_are_worked_out_again(monkeypatch):
    failed_after_saving()
    folders = Folders.of_user()
    with monkeypatch.context() as earlier:
        earlier.setattr(kept, "edition_of_the_code", lambda *_: "earlier")
        list(reviews.reviews_of(folders, listed()))
        with closing(sqlite3.connect(folders.reviews)) as db, db:
            db.execute("UPDATE reviews SET runs = ?", (msgpack.encode([]),))
        assert [runs for _, runs in reviews.reviews_of(folders, listed())] == [[]]
    [(_, [run])] = reviews.reviews_of(folders, listed())
    assert [finding.check for finding in run.findings] == ["error"]
