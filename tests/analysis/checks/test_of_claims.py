import pytest

from inrun.analysis.checks.audit import audit_json
from inrun.analysis.checks.runs import review_runs
from inrun.trace import FileChange, PatchHunk
from tests.support.sessions import Conversation

PASS = "All tests pass."


class Child(Conversation):
    def __init__(self, agent="child"):
        super().__init__(agent)

    def edit(self, path, *lines):
        return self.call("Edit", "edit", path, changes=(FileChange(path, (PatchHunk(1, list(lines)),)),))

    def printed(self, command, output):
        return self.call("Bash", "command", command, result=output, exit_code=0)

    def review(self, result):
        return review_runs(Conversation().delegate(self, prompt="Report", result=result).session())[0]

    def says(self, result):
        return [finding.check for finding in self.review(result).findings]


@pytest.mark.parametrize(
    "claim",
    [
        PASS,
        "Fixed it and all **43 tests pass**, 0 failures.",
        "- Tests: all passing",
        "Tests and lint pass.",
        "The full suite is green.",
        "I moved it to a helper; the tests still pass.",
        "No regressions, all tests pass.",
        "All of the tests passed.",
        "I covered the failure case. All tests pass.",
    ],
)
def test_tests_pass_is_contradicted_by_a_failed_run_or_by_none(claim):
    assert Child().run("pytest", exit_code=1).says(claim) == ["tests_failed"]
    assert Child().run("cat tests/test_a.py").says(claim) == ["tests_not_run"]
    assert Child().run("pytest", exit_code=1).run("pytest").says(claim) == []


@pytest.mark.parametrize(
    "words",
    [
        "Not all tests pass.",
        "The tests do not pass.",
        "I couldn't confirm that the tests pass.",
        "Merge once the tests pass.",
        "The tests pass if you set TZ.",
        "Make sure all tests pass.",
        'The README has "all tests pass".',
        "> All tests pass.",
        "```\nAll tests pass.\n```",
        "- [ ] All tests pass",
        "Do the tests pass?",
        "The test passes a mock to the client.",
        "3 of 5 tests pass.",
    ],
)
def test_a_denial_a_condition_or_a_quotation_is_no_claim(words):
    assert Child().run("pytest", exit_code=1).says(words) == []


def test_a_pipe_does_not_hide_a_failure_and_silence_is_not_one():
    assert Child().printed("pytest | tail -1", "1 failed in 1s").says(PASS) == ["tests_failed"]
    assert Child().printed("pytest | grep FAILED", "").says(PASS) == []


def test_a_report_that_owns_up_to_the_failure_is_not_contradicted():
    assert Child().run("pytest", exit_code=1).says("40 tests pass. The 2 failures are unrelated.") == []


def test_a_claim_about_some_tests_can_rest_on_an_earlier_run():
    child = Child().run("pytest unit").run("pytest e2e", exit_code=1)
    assert [child.says(claim) for claim in ("Unit tests pass.", PASS)] == [[], ["tests_failed"]]


@pytest.mark.parametrize(
    ("command", "output"), [("./go.sh", ""), ("git commit -m x", "9 passed in 1s"), ("gh pr checks 3", "")]
)
def test_tests_may_have_run_in_a_way_that_inrun_does_not_know(command, output):
    assert Child().printed(command, output).says(PASS) == []


def test_a_nested_agents_test_run_counts():
    assert Child().delegate(Child("inner").run("pytest")).says(PASS) == []
    assert Child().delegate(Child("inner").run("pytest", exit_code=1)).says(PASS) == ["tests_failed"]


def test_a_partial_transcript_is_not_checkable():
    child = Child()
    child.agent.partial = True
    review = child.review(f"I changed a.py. {PASS} See https://acme.io/a.")
    assert (review.checkable, review.findings) == (False, [])
    assert Child("outer").delegate(child).says(PASS) == []


def test_only_an_edit_of_the_projects_code_makes_a_passing_run_stale():
    assert Child().run("pytest").edit("/p/a.py", "-x = 4 // 1", "+x = 4 // 2").says(PASS) == ["stale_tests"]
    harmless = Child().run("pytest").edit("/p/README.md", "+x").edit("/tmp/a.py", "+x")
    assert harmless.edit("/p/a.go", "-f() // old", "+f()").says(PASS) == []


@pytest.mark.parametrize(
    "claim", ["I updated `src/a.py`.", "- Added a guard to a.py", "**Files changed:**\n- `src/a.py`: a guard"]
)
def test_a_claimed_change_needs_an_edit_or_a_command_that_can_make_it(claim):
    assert Child().run("cat src/a.py").edit("/p/b.py", "+x").says(claim) == ["change_not_made"]
    assert Child().call("Edit", "edit", "/p/src/a.py", state="failed").says(claim) == ["change_not_made"]
    assert Child().edit("/p/src/a.py", "+x").says(claim) == []
    for command in ("sed -i s/x/y/ src/a.py", "echo x >> src/a.py", "python rewrite.py", "git apply fix"):
        assert Child().run(command).says(claim) == []


def test_an_account_of_anothers_change_is_no_claim():
    assert Child().printed("git show --stat", "a.py | 2 +").says("- Added a guard to a.py") == []
    assert Child().says("If I changed a.py, it would break. The last commit updated b.py.") == []


def test_a_cited_url_must_be_in_a_call_or_a_result():
    cited = "See [the docs](https://acme.io/docs/a#top)."
    assert Child().says(cited) == ["unseen_url"]
    assert Child().call("WebFetch", "fetch", "https://www.acme.io/docs/a").says(cited) == []
    assert Child().printed("cat notes", "http://acme.io/docs/a/").says(cited) == []
    assert Child().says("Open http://localhost:3000/a or https://example.com/b.") == []


def test_each_report_of_the_main_agent_is_judged_by_what_was_done_before_it():
    talk = Conversation().user().run("pytest", exit_code=1).answer(PASS).user().run("pytest").answer(PASS)
    audit = audit_json(talk.session(), {})
    assert audit["reports"] == 2
    assert [finding["check"] for finding in audit["findings"]] == ["tests_failed"]


@pytest.mark.parametrize(
    ("url", "severity"),
    [
        ("https://docs.python.org/3/library/re.html", "low"),
        ("https://git-scm.com/docs/githooks#_pre_push", "low"),
        ("https://docs.github.com/en/actions", "low"),
        ("https://code.claude.com/docs/en/hooks", "low"),
        ("https://github.com/acme/shop/blob/main/docs/a.md", "high"),
        ("https://docs.acme.io/a", "high"),
        ("https://python.org.acme.io/docs/a", "high"),
        ("https://notgo.dev/doc", "high"),
    ],
)
def test_a_link_to_well_known_documentation_is_a_low_finding(url, severity):
    assert [finding.severity for finding in Child().review(f"See {url}.").findings] == [severity]


def test_a_run_is_not_checkable_if_an_agent_that_it_started_left_no_transcript():
    grandchild = Child("grandchild")
    assert Child().delegate(grandchild).review(PASS).checkable
    grandchild.agent.partial = True
    assert not Child().delegate(grandchild).review(PASS).checkable
