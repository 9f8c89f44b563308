"""Builds one agent's moments from its transcript records."""

import sys
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from inrun.fold import INPUT_NOTE_START, RESULT_NOTE_START
from inrun.hosts.claude import PROVIDER
from inrun.hosts.claude.answers import Answers
from inrun.hosts.claude.calls import finish_call, started_call
from inrun.hosts.claude.prompts import EXITS, INTERRUPTION, typed_in, typed_text
from inrun.hosts.claude.records import SYNTHETIC, Record, TranscriptMessage, is_automatic, text_of
from inrun.hosts.claude.trim_rows import TrimRows
from inrun.hosts.fields import field, items, string
from inrun.hosts.jsonl import RewrittenError
from inrun.trace import Agent, Failure, Prompt, Removal, Request, ToolCall, Usage
from inrun.trace.identity import KnownRequests, Origin, given_id, later_name

# Tools that resume, poll or stop a subagent are of no special kind.
_ABOUT_SUBAGENTS = ("delegate", "other")
_HERE = Origin("", None)


class ReadingOrder:
    """A reading in steps equals one at once, as long as each agent and request meets its files by `rank`."""

    def __init__(self) -> None:
        self.rank: tuple[object, ...] = ()
        self._last: dict[str, tuple[object, ...]] = {}

    def touch(self, name: str) -> None:
        """Raises RewrittenError if a file that ranks later was there first."""
        last = self._last.get(name, ())
        if last is not self.rank:
            if last > self.rank:
                raise RewrittenError
            self._last[name] = self.rank


class SessionRequests:
    """Shared by a session's agents, since a fork repeats its parent's."""

    def __init__(self, order: ReadingOrder) -> None:
        self._order = order
        self._known: KnownRequests[Request] = KnownRequests()
        self._names: set[str] = set()

    def original_of(self, request: Request, agent: str) -> Request | None:
        """None for a new request, which gets a name that no other has."""
        self._order.touch(given_id(request.id))
        original = self._known.original_of(request, _HERE, agent)
        if not original:
            if request.id in self._names:
                request.id = later_name(request.id, request.at, request.usage.prompt)
            self._names.add(request.id)
            self._known.add(request, _HERE, agent)
        return original


@dataclass(slots=True)
class _Boundary:
    """The latest: its place among the moments, and the calls before it. `step` is how far a copy has got."""

    uuid: str
    place: int
    calls: dict[str, ToolCall]
    step: int = 0
    is_a_trim: bool = False


class Timeline:
    def __init__(self, agent: Agent, requests: SessionRequests, *, only_delegating: bool = False) -> None:
        self.agent = agent
        # The host's own object for each result that starts or reports on a subagent.
        self.details: dict[str, Any] = {}
        # Notifications as they were queued. Some are never recorded as delivered.
        self.queued: list[Prompt] = []
        self._of_the_session, self._answers = requests, Answers()
        self._requests: dict[str, Request] = {}
        self._only_delegating = only_delegating
        self._open: dict[str, ToolCall] = {}
        self._ids: set[str] = set()
        # The host may write a quick call's result before the call.
        self._early_results: dict[str, Record] = {}
        self._step = 0
        # The step to which each record belongs.
        self._step_at: dict[str, int] = {}
        self._context: list[ToolCall] = []
        # The prompts that stand, and by its parent record, the place and the step of each typed one.
        self._prompts: list[Prompt] = []
        self._asked_after: dict[str, tuple[int, int]] = {}
        self._trim_rows = TrimRows()
        self._boundary = _Boundary("", 0, {})
        # The results, and the inputs, that are notes already.
        self._trimmed_results: set[str] = set()
        self._trimmed_inputs: set[str] = set()

    def has(self, record: Record) -> bool:
        return record.uuid in self._step_at

    def add(self, record: Record) -> None:
        if record.uuid not in self._step_at and self._trim_rows.take(record):
            self._copy(record)
        else:
            self._add(record)

    def _add(self, record: Record) -> None:
        answer = self._answers.take(record)
        if record.uuid in self._step_at:
            self._raise_usage(record.message, answer.name if answer else "")
            return
        if answer and record.message:
            self._answer(record, record.message, answer.name)
        elif record.type == "user" and record.message:
            self._user(record, record.message)
        elif record.type == "attachment":
            self._attachment(record)
        elif record.operation == "enqueue":
            self.queued.append(Prompt(record.time, text_of(record.content), typed=False))
        elif record.subtype == "compact_boundary":
            calls = {call.id: call for call in self._context}
            self._boundary = _Boundary(record.uuid, len(self.agent.moments), calls)
            self.agent.moments.append(Removal(record.time, "compaction", automatic=is_automatic(record)))
            self._context = []
        elif record.subtype == "microcompact_boundary":
            self._clear(record, items(record.microcompact_metadata, "compactedToolIds"))
        elif record.subtype == "api_error":
            status = field(record.error, "status")
            self.agent.moments.append(
                Failure(record.time, f"API error{f' {status}' if status else ''}, retried")
            )
        if record.uuid:
            self._step_at[record.uuid] = self._step

    def _answer(self, record: Record, message: TranscriptMessage, key: str) -> None:
        text = message.text
        if message.model == SYNTHETIC:
            if record.is_api_error_message:
                self.agent.moments.append(Failure(record.time, text))
            return
        for request_id, model, usage in message.usages(key):
            if request_id not in self._requests:
                side, model = request_id != key, sys.intern(model)
                request = Request(
                    id=request_id, at=record.time, model=model, provider=PROVIDER, usage=usage, side=side
                )
                request.untimed = not record.timestamp
                request.branch = sys.intern(record.git_branch) if isinstance(record.git_branch, str) else ""
                original = self._of_the_session.original_of(request, self.agent.id)
                self._requests[request_id] = original or request
                if not original:
                    self._step += not side
                    self.agent.moments.append(request)
            self._requests[request_id].usage |= usage
        request = self._requests[key]
        request.charges = (message.usage and message.usage.charges) or request.charges
        if text not in request.text:
            request.text = f"{request.text}\n{text}".lstrip("\n")
        request.thinking_chars += sum(max(1, len(block.thinking)) for block in message.blocks("thinking"))
        self._start_calls(record, message)

    def _start_calls(self, record: Record, message: TranscriptMessage) -> None:
        for use in message.blocks("tool_use"):
            # Ids repeat in transcripts that were redacted.
            call_id = f"{use.id}-{len(self._ids)}" if use.id in self._ids else use.id
            call = started_call(call_id, use.name, use.input, record.cwd, self._step, record.time)
            self._ids.add(call_id)
            if self._only_delegating and call.kind not in _ABOUT_SUBAGENTS:
                continue
            self._open[use.id] = call
            self._context.append(call)
            self.agent.moments.append(call)
            if (early := self._early_results.pop(use.id, None)) and early.message:
                self._finish_calls(early, early.message)

    def _copy(self, record: Record) -> None:
        """Takes a row that a trim may have written again."""
        rows, boundary, message = self._trim_rows, self._boundary, record.message or TranscriptMessage()
        if rows.is_sure and not boundary.is_a_trim:
            self._make_it_a_trim()
        if rows.start_a_fork and record.type == "assistant":
            self._inherit(record, message)
        elif rows.start_a_fork or rows.is_news(record):
            self._add(structs.replace(record, parent_uuid=record.uuid))  # Its parent tells of no rewind.
        else:
            self._finish_calls(record, message)
        self._note_trimmed(message)
        for use in message.blocks("tool_use"):
            if call := boundary.calls.get(use.id):
                boundary.step = call.step
        self._step_at[record.uuid] = self._step if rows.start_a_fork else boundary.step

    def _make_it_a_trim(self) -> None:
        boundary, moments = self._boundary, self.agent.moments
        boundary.is_a_trim, self._context = True, list(boundary.calls.values())
        self._step_at[boundary.uuid] = 0
        if self._trim_rows.start_a_fork:
            del moments[boundary.place]
        else:
            moments[boundary.place] = Removal(moments[boundary.place].at, "trim")

    def _inherit(self, record: Record, message: TranscriptMessage) -> None:
        """An answer that was billed to the session which this one was forked from."""
        if (request := self._requests.get(message.id)) is None:
            # One that was built anew has the time of the trim, and the rows after it have their own.
            at = self.agent.moments[-1].at if self.agent.moments else record.time
            request = self._requests[message.id] = Request(
                id=message.id, at=at, model=message.model, provider=PROVIDER, usage=Usage(), inherited=True
            )
            self._step += 1
            self.agent.moments.append(request)
        request.text = f"{request.text}\n{message.text}".strip("\n")
        record.time = request.at
        self._start_calls(record, message)

    def _note_trimmed(self, message: TranscriptMessage) -> None:
        results = [
            block.tool_use_id
            for block in message.blocks("tool_result")
            if text_of(block.content).startswith(RESULT_NOTE_START)
            and block.tool_use_id not in self._trimmed_results
        ]
        inputs = [
            use.id
            for use in message.blocks("tool_use")
            if use.id not in self._trimmed_inputs and INPUT_NOTE_START in str(use.input)
        ]
        self._trimmed_results.update(results)
        self._trimmed_inputs.update(inputs)
        if (results or inputs) and self._boundary.is_a_trim and not self._trim_rows.start_a_fork:
            trim = self.agent.moments[self._boundary.place]
            assert isinstance(trim, Removal)
            self.agent.moments[self._boundary.place] = structs.replace(
                trim, calls=(*trim.calls, *results), inputs=(*trim.inputs, *inputs)
            )

    def _raise_usage(self, message: TranscriptMessage | None, key: str) -> None:
        for request_id, _, usage in message.usages(key) if message else ():
            if request := self._requests.get(request_id):
                request.usage |= usage

    def _finish_calls(self, record: Record, message: TranscriptMessage) -> None:
        for block in message.blocks("tool_result"):
            if call := self._open.pop(block.tool_use_id, None):
                finish_call(call, text_of(block.content), record.tool_use_result, bool(block.is_error))
                call.ended = record.time
                if call.kind in _ABOUT_SUBAGENTS:
                    self.details[call.id] = record.tool_use_result
            elif block.tool_use_id not in self._ids:
                self._early_results[block.tool_use_id] = record

    def _user(self, record: Record, message: TranscriptMessage) -> None:
        self._finish_calls(record, message)
        text = message.text
        if text.startswith(INTERRUPTION):
            self.agent.moments.append(Failure(record.time, text, by_user=True))
        elif text:
            typed = typed_in(record)
            if typed:
                self._note_rewind(record)
                self._withdraw_replaced(record.parent_uuid or "")
            self._prompts.append(
                Prompt(record.time, typed or text, bool(typed), exits=text.startswith(EXITS))
            )
            self.agent.moments.append(self._prompts[-1])

    def _withdraw_replaced(self, parent: str) -> None:
        """A prompt takes the place of one with the same parent. Having none says so only before an answer."""
        place, step = self._asked_after.get(parent, (len(self._prompts), self._step))
        if (parent or step == self._step) and not self.agent.partial:
            for prompt in self._prompts[place:]:
                prompt.withdrawn = True
            del self._prompts[place:]
        self._asked_after[parent] = len(self._prompts), self._step

    def _note_rewind(self, prompt: Record) -> None:
        """It leaves no mark: the next prompt just names an earlier parent."""
        back_to = self._step_at.get(prompt.parent_uuid, self._step) if prompt.parent_uuid else 0
        dropped = tuple(call.id for call in self._context if call.step > back_to)
        if dropped and not self.agent.partial:
            self._context = [call for call in self._context if call.step <= back_to]
            self.agent.moments.append(Removal(prompt.time, "rewind", dropped, automatic=False))

    def _attachment(self, record: Record) -> None:
        match string(record.attachment, "type"):
            case "tool_results_cut":
                self._clear(record, items(record.attachment, "callIds"))
            case "queued_command":
                text = text_of(field(record.attachment, "prompt"))
                self.agent.moments.append(
                    Prompt(record.time, typed_text(text) or text, bool(typed_text(text)))
                )
            case "hook_additional_context":
                text = "\n".join(map(str, items(record.attachment, "content")))
                self.agent.moments.append(Prompt(record.time, text, typed=False))

    def _clear(self, record: Record, call_ids: list[Any]) -> None:
        self.agent.moments.append(Removal(record.time, "clearing", tuple(map(str, call_ids))))
