import pytest
from hypothesis import given
from hypothesis import strategies as st

from inrun.analysis.spending import spending_of
from inrun.billing import Cost
from inrun.trace import Agent, Prompt, Removal, Request, Session, ToolCall, Usage
from tests.support.sessions import PRICE, Conversation, priced

SIZES = st.integers(0, 30) | st.integers(0, 50_000)
CALL_IDS = st.sampled_from("abcd")
MOMENTS = st.one_of(
    st.builds(
        Request,
        id=st.uuids().map(str),
        at=st.just(0),
        model=st.sampled_from(["claude-x", "unknown"]),
        provider=st.just("anthropic"),
        usage=st.builds(Usage, input=SIZES, output=SIZES, cache_read=SIZES, cache_write=SIZES),
        side=st.sampled_from([False, False, True]),
        inherited=st.sampled_from([False, False, True]),
    ),
    st.builds(
        ToolCall, id=CALL_IDS, tool=st.just("Read"), kind=st.just("read"), result=SIZES.map("x".__mul__)
    ),
    st.builds(Prompt, st.just(0), SIZES.map("x".__mul__)),
    st.builds(Removal, st.just(0), st.sampled_from(["compaction", "clearing"]), st.tuples(CALL_IDS)),
)


@given(st.lists(MOMENTS, min_size=5, max_size=40))
def test_the_parts_sum_to_the_bill_whatever_the_history_holds(moments):
    session = Session(id="s", host="h", agents=[Agent(id="main", moments=moments)])
    spending = spending_of(session, priced)
    parts = sum(spending.parts.values(), Cost())
    bill = sum(PRICE.cost(r.usage) for r in session.each(Request) if priced(r) and not r.inherited)
    assert parts.usd == pytest.approx(bill) == spending.total.usd
    assert parts.billed_tokens == pytest.approx(spending.total.billed_tokens)
    assert all(part.billed_tokens >= 0 for part in spending.parts.values())


def test_a_subagent_is_one_part_with_its_results_and_rebuilds():
    child = Conversation("child").read("/p/a").wait(600).answer()
    spending = spending_of(Conversation().delegate(child, "Find it").answer().session(), priced)
    bill = sum(PRICE.cost(request.usage) for request in child.agent.each(Request))
    assert spending.parts["subagents"].usd == pytest.approx(bill)
    assert [subagent.description for subagent in spending.subagents] == ["Find it"]
    assert [rebuild.agent for rebuild in spending.rebuilds] == ["child"]
    assert (spending.files, spending.parts["rebuilds"]) == ([], Cost())


def test_a_side_request_is_its_own_part_and_breaks_no_cache():
    talk = Conversation().answer().side_request(Usage(input=5000, output=100)).answer()
    spending = spending_of(talk.session(), priced)
    assert spending.parts["side_requests"].usd == pytest.approx(5000 * 3e-6 + 100 * 15e-6)
    assert spending.rebuilds == []


def test_what_only_the_host_counted_brings_the_total_up_to_its_own():
    spending = spending_of(Conversation().answer().session(host_cost_usd=1), priced)
    assert spending.total.usd == pytest.approx(1)
    assert spending.parts["host_only"].usd == pytest.approx(1 - 10_000 * 3.75e-6 - 50 * 15e-6)


def test_a_stale_total_of_the_host_takes_nothing_off():
    assert (
        spending_of(Conversation().answer().session(host_cost_usd=0.001), priced).parts["host_only"] == Cost()
    )


def test_an_unpriced_model_is_named_and_counted_in_billed_tokens():
    spending = spending_of(Conversation(model="mystery").answer().session(host_cost_usd=1), priced)
    assert spending.unpriced_models == ["mystery"]
    assert spending.total == Cost(12_750, 0, 12_750)


def test_results_are_grouped_by_tool_and_by_file_with_the_dearest_first():
    talk = Conversation().read("/p/a", 100).read("/p/b", 900).read("/p/b", 900).run("ls").answer()
    spending = spending_of(talk.session(), priced)
    assert [(tool.name, tool.calls) for tool in spending.tools] == [("Read", 3), ("Bash", 1)]
    assert [(file.name, file.tokens) for file in spending.files] == [("/p/b", 1800), ("/p/a", 100)]


def test_a_secret_in_a_command_is_redacted():
    talk = Conversation().run("API_KEY=hunter2hunter2 make").answer()
    assert spending_of(talk.session(), priced).commands[0].name == "API_KEY=[redacted] make"


def test_an_output_count_far_below_the_answers_text_is_flagged():
    assert spending_of(Conversation().answer("x" * 2000, output=2).session(), priced).output_undercounted
    assert not spending_of(
        Conversation().answer("x" * 2000, output=450).session(), priced
    ).output_undercounted


def test_a_subagent_that_left_no_usage_is_counted_as_missing():
    session = Conversation().delegate(Conversation("child")).answer().session()
    assert spending_of(session, priced).unrecorded_subagents == 1
