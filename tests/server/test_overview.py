"""The overview's routes: the list of sessions, a period, and the state of a cache."""

from types import SimpleNamespace

import pytest

from inrun.history.cache_state import cache_state
from inrun.server.recorder import reports
from inrun.settings import Folders
from tests.support import rollouts
from tests.support.api import call, get
from tests.support.histories import DAY, NOON, answer, listed, record, transcript, user
from tests.support.server import Server
from tests.support.waiting import eventually


def test_pages_of_any_order_hold_each_session_once_and_bad_parameters_are_named(sandbox):
    for n, (prompt, output) in enumerate([("b~1", 30), ("Ä 100%", 10), ("a", 30), ("b~1", 20)]):
        transcript(f"a{n}", user(prompt, n * DAY), answer(f"m{n}", n * DAY + 1, output=output))
    transcript("a4", user("c", -DAY, cwd="/wt/shop/fix"), answer("m4", 9 * DAY, model="homemade"))
    Server(sandbox)
    eventually(lambda: not get("/sessions")["indexing"])

    def numbers(**query):
        pages = [get("/sessions", limit=2, **query)]
        while pages[-1]["next"]:
            pages.append(get("/sessions", limit=2, cursor=pages[-1]["next"], **query))
        found = "".join(row["id"][1] for page in pages for row in page["items"])
        assert (pages[0]["total"], pages[0]["unfiltered"]) == (len(found), 5)
        return found

    assert numbers() == "43210"
    assert (numbers(sort="cost"), numbers(sort="cost", order="asc")) == ("02314", "13024")
    assert (numbers(sort="title"), numbers(sort="title", order="desc")) == ("20341", "14032")
    assert numbers(since="2026-03-02", until="2026-03-03") == "421"
    assert (numbers(search="ä SHOP"), numbers(host="codex"), numbers(project="/p")) == ("1", "", "")
    # Only the other sessions tell whose worktree it was.
    assert get("/snapshot", session="a4")["session"]["repository"] == "/p/shop"
    eventually(lambda: get("/sessions", sort="score", limit=1)["unscored"] == 0)

    for route, query, cause in (
        ("/sessions", {"sort": "size"}, "`sort` cannot be 'size'. Use one of: ended"),
        ("/sessions", {"order": "up"}, "`order` cannot be"),
        ("/sessions", {"host": "claude"}, "Use one of: claude-code"),
        ("/sessions", {"cursor": "b~a0"}, "`cursor` cannot be"),
        ("/sessions", {"since": "1d", "until": "2d"}, "`since` 1d is not before `until` 2d"),
        ("/period", {"since": "soon"}, "`since` cannot be 'soon'"),
    ):
        status, refusal = call(route, **query)
        assert status == 400 and cause in refusal["error"]


def test_a_period_answers_before_its_breakdown_and_drops_a_project_that_opts_out(sandbox):
    private = sandbox.write("private/a.py", "").parent
    transcript("a1", user(), answer("m1", output=1000))
    transcript("b1", user(cwd=str(private)), answer("m2", output=3000))
    Server(sandbox)

    def output_cost():
        breakdown = get("/period")["breakdown"]
        return breakdown and round(breakdown["parts"]["output"]["cost_usd"], 3)

    eventually(lambda: not get("/sessions")["indexing"])
    first = get("/period")
    assert (first["requests"], first["breakdown"]) == (2, None)
    eventually(lambda: output_cost() == 0.06)
    (private / ".inrun-disable").touch()
    eventually(lambda: get("/period")["requests"] == 1)
    assert output_cost() != 0.06
    eventually(lambda: output_cost() == 0.015)


def test_a_ping_keeps_a_cache_warm_and_a_compaction_leaves_its_state_unknown():
    rows = user(), answer("m1", 0, usage={"cache_creation_input_tokens": 50_000})
    transcript("a1", *rows, answer("m2", 200, agentId="helper", isSidechain=True))
    [entry] = listed()
    assert cache_state(entry, 0, NOON + 301)["state"] == "cold"
    pinged = cache_state(entry, NOON + 270, NOON + 301)
    assert (pinged["state"], pinged["warm_seconds"]) == ("warm", 269)
    assert pinged["cold_usd"] == pytest.approx(50_110 * 3.75e-6)
    transcript("a1", *rows, record("system", 9, subtype="compact_boundary"))
    assert cache_state(listed()[0], 0, NOON + 10) is None


def test_a_cache_that_may_outlast_its_promise_is_cold_only_when_that_is_sure():
    rollouts.write(rollouts.meta(), *rollouts.turn(), rollouts.recorded("r1", 9000, cached=8000))
    [entry] = listed()
    states = [cache_state(entry, 0, rollouts.START + idle)["state"] for idle in (60, 900, 2 * DAY)]
    assert states == ["warm", "unknown", "cold"]


def test_a_report_that_nobody_asks_for_makes_way_and_a_failure_is_told(sandbox, monkeypatch):
    script = 'import sys, time\ntime.sleep(600 * (sys.argv[3] == "slow"))\nprint(\'{"error": "No luck."}\')'
    monkeypatch.setenv("PYTHONPATH", str(sandbox.write("stand_in.py", script).parent))
    monkeypatch.setattr(reports, "reporter", SimpleNamespace(__name__="stand_in"))
    monkeypatch.setattr(reports, "_UNWANTED_AFTER_SECONDS", 0.1)
    asked = reports.Reports(Folders.of_user())
    slow = asked.latest(("slow",), 1)
    eventually(lambda: slow.child)
    eventually(lambda: asked.latest(("quick",), 1).error == "No luck.")
    assert slow.child.returncode < 0
