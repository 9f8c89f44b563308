"""Every report marks a total that leaves something out."""

import json

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.server.recorder.listed import listed_entry
from inrun.server.view import view_of
from inrun.settings import Folders
from tests.support.histories import (
    SONNET,
    answer,
    listed,
    opencode_answer,
    opencode_database,
    opencode_session,
    record,
    record_a_saving,
    transcript,
    user,
)


def delegation(name, at):
    use = {"type": "tool_use", "id": name, "name": "Task", "input": {"prompt": name}}
    result = [{"type": "tool_result", "tool_use_id": name, "content": "Done"}]
    return answer(name, at, content=[use]), user(result, at + 3, toolUseResult={"agentId": name})


def write_claude(gap):
    (call, result), second = delegation("one", 1), delegation("two", 10)
    note = {"type": "agent_progress", "agentId": "two", "message": answer("m2", 11)}
    transcript(
        "a",
        user(),
        call,
        result,
        second[0],
        *[record("progress", 11, data=note)] * (gap == "noted"),
        second[1],
    )
    transcript("a", answer("m1", 2), agent="one")
    if gap in (None, "unpriced"):
        transcript("a", answer("m2", 11, **({"model": "homemade"} if gap else {})), agent="two")


def write_opencode(gap):
    def task(child, at):
        times = {"start": opencode_answer(at)["info"]["time"]["created"]}
        state = {"status": "completed", "output": "Done", "metadata": {"sessionId": child}, "time": times}
        return opencode_answer(at, parts=[{"type": "tool", "tool": "task", "callID": child, "state": state}])

    last = opencode_answer(11, **({"modelID": "homemade"} if gap == "unpriced" else {}))
    opencode_database(
        opencode_session("a", task("one", 1), task("two", 10)),
        opencode_session("one", opencode_answer(2), parent="a"),
        *[opencode_session("two", last, parent="a")] * (gap != "missing"),
    )


@pytest.mark.parametrize(
    ("write", "gap"),
    [(write, gap) for write in (write_claude, write_opencode) for gap in (None, "unpriced", "missing")]
    + [(write_claude, "noted")],
)
def test_totals_are_marked_only_if_they_leave_something_out(write, gap):
    write(gap)
    for command, part in (
        ("sessions", "totals"),
        ("sessions --by day", "totals"),
        ("report a", None),
        ("score a", None),
        ("agents stats", None),
        ("replay", "totals"),
    ):
        text, data = (CliRunner().invoke(app, (command + flag).split()).stdout for flag in ("", " --json"))
        report = json.loads(data)
        rows = [report[part], *report["sessions"], *report.get("groups", [])] if part else [report]
        assert {row["lower_bound"] for row in rows} == {bool(gap)}, command
        total = next(line for line in text.splitlines() if "In all" in line or line.startswith("Score"))
        assert ("≥" in total) == bool(gap), command
    served = listed_entry(listed()[0])
    page = view_of(Folders.of_user(), served.load()[0])
    assert served.row["lower_bound"] == page.row()["lower_bound"] == bool(gap)


def test_a_run_that_a_broken_off_request_started_counts_too():
    call = {"type": "tool", "tool": "task", "callID": "one", "state": {"status": "running"}}
    opencode_database(opencode_session("a", opencode_answer(), opencode_answer(5, parts=[call], tokens={})))
    assert listed()[0].totals.unkept_runs == 1


@pytest.mark.parametrize(("models", "shown"), [([SONNET], "  $0.30"), ([SONNET, "homemade"], "≥ $0.30")])
def test_savings_are_marked_if_a_model_has_no_price(models, shown):
    record_a_saving(*models)
    text, data = (CliRunner().invoke(app, ["savings", *flag]).stdout for flag in ([], ["--json"]))
    assert shown in next(line for line in text.splitlines() if "In all" in line)
    assert json.loads(data)["totals"]["lower_bound"] == ("≥" in shown)
