from functools import partial

import pytest

from inrun.errors import InrunError
from inrun.history import load
from inrun.trace import MAIN, Request
from tests.support.histories import (
    NOON,
    export,
    exports,
    listed,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    totals,
)

STATE = {
    "status": "completed",
    "input": {"prompt": "Look"},
    "output": "Seen",
    "metadata": {"sessionId": "ses_c"},
}
TASK = {"type": "tool", "tool": "task", "callID": "call", "state": STATE}
ROOT = opencode_session("ses_r", opencode_prompt(), opencode_answer(parts=[TASK]))
CHILD = opencode_session("ses_c", opencode_prompt("Look", at=2), opencode_answer(3), at=2, parent="ses_r")
GRANDCHILD = opencode_session("ses_g", opencode_answer(5), at=4, parent="ses_c")


@pytest.fixture(params=["database", "exports"])
def stored(request, sandbox):
    return opencode_database if request.param == "database" else partial(exports, sandbox.project)


def test_descendants_are_agents_of_their_root(stored):
    [entry] = listed(stored(GRANDCHILD, CHILD, ROOT))
    session = load(entry)
    assert (entry.id, entry.first_prompt, entry.has_delegations) == ("ses_r", "Fix it", True)
    assert [r.agent for r in entry.requests] == [a.id for a in session.agents] == [MAIN, "ses_c", "ses_g"]
    assert [(run.agent, run.state, run.result) for run in session.delegations] == [
        ("ses_c", "completed", "Seen")
    ]


def test_a_child_without_its_parent_is_a_session(stored):
    assert [(entry.id, entry.has_delegations) for entry in listed(stored(CHILD))] == [("ses_c", False)]


def test_a_fork_pays_for_its_copies_only_when_the_original_is_absent(stored):
    fork = opencode_session("ses_f", *ROOT["messages"], opencode_answer(61), at=60)
    inherited = [
        [request.inherited for request in load(listed(stored(*sessions))[-1]).each(Request)]
        for sessions in ([fork], [fork, ROOT])
    ]
    assert inherited == [[False, False], [True, False]]


def test_a_compaction_is_listed_and_its_request_is_a_side_one(stored):
    [entry] = listed(stored(opencode_session("ses_r", opencode_answer(), opencode_answer(9, summary=True))))
    assert [request.side for request in entry.requests] == [False, True]
    assert [each.at for each in entry.compactions] == [NOON + 9.5]


def test_a_message_that_was_under_way_counts_once_when_it_ends():
    under_way = opencode_answer(output=1, time={"created": int(NOON + 1) * 1000})
    outputs = []
    for message in (under_way, opencode_answer(output=50)):
        opencode_database(opencode_session("ses_r", message))
        outputs.append(totals().usage.output)
    assert outputs == [1, 50]


def test_totals_outlive_a_deleted_session():
    opencode_database(ROOT)
    listed()
    opencode_database()
    [entry] = listed()
    assert entry.usage.input == 100
    with pytest.raises(InrunError, match="Only its totals are left"):
        load(entry)


def test_a_bad_row_is_counted_and_the_rest_is_read():
    opencode_database(opencode_session("ses_r", opencode_answer(), opencode_answer(2, tokens="many")))
    [entry] = listed()
    assert (len(entry.requests), entry.bad_lines, load(entry).bad_lines) == (1, 1, 1)


def test_a_damaged_export_in_a_folder_is_named_and_the_rest_is_read(sandbox):
    export(sandbox.project, ROOT)
    cut = export(sandbox.project, CHILD)
    cut.write_text(cut.read_text()[:200])
    warnings = []
    assert [entry.id for entry in listed(sandbox.project, tell=warnings.append)] == ["ses_r"]
    assert [str(cut) in warning for warning in warnings] == [True]


def test_an_export_with_times_in_seconds_is_refused_rather_than_dated_1970(sandbox):
    path = export(sandbox.project, opencode_session("ses_r", opencode_answer(time={"created": NOON})))
    with pytest.raises(InrunError, match="milliseconds"):
        listed(path)
