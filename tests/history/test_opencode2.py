"""OpenCode 2's history, alone and beside version 1's."""

from base64 import b64encode
from functools import partial

import pytest

from inrun import limits
from inrun.errors import InrunError
from inrun.history import load
from inrun.history.watching import load_latest
from inrun.trace import MAIN, Failure, Prompt, Removal, Request, ToolCall
from tests.support.histories import (
    NOON,
    SONNET,
    export,
    exports,
    listed,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    totals,
)
from tests.support.opencode2_histories import answer, database, execute, prompt, row, session, tokens, tool

REFUSED = {"type": "provider.invalid-request", "message": "Refused"}
OF_V1 = opencode_session(
    "ses_a",
    opencode_prompt(),
    opencode_answer(1, output=1),
    opencode_prompt("", at=2),
    opencode_answer(3, output=2, summary=True),
)
# The copy ends at another time, the prompt becomes two rows, and the summary loses its usage.
COPIED = [
    prompt(),
    row("synthetic", text="Attached"),
    answer(1, output=1, time={"created": (NOON + 1) * 1000, "completed": (NOON + 1.7) * 1000}),
    row("compaction", 2, status="completed", reason="auto", summary="So far"),
]
CONTINUED = session("ses_a", *COPIED, prompt("On 2", 10), answer(11, output=4))


@pytest.fixture(params=["database", "exports"])
def stored(request, sandbox):
    return database if request.param == "database" else partial(exports, sandbox.project)


def own_outputs(entry):
    """The index and the whole session must agree on them."""
    loaded = [r.usage.output for r in load(entry).each(Request) if r.usage.output and not r.inherited]
    assert loaded == [request.usage.output for request in entry.requests]
    return loaded


def test_a_session_that_both_versions_went_on_with_counts_each_request_once():
    later = opencode_prompt("On 1", 20), opencode_answer(21, output=8)
    opencode_database(opencode_session("ses_a", *OF_V1["messages"], *later))
    database(CONTINUED)
    [entry] = listed()
    assert (own_outputs(entry), len(entry.compactions)) == ([1, 2, 4, 8], 1)
    assert [each.text for each in load(entry).each(Prompt)] == ["Fix it", "On 2", "On 1"]


def test_a_fork_of_a_migrated_session_is_not_billed_for_the_copies_of_copies():
    opencode_database(OF_V1)
    fork = session("ses_f", *COPIED, answer(31, output=16), at=30, fork={"sessionID": "ses_a"})
    database(CONTINUED, fork)
    assert [(own_outputs(entry), len(entry.compactions)) for entry in listed()] == [([1, 2, 4], 1), ([16], 0)]


def test_a_fork_pays_for_its_copies_only_when_the_original_is_absent(stored):
    fork = session("ses_f", answer(1, output=1), answer(31, output=2), at=30, fork={"sessionID": "ses_a"})
    assert own_outputs(listed(stored(fork))[-1]) == [1, 2]
    assert own_outputs(listed(stored(fork, session("ses_a", answer(1, output=1))))[-1]) == [2]


@pytest.mark.parametrize("names", ["12", "21"])
@pytest.mark.parametrize("with_database", [False, True])
def test_one_session_in_both_kinds_of_export_counts_once(sandbox, names, with_database):
    for name, each in zip(names, (OF_V1, CONTINUED), strict=True):
        export(sandbox.project, each).rename(sandbox.project / f"{name}.json")
    if with_database:
        opencode_database(OF_V1)
        database(CONTINUED).rename(sandbox.project / "opencode.db")
    [entry] = listed(sandbox.project)
    assert own_outputs(entry) == [1, 2, 4]
    assert len(list(load(entry).each(Removal))) == 1


def test_two_subagents_that_make_like_requests_at_once_both_count(stored):
    times = [{"created": (NOON + 2) * 1000, "completed": (NOON + end) * 1000} for end in (3, 4)]
    children = [session(f"ses_{n}", answer(2, time=time), parentID="ses_a") for n, time in enumerate(times)]
    assert totals(stored(session("ses_a", prompt()), *children)).requests == 2


def test_a_summary_is_billed_whether_or_not_it_succeeds_and_a_failed_request_is_not(stored):
    failed = row("compaction", 2, status="failed", reason="auto", error=REFUSED, tokens=tokens(2))
    done = row("compaction", 3, status="completed", reason="manual", summary="So far", tokens=tokens(4))
    running = row("compaction", 5, status="running", reason="auto", summary="")
    [entry] = listed(stored(session("ses_a", answer(1), failed, done, answer(4, tokens=None), running)))
    assert [(r.model, r.side, r.usage.output) for r in entry.requests] == [
        (SONNET, False, 10),
        (SONNET, True, 2),
        (SONNET, True, 4),
    ]
    assert [(each.at, each.automatic) for each in entry.compactions] == [(NOON + 3, False)]


def test_a_failure_is_told_once_and_leaves_its_results_in_the_context(stored):
    messages = [
        answer(1, tool("shell", {"command": "true"}, "(no output)"), error=REFUSED),
        row("idle", 2, outcome="failed", error=REFUSED),
        prompt(at=3),
        row("idle", 4, outcome="interrupted"),
        prompt(at=5),
        row("idle", 6, outcome="succeeded"),
    ]
    loaded = load(listed(stored(session("ses_a", *messages)))[0])
    assert [(each.text, each.by_user) for each in loaded.each(Failure)] == [
        ("Refused", False),
        ("Interrupted", True),
    ]
    assert not list(loaded.each(Removal))


def test_a_prompt_brings_its_files_and_skills(stored):
    source = {"type": "uri", "uri": "file:///p/shop/a%20b.py?start=1"}
    file = {"data": b64encode(b"one\n").decode(), "mime": "text/plain", "source": source, "name": "a b.py"}
    asked = prompt(files=[file], skills=[{"id": "tidy", "name": "tidy", "text": "Be tidy."}])
    [entry] = listed(stored(session("ses_a", asked)))
    skill, typed, attachment = load(entry).agents[0].moments
    assert (skill.text, skill.typed, typed.text, entry.first_prompt) == (
        "Be tidy.",
        False,
        "Fix it",
        "Fix it",
    )
    assert (attachment.target, attachment.result) == ("/p/shop/a b.py", "Attached file: a b.py\n\none\n")
    assert entry.used == {"skill:tidy"}


def test_tools_count_as_used_with_those_that_a_script_called(stored):
    script = tool("execute", {"code": ""}, "1", toolCalls=[{"tool": "shop.find", "status": "completed"}])
    [entry] = listed(stored(session("ses_a", answer(1, script, tool("skill", {"id": "tidy"}, "Be tidy.")))))
    assert entry.used == {"tool:execute", "tool:shop_find", "tool:skill", "skill:tidy"}


def test_a_relative_path_starts_where_the_session_was_at_the_time(stored):
    first, second = (answer(at, tool("write", {"path": "a.py", "content": "1"}, "Wrote")) for at in (1, 3))
    moved = row("location-switched", 2, previous={"location": {"directory": "/p/old"}})
    loaded = load(listed(stored(session("ses_a", first, moved, second)))[0])
    assert [call.target for call in loaded.each(ToolCall)] == ["/p/old/a.py", "/p/shop/a.py"]


def launch(child, text="Look"):
    receipt = f"The subagent is working in the background (sessionID: {child})."
    return tool("subagent", {"agent": "explore", "prompt": text}, receipt, sessionID=child)


@pytest.mark.parametrize(
    ("told", "state"), [("completed", "completed"), ("error", "failed"), ("cancelled", "stopped")]
)
def test_a_subagent_in_the_background_answers_once_for_all_that_it_was_given(stored, told, state):
    report = f'<subagent sessionID="ses_c" state="{told}" description="a > b">\nSeen.\n</subagent>'
    launches = answer(1, launch("ses_c")), answer(2, launch("ses_c", "And more"))
    [entry] = listed(stored(session("ses_a", *launches, row("synthetic", 3, text=report))))
    [run] = load(entry).delegations
    assert (run.agent, run.type, run.prompt) == ("ses_c", "explore", "Look\n\nAnd more")
    assert (entry.has_delegations, run.background, run.state, run.result) == (True, True, state, "Seen.")


def test_a_watched_session_gains_its_new_subagents_and_a_fork_not_those_of_its_original():
    launched = answer(1, launch("ses_c"))
    fork = session("ses_f", launched, answer(31), at=30, fork={"sessionID": "ses_a"})
    database(session("ses_a", launched), fork)
    entries = listed()
    database(session("ses_a", launched), fork, session("ses_c", answer(3), at=2, parentID="ses_a"))
    assert [[agent.id for agent in load_latest(entry).agents] for entry in entries] == [
        [MAIN, "ses_c"],
        [MAIN],
    ]


def test_running_subagents_are_found_by_their_titles_and_times():
    def running(**arguments):
        state = {"status": "running", "input": arguments, "metadata": {}}
        return tool("subagent", {}) | {"state": state, "time": {"created": (NOON + 5) * 1000}}

    calls = [running(description=title) for title in "abb"] + [running(description="c", sessionID="ses_0")]
    children = [
        session(f"ses_{number}", prompt(at=at), at=at, title=title, parentID="ses_a")
        for number, (title, at) in enumerate([("a", 1), ("b", 6), ("a", 7), ("b", 8)])
    ]
    database(session("ses_a", answer(5, *calls)), *children)
    assert [run.agent for run in load(listed()[0]).delegations] == ["ses_2", "ses_1", "ses_3", "ses_0"]


def test_a_revert_that_the_next_prompt_has_yet_to_carry_out_is_a_rewind(stored):
    kept, dropped = (tool("shell", {"command": "true"}, "") for _ in range(2))
    messages = prompt(), answer(1, kept), prompt(at=2), answer(3, dropped)
    [entry] = listed(stored(session("ses_a", *messages, revert={"messageID": "ses_a-v2-2"})))
    [removal] = load(entry).each(Removal)
    assert (removal.cause, removal.calls, removal.at >= NOON + 3) == ("rewind", (dropped["id"],), True)


def test_the_hosts_own_total_adds_the_subagents_and_is_unknown_where_it_holds_copies(stored):
    family = session("ses_a", answer(1), cost=2), session("ses_c", answer(3), cost=1, parentID="ses_a")
    of_v2 = session("ses_f", answer(1), answer(31), at=30, cost=4, fork={"sessionID": "ses_a"})
    of_v1 = session("ses_g", answer(1), answer(41), at=40, cost=8)
    assert [load(entry).host_cost_usd for entry in listed(stored(*family, of_v2, of_v1))] == [3, 4, None]


def test_a_change_to_an_earlier_row_shows_though_no_time_moves():
    path = database(session("ses_a", answer(1), prompt(at=2)))
    assert totals().usage.output == 10
    execute(path, "UPDATE session_message SET data = json_set(data, '$.tokens.output', 50) WHERE seq = 0")
    execute(path, "UPDATE event_sequence SET seq = seq + 1")
    assert totals().usage.output == 50


@pytest.mark.parametrize(
    "data", ["'{\"time\":'", "NULL", "json_set(data, '$.tokens', json('{\"in\": 5}'))", "overlong"]
)
def test_a_damaged_or_overlong_row_is_skipped_and_counted(data):
    path = database(session("ses_a", answer(1), answer(2)))
    data = data.replace("overlong", f"zeroblob({limits.RECORD_BYTES + 1})")
    execute(path, f"UPDATE session_message SET data = {data} WHERE seq = 0")
    [entry] = listed()
    assert (len(entry.requests), entry.bad_lines, load(entry).bad_lines) == (1, 1, 1)


def test_a_damaged_export_is_refused_with_the_field_at_fault(sandbox):
    path = export(sandbox.project, session("ses_a", answer(1, tokens={"input": "many"})))
    with pytest.raises(InrunError, match=r"\$\.tokens\.input"):
        listed(path)
