"""`inrun report` on a period."""

import json
import os
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inrun.advice.period import changes, parts, period_report
from inrun.advice.period.sample import sample_of
from inrun.cli.app import app
from inrun.history import Filters
from inrun.settings import Folders, Options
from tests.history.test_lower_bounds import write_claude, write_opencode
from tests.support.corpus import codex_corpus, corpus  # noqa: F401
from tests.support.histories import (
    DAY,
    NOON,
    answer,
    append,
    lines,
    listed,
    record,
    session_id,
    transcript,
    user,
)

MARCH = "--since", "2026-03-01", "--until", "2026-03-31"


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def json_of(*words):
    return json.loads(run(*words, "--json"))


def agreeing(*words):
    """The report, once it has been compared with `sessions`."""
    report, totals = json_of("report", *words), json_of("sessions", *words)["totals"]
    recorded = sum(part["cost_usd"] or 0 for name, part in report["parts"].items() if name != "host_only")
    assert recorded == pytest.approx(totals["cost_usd"] or 0, abs=1e-5)
    assert all(part["billed_tokens"] > -1 for part in report["parts"].values())
    assert report["usage"] == {kind: totals[kind] for kind in report["usage"]}
    for field in ("requests", "lower_bound", "unpriced_models"):
        assert report[field] == totals[field]
    for view in ("days", "projects", "models", "hosts"):
        assert sum(row["cost_usd"] or 0 for row in report[view]) == pytest.approx(recorded)
    return report


def reading(name, at=0, turns=4, gap=10, prompt="Fix it"):
    """Each turn reads 5,000 tokens more. After a long gap, the cache is written anew."""
    records = [user(prompt, at)]
    for turn in range(turns):
        size, when = 20_000 + 5_000 * turn, at + 1 + turn * gap
        read = size - 5_000 if turn and gap < 300 else 0
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": size - read}
        call = {
            "type": "tool_use",
            "id": f"{name}{turn}",
            "name": "Bash",
            "input": {"command": f"cat {turn}"},
        }
        text = "".join(f"line {line:06} of {turn:04}\n" for line in range(950))
        records += [
            answer(f"{name}-{turn}", when, content=[call], usage=usage),
            user([{"type": "tool_result", "tool_use_id": call["id"], "content": text}], when + 1),
        ]
    return records


def costs(report):
    return {name: part["cost_usd"] for name, part in report["parts"].items()}


def test_a_period_of_one_session_has_that_sessions_parts():
    transcript("a", *reading("a", gap=600))
    period, session = agreeing(*MARCH), json_of("report", "a")
    assert period["usage"] == session["usage"]
    assert period["total"] == pytest.approx(session["total"])
    assert period["parts"] == {name: pytest.approx(part) for name, part in session["parts"].items()}
    assert costs(period)["results"] > 0 < costs(period)["rebuilds"]


def test_a_session_that_crosses_an_edge_is_shared_between_the_two_sides():
    transcript("a", *reading("a", gap=DAY))
    early, late = agreeing("--until", "2026-03-02"), agreeing("--since", "2026-03-03")
    assert early["requests"] == late["requests"] == 2
    both = {name: cost + costs(late)[name] for name, cost in costs(early).items()}
    assert both == pytest.approx(costs(json_of("report", "a")))


def test_what_only_the_agents_own_total_has_goes_with_the_last_request():
    transcript("a", *reading("a", gap=DAY), record("result", 4 * DAY, totalCostUSD=5))
    assert costs(agreeing("--until", "2026-03-01"))["host_only"] == 0
    more = costs(agreeing("--since", "2026-03-02"))["host_only"]
    assert more == pytest.approx(costs(json_of("report", "a"))["host_only"])
    assert more > 4


def test_what_a_fork_shares_counts_once():
    shared = reading("a")
    transcript("a", *shared)
    transcript("b", *shared, user(at=DAY), answer("own", DAY + 1))
    assert agreeing(*MARCH)["requests"] == 5


@pytest.mark.parametrize("write", [write_claude, write_opencode])
@pytest.mark.parametrize("gap", [None, "unpriced", "missing"])
def test_subagents_and_lower_bounds(write, gap):
    write(gap)
    report = agreeing(*MARCH)
    assert report["lower_bound"] == bool(gap)
    assert costs(report)["subagents"] > 0


@pytest.mark.parametrize("was_reported", [False, True])
def test_a_deleted_session_still_counts_and_keeps_the_parts_that_were_known(was_reported):
    file = transcript("a", *reading("a"))
    run("report" if was_reported else "sessions", *MARCH)
    file.unlink()
    report = agreeing(*MARCH)
    assert report["sessions_without_text"] == (not was_reported)
    assert (costs(report)["results"] > 0) == was_reported
    assert costs(report)["prefix"] > 0


def test_only_a_session_that_grew_is_read_again_until_a_price_changes(monkeypatch):
    file, _ = transcript("a", *reading("a")), transcript("b", *reading("b", DAY))
    before, read, load = agreeing(*MARCH), [], parts.load
    monkeypatch.setattr(parts, "load", lambda entry: read.append(entry.id) or load(entry))
    assert agreeing(*MARCH) == before
    append(file, lines(answer("more", 100, sessionId=session_id("a"))))
    assert agreeing(*MARCH)["requests"] == before["requests"] + 1
    assert read == [session_id("a")]
    monkeypatch.setattr("inrun.advice.period.working_out.prices_edition", lambda: "another")
    agreeing(*MARCH)
    assert len(read) == 3


@pytest.fixture
def in_auckland(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", "NZST-13")
        time.tzset()
        yield
    time.tzset()


def test_days_are_local_and_the_empty_ones_show(in_auckland):
    transcript("a", *reading("a"))
    days = {row["day"]: row["cost_usd"] for row in agreeing(*MARCH)["days"]}
    (listed_day,) = json_of("sessions", "--by", "day")["groups"]
    assert len(days) == 31
    assert [day for day in days if days[day]] == [listed_day["day"]] == ["2026-03-02"]
    assert agreeing("--since", "2025-09-01", "--until", "2026-03-31")["chart"]["unit"] == "week"


def test_it_compares_with_a_period_of_the_same_length():
    transcript("a", *reading("a"))
    assert "nothing to compare with" in run("report", *MARCH)
    for name, days in (("b", -5), ("c", -30), ("d", -32)):
        transcript(name, *reading(name, days * DAY))
    before = json_of("report", *MARCH)["before"]
    assert (before["requests"], round(before["change_pct"]), before["history_starts"]) == (8, -50, None)
    assert "This one is 50% lower" in run("report", *MARCH)


def test_a_session_with_a_period_is_refused_and_a_folder_is_not(tmp_path):
    file = transcript("a", *reading("a"), folder=tmp_path / "kept")
    for session in ("a", file):
        result = CliRunner().invoke(app, ["report", str(session), "--since", "7d"])
        assert "For one session, leave out --since" in f"{result.exception}{result.output}"
    assert agreeing(file.parent, "--project", "shop")["requests"] == 4
    assert "No request matches" in run("report", file.parent, "--project", "other")


def advice(**levers):
    report = period_report(Folders.of_user(), listed(), Filters(NOON), Options(**levers), ["--since", "a b"])
    return {change["name"]: change for change in report["changes"]}


def test_the_changes_are_those_not_yet_on_at_the_figures_of_tune_and_replay():
    transcript("a", *reading("a", turns=25, gap=600))
    (life,) = (each for each in json_of("tune")["suggestions"] if each["setting"] == "promptCacheTtl")
    offered = advice()
    assert offered["balanced"]["loses_context"]
    assert not offered["lossless"]["loses_context"]
    assert offered["lossless"]["usd_saved"] == pytest.approx(life["saved_usd"], rel=0.01)
    assert not any(change["sampled"] for change in offered.values())
    offered = advice(optimize=True, defer_tools=True)
    assert "lossless" not in offered
    command = "inrun tune --apply --only claude-code:lifetime --since 'a b'"
    assert offered["claude-code:lifetime"]["command"] == command
    trimming = advice(optimize=True, defer_tools=True, trim_all=True)
    assert "balanced" not in trimming
    assert trimming.get("claude-code:lifetime", {"usd_saved": 0})["usd_saved"] < life["saved_usd"] / 2


def test_no_host_is_run_to_find_its_window(monkeypatch, tmp_path):
    binary = tmp_path / "claude"
    binary.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls; echo 2.1.358\n')
    binary.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr("inrun.hosts.claude.window._ask", lambda *_: pytest.fail("It was run."))
    transcript("a", *reading("a", turns=25))
    assert advice()
    assert set((tmp_path / "calls").read_text().splitlines()) == {"--version"}


def test_a_sample_is_scaled_up_and_said_to_be_one(monkeypatch):
    for name in "abcd":
        transcript(name, *reading(name, turns=70))
    saved = json_of("replay", "--trim-all")["totals"]["if_refetched"]["usd_saved"]
    entries = listed()
    assert sample_of(entries, {e.id: 5 for e in entries}, 1e9) == {e.id: 1 for e in entries}
    monkeypatch.setattr(changes, "SAMPLE_BYTES", 2.5 * entries[0].size)
    balanced = advice()["balanced"]
    assert balanced["sampled"]
    assert balanced["usd_saved"] == pytest.approx(saved, rel=0.05)


def test_both_reports_fit_80_columns_and_text_stays_text():
    transcript("a", *reading("a", turns=25, gap=4000, prompt="\x1b[2J[/x] " + "word " * 40))
    for text in (run("report", *MARCH), run("report", "a")):
        assert max(map(len, text.splitlines())) <= 80
        assert "\x1b" not in text
        assert "host" not in text


@pytest.mark.parametrize("since", ["2000-01-01", "2026-02-20"])
def test_real_sessions_add_up(corpus, codex_corpus, monkeypatch, since):  # noqa: F811
    monkeypatch.setattr(changes, "changes_for", no_changes)
    for folder in (Path(corpus, "opencode"), codex_corpus):
        agreeing(folder, "--since", since)


def no_changes(*_):
    """A function with a name, which a worker can be sent."""
    return []


def test_a_result_that_is_fetched_again_after_a_pause_finds_the_cache_just_written():
    transcript("a", *reading("a", turns=25, gap=600))
    totals = json_of("replay", "--trim-all")["totals"]
    assert totals["usd_saved"] / 2 < totals["if_refetched"]["usd_saved"] < totals["usd_saved"]
