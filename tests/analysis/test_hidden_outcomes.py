"""Outcomes that the exit status, the order of records or the next call's sort does not show."""

import pytest

from inrun.advice.rules import advice_for
from inrun.analysis.handoff import facts_of, handoff_of
from inrun.analysis.score import score_of
from inrun.hosts.claude.history import read_session
from inrun.hosts.opencode.calls import tool_call
from inrun.trace import ToolCall
from tests.analysis import test_score
from tests.analysis.test_failures import outcomes
from tests.analysis.test_handoff import Talk
from tests.support.histories import answer, transcript, user
from tests.support.rollouts import exited
from tests.support.sessions import dearly_priced


def patch(talk, **state):
    text = "*** Begin Patch\n*** Update File: a.py\n@@\n*** Update File: b.py\n@@\n"
    call = tool_call("c", "apply_patch", {"input": {"patchText": text}, **state}, "/p", 0)
    return talk.call(call.tool, call.kind, call.target, state=call.state, changes=call.changes)


def test_a_result_that_was_written_before_its_call_is_kept():
    result = {"type": "tool_result", "tool_use_id": "t", "content": "Exit code 2", "is_error": True}
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}
    path = transcript("a", user(), user([result], 2), answer("m", content=[use]))
    [call] = read_session("a", [path]).each(ToolCall)
    assert (call.state, call.exit_code) == ("failed", 2)


@pytest.mark.parametrize(
    ("command", "output", "fails"),
    [
        ("go build ./... 2>&1 | head", "# a\na/b.go:3:8: undefined: x", True),
        ("go vet ./... 2>&1 | head", "vet: a_test.go:5:3: unknown field", True),
        ("go test ./... 2>&1 | grep '^#'", "# a/b [a/b.test]", True),
        ("make 2>&1 | tail", "a.c:1:2: error: expected ';'", True),
        ("gradle build | tail", "A.java:1: error: cannot find symbol", True),
        ("cargo build 2>&1 | head", "error[E0425]: cannot find value", True),
        ("tsc | head", "error TS5058: no such path", True),
        ("make 2>&1 | tail", "a.c:1:2: warning: unused variable", False),
        ("go test ./... | tail", "a.go:1:2: a logged error\nok  \ta\t1s", False),
    ],
)
def test_a_compilers_error_behind_a_pipe_is_a_failure(command, output, fails):
    assert outcomes(Talk().prints(command, output)) == ["open"] * fails


def test_a_build_amid_other_steps_is_fixed_by_a_later_build():
    talk = Talk().prints("git stash && go build ./...; S=$?; git stash pop; exit $S", "a.go:1:2: no x", 1)
    assert outcomes(talk.run("go build ./...")) == ["fixed"]


@pytest.mark.parametrize(
    ("said", "outcome"), [("vet: a.go:1:2: no x", "fixed"), ("a.go:1:2: copies lock", "open")]
)
def test_passing_go_tests_fix_what_did_not_compile_but_no_finding_of_vet(said, outcome):
    assert outcomes(Talk().prints("go vet ./... | head", said).run("go test ./...")) == [outcome]


def test_a_failed_patch_is_redone_by_one_that_changes_its_file():
    talk = patch(Talk(), status="error", error="Failed to find lines in /p/b.py")
    assert talk.calls[0].target == "/p/b.py"
    files = [{"filePath": "a.py", "type": "delete"}, {"filePath": "b.py"}]
    assert outcomes(patch(talk, status="completed", metadata={"files": files})) == ["redone"]
    assert talk.section("Files") == "- `b.py`: 1 edit\n- `a.py`: deleted"


@pytest.mark.parametrize(("text", "outcome"), [("x", "redone"), ("z", "open")])
def test_the_same_edit_in_the_right_folder_redoes_a_mistyped_one(text, outcome):
    talk = Talk().call("Edit", "edit", "/q/a.py", state="failed", input={"new": "x"})
    assert outcomes(talk.call("Edit", "edit", "/p/a.py", input={"new": text})) == [outcome]


def test_a_longer_line_redoes_its_step_and_a_command_a_missing_skill():
    talk = Talk().call("Skill", "instructions", "commit", state="failed").run("git add b", exit_code=1)
    assert outcomes(talk.run("git add a && git commit -m x")) == ["redone", "redone"]


@pytest.mark.parametrize(("listed", "outcome"), [("+ left@1.0", "redone"), ("+ other@1.0", "open")])
def test_an_install_redoes_one_whose_package_it_lists(listed, outcome):
    talk = Talk().prints("bun add left", "bun add v1\nResolving\nResolved\nfailed linking left", 1)
    assert "(`failed linking left`)" in talk.section("Commands")
    assert outcomes(talk.user().prints("bun install", listed)) == [outcome]


@pytest.mark.parametrize("silence", ["Exit code 1", exited("", 1), "(no output)\nExited with code 1"])
def test_a_search_without_a_match_is_no_failure(silence):
    assert outcomes(Talk().prints("cd a && git show | /usr/bin/grep x", silence, 1)) == []
    assert outcomes(Talk().prints("git show z | grep x", "fatal: bad revision", 1)) == ["open"]


def test_a_next_try_does_not_cross_a_prompt():
    assert outcomes(Talk().run("git push a", exit_code=1).user().run("git push b")) == ["open"]


@pytest.mark.parametrize(
    ("url", "outcome"), [("a.test/b", "redone"), ("b.test/x/left", "redone"), ("b.test/docs", "open")]
)
def test_a_fetch_is_redone_at_its_site_or_on_its_subject(url, outcome):
    talk = Talk().call("WebFetch", "fetch", "https://a.test/docs/left", state="failed")
    assert outcomes(talk.call("WebFetch", "fetch", f"https://{url}")) == [outcome]


def test_an_abandoned_build_of_a_dependency_is_no_blocker():
    talk = Talk().run("cd /p/node_modules/a && bun run build", exit_code=1).answer()
    assert facts_of(talk.session()).blockers
    assert talk.edit().answer().section("Blockers") == "None seen."
    assert "node_modules" not in talk.section("Next safe action")


def test_lists_that_are_cut_say_so():
    todos = [{"content": f"step {number}", "status": "pending"} for number in range(7)]
    talk = Talk().uses("TodoWrite", {"todos": todos}, "ok")
    for number in range(6):
        talk.prints("git commit -m x", f"[main 1a2b3c{number}] x")
    page = handoff_of(talk.session())
    assert "- 3 more on its to-do list" in page
    assert "`1a2b3c4 x` and 3 more" in page


def test_a_subagents_commits_that_are_cut_say_so():
    report = "Committed " + " ".join(f"1a2b3c{number}" for number in range(6))
    talk = Talk().delegate(Talk("child"), result=report)
    session = talk.session()
    del session.agents[1:]
    assert "`1a2b3c5` and 3 more" in handoff_of(session)


def test_a_refused_check_has_no_outcome():
    talk = Talk().call("Bash", "command", "pytest", state="stopped").edit().answer()
    assert talk.section("Commands") == "- Refused or stopped, so it has no outcome: `pytest`"
    assert "last run" not in talk.section("Next safe action")


@pytest.mark.parametrize(("command", "left"), [("git status --short", 2), ("git status -s | head -2", 3)])
def test_a_whole_status_says_which_edits_are_uncommitted(command, left):
    talk = Talk().edit().edit("/p/b.py").edit("/p/new/c.py").prints(command, " M b.py\n?? new/")
    assert facts_of(talk.session()).repository.edited_count == left


@pytest.mark.parametrize(("lines", "is_advised"), [(540, False), (900, True)])
def test_reading_a_little_too_far_gets_no_advice(lines, is_advised):
    talk = test_score.edit(test_score.read(test_score.start(), 1, lines), 100)
    test_score.edit(talk, 300)
    for _ in range(30):
        talk.answer()
    score = score_of(talk.session(), dearly_priced)
    assert score.metrics["read_amplification"].warns
    assert any(each.metric == "read_amplification" for each in advice_for(score)) == is_advised
