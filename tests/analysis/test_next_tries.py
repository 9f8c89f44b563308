"""Calls that look like failures and are none, and later calls that look like remedies and are none."""

import pytest

from inrun.analysis.failures import failures_of
from tests.analysis.test_failures import events, outcomes
from tests.analysis.test_handoff import Talk

UP = 'Listening on :3000\nerror: script "start" was terminated by signal SIGTERM'
CREDO = "7 mods/funs, found no issues."


def timed_out(talk, output, command="bun run start", limit=4000):
    result = f"{output}\nterminated command after exceeding timeout {limit} ms"
    return talk.call("Bash", "command", command, result=result, state="failed", input={"timeout": limit})


def test_a_server_that_ran_until_its_short_timeout_started_and_fixes_its_crashes():
    talk = timed_out(Talk().prints("bun run start", "TypeError: x", 1).edit(), UP).answer()
    [crash] = failures_of(talk.session())
    assert (crash.outcome, crash.fixes) == ("fixed", [talk.calls[1]])
    assert talk.section("Commands").startswith("- Started: `bun run start`")
    assert outcomes(Talk().prints("timeout 3 node app.js", "Listening on :80", 124)) == []


@pytest.mark.parametrize(
    ("output", "command", "limit"),
    [
        ("Loading", "bun run start", 4000),
        (UP, "bun run start", 120_000),
        (UP, "bun test", 4000),
        ("Listening\nTypeError: x", "bun run start", 4000),
        ("Error listening on :80", "bun run start", 4000),
    ],
)
def test_other_timeouts_are_failures(output, command, limit):
    assert outcomes(timed_out(Talk(), output, command, limit)) == ["open"]


@pytest.mark.parametrize(
    "bypass", ["git commit -m y --no-verify", "git commit -nm y", "HUSKY=0 git commit -m y"]
)
def test_a_bypassed_hook_stays_open_until_a_commit_passes_it(bypass):
    talk = Talk().prints("git commit -m x", "3 fail", 1).run(bypass).run("a").run("b").run("c").answer()
    assert outcomes(talk) == ["open"]
    assert "the hook was then bypassed" in talk.section("Commands")
    assert outcomes(talk.edit().run("git commit -m z")) == ["fixed"]
    assert outcomes(Talk().prints("git commit -m x", "fatal: index.lock exists", 128).run(bypass)) == [
        "redone"
    ]


def test_a_check_that_could_not_start_behind_a_pipe_is_a_slip():
    talk = Talk().prints("rtk bun run test | head -100", "error: unrecognized subcommand 'bun'")
    assert outcomes(talk.prints("bun run test | tail", " 2 fail")) == ["redone", "open"]


@pytest.mark.parametrize(
    ("failed", "exit_code", "later", "outcome"),
    [
        ("source a.sh && make_id", 1, "bash -c 'source a.sh; x=$(make_id)'", "redone"),
        ("source a.sh && make_id", 1, "bash -c 'other'", "open"),
        ("report | python3 -c x", 127, "report | awk x", "redone"),
        ("report | python3 -c x", 127, "other | awk x", "open"),
    ],
)
def test_a_command_is_redone_in_another_way(failed, exit_code, later, outcome):
    assert outcomes(Talk().prints(failed, "no", exit_code).run(later)) == [outcome]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [("awk x /tmp/o", "redone"), ("report | grep x", "redone"), ("other | grep x", "open")],
)
def test_a_file_too_large_to_read_is_redone_by_filtering_it_or_its_source(later, outcome):
    talk = Talk().run("report | tee /tmp/o").call("Read", "read", "/tmp/o", state="failed")
    assert outcomes(talk.run(later)) == [outcome]


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("mix format --check-formatted; mix credo --strict | tail -5", CREDO, "passed"),
        ("mix format --check-formatted; mix credo | tail", f"** (Mix) mix format failed\n{CREDO}", "failed"),
        ("mix dialyzer | tail", "Total errors: 0\ndone (passed successfully)", "passed"),
        ("mix dialyzer | tail", "Halting VM with exit status 2", "failed"),
        ("mix test | tail", "** (Mix) Could not start application", "failed"),
        ("go test ./... | head -100", "ok  \ta\t1s", "passed"),
        ("go test ./... | head", "ok  \ta\t1s\n" * 10, "unknown"),
        ("go test ./... | head -100 | tail -1", "ok  \ta\t1s", "unknown"),
    ],
)
def test_what_the_output_shows_behind_a_pipe(command, output, outcome):
    assert events(Talk().prints(command, output))[-1]["outcome"] == outcome


def test_a_cause_is_not_quoted_source_code():
    refusal = "<tool_use_error>String to replace not found.\nString: error -> 1</tool_use_error>"
    talk = Talk().call("Edit", "edit", "/p/a.ex", state="failed", result=refusal)
    talk.prints("git commit -m x", "lib/a.ex:5:1:pattern_match\nType:\n:error", 1)
    causes = [setback.cause for setback in failures_of(talk.session())]
    assert causes == ["String to replace not found.", "lib/a.ex:5:1:pattern_match"]


@pytest.mark.parametrize(("text", "outcome"), [("a", "redone"), ("b", "open")])
def test_a_much_later_edit_redoes_only_the_same_change(text, outcome):
    talk = Talk().call("Edit", "edit", "/p/a.py", state="failed", input={"file": "/p/a.py", "new": "a"})
    for _ in range(5):
        talk.edit("/p/b.py")
    talk.wait(6000).call("Edit", "edit", "/p/a.py", input={"file": "/p/a.py", "new": text})
    assert outcomes(talk) == [outcome]


def test_restoring_a_file_does_not_redo_a_write():
    talk = (
        Talk().call("Write", "write", "/p/a.md", state="failed").run("git checkout main -- a.md && cat a.md")
    )
    [setback] = failures_of(talk.call("Write", "write", "/p/a.md").session())
    assert setback.passed is talk.calls[-1]


@pytest.mark.parametrize(("said", "outcome"), [("All checks passed!", "fixed"), ("Found 1 error.", "open")])
def test_a_linter_can_pass_in_a_hook_that_fails_on_a_later_task(said, outcome):
    talk = Talk().prints("bun run lint", "$ ruff check\nFound 1 error.", 1)
    talk.prints("git commit -m x", f"$ ruff check\n{said}\n$ tsc\na.ts(1,1): error TS1", 1)
    assert outcomes(talk) == [outcome, "open"]


def test_tests_do_not_crowd_the_linter_out_of_a_handoff():
    talk = Talk().run("golangci-lint run ./a/...")
    for package in "abcdefgh":
        talk.run(f"go test ./{package}")
    assert "Passed: `golangci-lint run ./a/...`" in talk.section("Commands")


def test_a_later_run_of_unknown_outcome_is_not_denied():
    talk = Talk().run("pytest").edit().prints("pytest | grep x", "x").answer()
    assert (
        talk.section("Commands")
        == "- inrun could not tell how it ended: `pytest` (it had passed before some edits)"
    )
    talk = Talk().run("pytest a.py", exit_code=1).edit().prints("pytest | grep x", "x").answer()
    assert "failed" in talk.section("Blockers")
    assert "not run again" not in talk.section("Blockers")
