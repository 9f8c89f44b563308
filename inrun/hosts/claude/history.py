"""Reads a Claude Code session from its transcripts.

Subagents are found in three layouts: in files of their own, as `isSidechain` lines in the parent's
file, and inside the parent's `progress` records, which may be the only trace of them.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import DecodeError, ValidationError, convert

from inrun.hosts.claude import NAME
from inrun.hosts.claude.delegations import delegations_of
from inrun.hosts.claude.layout import AgentNames, is_a_chore, is_subagent_file
from inrun.hosts.claude.records import Record, decode_record, is_bad
from inrun.hosts.claude.timeline import SessionRequests, Timeline
from inrun.hosts.fields import field, string
from inrun.hosts.jsonl import GrowingFile
from inrun.hosts.unanswered import close_unanswered
from inrun.trace import MAIN, Agent, Request, Session, ToolCall

# About half of all lines, in the versions that write them. The mark is near a line's start.
_OTHER_PROGRESS = re.compile(rb'"data":\{"type":"(?:hook|bash|mcp)_progress"')
_HEAD_BYTES = 600


def read_session(session_id: str, files: Sequence[Path], *, for_subagents: bool = False) -> Session:
    """`files` are the session's own transcript and those of its subagents, in any order.

    `for_subagents` leaves out the main agent's own reads, edits and commands, which take most of the time.
    """
    session = Session(id=session_id, host=NAME)
    reader = _Reader(session, for_subagents)
    for file in sorted(files, key=lambda file: (is_subagent_file(file), file)):
        for record in reader.records(file):
            try:
                reader.add(record)
            except RecursionError:
                session.bad_lines += 1
    return reader.finish(files)


def _add_side_requests(main: Agent, chore: Agent) -> None:
    for request in chore.each(Request):
        request.side = True
        # Not between a request and its calls.
        later = (i for i, m in enumerate(main.moments) if m.at >= request.at and not isinstance(m, ToolCall))
        main.moments.insert(next(later, len(main.moments)), request)


class _Reader:
    def __init__(self, session: Session, for_subagents: bool) -> None:
        self._session = session
        self._for_subagents = for_subagents
        self._requests = SessionRequests()
        self._timelines = {MAIN: Timeline(Agent(id=MAIN), self._requests, only_delegating=for_subagents)}
        self._names = AgentNames()
        self._progress: list[Record] = []

    def records(self, file: Path) -> Iterator[Record]:
        at = 0.0
        for lines in GrowingFile(file).read_to_end():
            for line in lines:
                if self._for_subagents and _OTHER_PROGRESS.search(line, 0, _HEAD_BYTES):
                    continue
                try:
                    record = decode_record(line)
                except DecodeError:
                    self._session.bad_lines += is_bad(line)
                    continue
                record.time = at = record.time or at
                yield record

    def add(self, record: Record) -> None:
        session = self._session
        session.project = session.project or record.cwd
        session.version = record.version or session.version
        session.title = record.custom_title or record.ai_title or session.title
        if record.total_cost_usd is not None:
            session.host_cost_usd = max(record.total_cost_usd, session.host_cost_usd or 0)
        if string(record.data, "type") == "agent_progress":
            self._progress.append(record)
        self._timeline(self._names.of(record)).add(record)

    def finish(self, files: Sequence[Path]) -> Session:
        agent_of_call = {}
        for progress in self._progress:
            agent_id = string(progress.data, "agentId") or progress.parent_tool_use_id
            agent_of_call[progress.parent_tool_use_id] = agent_id
            self._add_progress(agent_id, progress)
        for chore in list(filter(is_a_chore, self._timelines)):
            _add_side_requests(self._timelines[MAIN].agent, self._timelines.pop(chore).agent)
        timelines = [t for t in self._timelines.values() if t.agent.moments or t.agent.id == MAIN]
        self._session.agents = [timeline.agent for timeline in timelines]
        self._session.delegations = delegations_of(timelines, agent_of_call, files)
        close_unanswered(self._session)
        return self._session

    def _add_progress(self, agent_id: str, progress: Record) -> None:
        try:
            record = convert(field(progress.data, "message"), Record)
        except ValidationError:
            self._session.bad_lines += 1
            return
        record.cwd, record.time = progress.cwd, record.time or progress.time
        timeline = self._timeline(agent_id, partial=True)
        if timeline.agent.partial or record.type == "assistant":
            timeline.add(record)

    def _timeline(self, agent_id: str, partial: bool = False) -> Timeline:
        if agent_id not in self._timelines:
            self._timelines[agent_id] = Timeline(Agent(id=agent_id, partial=partial), self._requests)
        return self._timelines[agent_id]
