"""`inrun setup` beside a stand-in for Claude Code, which tells its version and window and nothing else."""

import json
import multiprocessing
import os
import signal
import time
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inrun.advice.setup import level_in_force
from inrun.advice.setup.carrying_out import Plan
from inrun.advice.setup.forecast import Forecast
from inrun.advice.setup.published import PUBLISHED
from inrun.cli.app import app
from inrun.edits import disk
from inrun.errors import InrunError
from inrun.hosts import host_named
from inrun.hosts.checks import Check, State
from inrun.install import service
from inrun.server_client import ask
from inrun.settings import Folders, Level, Options
from tests.cli.test_tune import OLD_SETTINGS, install, session
from tests.support.histories import DAY, NOON, listed
from tests.support.server import Server
from tests.support.settings import write_settings
from tests.support.start_script import start_by_script
from tests.support.tmux import Tmux

YESTERDAY = time.time() - DAY - NOON


@pytest.fixture(autouse=True)
def claude_settings(sandbox, monkeypatch):
    """The stand-in cannot be proved on; tests/real/test_setup.py does that."""
    proved = [Check("claude-code", "fold", State.PASS, "It folds.")]
    monkeypatch.setattr("inrun.proof.verify.run_checks", lambda *_: proved)
    install(sandbox, "claude", "2.1.358")
    return sandbox.write(sandbox.home / ".claude/settings.json", OLD_SETTINGS)


@pytest.fixture
def long_sessions():
    """With pauses that a five-minute cache does not outlast."""
    for name in "ab":
        session(name, gap=400, start=YESTERDAY)


def inrun(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def setup(*args):
    return json.loads(inrun("setup", "--json", *args).stdout)


def users_files():
    home, own = Path.home(), Folders.of_user().data
    return {f: f.read_bytes() for f in home.rglob("*") if f.is_file() and not f.is_relative_to(own)}


def server():
    return ask(Folders.of_user(), "GET", "/status")


def plan_for(level):
    folders, hosts, entries = Folders.of_user(), [host_named("claude-code")], listed()
    return Plan(folders, hosts, Forecast(folders, hosts, entries, entries, Options()).offer(level, False))


def test_it_shows_each_level_on_the_last_30_days_and_changes_nothing_unasked(long_sessions):
    session("old", start=YESTERDAY - 31 * DAY)
    before = users_files()

    report = setup("--dry-run", "--level", "max")
    lossless, _, most = report["levels"]
    assert report["history"]["sessions"] == 2
    assert [each["setting"] for each in lossless["settings"]] == ["promptCacheTtl"]
    assert [each["setting"] for each in most["settings"]] == ["promptCacheTtl", "autoCompactWindow"]
    assert (
        0 < lossless["cautious"]["saved_pct"] < most["cautious"]["saved_pct"] < most["at_best"]["saved_pct"]
    )
    assert most["cautious"]["saved_usd"] == pytest.approx(
        report["history"]["usd"] * most["cautious"]["saved_pct"] / 100, rel=0.02
    )
    assert sum('+\t"autoCompactWindow": 200000' in diff for diff in report["diffs"]) == 1

    shown = inrun("setup", "--dry-run").stdout.partition("\n--- ")[0]
    assert f"* {report['suggested']}" in shown
    assert "is not measured" in " ".join(shown.split())
    assert max(map(len, shown.splitlines())) <= 80
    with pytest.raises(InrunError, match="add --yes"):
        inrun("setup", "--level", "max")
    assert (users_files(), server()) == (before, None)


def test_the_gentlest_level_is_marked_where_the_others_add_little():
    session(requests=30, growth=500, gap=400, start=YESTERDAY)
    assert setup("--dry-run")["suggested"] == "lossless"


def test_with_no_history_it_gives_the_published_figures():
    session(start=YESTERDAY - 40 * DAY)
    shown = " ".join(inrun("setup", "--dry-run").stdout.split())
    assert "There is no history from the last 30 days" in shown
    assert "`--since` replays older" in shown
    assert "{:.1f}% to {:.1f}%".format(*PUBLISHED["claude-code"]["max"]) in shown
    assert setup("--dry-run", "--since", "60d")["history"]["sessions"] == 1


def test_the_readme_gives_the_published_figures():
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    for level in Level:
        row = next(line for line in readme.splitlines() if line.startswith(f"| `{level}`"))
        for cautious, at_best in (own[level] for own in PUBLISHED.values()):
            assert f"{cautious:.0f} to {at_best:.0f}%" in row or f"| {cautious:.0f}% |" in row


def test_levels_go_up_and_down_and_uninstall_gives_every_byte_back(long_sessions, claude_settings):
    write_settings("# Mine\ntrim = true\n")
    before, folders = users_files(), Folders.of_user()

    first = setup("--yes")
    at_lossless = users_files()
    assert (first["level"], first["result"], level_in_force(folders)) == ("lossless", "pass", "lossless")
    assert server()["optimize"]
    assert not (server()["levers"]["trim"] or server()["levers"]["trim_all"] or server()["keep_warm"])
    assert json.loads(claude_settings.read_text())["promptCacheTtl"] == "1h"

    setup("--yes", "--level", "max")
    assert json.loads(claude_settings.read_text())["autoCompactWindow"] == 200_000
    pid, again = server()["pid"], setup("--yes")
    assert (again["level"], again["files"], server()["pid"]) == ("max", [], pid)
    assert server()["levers"]["trim_all"]
    # Still against no set-up at all.
    assert [each["cautious"] for each in again["levels"]] == [each["cautious"] for each in first["levels"]]

    down = setup("--yes", "--level", "lossless")
    assert [each["setting"] for each in down["taken_back"]] == ["autoCompactWindow"]
    assert claude_settings.read_bytes() == at_lossless[claude_settings]
    assert not server()["levers"]["trim_all"]

    inrun("uninstall")
    assert (users_files(), server(), level_in_force(folders)) == (before, None, None)


def test_a_window_stays_at_max_although_newer_history_never_reaches_it(long_sessions):
    plan_for(Level.MAX).carry_out()
    for file in Path.home().glob(".claude/projects/*/*.jsonl"):
        file.unlink()
    Folders.of_user().history.unlink()
    session("c", requests=30, gap=400, hourly=True, start=YESTERDAY)
    assert plan_for(Level.MAX).previews() == []


def test_a_cache_life_that_has_come_to_lose_money_is_taken_back(long_sessions, claude_settings):
    plan_for(Level.LOSSLESS).carry_out()
    for name in "ab":
        session(name, hourly=True, start=YESTERDAY)
    Folders.of_user().history.unlink()
    plan_for(Level.LOSSLESS).carry_out()
    assert json.loads(claude_settings.read_text()).get("promptCacheTtl") != "1h"


def test_what_the_user_chose_stays(long_sessions, claude_settings):
    inrun("tune", "--apply", "--only", "window")
    start_by_script("--optimize", "--trim-all", "--working-set=off")
    report = setup("--yes", "--level", "lossless")

    assert (report["in_force"], report["left_by_tune"][0]["setting"]) == ("balanced", "autoCompactWindow")
    assert "autoCompactWindow" in claude_settings.read_text()
    assert service.arguments_of(service.SCRIPT) == ["--working-set=off"]
    assert not server()["levers"]["trim_all"]


def test_a_server_that_was_started_by_hand_is_replaced(sandbox):
    by_hand = Server(sandbox, "--optimize", "--trim-all").process
    report = setup("--yes")
    assert (report["level"], report["server"]["replaced_pid"]) == ("balanced", by_hand.pid)
    assert (by_hand.wait(), server()["pid"]) == (0, service.SCRIPT.pid())


def test_a_file_that_cannot_be_changed_stops_it_all(sandbox, claude_settings, monkeypatch):
    (sandbox.home / ".config/opencode").mkdir(parents=True)
    claude_settings.write_text("{oops")
    before = users_files()
    with pytest.raises(InrunError, match=r"settings\.json is not valid JSON"):
        inrun("setup", "--yes")
    monkeypatch.setenv("INRUN_TRIM_ALL", "1")
    with pytest.raises(InrunError, match="INRUN_TRIM_ALL would override"):
        inrun("setup", "--yes", "--level", "lossless", "--host", "opencode")
    assert (users_files(), server()) == (before, None)


@pytest.mark.parametrize("earlier", [None, "lossless"])
def test_a_server_that_does_not_start_leaves_all_as_it_was(long_sessions, monkeypatch, earlier):
    if earlier:
        setup("--yes", "--level", earlier)
    before, starts, real_start = users_files(), count(), service.start

    def start(*arguments):
        if next(starts) == 0:
            raise InrunError("No room.")
        return real_start(*arguments)

    monkeypatch.setattr(service, "start", start)
    with pytest.raises(InrunError, match="No room"):
        setup("--yes", "--level", "max")
    assert users_files() == before
    assert (level_in_force(Folders.of_user(), server()), bool(server())) == (earlier, bool(earlier))
    assert service.SCRIPT.file.exists() == bool(earlier)


def test_uninstall_gives_every_byte_back_wherever_it_was_killed(long_sessions, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(service, "start", lambda *_: os._exit(0))
    write_settings("port = 0\n")
    before, plan, replace = users_files(), plan_for(Level.MAX), disk.replace

    def killed_after(writes):
        made = count(1)
        disk.replace = lambda *a, **k: (replace(*a, **k), next(made) == writes and os._exit(9))
        plan.carry_out()

    # The files of the mod come first, and are all alike.
    for writes in (1, 2, 3, *range(34, 1000)):
        (child := multiprocessing.get_context("fork").Process(target=killed_after, args=[writes])).start()
        child.join()
        inrun("uninstall")
        assert users_files() == before, writes
        if child.exitcode != 9:
            break
    assert (child.exitcode, writes > 40) == (0, True)


def test_ctrl_c_while_the_server_starts_waits_for_it_and_then_takes_all_back(monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A run in the background ignores it.
    before, real_start, started = users_files(), service.start, []

    def start(*arguments):
        signal.raise_signal(signal.SIGINT)
        started.append(real_start(*arguments))
        return started[0]

    monkeypatch.setattr(service, "start", start)
    assert "was not made" in inrun("setup", "--yes").stderr
    assert (len(started), users_files(), server()) == (1, before, None)


def test_a_dry_run_names_the_hooks_and_shows_the_users_files():
    shown = inrun("setup", "--dry-run", "--level", "Max").stdout
    assert "register.js" in shown
    assert "+trim_all = true" in shown
    assert len(shown.splitlines()) < 500


def test_with_only_codex_nothing_is_claimed_or_missed(sandbox, claude_settings):
    (sandbox.bin / "claude").unlink()
    claude_settings.unlink()
    claude_settings.parent.rmdir()
    install(sandbox, "codex", "0.177.3")
    shown = " ".join((inrun("setup", "--yes").stdout + inrun("status").stdout).split())
    assert "nothing to prove" in shown
    assert "`inrun service start` starts it again" in shown
    assert "inrun verify" not in shown
    assert "No tool is deferred" not in shown


def test_stale_hooks_are_counted_and_their_fix_reaches_a_host_that_is_not_chosen(sandbox):
    setup("--yes")
    for file in sandbox.home.glob(".claude/skills/inrun/hooks/*.js"):
        file.unlink()
    write_settings('host = "opencode"\n')
    [problem] = [p for p in json.loads(inrun("status", "--json").stdout)["attention"] if p["kind"] == "hooks"]
    assert problem["what"].count("is missing") == 1
    assert "more files" in problem["what"]
    assert "--host all" in problem["fix"]


def test_an_old_claude_code_gets_the_wrapper_on_path(sandbox):
    install(sandbox, "claude", "2.1.312")
    shown = inrun("setup", "--yes").stdout
    assert "inrun/bin" in (sandbox.home / ".bashrc").read_text()
    assert "terms of service" in " ".join(shown.split())
    assert "Open a new terminal" in shown


def test_with_no_agent_it_says_how_to_get_one(sandbox, claude_settings):
    (sandbox.bin / "claude").unlink()
    claude_settings.unlink()
    claude_settings.parent.rmdir()
    with pytest.raises(InrunError, match=r"Found no .*\n  npm install"):
        inrun("setup", "--yes")


def test_in_a_terminal_it_asks_once_and_apart_about_pings(sandbox):
    for name in "abcdef":
        session(
            name, requests=25, growth=100, start=YESTERDAY - DAY * (ord(name) - 96), gap=4000, hourly=True
        )
    terminal = Tmux(sandbox, {}, "sh", "-c", "inrun setup; echo ended $?; read x")
    terminal.wait_for("Which level")
    terminal.enter("sideways")
    terminal.wait_for("is not one of them")
    terminal.press("Enter")
    terminal.wait_for("Keep caches warm? [y/N]")
    assert server() is None
    terminal.enter("yes")
    terminal.wait_for("`lossless` is on, with --keep-warm")
    assert server()["keep_warm"]
