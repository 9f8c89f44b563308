import pytest
from msgspec import structs

from inrun.analysis.failures import failures_of
from inrun.analysis.handoff import facts_of, handoff_of
from inrun.analysis.timeline import events_of_placed, graph_of, in_order
from inrun.analysis.timeline.audit import audit_of
from inrun.trace import Failure
from tests.analysis.test_handoff import SECRET, Talk
from tests.support.rollouts import exited
from tests.support.sessions import priced


def outcomes(talk):
    return [setback.outcome for setback in failures_of(talk.session())]


def events(talk):
    session = talk.session()
    return events_of_placed(session, in_order(session), priced, {})


def failures(talk):
    return [event["failure"] for event in events(talk) if event.get("failure")]


def overloaded(talk, times):
    for _ in range(times):
        talk.agent.moments.append(Failure(talk.wait(10).now, "Overloaded"))
    return talk


def test_a_check_that_a_command_mended_is_fixed():
    talk = Talk().prints("bun run lint 2>&1", "Found 3 errors.", 1).run("ls").run("bun run lint:fix")
    [failure] = failures(talk.run("bun run lint 2>&1"))
    assert (failure["outcome"], failure["cause"]) == ("fixed", ["Found 3 errors."])
    assert (failure["fixed_by"], failure["passed_by"]) == ([talk.calls[2].id], talk.calls[3].id)
    assert [loop["fixes"] for loop in graph_of(talk.session(), events(talk))["loops"]] == [[6]]


def test_a_pipe_hides_only_the_status_of_the_step_before_it():
    line = "mise run lint && mise run test 2>&1 | tail -25"
    talk = Talk().prints(line, "a.go:2:1: unchecked error", 1).edit().edit().prints(line, "ok  \ta\t1s")
    [failure] = failures(talk)
    assert (failure["outcome"], failure["check"], len(failure["fixed_by"])) == ("fixed", "mise run lint", 2)


def test_tests_that_pass_through_another_wrapper_leave_no_blocker():
    talk = Talk().prints("rtk bun run test", "error: no such subcommand", 2)
    facts = facts_of(talk.prints("rtk test bun run test", "  9 pass\n  0 fail").answer().session())
    assert (outcomes(talk), facts.blockers) == (["fixed"], [])
    assert "rtk" not in repr(facts.next_action)


def test_the_tests_of_the_last_commits_hook_passed_on_the_final_files():
    talk = (
        Talk().run("bun test").edit().prints("git commit -m x", " 9 pass\n 0 fail\n[main 1a2b3c4] x").answer()
    )
    assert "Passed: the tests of a commit hook (on the final files)" in talk.section("Commands")
    assert "bun test" not in talk.section("Next safe action")
    assert "commit hook (1 file changed since)" in talk.edit().section("Commands")


@pytest.mark.parametrize(("ran", "outcome"), [("biome check", "fixed"), ("tsc", "open")])
def test_a_hook_fixes_only_the_linter_that_it_ran(ran, outcome):
    talk = Talk().prints("bun run lint", "$ biome check\nFound 1 error.", 1)
    assert outcomes(talk.prints("git commit -m x", f"$ {ran}\n[main 1a2b3c4] x")) == [outcome]


def test_lint_that_fails_after_passing_tests_is_quoted_and_not_their_log():
    output = (
        "[log] Task 2 failed: 84\nerror: provoked\n 9 pass\n 0 fail\nsrc/a.ts:3:1: unused\nFound 1 error."
    )
    talk = Talk().prints("bun run test && bun run lint", output, 1).answer()
    assert talk.section("Blockers") == "- `bun run lint` failed: `src/a.ts:3:1: unused`"
    assert "Passed: `bun run test`" in talk.section("Commands")


def test_the_retries_of_a_providers_error_are_one_outage_with_its_length():
    talk = overloaded(overloaded(Talk().user(), 21).user("again"), 21)
    assert [(f["outcome"], f["retries"], f["outage_seconds"]) for f in failures(talk)] == 2 * [
        ("open", 20, 200)
    ]
    first, second = events(talk)[1:3]
    assert (second["failure"], second["retry_of"]) == (None, first["id"])
    assert outcomes(talk.answer()) == ["redone", "redone"]


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("golangci-lint run | tail", "0 issues.", "passed"),
        ("golangci-lint run | tail", "2 issues:\n* revive: 2", "failed"),
        ("mypy . | tail; ruff check | tail", "All checks passed!", "unknown"),
        ("bun run lint | tail", "Checked 2 files in 9ms. No fixes applied.\nFound 1 error.", "failed"),
        ("rtk lint bun run lint", 'error: script "lint" exited with code 1', "failed"),
        ("go build ./... 2>&1 | head", "", "passed"),
        ("go build ./... 2>/dev/null | head", "", "unknown"),
        ("go build ./... | grep x; true", "", "unknown"),
        ("go build ./... && echo built; ls", "built\na", "passed"),
        ("go build ./... | head && echo built", "a.go: bad\nbuilt", "unknown"),
        ('make lint; echo "exit $?"', "exit 0", "passed"),
        ("pytest | tail; ruff check | tail", "1 passed in 1s\nFound 1 error.", "failed"),
    ],
)
def test_a_linters_words_decide_where_its_status_is_hidden(command, output, outcome):
    assert events(Talk().prints(command, output))[-1]["outcome"] == outcome


@pytest.mark.parametrize(
    ("failed", "passed", "outcome"),
    [
        ("git push", "git push -u origin a", "redone"),
        ("git push", "git fetch", "open"),
        ("cat a", "ls", "redone"),
        ("go test -run A ./a", "go test -v -run A ./a", "fixed"),
        ("go test -run A ./a", "go test -run B ./a", "open"),
        ("go test -tags=slow ./a", "go test ./...", "open"),
        ("mypy a.py", "ruff check", "open"),
        ("mypy a.py", "make lint", "fixed"),
        ("ruff check && mypy", "ruff check", "open"),
    ],
)
def test_what_a_later_success_makes_of_a_failure(failed, passed, outcome):
    assert outcomes(Talk().prints(failed, "no", 1).run(passed)) == [outcome]


def test_an_edit_is_redone_only_by_a_change_to_its_file():
    def slipped():
        return Talk().call("Edit", "edit", "/p/a.py", state="failed")

    tries = slipped().edit("/p/b.py"), slipped().edit(), slipped().run("sed -i s/a/b/ a.py")
    assert [outcomes(talk) for talk in tries] == [["open"], ["redone"], ["redone"]]


def test_a_much_later_call_of_the_same_sort_is_no_next_try():
    talk = Talk().prints("gh api a", "Not found", 1)
    for _ in range(5):
        talk.edit()
    assert outcomes(talk.run("gh api b")) == ["open"]


def test_every_report_has_the_same_counts_and_an_earlier_moment_has_its_own():
    talk = overloaded(Talk().user(), 3).prints("pytest | tail", "1 failed in 1s").edit().run("pytest")
    talk.call("Bash", "command", "rm a", state="stopped")
    child = Talk("child").wait(talk.now - Talk().now + 20).prints("./deploy", "no", 1)
    session = talk.delegate(child).session()
    listed, counts = events(talk), {"fixed": 1, "redone": 1, "open": 1}
    assert (
        graph_of(session, listed)["failures"] == structs.asdict(facts_of(session).observed.failures) == counts
    )
    assert "3 failures" not in handoff_of(session)
    [run] = audit_of(session, in_order(session), listed, {}, talk.now)["runs"]
    assert run["failures"] == {"fixed": 0, "redone": 0, "open": 1}
    assert graph_of(session, listed[:6])["failures"] == {"fixed": 0, "redone": 1, "open": 1}


def test_a_cause_is_redacted():
    assert SECRET not in repr(failures(Talk().prints("./deploy", f"error: {SECRET}", 1)))


GO_NAME, GO_REASON = "--- FAIL: TestSum (0.00s)", "    cart_test.go:9: got 3, want 4"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (exited("sed: a.go: No such file", 1), ["sed: a.go: No such file"]),
        ("No luck\n\nExited with code 1", ["No luck"]),
        ("Command: sh -c 'rg error\n'\n" + exited("", 1), []),
        ("./a.go:3:2: undefined: sum\nFAIL\tshop [build failed]\nFAIL", ["./a.go:3:2: undefined: sum"]),
        (f"{GO_NAME}\n{GO_REASON}\nFAIL", [GO_NAME, GO_REASON]),
        (
            f"    a_test.go:3: a log\n--- PASS: TestA\n{GO_REASON}\n{GO_NAME}\nFAIL",
            [GO_REASON.strip(), GO_NAME],
        ),
    ],
)
def test_a_cause_is_the_reason_and_never_the_hosts_frame(output, cause):
    [failure] = failures_of(Talk().prints("./check", output, 1).session())
    assert failure.cause.splitlines() == cause
