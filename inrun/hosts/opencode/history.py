"""Reads an OpenCode session. Its subagents are sessions of their own, each naming its parent."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.hosts.fields import field, string
from inrun.hosts.opencode import NAME
from inrun.hosts.opencode.calls import ATTACHMENT, tool_call
from inrun.hosts.opencode.delegations import delegations_of
from inrun.hosts.opencode.hourly_writes import HourlyWrites
from inrun.hosts.opencode.stored import ABORTED, LATEST_TIME, Message, Part, StoredSession
from inrun.hosts.unanswered import close_unanswered
from inrun.trace import MAIN, Agent, Failure, Moment, Prompt, Removal, Request, Session, ToolCall


def read_session(family: Sequence[StoredSession]) -> Session:
    """`family` is the session, then its descendants."""
    return session_of([AgentReader(MAIN if each is family[0] else each.info.id, each) for each in family])


def session_of(family: Sequence["AgentReader"]) -> Session:
    info = family[0].stored.info
    session = Session(id=info.id, host=NAME, project=info.directory, version=info.version, title=info.title)
    for reader in family:
        session.agents.append(reader.agent)
        session.delegations += map(structs.replace, reader.delegations)
        session.bad_lines += reader.stored.bad_rows
    if family[0].stored.host_cost is not None:
        session.host_cost_usd = sum(reader.stored.host_cost or 0 for reader in family)
    session.delegations.sort(key=lambda run: run.at)
    close_unanswered(session)
    return session


class _Start(Struct, frozen=True, gc=False):
    """How far the reader was before a message. `moments` and `calls` are counts."""

    message: str
    place: Any
    moments: int
    calls: int
    step: int
    automatic: bool
    pruned: tuple[tuple[float, str], ...]


class AgentReader:
    """Keeps no message, only what it made of each."""

    def __init__(self, agent_id: str, stored: StoredSession) -> None:
        self.agent = Agent(id=agent_id)
        self._agent_of_call: dict[str, str] = {}
        self._info = stored.info
        self._hourly = HourlyWrites(stored.info.directory, stored.info.time.created / 1000)
        self._directory = ""
        self._step = 0
        self._automatic = True
        self._ids: dict[str, None] = {}
        # When which call's result was cleared, until the first message after that.
        self._pruned: tuple[tuple[float, str], ...] = ()
        self._starts: list[_Start] = []
        self._add(stored)

    def read_again(self, place: float, tail: StoredSession) -> None:
        """`tail` has the messages from `place` on, which is not after the last that was read."""
        kept = bisect_left(self._starts, place, key=lambda start: start.place)
        start = self._starts[kept]
        del self._starts[kept:], self.agent.moments[start.moments :]
        while len(self._ids) > start.calls:
            self._ids.popitem()
        self._step, self._automatic, self._pruned = start.step, start.automatic, start.pruned
        self._add(tail)

    def _add(self, stored: StoredSession) -> None:
        moments = self.agent.moments
        for message in stored.messages:
            so_far = len(moments), len(self._ids), self._step, self._automatic, self._pruned
            self._starts.append(_Start(message.info.id, message.place, *so_far))
            at = message.info.time.created / 1000
            self._directory = message.directory or stored.info.directory
            moments += self._prunings_before(at)
            read = {"assistant": self._answer, "idle": self._idle}.get(message.info.role, self._prompt)
            moments += read(message, at)
        if stored.reverted and stored.messages:
            self._revert(stored.reverted[0], max(at, stored.reverted[1] / 1000))
        self.stored = structs.replace(stored, messages=[])
        self.delegations = delegations_of(self.agent, self._agent_of_call)

    def _revert(self, first_message: str, at: float) -> None:
        if start := next((each for each in reversed(self._starts) if each.message == first_message), None):
            undone = self.agent.moments[start.moments :]
            calls = tuple(moment.id for moment in undone if isinstance(moment, ToolCall))
            self.agent.moments.append(Removal(at, "rewind", calls, automatic=False))

    def _prompt(self, message: Message, at: float) -> Iterator[Moment]:
        for part in message.parts:
            if part.type == "compaction":
                self._automatic = part.auto
            elif part.type == "text" and part.synthetic and part.text.startswith("<path>"):
                yield self._attachment(part.id, {"status": "completed", "output": part.text}, at)
            elif part.type == "attachment":
                yield self._attachment(part.id, part.state, at)
            elif part.type == "text" and part.text and not part.ignored:
                yield Prompt(at, part.text, typed=not part.synthetic)

    def _attachment(self, part_id: str, state: object, at: float) -> ToolCall:
        call = tool_call(part_id, ATTACHMENT, state, self._directory, self._step)
        call.at = call.ended = at
        return call

    def _idle(self, message: Message, at: float) -> Iterator[Moment]:
        """Most often the turn's last request has told of the failure already."""
        if not (self.agent.moments and isinstance(self.agent.moments[-1], Failure)):
            yield _failure(message.info.error, at)

    def _answer(self, message: Message, at: float) -> Iterator[Moment]:
        info, is_summary = message.info, message.info.summary is True
        self._step += not is_summary
        yield Request(
            id=info.request_id,
            at=at,
            model=info.model,
            provider=info.provider,
            usage=self._hourly.marked(info.tokens.usage, info.provider, info.model, info.v2),
            text="\n".join(part.text for part in message.parts if part.type == "text"),
            side=is_summary,
            thinking_chars=sum(max(1, len(part.text)) for part in message.parts if part.type == "reasoning"),
            inherited=info.time.created < self._info.time.created,
        )
        calls = [self._call(part, at) for part in message.parts if part.type == "tool"]
        yield from calls
        ended = max(at, info.time.completed / 1000)
        if info.error:
            failure = _failure(info.error, ended)
            yield failure
            # Only version 1 stops sending the results of a request that failed.
            if calls and not failure.by_user and not info.v2:
                yield Removal(ended, "clearing", tuple(call.id for call in calls))
        elif is_summary and info.time.completed:
            yield Removal(ended, "compaction", automatic=self._automatic)

    def _call(self, part: Part, at: float) -> ToolCall:
        # Some providers repeat call ids, and so do exports that were redacted.
        call_id = part.id if part.call in self._ids or part.call in ("", "REDACTED") else part.call
        self._ids[call_id] = None
        call = tool_call(call_id, part.tool, part.state, self._directory, self._step)
        start, end, pruned = (
            _seconds(field(field(part.state, "time"), n)) for n in ("start", "end", "compacted")
        )
        call.at, call.ended = start or at, end
        if pruned:
            self._pruned += ((pruned, call.id),)
        if call.kind == "delegate":
            self._agent_of_call[call.id] = subagent_of(part)
        return call

    def _prunings_before(self, at: float) -> list[Removal]:
        if not (due := [each for each in self._pruned if each[0] <= at]):
            return []
        self._pruned = tuple(each for each in self._pruned if each[0] > at)
        return [Removal(max(due)[0], "clearing", tuple(call for _, call in due))]


def subagent_of(call: Part) -> str:
    metadata = field(call.state, "metadata")
    return string(metadata, "sessionId") or string(metadata, "sessionID")


def _failure(error: object, at: float) -> Failure:
    name = string(error, "name")
    return Failure(at, string(field(error, "data"), "message") or name, by_user=name == ABORTED)


def _seconds(milliseconds: object) -> float | None:
    return (
        milliseconds / 1000
        if isinstance(milliseconds, int | float) and 0 <= milliseconds < LATEST_TIME
        else None
    )
