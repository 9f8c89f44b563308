"""How a session ended: what stands in the way, and what is safe to do next.

The only commands ever proposed are checks, which change nothing, and git's views.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from inrun.analysis.checks.saved_work import used_files
from inrun.analysis.handoff.commands import LatestRun
from inrun.analysis.handoff.excerpts import both_ends, excerpt, shown_path
from inrun.analysis.handoff.remote import Diverged
from inrun.analysis.handoff.repository import Repository
from inrun.analysis.handoff.words import LooseEnd, Words
from inrun.trace import Agent, Failure, Moment, Prompt, Request, Session, ToolCall
from inrun.trace.calls import Todo

_LOOSE_ENDS = {
    "question": "Get the user's answer to the agent's question: {}",
    "remark": "Start from what the agent wrote last: {}",
    "offer": "Ask the user about the agent's offer: {}",
}
BEFORE_UNRECORDED = "before a subagent's run that was not recorded"
_SUBAGENT_STATES = {"failed": "failed", "running": "had not reported back", "lost": "never reported back"}


class Note(Struct, frozen=True):
    """`sentence` is inrun's own, with a `{}` for each of the untrusted `quotes`."""

    sentence: str
    quotes: tuple[str, ...] = ()


class Blocker(Struct, frozen=True):
    note: Note
    remedy: Note


_LOOK_FIRST = Note(
    "See how far the last request got with `git status` and `git diff`, then carry on with it."
)


def blockers_of(
    session: Session, main: Agent, runs: Sequence[LatestRun], outdated: Sequence[str]
) -> list[Blocker]:
    """The most pressing first. A subagent ran out of sight after the `outdated` checks."""
    return [
        *_broken_off(main, session.project),
        *_failing_checks(runs, outdated),
        *_unfinished_subagents(session, main),
    ]


def next_action_of(
    repository: Repository, runs: Sequence[LatestRun], todos: Sequence[str], words: Words, pull_request: str
) -> Note:
    """For a session without blockers. A record cannot show that nothing is left, so that is never said."""
    loose_end = words.loose_end
    if loose_end and loose_end.kind != "offer":
        return _taking_up(loose_end)
    if todos:
        return Note("See whether the agent's first open to-do is still to be done: {}", (todos[0],))
    if repository.edited:
        return _before_a_commit(
            [run for run in runs if run.rerun and not (run.of_dependency or run.was_stopped)]
        )
    if repository.diverged:
        return _before_a_push(repository.diverged)
    if loose_end:
        return _taking_up(loose_end)
    if repository.unrecorded:
        why = "reports a commit" if repository.reported_commits else "may have edited or committed"
        return Note(f"Check `git log` and `git status`: a subagent {why}. Then ask the user what comes next.")
    if pull_request:
        return Note("See how the checks and reviews of {} stand.", (pull_request,))
    if repository.made_here and repository.push == "none":
        return Note("Check `git status`, then ask the user whether to push the last commit.")
    return Note("Read the agent's last words and check `git status`, then ask the user what comes next.")


def _taking_up(loose_end: LooseEnd) -> Note:
    return Note(_LOOSE_ENDS[loose_end.kind], (loose_end.text,))


def _before_a_push(diverged: Sequence[Diverged]) -> Note:
    names, branches = ", ".join("{}" for _ in diverged), tuple(each.branch for each in diverged)
    if all(each.rebased for each in diverged):
        question = f"whether to force-push {names}: after the rebase, a plain push will be refused"
    else:
        question = f"how to bring {names} in line with the remote: a plain push will be refused"
    return Note(f"Check `git status`, then ask the user {question}.", branches)


def _before_a_commit(checks: Sequence[LatestRun]) -> Note:
    review = "the edits with `git status` and `git diff`: no commit was seen after the last one."
    if checks and all(run.changed_since for run in checks):
        best = max(checks, key=lambda run: (run.is_whole, run.kind == "test"))
        return Note(f"Run {{}}: files were edited after its last run. Then review {review}", (best.rerun,))
    return Note(f"Review {review}")


def open_todos(agent: Agent) -> list[str]:
    todos: dict[str, Todo] = {}
    for change in filter(None, (call.todos for call in agent.each(ToolCall))):
        if change.replaces_all:
            todos.clear()
        for todo in change.items:
            title = todo.title or todos.get(todo.id, todo).title
            todos[todo.id] = Todo(todo.id, title, todo.is_open)
    return [excerpt(todo.title, 110) for todo in todos.values() if todo.is_open and todo.title]


def _broken_off(agent: Agent, project: str) -> Iterator[Blocker]:
    last = next(filter(_is_a_move, reversed(agent.moments)), None)
    if isinstance(last, Prompt):
        request = (both_ends(last.text, 170),)
        yield Blocker(Note("The last request got no answer."), Note("Take up the last request: {}", request))
    elif isinstance(last, Failure) and last.by_user:
        yield from _interrupted(agent, project)
    elif isinstance(last, Failure):
        yield Blocker(Note("The session ended on an error: {}", (excerpt(last.text, 160),)), _LOOK_FIRST)
    elif isinstance(last, ToolCall):
        state = {"ok": "", "failed": ", which failed", "stopped": ", which was stopped"}.get(
            last.state, ", which has no result"
        )
        call = excerpt(f"{last.tool} {shown_path(last.target, project)}", 120)
        yield Blocker(Note(f"The record ends in the middle of a turn, at {{}}{state}.", (call,)), _LOOK_FIRST)


def _interrupted(agent: Agent, project: str) -> Iterator[Blocker]:
    """But not where the agent had finished, and only the host had woken it again."""
    remedy = Note("Ask the user whether to go on with the last request. `git status` shows how far it got.")
    was_woken = is_before = False
    for moment in reversed(agent.moments):
        if isinstance(moment, Failure):
            is_before = True
        elif isinstance(moment, Prompt) and not moment.typed:
            was_woken = is_before
        elif isinstance(moment, ToolCall):
            call = excerpt(f"{moment.tool} {shown_path(moment.target, project)}", 120)
            yield Blocker(Note("The user interrupted the last turn. Its last call was {}.", (call,)), remedy)
            return
        elif isinstance(moment, Prompt):
            request = (both_ends(moment.text, 170),)
            yield Blocker(Note("The user interrupted the request {} before any tool ran.", request), remedy)
            return
        elif was_woken and _is_a_move(moment):
            return


def _is_a_move(moment: Moment) -> bool:
    if isinstance(moment, Prompt):
        return moment.typed
    if isinstance(moment, Request):
        return bool(moment.text.strip()) and not moment.side
    return isinstance(moment, ToolCall | Failure)


def _failing_checks(runs: Sequence[LatestRun], outdated: Sequence[str]) -> Iterator[Blocker]:
    for run in runs:
        was_abandoned = run.of_dependency and run.changed_since
        if run.kind and run.fate == "open" and not was_abandoned:
            since = ", and was not run again after later edits" if run.changed_since else ""
            since = f", {BEFORE_UNRECORDED}" if run.command in outdated else since
            what = "A command line with {}" if run.among_others else "{}"
            note = Note(f"{what} failed{since}: {{}}", (run.command, run.error or "no output"))
            remedy = "Run {} again to see whether it still fails." if run.rerun else "Find out why {} failed."
            yield Blocker(note, Note(remedy, (run.rerun or run.command,)))


def _unfinished_subagents(session: Session, main: Agent) -> Iterator[Blocker]:
    """But not those after which the user spoke or the agent edited: the work went on without them."""
    moved_on = [prompt.at for prompt in main.each(Prompt) if prompt.typed]
    moved_on += [call.at for call in main.each(ToolCall) if call.changed_paths]
    since = max(moved_on, default=0)
    for run in {run.description: run for run in session.delegations}.values():
        if run.at >= since and (state := _SUBAGENT_STATES.get(run.state)):
            if run.state == "failed" and used_files(session, run):
                continue
            task = (excerpt(run.description, 100),)
            remedy = Note("See what was done of the subagent's task {} before starting it again.", task)
            yield Blocker(Note(f"The subagent {{}} {state}.", task), remedy)
