"""Reads a Claude Code session from its transcripts.

Subagents are found in three layouts: in files of their own, as `isSidechain` lines in the parent's
file, and inside the parent's `progress` records, which may be the only trace of them.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import DecodeError, ValidationError, convert, structs

from inrun.hosts.claude import NAME
from inrun.hosts.claude.delegations import call_that_started, delegations_of
from inrun.hosts.claude.layout import AgentNames, is_a_chore, is_subagent_file
from inrun.hosts.claude.records import Record, decode_record, is_bad
from inrun.hosts.claude.timeline import ReadingOrder, SessionRequests, Timeline
from inrun.hosts.fields import field, string
from inrun.hosts.jsonl import Bookmark, GrowingFile, Growth, RewrittenError
from inrun.hosts.unanswered import close_unanswered
from inrun.trace import MAIN, Agent, Moment, Request, Session, ToolCall

# About half of all lines, in the versions that write them. The mark is near a line's start.
_OTHER_PROGRESS = re.compile(rb'"data":\{"type":"(?:hook|bash|mcp)_progress"')
_HEAD_BYTES = 600


def read_session(session_id: str, files: Sequence[Path], *, for_subagents: bool = False) -> Session:
    """`files` are the session's own transcript and those of its subagents, in any order.

    `for_subagents` leaves out the main agent's own reads, edits and commands, which take most of the time.
    """
    return SessionReader(session_id, for_subagents).read(files)


class _Transcript:
    """One file, and what it has said so far of the session as a whole."""

    def __init__(self, path: Path) -> None:
        self.path, self.growth = path, Growth(path)
        # All progress notes count as read after all other records.
        self.rank, self.progress_rank = ((last, is_subagent_file(path), path) for last in (False, True))
        self.project = self.version = self.title = self.started_by = ""
        self.bad_lines = 0
        self._bookmark, self._at = Bookmark(), 0.0

    def new_records(self, skips_other_progress: bool) -> Iterator[Record]:
        file = GrowingFile(self.path, self._bookmark)
        for lines in file.read_to_end():
            for line in lines:
                if skips_other_progress and _OTHER_PROGRESS.search(line, 0, _HEAD_BYTES):
                    continue
                try:
                    record = decode_record(line)
                except DecodeError:
                    self.bad_lines += is_bad(line)
                    continue
                self.growth.is_final = not line.endswith(b"\n")
                record.time = self._at = record.time or self._at
                self.project = self.project or record.cwd
                self.version = record.version or self.version
                self.title = record.custom_title or record.ai_title or self.title
                yield record
        self._bookmark = file.bookmark


class SessionReader:
    """Each `read` takes the lines that were added since the last, or raises RewrittenError."""

    def __init__(self, session_id: str, for_subagents: bool = False) -> None:
        self._id, self._for_subagents = session_id, for_subagents
        self._files: dict[Path, _Transcript] = {}
        self._order, self._names = ReadingOrder(), AgentNames()
        self._requests = SessionRequests(self._order)
        self._timelines = {MAIN: Timeline(Agent(id=MAIN), self._requests, only_delegating=for_subagents)}
        self._first_met_in = {MAIN: self._order.rank}
        self._agent_of_call: dict[str, str] = {}
        self._host_cost: float | None = None

    def read(self, paths: Sequence[Path]) -> Session:
        if self._files.keys() - paths:
            raise RewrittenError
        self._files |= {path: _Transcript(path) for path in paths if path not in self._files}
        files = sorted(self._files.values(), key=lambda file: file.rank)
        progress = [(file, note) for file in files if file.growth.has_news() for note in self._read_on(file)]
        for file, note in progress:
            self._add_progress(file, note)
        return self._session(files)

    def _read_on(self, file: _Transcript) -> Iterator[Record]:
        """Gives the subagents' progress notes, which are left for last."""
        self._order.rank = file.rank
        for record in file.new_records(self._for_subagents):
            if record.total_cost_usd is not None:
                self._host_cost = max(record.total_cost_usd, self._host_cost or 0)
            if record.data and string(record.data, "type") == "agent_progress":
                yield record
            agent_id = self._names.of(record)
            if record.uuid or record.message:
                self._order.touch(agent_id)
            try:
                self._timeline(agent_id).add(record)
            except RecursionError:
                file.bad_lines += 1

    def _add_progress(self, file: _Transcript, progress: Record) -> None:
        agent_id = string(progress.data, "agentId") or progress.parent_tool_use_id
        self._agent_of_call[progress.parent_tool_use_id] = agent_id
        try:
            record = convert(field(progress.data, "message"), Record)
        except ValidationError:
            file.bad_lines += 1
            return
        record.cwd, record.time = progress.cwd, record.time or progress.time
        self._order.rank = file.progress_rank
        timeline = self._timeline(agent_id, partial=True)
        if timeline.agent.partial or record.type == "assistant":
            if not timeline.has(record):
                self._order.touch(agent_id)
            timeline.add(record)

    def _timeline(self, agent_id: str, partial: bool = False) -> Timeline:
        if agent_id not in self._timelines:
            self._timelines[agent_id] = Timeline(Agent(id=agent_id, partial=partial), self._requests)
            self._first_met_in[agent_id] = self._order.rank
        return self._timelines[agent_id]

    def _session(self, files: Sequence[_Transcript]) -> Session:
        in_order = [
            self._timelines[name] for name in sorted(self._timelines, key=self._first_met_in.__getitem__)
        ]
        main, *others = in_order
        chores = [each.agent for each in others if is_a_chore(each.agent.id)]
        subagents = [each for each in others if each.agent.moments and not is_a_chore(each.agent.id)]
        for file in files:
            file.started_by = file.started_by or call_that_started(file.path)
        in_meta_files = {f.started_by: f.path.stem.removeprefix("agent-") for f in files if f.started_by}
        session = Session(
            id=self._id,
            host=NAME,
            project=next((file.project for file in files if file.project), ""),
            version=next((file.version for file in reversed(files) if file.version), ""),
            title=next((file.title for file in reversed(files) if file.title), ""),
            agents=[_with_side_requests(main.agent, chores), *(each.agent for each in subagents)],
            delegations=delegations_of([main, *subagents], self._agent_of_call | in_meta_files),
            host_cost_usd=self._host_cost,
            bad_lines=sum(file.bad_lines for file in files),
        )
        close_unanswered(session)
        return session


def _with_side_requests(main: Agent, chores: Sequence[Agent]) -> Agent:
    requests = (structs.replace(request, side=True) for chore in chores for request in chore.each(Request))
    if not (waiting := sorted(requests, key=lambda request: -request.at)):
        return main
    moments: list[Moment] = []
    for moment in main.moments:
        # Not between a request and its calls.
        while waiting and waiting[-1].at <= moment.at and not isinstance(moment, ToolCall):
            moments.append(waiting.pop())
        moments.append(moment)
    return structs.replace(main, moments=[*moments, *reversed(waiting)])
