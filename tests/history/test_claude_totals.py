"""Each test also holds the index and the full reader to the same answer."""

import os

import pytest

from inrun.history import load, price_of_request
from inrun.trace import MAIN, Request, Usage
from tests.support.histories import (
    NOON,
    SONNET,
    answer,
    append,
    lines,
    listed,
    record,
    session_id,
    totals,
    transcript,
    user,
)
from tests.support.settings import write_settings

DELEGATION = {"type": "tool_use", "id": "call", "name": "Task", "input": {"prompt": "Look"}}


@pytest.fixture(autouse=True)
def both_readers_agree(sandbox):
    yield
    for entry in listed():
        session = load(entry)
        billed = [
            (request.id, agent.id, request.usage, request.side)
            for agent in session.agents
            for request in agent.each(Request)
            if not request.inherited
        ]
        assert sorted(billed) == sorted((r.id, r.agent, r.usage, r.side) for r in entry.requests)
        assert (session.bad_lines, bool(session.delegations)) == (entry.bad_lines, entry.has_delegations)


def progress(inner, agent="helper"):
    return record("progress", 2, data={"type": "agent_progress", "agentId": agent, "message": inner})


def test_a_message_on_three_lines_and_again_in_a_resumed_file_counts_once_with_its_last_output():
    turn = [user(), *(answer("m1", output=output) for output in (9, 9, 159))]
    transcript("b", *turn)
    transcript("a", *turn, user("Go on", at=60))
    assert totals().usage == Usage(input=100, output=159)
    assert {entry.id: entry.usage.output for entry in listed()} == {session_id("b"): 159, session_id("a"): 0}


def test_a_fork_is_billed_only_for_what_it_added_even_if_its_original_goes_on():
    turn = [user(), answer("m1"), record("system", 2, subtype="compact_boundary")]
    transcript("b", *turn, answer("m3", at=900))
    transcript("a", record("queue-operation", 60), *turn, answer("m2", at=61))
    original, fork = listed()
    assert [[r.id for r in entry.requests] for entry in (original, fork)] == [["m1", "m3"], ["m2"]]
    assert [request.inherited for request in load(fork).each(Request)] == [True, False]
    assert ([each.at for each in original.compactions], fork.compactions) == ([NOON + 2], [])
    assert fork.started == NOON + 60


def test_subagent_files_are_counted_and_hour_long_writes_are_priced_as_such():
    write = {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 2000}}
    transcript("a", user(), answer("m1", content=[DELEGATION]))
    transcript("a", user("Look", at=2), answer("m2", at=3, usage=write), agent="helper")
    [entry] = listed()
    assert (entry.agents, entry.first_prompt, entry.has_delegations) == (2, "Fix it", True)
    assert entry.usage == Usage(input=200, output=20, cache_write=3000, cache_write_1h=2000)
    assert entry.cost_usd == pytest.approx((200 * 3 + 20 * 15 + 1000 * 3.75 + 2000 * 6) / 1e6)


def test_an_advisor_counts_once_at_the_price_of_its_own_model():
    own = {"type": "message", "input_tokens": 100, "output_tokens": 10}
    advisor = {
        "type": "advisor_message",
        "model": "claude-opus-4-6",
        "input_tokens": 1000,
        "output_tokens": 50,
    }
    transcript("a", user(), *(answer("m1", usage={"iterations": [own, advisor]}) for _ in range(2)))
    [entry] = listed()
    assert [(r.model, r.side) for r in entry.requests] == [(SONNET, False), ("claude-opus-4-6", True)]
    assert entry.cost_usd == pytest.approx((100 * 3 + 10 * 15 + 1000 * 5 + 50 * 25) / 1e6)
    assert price_of_request(entry.requests[1]).input == pytest.approx(5e-6)


def test_a_subagent_counts_once_whether_in_progress_records_its_own_file_or_both():
    transcript("a", user(), progress(answer("m1", output=1)), progress(answer("m2"), agent="unfiled"))
    transcript("a", answer("m1", output=40), agent="helper")
    [entry] = listed()
    assert {r.agent: r.usage.output for r in entry.requests} == {"helper": 40, "unfiled": 10}
    assert entry.cost_usd == pytest.approx((200 * 3 + 50 * 15) / 1e6)


def test_sidechain_lines_without_an_id_are_one_agent():
    brief = user("Look", isSidechain=True)
    first = answer("m2", isSidechain=True, parentUuid=brief["uuid"])
    transcript(
        "a", user(), answer("m1"), brief, first, answer("m3", isSidechain=True, parentUuid=first["uuid"])
    )
    assert [request.agent for request in listed()[0].requests] == [MAIN, brief["uuid"], brief["uuid"]]


def test_a_subagent_file_beside_its_session_belongs_to_it():
    main = transcript("a", user(), answer("m1"))
    transcript("a", answer("m2"), agent="helper").rename(main.with_name("agent-helper.jsonl"))
    assert [entry.agents for entry in listed()] == [2]


def test_subagent_files_without_their_main_file_are_still_a_session():
    transcript("a", user("Look"), answer("m1"), agent="helper")
    [entry] = listed()
    assert (entry.id, entry.first_prompt, entry.usage.input) == (session_id("a"), "Look", 100)


def test_the_first_prompt_is_the_first_that_a_person_typed():
    said = [user("Rules", isMeta=True), user("<command-name>/clear</command-name>"), user("Fix\n  it")]
    transcript("a", *said, user("Thanks"))
    assert listed()[0].first_prompt == "Fix it"


def test_an_api_error_is_no_request():
    transcript("a", user(), answer("m1", model="<synthetic>", isApiErrorMessage=True))
    assert totals().requests == 0


def test_bad_lines_are_counted_and_reported_each_time_and_unknown_records_are_not():
    path = transcript(
        "a", user(), record("novelty", message="text", data=[1]), record("assistant", message=5)
    )
    append(path, '{"type": "assist\n\n[]\n')
    for _ in range(2):
        warnings = []
        assert listed(tell=warnings.append)[0].bad_lines == 3
        assert warnings == [f"Skipped 3 unreadable line(s), in {path}."]


def test_half_an_emoji_costs_no_line():
    transcript("a", user("Cut \ud83d"), answer("m1", content=[{"type": "text", "text": "\ud83d"}]))
    [entry] = listed()
    assert (entry.first_prompt, len(entry.requests), entry.bad_lines) == ("Cut \ufffd", 1, 0)


def test_an_unknown_model_is_unpriced_until_the_user_prices_it():
    transcript("a", user(), answer("m1", model="homemade"))
    assert (totals().cost_usd, totals().unpriced_models) == (None, ["homemade"])
    write_settings("[prices.homemade]\ninput = 1\noutput = 2\n")
    assert totals().cost_usd == pytest.approx(120 / 1e6)


def sized(message_id, at, tokens, **fields):
    return answer(message_id, at, usage={"input_tokens": tokens}, **fields)


def result(at, call="call", **fields):
    return user([{"type": "tool_result", "tool_use_id": call, "content": "Done"}], at, **fields)


@pytest.mark.parametrize("name", ["relay", "msg_01AlwaysTheSameFromAGateway"])
def test_answers_that_share_an_id_all_count_and_their_copies_do_not(name):
    turn = [sized(name, 1, 1000), sized(name, 2, 1000), result(3), sized(name, 4, 2000)]
    transcript("a", *turn)
    transcript("b", sized(name, 11, 1000), result(12), sized(name, 13, 2000))
    assert [entry.usage.input for entry in listed()] == [3000, 3000]
    transcript("c", record("queue-operation", 20), *turn, result(21), sized(name, 22, 4000))
    transcript("a", sized(name, 5, 1000), agent="helper")
    assert [entry.usage.input for entry in listed()] == [4000, 3000, 4000]


def test_a_shared_id_is_told_apart_across_scans_of_a_growing_file():
    path = transcript("a", sized("relay", 1, 1000))
    for more, expected in (
        (sized("relay", 2, 2000), 3000),
        (result(3), 3000),
        (sized("relay", 4, 2000), 3000),
        (user("Again", 5), 3000),
        (sized("relay", 6, 2000), 5000),
    ):
        append(path, lines(more))
        assert totals().usage.input == expected


def test_a_count_of_input_that_grows_within_one_answer_is_one_request():
    name = "msg_01WithAToolOfTheServer"
    transcript("a", sized(name, 1, 1000), result(2), sized(name, 3, 5000, requestId="req_1"))
    assert (totals().requests, totals().usage.input) == (1, 5000)


@pytest.mark.parametrize("before", [[], [user(at=-200_000)]])
def test_a_copy_without_a_time_counts_once_at_the_time_of_its_original(before):
    transcript("b", original := answer("m1"))
    transcript("a", *before, original | {"timestamp": None})
    assert [request.at for entry in listed() for request in entry.requests] == [NOON + 1]
    assert min(entry.started for entry in listed()) > NOON - 300_000


def test_an_answer_without_a_time_takes_its_neighbours_or_its_files():
    transcript("a", answer("m1") | {"timestamp": None}, user(at=5), answer("m2") | {"timestamp": None})
    os.utime(transcript("b", answer("m3") | {"timestamp": None}), (NOON + 9, NOON + 9))
    expected = [NOON + 5, NOON + 5, NOON + 9]
    assert [request.at for entry in listed() for request in entry.requests] == expected
    assert [request.at for entry in listed() for request in load(entry).each(Request)] == expected
