import re

import pytest

from inrun.advice.rules import advice_for
from inrun.analysis.score import score_of
from inrun.trace import FileChange, PatchHunk, Prompt
from tests.support.sessions import Conversation, dearly_priced, priced


def advice(talk, **fields):
    return advice_for(score_of(talk.answer().session(**fields), dearly_priced))


def test_advice_is_ordered_by_money_and_cites_the_runs_names_and_numbers():
    first, second = advice(Conversation().user().read("/p/src/big.py", 15_000).run("make -d", 45_000))
    assert first.win_back.usd > second.win_back.usd
    assert "40,000" in first.finding
    assert "`make -d`" in first.action
    assert f"${first.win_back.usd:.2f}" in first.effect
    assert "`src/big.py`" in second.action


LINES = [f"value_{number} = compute({number})" for number in range(200)]


def worked(turns, **options):
    talk = Conversation(**options).user()
    for turn in range(turns):
        talk.run(f"step {turn}", 4000)
    return talk


def reread():
    return Conversation().user().read("/p/a.py", lines=LINES).read("/p/a.py", lines=LINES)


@pytest.mark.parametrize(
    ("talk", "on_claude", "on_opencode"),
    [
        (reread, "setup", "setup"),
        (lambda: Conversation(prefix=60_000).user(), "tune setup", "tune"),
        (lambda: worked(90), "balanced tune", "balanced tune"),
        (lambda: worked(10).wait(400), "--keep-warm", "tune"),
        (lambda: worked(10).wait(3400), "tune", "tune"),
        (lambda: worked(10).wait(86_400), "balanced", "balanced"),
    ],
)
def test_a_switch_is_named_only_where_the_host_has_it_and_it_would_have_helped(talk, on_claude, on_opencode):
    for host, switches in (("claude-code", on_claude), ("opencode", on_opencode), ("a harness", "")):
        [item] = advice(talk(), host=host)
        named = re.findall(r"setup(?=`)|balanced|--keep-warm|tune", item.action)
        assert set(named) == set(switches.split())


def test_folding_is_not_advised_to_one_who_has_it_on():
    talk = reread().read("/p/a.py", lines=LINES)
    [item] = advice_for(score_of(talk.answer().session(), dearly_priced, {talk.calls[-1].id}))
    assert (item.metric, "inrun setup" in item.action) == ("redundant_rereads", False)


def test_pings_are_taken_off_what_keeping_warm_would_win():
    [pinged], [hourly] = (advice(worked(10).wait(400), host=host) for host in ("claude-code", "opencode"))
    assert "7 minutes" in pinged.finding
    assert hourly.win_back.usd - pinged.win_back.usd == pytest.approx(46_500 * 0.3e-4, rel=0.1)


def test_both_kinds_of_long_read_make_one_piece_of_advice():
    talk = Conversation().user().read("/p/a.py", lines=LINES * 30)
    talk.call("Edit", "edit", "/p/a.py", changes=(FileChange("/p/a.py", (PatchHunk(1, ["-a", "+b"]),)),))
    [item] = advice(talk.read("/p/b.py", 30_000))
    assert [each.name for each in item.offenders] == ["/p/a.py", "/p/b.py"]


@pytest.mark.parametrize(
    "talk",
    [
        lambda: Conversation().user().read("/p/plan.md", 20_000),
        lambda: Conversation().user().read("/tmp/task.output", 20_000),
        lambda: worked(1).call("Edit", "edit", "/p/a.py", 3000, state="failed"),
        lambda: worked(10).change_prefix(),
        lambda: Conversation(prefix=34_000).user(),
        lambda: Conversation(prefix=30_000).user().answer().wait(86_400),
        lambda: reread().answer(output=100_000),
        lambda: Conversation().user().run("make", 10_000).answer(output=100_000),
    ],
    ids=[
        "a plan",
        "a passing file",
        "a slip",
        "the host's change",
        "a small excess",
        "only the prefix",
        "under 2%",
        "a one-off",
    ],
)
def test_points_may_be_lost_where_there_is_nothing_worth_advising(talk):
    score = score_of(talk().answer().session(), dearly_priced)
    assert (score.value < 100, advice_for(score)) == (True, [])


def test_a_prompt_that_keeps_changing_gets_advice():
    talk = worked(3)
    for _ in range(4):
        talk.change_prefix().answer()
    [item] = advice(talk)
    assert "changed 4 times" in item.finding


def test_a_known_command_gets_its_own_way_to_print_less():
    [item] = advice(Conversation().user().run("git diff main | cat", 20_000))
    assert "`git diff` prints a lot: start with `--stat`" in item.action


def test_a_long_command_with_braces_is_named_on_one_short_line():
    [item] = advice(Conversation().user().run("awk '{first}'\n" + "x" * 5000, 20_000))
    assert "awk '{first}' x" in item.finding
    assert len(item.finding) < 200


def test_rebuilds_after_an_exit_are_put_down_to_resuming():
    talk = worked(3)
    for _ in range(4):
        talk.agent.moments.append(Prompt(talk.now, "", typed=False, exits=True))
        talk.change_prefix().user().answer()
    [item] = advice(talk)
    assert "4 times directly after the session was closed and resumed" in item.finding
    assert item.action.startswith("Leave the session open")


@pytest.mark.parametrize("price_of", [priced, lambda request: None])
@pytest.mark.parametrize(
    ("sizes", "output", "is_advised"),
    [
        ([9000, 9000], 50, False),
        ([25_000, 25_000], 50, True),
        ([55_000, 55_000], 600_000, True),
        ([105_000], 600_000, False),
        ([105_000], 200_000, True),
    ],
    ids=["cents", "much of a small bill", "a habit", "the same sum once", "a dear event"],
)
def test_advice_needs_a_sum_worth_attention_and_a_habit_or_a_dear_event(price_of, sizes, output, is_advised):
    talk = Conversation().user()
    for size in sizes:
        talk.run("make", size)
    score = score_of(talk.answer(output=output).session(), price_of)
    assert score.metrics["large_injections"].win_back.billed_tokens > 0.02 * score.total.billed_tokens
    assert bool(advice_for(score)) == is_advised
