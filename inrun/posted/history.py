"""Reads a session from its posted events."""

from collections import Counter
from collections.abc import Iterable

from msgspec import structs

from inrun.posted.schema import (
    Posted,
    PostedCall,
    PostedFailure,
    PostedPrompt,
    PostedRemoval,
    PostedRequest,
)
from inrun.trace import (
    MAIN,
    Agent,
    CallState,
    Delegation,
    Failure,
    FileChange,
    Moment,
    Prompt,
    Removal,
    Request,
    Session,
    ToolCall,
    Usage,
)
from inrun.trace.session import RunState

Names = dict[tuple[str, int], str]

_LONGEST_RESULT = 200_000
_RUN_STATES: dict[CallState, RunState] = {
    "ok": "completed",
    "failed": "failed",
    "stopped": "stopped",
    "running": "running",
}


def read_session(session_id: str, host: str, project: str, events: Iterable[Posted]) -> tuple[Session, Names]:
    """With each event's id, by agent and position."""
    agents, names, runs = {MAIN: Agent(id=MAIN)}, {}, []
    steps: Counter[str] = Counter()
    for event in events:
        agent = agents.setdefault(event.agent, Agent(id=event.agent))
        steps[agent.id] += isinstance(event, PostedRequest) and not event.side
        names[agent.id, len(agent.moments)] = event.id
        agent.moments.append(_moment(event, steps[agent.id]))
        if isinstance(event, PostedCall) and (event.child or event.kind == "delegate"):
            runs.append(_delegation(event))
    session = Session(id=session_id, host=host, project=project, agents=[*agents.values()], delegations=runs)
    return session, names


def _moment(event: Posted, step: int) -> Moment:
    match event:
        case PostedPrompt():
            return Prompt(event.at, event.text, event.typed)
        case PostedRequest():
            return Request(
                id=event.id,
                at=event.at,
                model=event.model,
                provider=event.provider,
                usage=Usage(**structs.asdict(event.usage)) if event.usage else Usage(),
                text=event.text,
                side=event.side,
            )
        case PostedCall():
            return _call(event, step)
        case PostedRemoval():
            return Removal(event.at, event.cause)
        case PostedFailure():
            return Failure(event.at, event.text, event.by_user)


def _call(event: PostedCall, step: int) -> ToolCall:
    state = _state(event)
    edited = [event.target] if event.kind == "edit" and event.target and state == "ok" else []
    ran_well = event.kind == "command" and state == "ok"
    return ToolCall(
        id=event.id,
        tool=event.tool,
        kind="delegate" if event.child else event.kind,
        input=event.target,
        target=event.target,
        step=step,
        at=event.at,
        ended=event.ended,
        state=state,
        # Only an excerpt is kept, and analysis takes a result's size from its text.
        result=event.result.ljust(min(event.chars or 0, _LONGEST_RESULT)),
        exit_code=0 if event.exit_code is None and ran_well else event.exit_code,
        changes=tuple(map(FileChange, event.paths or edited)),
    )


def _delegation(event: PostedCall) -> Delegation:
    return Delegation(
        id=event.id,
        parent=event.agent,
        agent=event.child,
        description=event.target,
        type=event.tool,
        prompt=event.target,
        at=event.at,
        ended=event.ended,
        state=_RUN_STATES[_state(event)],
        result=event.result,
    )


def _state(event: PostedCall) -> CallState:
    return event.state or ("failed" if event.exit_code else "ok")
