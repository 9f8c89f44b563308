import json
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inrun.advice.tune import pointer
from inrun.cli.app import app
from inrun.errors import InrunError
from inrun.settings import Folders
from tests.support import histories
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import NOON, answer, record, transcript, user

OPUS = "claude-opus-4-6"
OLD_SETTINGS = '{\r\n\t"model": "opus",\r\n\t"permissions": {"deny": ["Read(.env)"]}\r\n}'
LISTINGS = [
    {
        "type": "prompt_snapshot",
        "tools": [{"name": n, "description": "x" * 8000} for n in ("Read", "Workflow", "Agent")],
    },
    {
        "type": "skill_listing",
        "content": "- zebra: Paints\nstripes.\n- ship: Ships.\n- lint: Lints.\n- kit:saw: Saws.",
    },
    {"type": "deferred_tools_delta", "addedNames": ["mcp__zoo__feed", "mcp__farm__milk", "WebFetch"]},
]


def inrun(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False).stdout


def tune(*args):
    return json.loads(inrun("tune", "--json", *args))


def suggested(*args):
    return {each["setting"]: each["value"] for each in tune(*args)["suggestions"]}


def install(sandbox, command, version, window="1m"):
    """It answers `/autocompact` in the real host's words, with a window from its settings if there is one."""
    script = f"""#!/bin/sh
[ "$2" = /autocompact ] || exec echo {version}
env > {sandbox.root}/asked; cat ~/.claude/settings.json >> {sandbox.root}/asked
chosen=$(sed -n 's/.*"autoCompactWindow": \\([0-9]*\\)000.*/\\1k/p' ~/.claude/settings.json)
echo '{{"result": "Auto-compact window for Opus 5.6: '${{chosen:-{window}}}' tokens"}}'
"""
    sandbox.write(sandbox.bin / command, script).chmod(0o755)


def session(
    name="a", *, requests=120, growth=4000, gap=10, hourly=False, start=0, extra=(), model=OPUS, **fields
):
    records, prompt = [user(at=start), *extra], 0
    for step in range(requests):
        read = prompt if gap < (3600 if hourly else 300) else 0
        prompt = 20_000 + growth * step
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": prompt - read,
            "cache_creation": {"ephemeral_1h_input_tokens": (prompt - read) * hourly},
        }
        records.append(answer(f"{name}{step}", start + 1 + gap * step, usage=usage, model=model))
    return transcript(name, *(each | fields for each in records))


def session_with_extras():
    calls = [
        {"type": "tool_use", "name": name, "input": {"skill": "ship"}}
        for name in ("Task", "Skill", "mcp__farm__milk")
    ]
    listings = [record("attachment", attachment=each) for each in LISTINGS]
    session(
        growth=10,
        extra=[
            *listings,
            user("<command-name>/lint</command-name>"),
            answer("x", content=calls, usage={"input_tokens": 20_000}),
        ],
    )


def opencode_session(parts=(), directory="/p/shop"):
    answers = [
        histories.opencode_answer(
            1 + 600 * step,
            parts=parts,
            tokens={"input": 0, "output": 9, "cache": {"read": 0, "write": 50_000}},
        )
        for step in range(30)
    ]
    stored = histories.opencode_session("ses_a", histories.opencode_prompt(), *answers)
    stored["info"]["directory"] = str(directory)
    histories.opencode_database(stored)


@pytest.fixture(autouse=True)
def settings(sandbox):
    install(sandbox, "claude", "2.1.358")
    install(sandbox, "opencode", "1.19.5")
    return sandbox.write(sandbox.home / ".claude/settings.json", OLD_SETTINGS)


def test_with_no_setting_changed_each_real_session_replays_at_its_recorded_cost(corpus):  # noqa: F811
    priced = [each for each in tune(corpus)["sessions"] if each["recorded_usd"]]
    assert len(priced) > 50
    for each in priced:
        assert each["replayed_usd"] == pytest.approx(each["recorded_usd"], rel=0.02)


def test_long_sessions_get_a_window_with_its_price_and_nothing_is_written(settings):
    session()
    text = " ".join(inrun("tune").split())
    assert "autoCompactWindow 1,000,000 200,000" in text
    assert "more compactions, each of which loses detail" in text
    assert settings.read_bytes() == OLD_SETTINGS.encode()


def test_short_sessions_get_no_window():
    for name in "abc":
        session(name, requests=30)
    assert suggested() == {}


def test_too_little_history_gets_no_suggestion(sandbox):
    session(requests=10, gap=600)
    assert tune()["suggestions"] == []
    assert "too little history" in inrun("tune")
    assert not (sandbox.root / "asked").exists()


def test_a_window_under_200k_needs_min_window():
    session(requests=400, growth=350)
    assert suggested() == {}
    assert suggested("--min-window", 100_000, "--reread", 0)["autoCompactWindow"] < 200_000


def test_the_saving_is_against_the_installed_hosts_default(sandbox):
    session(requests=240)
    install(sandbox, "claude", "2.1.358", window="400k")
    newer = tune()["suggestions"][0]
    install(sandbox, "claude", "2.1.312")
    older = tune()["suggestions"][0]
    assert (newer["now"], older["now"]) == (400_000, 1_000_000)
    assert newer["saved_pct"] < older["saved_pct"]


def test_a_setting_that_the_host_would_not_obey_is_not_offered(sandbox, monkeypatch):
    session(gap=600)
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "500000")
    assert suggested() == {"promptCacheTtl": "1h"}
    install(sandbox, "claude", "2.1.100")
    assert suggested() == {}


def test_no_window_is_offered_where_a_model_has_its_own(sandbox):
    session(gap=600)
    own = {"modelSettings": {"claude-opus-4-6": {"autoCompactWindow": 500_000}}}
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(own))
    assert suggested() == {"promptCacheTtl": "1h"}


@pytest.mark.parametrize(
    ("gap", "hourly", "lifetime"),
    [(600, False, "1h"), (10, True, "5m"), (600, True, None), (7200, False, None)],
)
def test_the_cache_lifetime_follows_the_gaps(gap, hourly, lifetime):
    session(requests=30, gap=gap, hourly=hourly)
    assert suggested().get("promptCacheTtl") == lifetime


def test_the_total_is_replayed_and_not_summed():
    session(gap=600)
    report = tune()
    savings = [each["saved_pct"] for each in report["suggestions"]]
    assert max(savings) < report["total"]["saved_pct"] < 100 < sum(savings)


def test_only_what_was_never_used_and_can_be_turned_off_is_listed():
    session_with_extras()
    assert {each["name"] for each in tune()["unused"]} == {"tool:Workflow", "skill:zebra", "mcp:zoo"}


def test_a_deferred_tool_is_not_counted_as_a_saving_again(monkeypatch):
    session_with_extras()
    for number in range(5):
        histories.tool_session(f"b{number}", time.time() - histories.DAY)
    assert "tool:Workflow" in {each["name"] for each in tune()["unused"]}
    monkeypatch.setenv("INRUN_OPTIMIZE", "1")
    monkeypatch.setenv("INRUN_DEFER_TOOLS", "1")
    report = tune()
    assert {each["name"] for each in report["unused"]} == {"skill:zebra", "mcp:zoo"}
    assert any("--defer-tools" in note and "Workflow" in note for note in report["notes"])


def test_an_unused_tool_is_turned_off_only_when_named(settings):
    session_with_extras()
    assert suggested("--apply") == {"permissions.deny": ["Workflow"]}
    assert settings.read_bytes() == OLD_SETTINGS.encode()
    with pytest.raises(InrunError, match="Nothing called 'Read'"):
        tune("--apply", "--turn-off", "Workflow", "--turn-off", "Read")
    tune("--apply", "--turn-off", "Workflow")
    assert json.loads(settings.read_text())["permissions"]["deny"] == ["Read(.env)", "Workflow"]


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        (["--only", "Workflow"], set()),
        (["--only", "Workflow", "--turn-off", "Workflow"], set()),
        (["--only", "lifetime", "--turn-off", "Workflow"], {"promptCacheTtl"}),
        (["--only", "window", "--only", "tool:Workflow"], {"autoCompactWindow"}),
        (["--turn-off", "Workflow"], {"autoCompactWindow", "promptCacheTtl"}),
    ],
)
def test_a_tool_can_be_turned_off_with_nothing_but_what_is_named(settings, flags, written):
    session_with_extras()
    session("b", gap=600)
    said = inrun("tune", "--apply", *flags)
    now = json.loads(settings.read_text())
    assert now.keys() - {"model", "permissions"} == written
    assert now["permissions"]["deny"] == ["Read(.env)", "Workflow"]
    assert ("also wrote promptCacheTtl, autoCompactWindow" in said) == ("--only" not in flags)


def test_gentler_windows_are_shown_and_one_can_be_taken(settings):
    session(requests=240)
    (window,) = tune()["suggestions"]
    gentler = {each["value"]: each for each in window["gentler"]}
    assert min(gentler) > window["value"]
    assert 0 < gentler[400_000]["saved_pct"] < window["saved_pct"]
    assert 0 < gentler[400_000]["more_compactions"] < window["more_compactions"]
    assert f"--only claude-code:window --window {min(gentler)}" in inrun("tune")
    with pytest.raises(InrunError, match="no smaller than the one in force"):
        tune("--apply", "--window", 2_000_000)
    taken = tune("--apply", "--only", "claude-code:window", "--window", 400_000)
    assert taken["total"]["saved_pct"] == gentler[400_000]["saved_pct"]
    assert json.loads(settings.read_text())["autoCompactWindow"] == 400_000


@pytest.mark.parametrize("undo", [("tune", "--revert"), ("uninstall",)])
def test_apply_shows_the_diff_and_an_undo_gives_the_old_bytes(settings, undo):
    session(gap=600)
    assert '"autoCompactWindow": 200000' in inrun("tune", "--apply")
    assert json.loads(settings.read_text())["promptCacheTtl"] == "1h"
    assert suggested() == {}
    inrun(*undo)
    assert settings.read_bytes() == OLD_SETTINGS.encode()


def test_check_compares_before_and_after_and_says_that_the_tasks_differed():
    session()
    with pytest.raises(InrunError, match="no change to check"):
        tune("--check")
    tune("--apply")
    session("b", requests=30, start=time.time() + 60 - NOON)
    (host,) = tune("--check")["hosts"]
    assert (host["before"]["largest_context"], host["after"]["largest_context"]) == (496_000, 136_000)
    assert host["after"]["usd_per_request"] < host["before"]["usd_per_request"]
    assert "tasks differed too" in inrun("tune", "--check")


def test_an_opencode_server_counts_as_used_when_one_of_its_tools_was_called(sandbox):
    sandbox.write(Path.home() / ".config/opencode/opencode.json", '{"mcp": {"zoo": {}, "my.farm": {}}}')
    opencode_session([{"type": "tool", "callID": "1", "tool": "my_farm_milk", "state": {}}])
    assert [(each["name"], each["tokens"]) for each in tune()["unused"]] == [("mcp:zoo", None)]


def test_the_report_and_the_advice_point_to_tune_until_it_is_applied():
    session()
    assert "see `inrun tune`" in inrun("report", "a")
    assert "see `inrun tune`" in inrun("score", "a")
    tune("--apply")
    assert pointer(Folders.of_user()) is None
