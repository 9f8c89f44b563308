"""What is in one Claude Code agent's context, from its transcript.

The transcript is a tree. A rewind leaves no mark: the next record just names an earlier parent.
Parallel results hang off their own calls, beside the main line, so records are kept in groups, one
for each prompt or answer with all that belongs to it, and the context is a chain of groups.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from inrun.fold import RESULT_NOTE_START, Event, Forget, events_of, label_of_note
from inrun.hosts import fields
from inrun.hosts.claude.answers import Answer, Answers
from inrun.hosts.claude.calls import finish_call, started_call
from inrun.hosts.claude.records import ContentBlock, Record, TranscriptMessage, text_of
from inrun.hosts.claude.trim_rows import TrimRows
from inrun.trace import Activity, ToolCall, activity_of

# Behind a server flag, the host clears all but 12 results after 3,900 idle seconds, and may not record it.
_IDLE_SECONDS = 3600
_KEPT_AFTER_IDLE = 12
# Heads the first lines of a result that the host has moved to a file.
_PREVIEW = "<persisted-output>"


@dataclass(slots=True, eq=False)
class Result:
    """`stale`: still there, but too old to fold against. `cleared`: its text is gone, or may be."""

    id: str
    step: int
    event: Event | None
    chars: int = 0
    activity: list[Activity] = field(default_factory=list)
    # Of a note among its lines.
    label: str | None = None
    stale: bool = False
    cleared: bool = False

    @classmethod
    def of(cls, call: ToolCall) -> "Result":
        event = next(iter(events_of(call)), None)
        label, cleared = label_of_note(call.result), call.result.startswith((_PREVIEW, RESULT_NOTE_START))
        return cls(call.id, call.step, event, len(call.result), activity_of(call), label, cleared=cleared)


@dataclass(frozen=True, slots=True, eq=False)
class Aside:
    """Words that inrun added to the conversation."""

    text: str


Item = Result | Aside


@dataclass(slots=True, eq=False)
class _Group:
    parent: "_Group | None" = None
    step: int = 0
    prompt_id: str | None = None
    answer: Answer | None = None
    items: list[tuple[str, Item]] = field(default_factory=list)  # each with its record's uuid


class Context:
    def __init__(self, is_subagent: bool) -> None:
        self._is_subagent = is_subagent
        self._tip = _Group()
        self._groups: dict[str, _Group] = {}
        self._calls: dict[str, tuple[ContentBlock, _Group]] = {}
        self._answered: set[str] = set()
        self._cleared: set[str] = set()
        self._last_request = 0.0
        self._answers = Answers()
        # Of the last record, if that was a line of one.
        self.answer: Answer | None = None
        self.epoch = self._epoch_before = ""
        self._trim_rows = TrimRows()
        self.latest_time = 0.0
        # Goes up whenever the context changes other than by growing.
        self.shape = 0

    @property
    def prompt_id(self) -> str | None:
        return self._tip.prompt_id

    @property
    def step(self) -> int:
        return self._tip.step

    def step_of(self, call_id: str) -> int | None:
        return self._calls[call_id][1].step if call_id in self._calls else None

    def calls_beside(self, call_id: str) -> list[ContentBlock] | None:
        """The other calls of its answer that await their results. None until the transcript has this one."""
        if call_id not in self._calls:
            return None
        step = self.step_of(call_id)
        return [use for use, group in self._calls.values() if group.step == step and use.id != call_id]

    def has_result(self, call_id: str) -> bool:
        return call_id in self._answered

    def items(self) -> list[Item]:
        return [item for _, item in self._chain()]

    def add(self, record: Record) -> list[Item]:
        """Returns what the record adds at the end of the context."""
        self.answer = None
        if record.type == "content-replacement" and isinstance(record.replacements, list):
            self.clear(fields.string(each, "toolUseId") for each in record.replacements)
        if not record.uuid or record.type == "progress" or (record.is_sidechain and not self._is_subagent):
            return []
        self.latest_time = max(self.latest_time, record.time)
        is_a_copy = self._trim_rows.take(record)
        if record.subtype == "compact_boundary":
            self._compact(record)
            return []
        if is_a_copy and self._trim_rows.is_sure:
            return self._copy(record)
        message = record.message or TranscriptMessage()
        results = message.blocks("tool_result")
        self.answer = self._answers.take(record)
        group = self._enter(record, is_result=bool(results))
        if record.type == "assistant":
            self.note_time(record.time)
            self._last_request = record.time
            self._calls.update((block.id, (block, group)) for block in message.blocks("tool_use"))
        self.clear(fields.items(record.microcompact_metadata, "compactedToolIds"))
        added = self._results(record, results) + self._attached(record)
        group.items += [(record.uuid, item) for item in added]
        return added

    def clear(self, call_ids: Iterable[object]) -> set[str]:
        """Also holds for a result that comes later. Returns the ids that are news."""
        new = set(map(str, call_ids)) - self._cleared
        self._cleared |= new
        for item in self.items() if new else ():
            if isinstance(item, Result) and item.id in new and not item.cleared:
                item.cleared = True
                self.shape += 1
        return new

    def note_time(self, now: float) -> None:
        if not self._last_request or now - self._last_request <= _IDLE_SECONDS:
            return
        self._last_request = 0
        self.shape += 1
        results = [item for item in self.items() if isinstance(item, Result)]
        for age, result in enumerate(reversed(results)):
            result.stale = True
            result.cleared |= age >= _KEPT_AFTER_IDLE

    def _copy(self, record: Record) -> list[Item]:
        """A row that a trim wrote again. It follows the row before it, whatever parent it names."""
        self.epoch, message = self._epoch_before, record.message or TranscriptMessage()
        results, tip = message.blocks("tool_result"), self._tip
        if record.type == "assistant" or (record.type == "user" and not results):
            self._tip = _Group(tip, tip.step, tip.prompt_id)
        group = self._groups[record.uuid] = self._tip
        group.prompt_id = record.prompt_id or group.prompt_id
        self._calls.update((block.id, (block, group)) for block in message.blocks("tool_use"))
        added = self._results(record, results) + self._attached(record)
        for item in added:
            if isinstance(item, Result):
                # Its input may be a note by now, and what it did has been counted.
                item.stale, item.activity = True, []
        group.items += [(record.uuid, item) for item in added]
        return added

    def _enter(self, record: Record, is_result: bool) -> _Group:
        # With a parent that is not known, nothing earlier can be shown to be there.
        group = self._groups.get(record.parent_uuid or "") or _Group()
        if group is not self._tip:
            self.shape += 1
        if self.answer and self.answer is not group.answer:
            group = _Group(group, group.step + 1, group.prompt_id, self.answer)
        elif record.type == "user" and not is_result and not record.is_compact_summary:
            group = _Group(group, group.step, group.prompt_id, group.answer)
        group.prompt_id = record.prompt_id or group.prompt_id
        self._groups[record.uuid] = self._tip = group
        return group

    def _results(self, record: Record, blocks: list[ContentBlock]) -> list[Item]:
        results: list[Item] = []
        for block in blocks:
            if found := self._calls.pop(block.tool_use_id, None):
                use, group = found
                call = started_call(use.id, use.name, use.input, record.cwd, group.step)
                finish_call(call, text_of(block.content), record.tool_use_result, bool(block.is_error))
                result = Result.of(call)
                result.cleared |= use.id in self._cleared
                results.append(result)
                self._answered.add(use.id)
        return results

    def _attached(self, record: Record) -> list[Item]:
        attachment = record.attachment
        match fields.string(attachment, "type"):
            case "hook_additional_context":
                texts = fields.items(attachment, "content")
                return [Aside(text) for text in texts if str(text).startswith(("[inrun", "<inrun-"))]
            case "file":
                # The model sees an attached file as one more read, which a note's name could be taken for.
                return [Result(record.uuid, self.step, Forget(fields.string(attachment, "filename")))]
            case "tool_results_cut":
                self.clear(fields.items(attachment, "callIds"))
        return []

    def _compact(self, record: Record) -> None:
        kept = set(
            map(str, fields.items(fields.field(record.compact_metadata, "preservedMessages"), "uuids"))
        )
        tail = [(uuid, item) for uuid, item in self._chain() if uuid in kept]
        for _, item in tail:
            if isinstance(item, Result):
                item.stale = True
        self._tip = _Group(None, self.step, self.prompt_id, items=tail)
        # After a resume the conversation goes on from the kept tail.
        self._groups = dict.fromkeys([record.uuid, *kept], self._tip)
        self.epoch, self._epoch_before = record.uuid, self.epoch
        self.shape += 1

    def _chain(self) -> list[tuple[str, Item]]:
        groups = []
        group: _Group | None = self._tip
        while group:
            groups.append(group)
            group = group.parent
        return [entry for group in reversed(groups) for entry in group.items]
