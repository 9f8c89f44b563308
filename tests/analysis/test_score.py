import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inrun.advice.rules import advice_for
from inrun.analysis.score import score_json, score_of
from inrun.analysis.score.model import SCALES
from inrun.analysis.score.words import value_words
from inrun.analysis.spending import spending_of
from inrun.prices import Price
from inrun.trace import FileChange, FileLines, PatchHunk, Request, Usage
from tests.support.sessions import PRICE, Conversation, dearly_priced, priced

A = "/p/a.py"


def text(first, last, word="value"):
    return [f"{word}_{number} = compute({number})" for number in range(first, last + 1)]


def read(talk, first, last, word="value", path=A):
    return talk.read(path, lines=text(first, last, word), start=first)


def edit(talk, number, old="value", new="changed"):
    hunk = PatchHunk(number, [f"-{text(number, number, old)[0]}", f"+{text(number, number, new)[0]}"])
    return talk.call("Edit", "edit", A, 10, changes=(FileChange(A, (hunk,)),))


def write(talk, lines):
    talk.call("Write", "write", A, 10, lines=FileLines(1, lines, len(lines)), changes=(FileChange(A),))
    talk.agent.each(Request)[-1].usage |= Usage(output=sum(map(len, lines)) // 4)
    return talk


def start(**options):
    return Conversation(**options).user()


def work(talk, turns):
    for turn in range(turns):
        talk.run(f"step {turn}", 4000)
    return talk


def scored(talk, **options):
    return score_of(talk.answer().session(), priced, **options)


def warnings(score):
    return [name for name, metric in score.metrics.items() if metric.warns]


def offenders(talk, metric, **options):
    return [each.name for each in scored(talk, **options).metrics[metric].offenders]


# The clean run, the wasteful one, and who is to blame.
PAIRS = {
    "context_pressure": (
        lambda: work(work(start(), 45).compact(), 45),
        lambda: work(start(), 90),
        "the main agent",
    ),
    "cache_hit_ratio": (lambda: start().answer().wait(60), lambda: start().answer().wait(400), "idle"),
    "redundant_rereads": (
        lambda: read(read(start(), 1, 200), 201, 400),
        lambda: read(read(start(), 1, 200), 1, 200),
        A,
    ),
    "read_amplification": (
        lambda: edit(read(start(), 250, 350), 300),
        lambda: edit(read(start(), 1, 600), 300),
        A,
    ),
    "large_injections": (lambda: start().run("make", 4000), lambda: start().run("make", 20_000), "make"),
    "retry_waste": (
        lambda: start().run("make", exit_code=2).run("make deps").run("make", exit_code=2),
        lambda: start().run("make", exit_code=2).run("git status").run("make", exit_code=2),
        "make",
    ),
    "yield_density": (
        lambda: edit(write(start(), text(1, 200)), 200),
        lambda: write(write(start(), text(1, 200)), text(1, 199) + text(200, 200, "changed")),
        A,
    ),
    "tool_overhead": (start, lambda: start(prefix=50_000), "system prompt, tool schemas and memory"),
}


@pytest.mark.parametrize("metric", PAIRS)
def test_two_runs_that_differ_in_one_waste_differ_in_that_metric_alone(metric):
    make_clean, make_wasteful, offender = PAIRS[metric]
    clean, wasteful = (
        score_of(make().answer().session(), dearly_priced) for make in (make_clean, make_wasteful)
    )
    assert (clean.value, advice_for(clean)) == (100, [])
    assert warnings(wasteful) == [metric]
    assert wasteful.value < 100
    assert [each.name for each in wasteful.metrics[metric].offenders] == [offender]
    assert [item.metric for item in advice_for(wasteful)] == [metric]


@pytest.mark.parametrize("metric", ["cache_hit_ratio", "large_injections", "tool_overhead"])
def test_what_is_to_win_back_is_what_the_run_costs_more_than_one_at_the_limit(metric):
    at_the_limit = {
        "cache_hit_ratio": start().answer(),
        "large_injections": start().run("make", 5000),
        "tool_overhead": start(prefix=30_000),
    }
    wasteful = scored(PAIRS[metric][1]())
    more = wasteful.total.usd - scored(at_the_limit[metric]).total.usd
    assert wasteful.win_back.usd == pytest.approx(more, rel=0.01)


def test_two_ranges_of_one_file_are_no_waste_even_when_they_look_alike():
    talk = start().read(A, lines=text(1, 50)).read(A, lines=text(1, 50), start=400)
    assert scored(talk).win_back.billed_tokens == 0


def test_one_file_in_two_sessions_or_two_agents_is_no_waste():
    assert [scored(read(start(), 1, 200)).win_back.billed_tokens for _ in range(2)] == [0, 0]
    child = read(Conversation("child").user(), 1, 200).answer()
    assert offenders(read(start(), 1, 200).delegate(child), "redundant_rereads") == []


@pytest.mark.parametrize("leave", [Conversation.compact, Conversation.rewind, lambda talk: talk.clear(A)])
def test_reading_again_what_has_left_the_context_is_no_waste(leave):
    assert offenders(read(leave(read(start(), 1, 200).answer()), 1, 200), "redundant_rereads") == []


def test_only_the_unchanged_lines_of_a_reread_are_waste():
    talk = read(start(), 1, 200).read(A, lines=text(1, 100) + text(101, 200, "other"))
    assert scored(talk).metrics["redundant_rereads"].value == pytest.approx(0.25, abs=0.02)


def test_a_result_that_inrun_folded_is_no_waste():
    talk = read(read(start(), 1, 200), 1, 200)
    assert offenders(talk, "redundant_rereads", folded={talk.calls[-1].id}) == []


def test_a_forks_inherited_waste_is_charged_only_for_what_it_carries_on():
    whole, fork = (read(read(start(), 1, 200), 1, 200).answer() for _ in range(2))
    [offender] = scored(fork.fork()).metrics["redundant_rereads"].offenders
    assert offender.win_back.usd == pytest.approx(offender.tokens * PRICE.cache_read, rel=0.01)
    assert offender.win_back.usd < scored(whole).win_back.usd / 10


@pytest.mark.parametrize(
    "between",
    [
        lambda talk: edit(talk, 1),
        lambda talk: talk.user("I started the database"),
        lambda talk: talk.run("pip install x"),
        lambda talk: talk.compact(),
    ],
)
def test_a_retry_after_a_change_is_no_waste(between):
    talk = between(start().run("pytest", exit_code=1)).run("pytest", exit_code=1)
    assert offenders(talk, "retry_waste") == []


def test_a_retry_after_another_agents_edit_is_no_waste():
    other = edit(Conversation("other").user().wait(2), 1)
    talk = start().delegate(other).run("pytest", exit_code=1).run("pytest", exit_code=1)
    other.calls[0].ended = talk.calls[-1].at - 1
    assert offenders(talk, "retry_waste") == []


@pytest.mark.parametrize(
    ("command", "exit_codes"), [("make", (0, 0)), ("make", (1, 0)), ("sleep 5 && curl x", (7, 7))]
)
def test_a_repeat_that_follows_a_pass_or_passes_or_polls_is_no_waste(command, exit_codes):
    talk = start().run(command, exit_code=exit_codes[0]).run(command, exit_code=exit_codes[1])
    assert offenders(talk, "retry_waste") == []


def test_a_failure_hidden_by_a_pipe_still_makes_a_blind_retry():
    talk = start()
    for _ in range(2):
        talk.call("Bash", "command", "pytest | tail", result="1 failed, 2 passed in 1s", exit_code=0)
    assert offenders(talk, "retry_waste") == ["pytest | tail"]


@pytest.mark.parametrize(("state", "blamed"), [("failed", [f"Edit {A}"]), ("stopped", [])])
def test_an_edit_that_the_tool_turned_down_is_overhead_and_one_that_the_user_refused_is_not(state, blamed):
    assert offenders(start().answer().call("Edit", "edit", A, state=state), "tool_overhead") == blamed


def test_a_subagent_forked_from_the_conversation_has_no_swollen_prefix():
    fork = Conversation("fork", prefix=120_000).user().answer()
    assert offenders(start().delegate(fork), "tool_overhead") == []


def test_a_miss_of_a_providers_implicit_cache_is_not_the_users_fault():
    talk = start().answer().answer().answer()
    usages = [Usage(input=10_000), Usage(input=50, cache_read=10_000), Usage(input=10_100)]
    for request, usage in zip(talk.agent.each(Request), usages, strict=True):
        request.usage = usage
    session = talk.session()
    assert [each.cause for each in spending_of(session, priced).rebuilds] == ["provider_miss"]
    assert score_of(session, priced).value == 100


def test_metrics_that_do_not_apply_are_left_out_and_cost_no_points():
    score = scored(read(start(cache_life=0), 1, 200))
    assert set(score.left_out) == {"cache_hit_ratio", "read_amplification", "retry_waste", "yield_density"}
    assert score.value == 100


def test_a_session_without_requests_has_no_score():
    score = score_of(start().session(), priced)
    assert (score.value, score.metrics, advice_for(score)) == (None, {}, [])


def test_a_result_that_is_waste_three_times_over_is_counted_once():
    talk = edit(read(read(start(), 1, 3000), 1, 3000), 1500)
    score = scored(talk)
    results = spending_of(talk.session(), priced).parts["results"]
    assert 0.9 * results.usd < score.win_back.usd < results.usd


def test_a_large_context_is_not_blamed_for_waste_that_is_claimed_already():
    def run(tokens_each):
        talk = start()
        for turn in range(500_000 // tokens_each):
            talk.run(f"step {turn}", tokens_each)
        return scored(work(talk, 30))

    assert run(5000).metrics["context_pressure"].win_back.usd > 1
    assert run(100_000).metrics["context_pressure"].offenders == []


def is_in_good_range(value, good, bad):
    return value <= good if good < bad else value >= good


@given(st.sampled_from(list(SCALES.values())), st.floats(-1, 2) | st.floats(-1e-9, 1e-9))
def test_full_points_go_to_exactly_the_values_that_are_good_and_that_read_as_good(scale, towards_bad):
    value = scale.good + towards_bad * (scale.bad - scale.good)
    shown = float(value_words(value, scale).replace(",", "").rstrip("x").replace("%", "e-2"))
    assert 0 <= scale.points(value) <= 100
    assert (scale.points(value) == 100) == is_in_good_range(value, scale.good, scale.bad)
    assert (scale.points(value) == 100) == is_in_good_range(shown, scale.good, scale.bad)


STEPS = [
    lambda talk: work(talk, 12),
    lambda talk: talk.wait(600),
    lambda talk: talk.run("make", 9000, exit_code=2),
    lambda talk: read(talk, 1, 600),
    lambda talk: edit(talk, 20),
    lambda talk: write(talk, text(1, 20)),
]


@given(st.lists(st.sampled_from(STEPS), max_size=8))
def test_whatever_a_waste_cost_a_metric_loses_points_only_by_its_value(steps):
    talk = start()
    for step in steps:
        step(talk)
    score = score_json(scored(talk))
    good = [is_in_good_range(each["value"], each["good"], each["bad"]) for each in score["metrics"].values()]
    assert [each["points"] == 100 for each in score["metrics"].values()] == good
    assert (score["score"] == 100) == all(good)


def test_one_dear_rebuild_among_many_hits_is_not_good():
    assert warnings(scored(work(work(start(), 25).wait(600), 20))) == ["cache_hit_ratio"]


@pytest.mark.parametrize(("tool", "kind"), [("Write", "write"), ("Edit", "edit")])
def test_the_receipt_of_a_change_is_no_oversized_result(tool, kind):
    assert offenders(start().call(tool, kind, A, 20_000), "large_injections") == []


def test_the_score_is_never_above_the_share_of_the_bill_that_was_well_spent():
    score = scored(start().run("make", 100_000))
    assert score.value <= 100 * (1 - score.win_back.usd / score.total.usd) < 20


def test_an_unpriced_model_is_scored_in_billed_tokens():
    score = scored(start(model="mystery").run("make", 50_000))
    assert score_json(score)["win_back"]["cost_usd"] is None
    assert "billed tokens" in advice_for(score)[0].effect


def test_a_free_model_is_scored_in_billed_tokens():
    free = Price(input=0, output=0, cache_read=0, cache_write=0, cache_write_1h=0)
    score = score_of(start().run("make", 50_000).wait(600).answer().session(), lambda _: free)
    assert "billed tokens" in advice_for(score)[0].effect


def test_the_json_holds_no_secret():
    printed = json.dumps(score_json(scored(start().run("API_TOKEN=hunter22 make", 20_000))))
    assert "API_TOKEN=[redacted] make" in printed
