import pytest
from markdown_it import MarkdownIt

from inrun.analysis.handoff import facts_of, handoff_of
from inrun.history import catalog, load
from inrun.hosts.claude.calls import finish_call, started_call
from inrun.settings import Folders
from inrun.trace import Agent, Failure, FileChange, PatchHunk, Session
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import answer, transcript, user
from tests.support.server import inrun, inrun_json
from tests.support.sessions import Conversation

SECRET = "ghp_" + "a1B2" * 9


class Talk(Conversation):
    def edit(self, path="/p/a.py"):
        return self.call("Edit", "edit", path, changes=(FileChange(path, (PatchHunk(1, ["-a", "+b"]),)),))

    def prints(self, command, result, exit_code=0):
        state = "failed" if exit_code else "ok"
        return self.call("Bash", "command", command, result=result, exit_code=exit_code, state=state)

    def uses(self, tool, tool_input, result, failed=False):
        call = started_call(f"call-{self.now}", tool, tool_input, "/p", 0, self.answer("").now)
        self.agent.moments.append(finish_call(call, result, None, failed))
        return self

    def section(self, heading):
        return (
            handoff_of(self.session()).split(f"## {heading}")[1].split("\n\n", 1)[1].split("\n## ")[0].strip()
        )


def test_the_objective_is_the_first_real_request_and_later_ones_follow():
    talk = (
        Talk()
        .user("<reminder>", typed=False)
        .user("hi")
        .user("Fix login")
        .user("yes please")
        .user("Add docs")
    )
    assert talk.section("Objective") == "The user asked: `Fix login`\n\nThen:\n\n- `Add docs`"


def test_a_slash_command_is_explained_by_its_template():
    template = "Base directory for this skill: /s\n\n# Changelog\n\nWrite an entry.\n\n## Steps\n\nMany"
    objective = Talk().user("/changelog 1.2").user(template, typed=False).section("Objective")
    assert objective == "The user ran: `/changelog 1.2 (Changelog. Write an entry.)`"


def test_a_command_that_the_host_expanded_keeps_its_arguments():
    prompt = "# Implement\n\nRuns a plan.\n\n" + "A rule.\n\n" * 200 + "@plans/login.md"
    assert "`Implement. Runs a plan. … @plans/login.md`" in Talk().user(prompt).section("Objective")


def test_a_pasted_plan_gives_its_title_and_context():
    talk = Talk().user("Implement the following plan:\n\n# Tree view\n\n## Context\n\nThe list is flat.")
    assert talk.section("Objective") == "To implement a plan: `Tree view. The list is flat.`"


def test_a_continued_session_takes_its_objective_from_the_summary_and_says_so():
    summary = (
        "This session is being continued from a previous conversation.\nAnalysis: much\n"
        "1. **Primary Request and Intent:**\n  Port the parser.\n\n2. **Key Technical Concepts:**\n  Rust"
    )
    objective = Talk().user(summary, typed=False).user("continue").section("Objective")
    assert objective.endswith("The agent's own summary of it says: `Port the parser.`")


def test_a_request_that_was_rewound_is_not_the_objective():
    assert "Delete" not in Talk().user("Delete it").run("ls").rewind().user("Keep it").section("Objective")


def test_a_test_that_failed_and_then_passed_is_listed_as_passed_however_it_was_piped():
    talk = Talk().run("pytest", exit_code=1).edit().prints("pytest 2>&1 | tail", "3 passed in 1s").answer()
    assert talk.section("Commands") == "- Passed: `pytest` (after 1 failure)"
    assert talk.section("Blockers") == "None seen."


def test_a_failure_behind_a_pipe_blocks_whatever_the_agent_claims():
    talk = Talk().run("pytest").prints("pytest | tail", "FAILED test_a\n1 failed in 1s").answer("All pass.")
    assert talk.section("Blockers") == "- `pytest` failed: `FAILED test_a`"
    assert talk.section("Claimed by the agent, not verified") == "- Its last words: `All pass.`"
    assert talk.section("Next safe action").startswith("Run `pytest` again")


@pytest.mark.parametrize(
    ("failed", "passed", "blocks"),
    [
        ("pytest tests/a.py -k x", "pytest", False),
        ("go test ./a/b", "go test ./a/...", False),
        ("rtk bun run test", "bun run test", False),
        ("pytest", "pytest tests/a.py", True),
        ("go test ./a", "go test ./b", True),
        ("npm run test:e2e", "npm run test", True),
        ("mix credo --strict", "mix credo", True),
        ("pytest tests/a.py", "ruff check", True),
    ],
)
def test_only_a_later_pass_that_covers_a_failure_clears_it(failed, passed, blocks):
    assert bool(facts_of(Talk().run(failed, exit_code=1).run(passed).answer().session()).blockers) == blocks


def test_tests_that_pass_in_a_commit_hook_clear_an_earlier_failure():
    talk = Talk().run("bun test", exit_code=1).prints("git commit -m x", " 12 pass\n 0 fail").answer()
    assert "Fixed: `bun test` (passed later in a commit hook)" in talk.section("Commands")
    assert talk.section("Blockers") == "None seen."


def test_a_pass_from_before_the_last_edit_is_to_be_run_again():
    talk = Talk().run("pytest").edit().answer()
    assert "1 file changed since" in talk.section("Commands")
    assert talk.section("Next safe action").startswith("Run `pytest`:")


def test_a_command_that_changes_things_is_never_the_next_action():
    assert "deploy" not in Talk().user().run("./deploy prod", exit_code=1).section("Next safe action")


def test_files_include_those_of_subagents():
    talk = Talk().read("/p/b.py", lines=["x"]).edit().delegate(Talk("child").edit())
    assert talk.section("Files") == "- `a.py`: 2 edits\n- Read: `b.py`"


def test_commits_are_those_that_git_reported():
    talk = Talk().edit().prints("git commit -m x", "[main 1a2b3c4] Fix it").answer("Committed 9999999.")
    assert talk.section("Observed").startswith(
        "- Branch: `main`\n- Last commit seen: `1a2b3c4 Fix it`, made in"
    )
    assert "whether to push" in talk.section("Next safe action")


def test_decisions_are_answers_approved_plans_and_reasons_for_refusing():
    talk = (
        Talk()
        .uses(
            "AskUserQuestion", {"questions": [{"question": "Which?"}]}, 'So: "Which?"="B". You can now go on.'
        )
        .uses("ExitPlanMode", {"plan": "# Tree view\nSteps"}, "User has approved your plan.")
        .uses("Bash", {"command": "rm x"}, "The user doesn't want to go on. So the user said:\nKeep it", True)
    )
    assert talk.section("Decisions").split("\n") == [
        "- `Which?` → `B`",
        "- `Plan: Tree view` → `Approved`",
        "- `Allow Bash rm x?` → `Refused: Keep it`",
    ]


def test_only_open_todos_are_listed():
    talk = Talk()
    for number in "12":
        talk.uses("TaskCreate", {"subject": f"Step {number}"}, f"Task #{number} created successfully")
    talk.uses("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated")
    assert facts_of(talk.session()).open_todos == ["Step 2"]
    talk.uses("TodoWrite", {"todos": [{"content": "Other", "status": "pending"}]}, "Done")
    assert facts_of(talk.session()).open_todos == ["Other"]


@pytest.mark.parametrize(
    ("failure", "blocker"),
    [
        (Failure(0, "API Error: 500"), "ended on an error: `API Error: 500`"),
        (Failure(0, "", True), "interrupted"),
    ],
)
def test_a_turn_that_was_broken_off_is_a_blocker(failure, blocker):
    talk = Talk().user("Fix it").run("ls")
    talk.agent.moments.append(failure)
    assert blocker in talk.section("Blockers")


def test_a_failed_subagent_blocks_until_the_work_goes_on_without_it():
    talk = Talk().user("Fix it").delegate(Talk("child"), "Survey", state="failed").answer()
    assert talk.section("Blockers") == "- The subagent `Survey` failed."
    assert talk.edit().answer().section("Blockers") == "None seen."


def everywhere(text):
    talk = Talk().user(text).edit(f"/p/{text}").prints(f"make {text}", text, 1).prints("pytest", text, 1)
    return talk.delegate(Talk("child"), text, state="failed").answer(text).session(title=text, id=text)


def test_text_from_the_session_never_becomes_markup():
    page = handoff_of(everywhere("`` x`\n\n# Next\n<img src=x> ![a](http://e) [b](c) {0} \x1b]0;t\x07 `"))
    blocks = MarkdownIt().parse(page)
    inline = {token.type for block in blocks for token in block.children or ()}
    assert inline <= {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(block.type == "heading_open" for block in blocks) == 9
    assert "\x1b" not in page


@pytest.mark.parametrize("padding", range(0, 520, 40))
def test_no_part_of_a_secret_survives_a_cut(padding):
    assert "ghp_" not in repr(facts_of(everywhere(f"{'x' * padding}/{SECRET}")))


@pytest.mark.parametrize("agents", [[], [Agent(id="main")]])
def test_an_empty_session_says_so(agents):
    assert "No request was recorded." in handoff_of(Session(id="s", host="opencode", agents=agents))


def test_the_command_prints_the_page_that_its_json_holds(sandbox):
    done = answer("m", content=[{"type": "text", "text": "Done"}])
    path = str(transcript("a", user("Fix [/tmp/x]"), done))
    handoff = inrun_json(sandbox, "handoff", path)
    assert handoff["objective"]["text"] == "Fix [/tmp/x]"
    assert inrun(sandbox, "handoff", path).stdout == handoff["markdown"]


def test_every_real_session_gets_one_page_with_an_objective(corpus):  # noqa: F811
    for session in map(load, catalog(Folders.of_user(), corpus)):
        objective = facts_of(session).objective.text
        assert objective and not objective.startswith(
            ("<", "Caveat", "This session is", "Implement the following")
        )
        assert len(handoff_of(session)) < 5000


def test_a_read_that_reached_the_model_folded_is_a_read():
    result = "[inrun view ab12: only this view is shortened.]\n[inrun: skipped lines 1-120]"
    talk = Conversation().user().call("Read", "read", "/p/a.py", result=result, blind=True).answer()
    assert facts_of(talk.session()).files.read_count == 1
