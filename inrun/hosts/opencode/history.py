"""Reads an OpenCode session. Its subagents are sessions of their own, each naming its parent."""

from collections.abc import Iterator, Sequence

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
    info = family[0].info
    session = Session(id=info.id, host=NAME, project=info.directory, version=info.version, title=info.title)
    for stored in family:
        reader = _AgentReader(MAIN if stored is family[0] else stored.info.id, stored)
        session.agents.append(reader.agent)
        session.delegations += delegations_of(reader.agent, reader.agent_of_call)
        session.bad_lines += stored.bad_rows
    if family[0].host_cost is not None:
        session.host_cost_usd = sum(stored.host_cost or 0 for stored in family)
    session.delegations.sort(key=lambda run: run.at)
    close_unanswered(session)
    return session


class _AgentReader:
    def __init__(self, agent_id: str, stored: StoredSession) -> None:
        self.agent = Agent(id=agent_id)
        self.agent_of_call: dict[str, str] = {}
        self._info = stored.info
        self._hourly = HourlyWrites(stored.info.directory, stored.info.time.created / 1000)
        self._directory = ""
        self._step = 0
        self._automatic = True
        self._ids: set[str] = set()
        self._pruned: dict[float, list[str]] = {}
        first_reverted, reverted_at = stored.reverted or (None, 0)
        kept = None
        for message in stored.messages:
            at = message.info.time.created / 1000
            self._directory = message.directory or stored.info.directory
            if message.info.id == first_reverted:
                kept = len(self.agent.moments)
            self.agent.moments += self._prunings_before(at)
            read = {"assistant": self._answer, "idle": self._idle}.get(message.info.role, self._prompt)
            self.agent.moments += read(message, at)
        if kept is not None:
            calls = tuple(moment.id for moment in self.agent.moments[kept:] if isinstance(moment, ToolCall))
            self.agent.moments.append(Removal(max(at, reverted_at / 1000), "rewind", calls, automatic=False))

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
        self._ids.add(call_id)
        call = tool_call(call_id, part.tool, part.state, self._directory, self._step)
        start, end, pruned = (
            _seconds(field(field(part.state, "time"), n)) for n in ("start", "end", "compacted")
        )
        call.at, call.ended = start or at, end
        if pruned:
            self._pruned.setdefault(pruned, []).append(call.id)
        if call.kind == "delegate":
            self.agent_of_call[call.id] = subagent_of(part)
        return call

    def _prunings_before(self, at: float) -> list[Removal]:
        due = [when for when in self._pruned if when <= at]
        calls = tuple(call for when in due for call in self._pruned.pop(when))
        return [Removal(max(due), "clearing", calls)] if due else []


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
