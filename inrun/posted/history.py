"""Reads a session from its posted events."""

import sys
from collections import Counter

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

_LONGEST_RESULT = 200_000
_ONLY_MEASURED = ("read", "write", "edit", "search", "fetch")
_RUN_STATES: dict[CallState, RunState] = {
    "ok": "completed",
    "failed": "failed",
    "stopped": "stopped",
    "running": "running",
}


class PostedReader:
    """Takes events in the order of their posts. A session that it gave never changes."""

    def __init__(self, session_id: str, host: str, project: str) -> None:
        self._about = Session(id=session_id, host=host, project=project)
        self._moments: dict[str, list[Moment]] = {MAIN: []}
        self._names: dict[str, list[str]] = {MAIN: []}
        self._steps: Counter[str] = Counter()
        self._runs: dict[str, Delegation] = {}
        # Each event's position in its agent.
        self._positions: dict[str, int] = {}

    def add(self, event: Posted) -> bool:
        """False if it replaces an event in a way that moves others. Only a new reader can follow that."""
        moments, names = self._moments.setdefault(event.agent, []), self._names.setdefault(event.agent, [])
        run = (
            _delegation(event)
            if isinstance(event, PostedCall) and (event.child or event.kind == "delegate")
            else None
        )
        position = self._positions.get(event.id)
        if position is None:
            self._positions[event.id] = len(names)
            self._steps[event.agent] += isinstance(event, PostedRequest) and not event.side
            names.append(event.id)
            moments.append(_moment(event, self._steps[event.agent]))
        elif names[position : position + 1] == [event.id] and (event.id in self._runs) == bool(run):
            old = moments[position]
            new = moments[position] = _moment(event, old.step if isinstance(old, ToolCall) else 0)
            if type(new) is not type(old) or getattr(new, "side", None) != getattr(old, "side", None):
                return False
        else:
            return False
        if run:
            self._runs[event.id] = run
        return True

    def session(self) -> tuple[Session, dict[str, list[str]]]:
        """With the events' ids, by agent and position."""
        agents = [Agent(id=name, moments=[*moments]) for name, moments in self._moments.items()]
        return structs.replace(self._about, agents=agents, delegations=[*self._runs.values()]), self._names


def _moment(event: Posted, step: int) -> Moment:
    match event:
        case PostedPrompt():
            return Prompt(event.at, event.text, event.typed)
        case PostedRequest():
            return Request(
                id=event.id,
                at=event.at,
                model=sys.intern(event.model),
                provider=sys.intern(event.provider),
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
    state, target = _state(event), sys.intern(event.target)
    edited = [target] if event.kind == "edit" and target and state == "ok" else []
    ran_well = event.kind == "command" and state == "ok"
    # Only an excerpt is kept. Where analysis reads the text, spaces stand for the rest.
    chars = min(event.chars or 0, _LONGEST_RESULT)
    is_only_measured = state == "ok" and event.kind in _ONLY_MEASURED and not event.child
    result = event.result if is_only_measured else event.result.ljust(chars)
    return ToolCall(
        id=event.id,
        tool=sys.intern(event.tool),
        kind="delegate" if event.child else event.kind,
        input=target,
        target=target,
        step=step,
        at=event.at,
        ended=event.ended,
        state=state,
        result=result,
        unkept_chars=max(0, chars - len(result)),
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
