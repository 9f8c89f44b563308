"""Where the work stands: in git, in the agent's words, and in what the user last chose."""

import pytest

from inrun.analysis.handoff import facts_of
from inrun.history import load
from inrun.trace import Failure, Prompt, Request
from tests.analysis.test_handoff import SECRET, Talk
from tests.support.histories import answer, listed, transcript, user

HEREDOC = "git commit -m \"$(cat <<'EOF'\nFix the cart\n\nIt was empty.\nEOF\n)\""
OPTIONS = "Two ways:\n\n1. Patch the parser\n2. **Replace** the parser\n\nWhich one?"
FILLER = "The parser now reads each field in turn. " * 60


def repository(talk):
    return facts_of(talk.session()).repository


def committed():
    return Talk().edit().prints("git commit -m x", "[main 1a2b3c4] Fix it")


@pytest.mark.parametrize(("noted", "branch"), [("topic", "topic"), ("HEAD", ""), (None, ""), (7, "")])
def test_the_branch_is_the_last_that_the_host_noted(noted, branch):
    transcript(
        "a",
        user(),
        answer("m", gitBranch="main" if isinstance(noted, str) else None),
        answer("n", 2, gitBranch=noted),
    )
    assert facts_of(load(listed()[0])).repository.branch == branch


def test_git_corrects_a_note_of_the_host_that_lags():
    talk = Talk().prints("git checkout -b topic", "Switched to a new branch 'topic'").answer()
    for request in talk.agent.each(Request):
        request.branch = "main"
    assert repository(talk).branch == "topic"


@pytest.mark.parametrize(
    "command", ["cd /tmp/x && git commit -m x", "git -C ../x commit", "cd $T; git commit"]
)
def test_another_repository_says_nothing_of_this_one(command):
    found = repository(Talk().edit().prints(command, "[other 1a2b3c4] Try"))
    assert (found.branch, found.last_commit, found.edited) == ("", "", ["a.py"])


@pytest.mark.parametrize(
    "command",
    [HEREDOC, f"rtk {HEREDOC}", "git commit -qm 'Fix the cart'", "git commit -qF - <<E\nFix the cart\nE"],
)
def test_a_quiet_commit_is_known_by_its_subject_and_a_later_log_gives_its_hash(command):
    talk = Talk().edit().prints(command, "")
    assert (repository(talk).last_commit, repository(talk).edited) == ("Fix the cart", [])
    found = repository(talk.prints("git log --oneline -2", "1a2b3c4 Fix the cart\n9999999 Older"))
    assert (found.last_commit, found.made_here) == ("1a2b3c4 Fix the cart", True)


def test_a_refused_commit_is_none_even_with_exit_0():
    found = repository(Talk().edit().prints(f"{HEREDOC} | tail", "pre-commit script failed"))
    assert (found.last_commit, found.edited) == ("", ["a.py"])


@pytest.mark.parametrize(
    ("command", "last"), [("git log --oneline -5", "9999999 Older"), ("git log --oneline other", "")]
)
def test_only_a_log_from_head_shows_the_last_commit(command, last):
    found = repository(Talk().prints(command, "9999999 Older"))
    assert (found.last_commit, found.made_here) == (last, False)


@pytest.mark.parametrize(
    ("command", "stands"),
    [
        ("git reset --hard HEAD~1", False),
        ("git pull", False),
        ("git checkout x", False),
        ("git reset HEAD a", True),
    ],
)
def test_the_last_commit_is_not_named_once_head_may_have_moved(command, stands):
    assert bool(repository(committed().prints(command, "")).last_commit) == stands


@pytest.mark.parametrize(
    ("result", "push"),
    [
        ("   9999999..1a2b3c4  main -> main", "seen"),
        (" * [new branch]      main -> main", "seen"),
        (" * [new branch]      logs -> logs", "unknown"),
        (" ! [rejected]        main -> main (fetch first)", "unknown"),
    ],
)
def test_a_push_is_one_that_git_reported(result, push):
    assert repository(committed().prints("git push | tail", result)).push == push


def test_only_edits_after_the_commit_are_uncommitted():
    assert "no commit seen since: `b.py`\n" in committed().edit("/p/b.py").section("Observed")


@pytest.mark.parametrize(
    "end",
    [
        "## Next steps\n\n1. Migrate the old rows\n2. Deploy",
        "You'll need to migrate the old rows.",
        "The import still fails on old rows.",
        "Shall I migrate the old rows?",
        "Which do you prefer?\n- Migrate the old rows\n- Drop them",
        "If you'd like, I can migrate the old rows.",
    ],
)
def test_what_the_agent_leaves_open_is_kept_and_comes_next(end):
    talk = committed().answer(f"Done.\n\n{FILLER}\n\n{end}")
    assert facts_of(talk.session()).claim.endswith(" ".join(end.split()))
    assert "old rows" in talk.section("Next safe action")


def test_the_end_of_one_long_paragraph_is_kept_without_half_a_secret():
    for padding in range(780, 860, 8):
        claim = facts_of(Talk().answer(f"{FILLER}{SECRET}/{'x' * padding} The end.").session()).claim
        assert claim.endswith("The end.") and "a1B2" not in claim


def test_a_brief_last_message_comes_with_the_account_before_it():
    talk = Talk().answer(f"{FILLER}One bug is left.").user("<notice>", typed=False).answer("An old task.")
    facts = facts_of(talk.session())
    assert facts.earlier_claim.endswith("One bug is left.") and facts.claim == "An old task."


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ("let's do 2", "2. **Replace** the parser"),
        ("2", "2. **Replace** the parser"),
        ("yes", " ".join(OPTIONS.split())),
        ("Add docs", ""),
    ],
)
def test_a_reply_comes_with_what_it_answers(reply, answers):
    objective = facts_of(Talk().user("Any ideas?").answer(OPTIONS).user(reply).answer().session()).objective
    assert (objective.later, objective.later_answers) == ((reply,), (answers,))


def test_a_number_that_two_lists_have_picks_neither():
    talk = Talk().user("hi").answer(f"1. Read\n2. Wrote\n\n{OPTIONS}").user("let's do 2")
    assert talk.section("Objective").endswith("the parser Which one?`")


def test_a_reply_to_something_outside_the_record_comes_with_how_the_agent_took_it():
    talk = Talk().user("let's do 2").answer("I'll replace the parser.")
    assert talk.section("Objective").endswith("The agent began with: `I'll replace the parser.`")


@pytest.mark.parametrize(("typed", "blocks"), [(True, True), (False, False)])
def test_an_interruption_after_a_finished_turn_blocks_only_if_the_user_had_asked_again(typed, blocks):
    talk = Talk().user("Fix it").edit().answer().user("commit", typed=typed)
    talk.agent.moments.append(Failure(0, "", True))
    assert bool(facts_of(talk.session()).blockers) == blocks


def test_edits_are_not_called_uncommitted_once_git_shows_a_commit_that_may_hold_them():
    assert committed().edit().prints("git log --oneline", "1a2b3c4 Fix it").section("Observed").count("a.py")
    assert not repository(committed().edit().prints("git log --oneline", "9999999 By hand")).edited


def test_a_commit_with_a_noisy_hook_is_neither_named_nor_denied():
    found = repository(committed().edit().prints(HEREDOC, "12 pass, 0 fail"))
    assert (found.last_commit, found.edited) == ("", [])


def test_a_commit_is_not_listed_again_among_the_commands():
    assert committed().section("Commands") == "- 1 command, with no build, test or lint seen"


def unrecorded(talk, report="Done", description="Tidy up"):
    session = talk.delegate(Talk("child"), description, result=report).session()
    session.agents[-1].partial = True
    return talk


@pytest.mark.parametrize(
    ("description", "report", "hashes"),
    [
        ("Hand over", "Committed successfully.\n- Hash: `2146b6e`", ["2146b6e"]),
        ("Commit grouped changes", "- `5f87d58` Docs\n- `f2955a7` Skills", ["5f87d58", "f2955a7"]),
        ("Commit it", "Proposed commit (not run)", []),
        ("Review commits", "The bug came with commit `2146b6e`.", []),
    ],
)
def test_an_unrecorded_subagent_may_have_committed_and_its_report_is_its_word(description, report, hashes):
    talk = unrecorded(committed().edit(), report, description).answer()
    found = repository(talk)
    assert (found.last_commit, found.edited, found.reported_commits) == ("", [], hashes)
    assert ("reports a commit" in talk.section("Observed")) == bool(hashes)
    assert talk.section("Next safe action").startswith("Check `git log`")


def test_what_follows_an_unrecorded_run_or_a_recorded_one_is_still_claimed():
    assert repository(unrecorded(Talk().edit()).edit("/p/b.py")).edited == ["b.py"]
    assert repository(Talk().edit().delegate(Talk("child").answer())).edited == ["a.py"]
    assert not repository(unrecorded(Talk().edit()).prints("git log --oneline", "9999999 It")).unrecorded


def test_only_a_check_before_an_unrecorded_run_is_marked():
    talk = unrecorded(Talk().run("pytest", exit_code=1).edit()).run("ruff check").answer()
    assert facts_of(talk.session()).before_unrecorded == ["pytest"]
    assert "changed since" not in talk.section("Commands")
    assert "failed, before a subagent's run" in talk.section("Blockers")


def test_pushes_are_named_where_the_last_commit_is_not_known():
    talk = committed().prints("git push", "   9999999..1a2b3c4  main -> main")
    observed = talk.call("Bash", "command", HEREDOC, state="running", result="").section("Observed")
    assert "Pushed: `1a2b3c4` to `main`" in observed
    assert "Earlier" not in observed and "does not show which commit is the last" in observed


@pytest.mark.parametrize("rebased", [True, False])
def test_a_diverged_branch_needs_a_force_push_only_after_a_rebase_and_until_it_is_pushed(rebased):
    talk = committed()
    if rebased:
        talk.prints("git rebase base", "Successfully rebased and updated refs/heads/dev/x.")
    talk.prints("git status", "On branch dev/x\nYour branch and 'origin/dev/x' have diverged,").answer()
    assert "diverged from its remote" in talk.section("Observed")
    assert ("force-push `dev/x`" in talk.section("Next safe action")) == rebased
    assert not repository(talk.prints("git push -f", " + 9999999...1a2b3c4 dev/x -> dev/x (forced)")).diverged


@pytest.mark.parametrize("parent", ["start", None])
def test_a_prompt_that_another_replaced_is_not_the_objective(parent):
    first, second = (user(text, at, parentUuid=parent) for at, text in enumerate(["Add them", "List them"]))
    transcript("a", first, second, answer("m", 3))
    objective = facts_of(load(listed()[0])).objective
    assert (objective.text, objective.later) == ("List them", ())


def test_the_hosts_note_of_an_exit_is_known():
    transcript("a", user(), answer("m"), user("<command-name>/exit</command-name>", 2))
    assert [prompt.exits for prompt in load(listed()[0]).each(Prompt)] == [False, True]


def test_the_request_that_spells_the_task_out_is_kept_and_a_bare_once_more_is_not():
    talk = Talk().user("I want to change our terms.").user(f"Worlds become products. {FILLER}")
    for request in ("Merge ids", "Drop names", "Fix links", "2nd pass please", "Commit"):
        talk.answer().user(request)
    objective = talk.section("Objective")
    assert "Worlds become products" in objective and "2nd pass" not in objective
