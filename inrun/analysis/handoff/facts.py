"""All that a handoff says, as values. Every text in them is redacted and short."""

import re
import sys
from collections.abc import Sequence

from msgspec import Struct

from inrun.analysis.failures import FailureCounts, Setback, counts_of, failures_of
from inrun.analysis.handoff.commands import LatestRun, latest_runs
from inrun.analysis.handoff.ending import Note, blockers_of, next_action_of, open_todos
from inrun.analysis.handoff.excerpts import excerpt, mostly_the_end
from inrun.analysis.handoff.files import Files, files_of
from inrun.analysis.handoff.objective import Objective, objective_of
from inrun.analysis.handoff.repository import Repository, repository_of
from inrun.analysis.handoff.unrecorded import UnrecordedRun, unrecorded_runs
from inrun.analysis.handoff.words import words_of
from inrun.trace import Agent, Removal, Request, Session, ToolCall
from inrun.trace.calls import Choice

_MOST_COMMANDS = 7
_MOST_OF_OTHER_LISTS = 4
_STAGES_OR_COMMITS = re.compile(r"(?:\w+ )?git (?:add|commit)\b")
_PULL_REQUEST = re.compile(r"^https://\S+/pull/\d+$", re.MULTILINE)


class Observed(Struct, frozen=True):
    """`commits` are the latest of `commit_count`, which leaves out those that may have been refused."""

    requests: int
    calls: int
    failed_calls: int
    subagents: int
    compactions: int
    commits: list[str]
    commit_count: int
    pull_requests: list[str]
    failures: FailureCounts
    pull_request_count: int


class Facts(Struct, frozen=True, kw_only=True):
    """`claim`, `earlier_claim` and `open_todos` are the agent's own account. All else was seen to happen.

    `before_unrecorded` are the checks after which a subagent ran whose actions were not kept.
    """

    session: str
    host: str
    project: str
    title: str
    ended: float
    objective: Objective
    observed: Observed
    files: Files
    decisions: list[Choice]
    commands: list[LatestRun]
    command_count: int
    blockers: list[Note]
    claim: str
    open_todos: list[str]
    next_action: Note
    repository: Repository
    earlier_claim: str
    before_unrecorded: list[str]
    decision_count: int
    blocker_count: int
    open_todo_count: int


def facts_of(session: Session) -> Facts:
    main = next((agent for agent in session.agents if agent.moments), Agent(id=""))
    calls = sorted(session.each(ToolCall), key=lambda call: call.at)
    setbacks = failures_of(session)
    runs, command_count = latest_runs(calls, setbacks, session.project, _MOST_COMMANDS)
    todos = open_todos(main)
    choices = [choice for call in calls for choice in call.choices]
    words = words_of(main)
    unrecorded = unrecorded_runs(session)
    outdated = _checks_before(unrecorded[-1], runs, calls, setbacks, session.project) if unrecorded else []
    repository, commits = repository_of(main, calls, unrecorded, session.project)
    observed = _observed(session, calls, commits, setbacks)
    blockers = blockers_of(session, main, runs, outdated)
    if blockers:
        next_action = blockers[0].remedy
    elif calls or words.last:
        next_action = next_action_of(repository, runs, todos, words, "".join(observed.pull_requests[-1:]))
    else:
        next_action = Note("Nothing was done yet. Start from the objective.")
    return Facts(
        session=excerpt(session.id, 80),
        host=session.host,
        project=excerpt(session.project, 160),
        title=excerpt(session.title, 100),
        ended=session.ended,
        objective=objective_of(session),
        observed=observed,
        files=files_of(calls, session.project),
        decisions=[
            Choice(mostly_the_end(each.question, 150), excerpt(each.answer, 130))
            for each in choices[-_MOST_OF_OTHER_LISTS:]
        ],
        commands=[run for run in runs if not _says_nothing_new(run)],
        command_count=command_count,
        blockers=[blocker.note for blocker in blockers[:_MOST_OF_OTHER_LISTS]],
        claim=words.last,
        open_todos=todos[:_MOST_OF_OTHER_LISTS],
        next_action=next_action,
        repository=repository,
        earlier_claim=words.earlier,
        before_unrecorded=outdated,
        decision_count=len(choices),
        blocker_count=len(blockers),
        open_todo_count=len(todos),
    )


def _checks_before(
    subagent: UnrecordedRun,
    runs: Sequence[LatestRun],
    calls: Sequence[ToolCall],
    setbacks: Sequence[Setback],
    project: str,
) -> list[str]:
    later, _ = latest_runs(
        [call for call in calls if call.at > subagent.ended], setbacks, project, sys.maxsize
    )
    fresh = {(run.command, run.outcome) for run in later}
    return [run.command for run in runs if run.kind and (run.command, run.outcome) not in fresh]


def _says_nothing_new(run: LatestRun) -> bool:
    """The commits are told apart, and a refused one can end with exit 0."""
    return not run.kind and run.outcome == "passed" and bool(_STAGES_OR_COMMITS.match(run.command))


def _observed(
    session: Session, calls: Sequence[ToolCall], commits: list[str], setbacks: Sequence[Setback]
) -> Observed:
    commands = [call for call in calls if call.kind == "command"]
    opened = [
        url for call in commands if "pr create" in call.target for url in _PULL_REQUEST.findall(call.result)
    ]
    return Observed(
        requests=sum(not request.side for request in session.each(Request)),
        calls=len(calls),
        failed_calls=sum(isinstance(setback.moment, ToolCall) for setback in setbacks),
        failures=counts_of(setback.outcome for setback in setbacks),
        subagents=session.agent_count - 1,
        compactions=sum(removal.cause == "compaction" for removal in session.each(Removal)),
        commits=commits[-3:],
        commit_count=len(commits),
        pull_request_count=len(set(opened)),
        pull_requests=[excerpt(url, 120) for url in list(dict.fromkeys(opened))[-3:]],
    )
