import time
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from inrun.analysis.deferring import Deferral, ToolHistory, tokens_left_out
from inrun.analysis.savings import session_saving
from inrun.cli.app import app
from inrun.history.replaying import replay_report
from inrun.hosts.claude.deferrable import DEFERRABLE
from inrun.hosts.claude.mod.deferring import choice_for
from inrun.hosts.claude.mod.payloads import NewSession
from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.live.deferrals import Deferrals
from inrun.settings import Folders, Options
from inrun.trace import Carried, SentRequest, Usage
from tests.support.histories import DAY, NOON, listed, tool_session

ALL = set(DEFERRABLE.tokens)


def past(days_ago, used=(), **offered):
    offered = {name.replace("_", ":"): tokens for name, tokens in offered.items()}
    return SimpleNamespace(ended=NOON - days_ago * DAY, used=set(used), offered=offered)


def deferred(*sessions):
    return dict(ToolHistory([*[past(1)] * 3, *sessions], DEFERRABLE).deferral_at(NOON).extras)


@pytest.mark.parametrize(("days_ago", "is_deferred"), [(31, True), (29, False), (0, False), (-1, True)])
def test_only_a_use_in_the_30_days_before_keeps_a_tool(days_ago, is_deferred):
    assert ("tool:Workflow" in deferred(past(days_ago, ["tool:Workflow"]))) == is_deferred


def test_what_is_essential_new_or_removed_is_left_alone():
    old = past(8, tool_Read=9, tool_AskUserQuestion=9, tool_Odd=9, mcp_old=9, skill_old=9)
    found = deferred(old, past(6, mcp_new=9, tool_New=9, tool_Workflow=7), past(31, mcp_gone=9))
    assert set(found) == {*ALL, "tool:Odd", "mcp:old"}
    assert found["tool:Workflow"] == 7


def test_old_sessions_are_too_little_history():
    deferral = ToolHistory([*[past(1)] * 2, past(31), past(-1)], DEFERRABLE).deferral_at(NOON)
    assert deferral == Deferral({}, "the last 30 days hold 2 session(s), and it takes 3")


def test_a_session_that_records_its_tools_saves_only_those():
    deferral = Deferral({**DEFERRABLE.tokens, "mcp:old": 9})
    offered = {"tool:Read": 5, "tool:Workflow": 7, "mcp:old": 9}
    assert tokens_left_out(deferral, offered, DEFERRABLE) == {"tool:Workflow": 7}


def test_replay_knows_no_future_and_charges_a_use():
    for day in range(6):
        tool_session(f"a{day}", NOON + day * DAY, ["Workflow"] * (day == 4))
    report = replay_report(Folders.of_user(), listed(), Options(defer_tools=True))
    saved = [row["billed_input_saved_tokens"] for row in report["sessions"]]
    assert saved[:3] == [0] * 3
    # Written once and read twice, less their names.
    assert saved[3] == pytest.approx(3720 * 1.45, rel=0.01)
    # One more request of 20,100, with its call, and the schema is written and read twice.
    assert saved[3] - saved[4] == pytest.approx(2010 + 300 + 1496 * 1.45, rel=0.1)
    assert saved[5] == pytest.approx((3720 - 1436) * 1.45, rel=0.01)
    assert report["totals"]["tool_searches"] == 1
    assert report["deferring"] == {
        "sessions": 3,
        "sessions_standing_down": 3,
        "sessions_with_assumed_tools": 3,
    }


def test_replay_says_what_it_assumes_and_decides_from_beyond_its_filters():
    for day in range(6):
        tool_session(f"a{day}", NOON + day * DAY)
    said = CliRunner().invoke(app, ["replay", "--defer-tools", "--since", "2026-03-06"]).stdout
    assert "Deferring tools in 1 session(s)" in said
    assert "1 do not record their tools, and are assumed" in " ".join(said.split())


def test_an_excluded_project_defers_nothing(sandbox):
    deferrals = deferrals_after([])
    deferrals.adopt({"claude-code": Deferral({"tool:A": 1, "mcp:b": 1})}, "")
    new = NewSession(session="s", project=str(sandbox.project), can_search=True)
    assert choice_for(new, deferrals) == {"tools": ["A"], "servers": ["b"]}
    sandbox.write(Folders.of_user().config / "config.toml", f'exclude = ["{sandbox.project}"]')
    assert choice_for(new, deferrals) == {"tools": [], "servers": []}


def searching(deferred_chars):
    """Every second request is made only for a search."""
    return [
        SentRequest(
            str(step),
            time.time() + step,
            "1",
            "anthropic",
            "claude-opus-5",
            Usage(cache_read=20_000),
            Carried(deferred=deferred_chars, searched=4 * ((step + 1) // 2), for_search=step % 2 == 1),
        )
        for step in range(20)
    ]


def test_savings_are_net_of_the_requests_that_searches_took():
    balance = session_saving(searching(40_000), lambda _: None).balance
    assert balance.deferring == pytest.approx(10 * 1000)
    assert balance.net == pytest.approx(10 * 1000 - 10 * 2000, rel=0.01)


def deferrals_after(requests, **options):
    store = SimpleNamespace(requests=SimpleNamespace(latest_by_session=lambda _: [requests]))
    deferrals = Deferrals(
        Options(**{"optimize": True, "defer_tools": True, **options}), Backoff(store, Backlog())
    )
    deferrals.adopt({"h": Deferral({"tool:A": 1, "tool:B": 1})}, "")
    return deferrals


@pytest.mark.parametrize(("chars", "backs_off"), [(40_000, True), (100_000, False)])
def test_it_backs_off_where_searches_cost_more(chars, backs_off):
    deferrals = deferrals_after(searching(chars))
    assert bool(deferrals.for_new_session("h", can_search=True)) != backs_off
    assert ("backed off" in str(deferrals.as_json())) == backs_off


def test_a_use_during_a_scan_outlasts_that_scan():
    deferrals = deferrals_after([])
    deferrals.scan_begins()
    deferrals.note_use("h", "tool:A")
    deferrals.adopt({"h": Deferral({"tool:A": 1, "tool:B": 1})}, "")
    assert list(deferrals.for_new_session("h", can_search=True)) == ["tool:B"]


def test_observing_defers_nothing():
    deferrals = deferrals_after([], optimize=False)
    assert not deferrals.for_new_session("h", can_search=True)
    assert deferrals.as_json() == {"deferred": {}, "why_none": "it needs --optimize"}
