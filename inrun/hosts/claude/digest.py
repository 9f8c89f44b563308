"""Skims a Claude Code transcript for its usage, many times faster than reading the session."""

from datetime import datetime
from pathlib import Path

from msgspec import DecodeError, Raw, Struct, field, json

from inrun.hosts.claude import NAME, PROVIDER, extras
from inrun.hosts.claude.answers import Answer, Answers
from inrun.hosts.claude.layout import AgentNames, is_a_chore, is_subagent_file, session_id_of
from inrun.hosts.claude.prompts import typed_in
from inrun.hosts.claude.records import (
    DELEGATING_TOOLS,
    SYNTHETIC,
    TYPES_WITH_USAGE,
    TokenUsage,
    decode_record,
    is_automatic,
    is_bad,
    seconds_of,
    unknown_with_usage,
)
from inrun.hosts.claude.trim_rows import may_be_a_trim
from inrun.hosts.decoding import decode_json
from inrun.hosts.fields import string
from inrun.hosts.jsonl import Bookmark, GrowingFile
from inrun.trace.digest import Billed, Compaction, Digest, Run, Turns


class _Block(Struct, gc=False):
    type: str
    name: str = ""
    tool_use_id: str = ""


class _Message(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[_Block] = ""
    usage: TokenUsage | None = None


class _Attachment(Struct, gc=False):
    type: str = ""


class _Progress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str | None = None
    message: Raw = Raw(b"null")


class _Line(Struct, rename="camel", gc=False):
    """A `Record` without its text, which the decoder then passes over."""

    type: str
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: datetime | None = None
    request_id: str | None = None
    session_id: str = ""
    cwd: str = ""
    entrypoint: str | None = None
    is_sidechain: bool = False
    agent_id: str | None = None
    message: _Message | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None
    parent_tool_use_id: str = field(default="", name="parentToolUseID")
    custom_title: str = ""
    ai_title: str = ""


_LINE = json.Decoder(_Line)


def skim(
    path: Path, digest: Digest | None = None, bookmark: Bookmark | None = None
) -> tuple[Digest, Bookmark]:
    """Can go on from an earlier result, and raises RewrittenError if the file no longer starts that way."""
    digest = digest or Digest(NAME, subagent=is_subagent_file(path))
    file, skimmer = GrowingFile(path, bookmark), _Skimmer(digest)
    # A torn line may lack only its newline. The next skim meets it again, which changes nothing.
    for lines in file.read_to_end():
        for line in lines:
            skimmer.add(line)
    if digest.requests and not digest.started:
        digest.started = digest.ended = digest.opened or path.stat().st_mtime
    for request in digest.requests:
        request.at = request.at or digest.started
    digest.session = session_id_of(path, digest.session)
    digest.chores = set(filter(is_a_chore, digest.turns))
    return digest, file.bookmark


class _Skimmer:
    def __init__(self, digest: Digest) -> None:
        self._digest = digest
        self._requests = {(request.agent, request.id): request for request in digest.requests}
        self._answers = {agent: Answers(turns) for agent, turns in digest.turns.items()}
        for request in digest.requests:
            if not request.side:
                answer = Answer(request.id, 0 if request.untimed else request.at, request.usage.prompt)
                self._answers[request.agent].restore(answer)
        self._runs = {run.call: run for run in digest.runs}
        self._names = AgentNames()
        self._tools: set[str] = set()

    def add(self, text: bytes) -> None:
        try:
            self._add(decode_json(_LINE, text), text)
        except DecodeError:
            self._digest.bad_lines += is_bad(text)
            self._digest.unknown |= unknown_with_usage(text)
        except RecursionError:
            self._digest.bad_lines += 1

    def _add(self, line: _Line, text: bytes) -> None:
        digest = self._digest
        if not digest.opened and line.timestamp:
            digest.opened = seconds_of(line.timestamp)
        digest.title = line.custom_title or line.ai_title or digest.title
        agent = self._names.of(line)
        if line.message and line.type in ("user", "assistant"):
            self._message(line, line.message, agent, text)
            digest.project = digest.project or line.cwd
            digest.session = line.session_id or digest.session
            if not digest.first_prompt and line.type == "user" and line.is_sidechain == digest.subagent:
                digest.first_prompt = typed_in(decode_record(text))
        elif line.data and line.data.type == "agent_progress":
            inner = decode_json(_LINE, text := bytes(line.data.message))
            agent = line.data.agent_id or line.parent_tool_use_id
            if agent not in self._answers:
                digest.only_noted.add(agent)
            if run := self._runs.get(line.parent_tool_use_id):
                run.agent = agent
            if inner.message:
                self._message(inner, inner.message, agent, text)
        elif line.attachment and line.attachment.type in extras.LISTINGS and not line.is_sidechain:
            digest.offered.update(extras.offered_in(decode_record(text).attachment))
        elif line.subtype == "compact_boundary":
            record = decode_record(text)
            compaction = Compaction(agent, record.time or digest.ended, is_automatic(record))
            if compaction not in digest.compactions:
                digest.compactions.append(compaction)
                turns = (self._answers.get(agent) or self._first_line_of(agent)).turns
                turns.unanswered_compaction = record.time if may_be_a_trim(record) else 0
        elif line.type not in TYPES_WITH_USAGE:
            digest.unknown |= unknown_with_usage(text)

    def _message(self, line: _Line, message: _Message, agent: str, text: bytes) -> None:
        digest = self._digest
        own_time = seconds_of(line.timestamp) if line.timestamp else 0
        at = own_time or digest.ended
        digest.started = digest.started or at
        if at > digest.ended:
            digest.ended = at
        answers = self._answers.get(agent) or self._first_line_of(agent)
        if isinstance(blocks := message.content, str):
            digest.used |= extras.skills_typed(blocks)
            blocks = []
        if line.type != "assistant":
            is_result = False
            for block in blocks:
                is_result |= block.type == "tool_result"
                if run := self._runs.get(block.tool_use_id):
                    run.agent = string(decode_record(text).tool_use_result, "agentId") or run.agent
            answers.hear(own_time, is_result)
            return
        if answers.turns.unanswered_compaction and self._is_a_copy(message, agent, own_time):
            return
        if message.model == SYNTHETIC:
            return
        tokens = message.usage or TokenUsage()
        key = answers.of(message.id or line.uuid, own_time, tokens.usage.prompt, line.request_id).name
        for block in blocks:
            if block.name in DELEGATING_TOOLS:
                self._delegate(key, text)
            if block.name == "Skill":
                digest.used |= extras.skills_called(decode_record(text))
            if block.name and block.name not in self._tools:
                self._tools.add(block.name)
                digest.used.add(extras.of_tool(block.name))
                digest.delegates |= block.name in DELEGATING_TOOLS
        for request_id, model, usage in tokens.by_request(key, message.model):
            known = self._requests.get((agent, request_id))
            if known is None:
                request = Billed(request_id, agent, at, model, PROVIDER, usage, side=request_id != key)
                request.untimed = not own_time
                self._requests[agent, request_id] = request
                digest.requests.append(request)
            elif known.usage != usage:
                known.usage |= usage
            if known and known.untimed and own_time:
                known.at, known.untimed = own_time, False
        if answer := self._requests.get((agent, key)):
            answer.calls_tools |= any(block.type == "tool_use" for block in blocks)
            # `sdk-cli` is `claude -p`.
            answer.headless = (line.entrypoint or "").startswith("sdk-")
        if message.usage and (charges := message.usage.charges):
            self._requests[agent, key].charges = charges

    def _is_a_copy(self, answer: _Message, agent: str, at: float) -> bool:
        """Whether a trim wrote this answer again. Its boundary is then no compaction."""
        turns = self._answers[agent].turns
        if answer.usage and answer.usage.usage.prompt:
            turns.unanswered_compaction = 0
        if not 0 < at <= turns.unanswered_compaction:
            return False
        trim = Compaction(agent, turns.unanswered_compaction, automatic=True)
        self._digest.compactions = [each for each in self._digest.compactions if each != trim]
        return True

    def _first_line_of(self, agent: str) -> Answers:
        self._answers[agent] = Answers(self._digest.turns.setdefault(agent, Turns()))
        return self._answers[agent]

    def _delegate(self, request: str, text: bytes) -> None:
        message = decode_record(text).message
        for use in message.blocks("tool_use") if message else ():
            known = self._runs.get(use.id)
            if use.name in DELEGATING_TOOLS and not (known and known.request == request):
                self._runs[use.id] = Run(request, use.id, string(use.input, "resume"))
                self._digest.runs.append(self._runs[use.id])
