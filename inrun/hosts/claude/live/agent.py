"""What one Claude Code agent can see: its transcript, and the batches that have not reached the disk yet."""

import time
from dataclasses import replace

from msgspec import DecodeError

from inrun.fold import Arrival, Conversation, FoldStyle, Output
from inrun.hosts import claude
from inrun.hosts.claude.calls import finish_call, started_call
from inrun.hosts.claude.context import Context, Item, Result
from inrun.hosts.claude.hooks import Hook
from inrun.hosts.claude.live.folds import ClaudeFolds
from inrun.hosts.claude.live.rivals import Rivals
from inrun.hosts.claude.live.tally import ClaudeTally
from inrun.hosts.claude.records import Record, decode_record, is_bad, text_of
from inrun.hosts.claude.unknown import unknown_in_delivery, unknown_in_result
from inrun.hosts.jsonl import GrowingFile, RewrittenError
from inrun.live import working_set
from inrun.live.passed import Cause, PassedThrough
from inrun.store import Store
from inrun.store.requests import LiveSession

# A few milliseconds of work, so that a long transcript holds up no other hook.
_SLICE_BYTES = 32 * 1024


class ClaudeAgent:
    def __init__(
        self, hook: Hook, project: str, store: Store, optimize: bool, since: float, passed: PassedThrough
    ) -> None:
        self._store, self._project, self._since, self._passed = store, project, since, passed
        self.rivals = Rivals(hook, project)
        self.name, self.session_id = hook.agent, hook.session_id
        self._is_subagent = hook.agent_id is not None
        self.folds = ClaudeFolds(hook.agent, store, optimize)
        self.tally = ClaudeTally(LiveSession(hook.agent, claude.NAME, project), store, self.folds, since)
        self.transcript = GrowingFile(hook.transcript)
        self.last_hook = time.time()
        self.waited_in_vain = False
        # Labels of views that the agent was told to read again, until the transcript shows it.
        self.told: set[str] = set()
        # This batch's calls so far, with the host's own objects for them, which the batch hook leaves out.
        self.ran: dict[str, Hook] = {}
        self.failed: dict[str, Hook] = {}
        self._conversation: Conversation | None = None
        self._start()

    def _start(self) -> None:
        self.context = Context(self._is_subagent)
        self._pending: dict[str, Result] = {}
        self._pending_prompt: str | None = None
        self._reshaped()

    def read_slice(self) -> bool:
        """True when all that is on disk has been read."""
        try:
            lines = self.transcript.read_lines(_SLICE_BYTES)
        except RewrittenError:
            self.transcript = GrowingFile(self.transcript.path)
            self._start()
            return False
        if lines:
            with self._store.transaction():
                for line in lines:
                    try:
                        self._take(decode_record(line))
                    except DecodeError as error:
                        if is_bad(line):
                            self._count(Cause.UNKNOWN_RECORD, str(error))
                            self._start()  # It may have removed any result, a pending one too.
        return not self.transcript.unread

    def shows_the_present(self, hook: Hook, compacted_at: float) -> bool:
        """Whether the transcript has got past the last thing that could have removed results."""
        # A rewind shows only in the parent of the next prompt. Subagents are never rewound.
        has_prompt = self._is_subagent or (hook.prompt_id and self.context.prompt_id == hook.prompt_id)
        return bool(has_prompt) and not self.transcript.unread and self.context.latest_time > compacted_at

    def hear(self, hook: Hook) -> None:
        self.last_hook = time.time()
        if self._pending and hook.prompt_id not in (None, self._pending_prompt):
            # From an earlier prompt and not on disk: it may have been rewound.
            self._pending, self._conversation = {}, None
        for call_id in self.context.clear(hook.calls_moved_to_files()) & self._pending.keys():
            self._pending[call_id].cleared, self._conversation = True, None
        if not self.transcript.unread and not self._pending:
            self.context.note_time(self.last_hook)
        self._follow_shape()

    def step_of(self, call_id: str) -> int:
        latest = max([self.context.step, *(result.step for result in self._pending.values())])
        return self.context.step_of(call_id) or latest + 1

    def take_result(self, hook: Hook) -> None:
        self.ran[hook.tool_use_id] = hook
        self._count(Cause.UNKNOWN_OUTPUT, unknown_in_result(hook.tool_name, hook.tool_response))

    def take_batch(self, hook: Hook) -> None:
        for call in hook.tool_calls:
            ran = self.ran.get(call.tool_use_id)
            if ran and call.tool_use_id not in self.folds.in_this_batch:
                self.rivals.compare(ran, text_of(call.tool_response))
            if ran and call.tool_name == "Read":
                self._count(
                    Cause.UNKNOWN_OUTPUT, unknown_in_delivery(ran.tool_response, text_of(call.tool_response))
                )
        calls = [call for call in hook.tool_calls if not self.context.has_result(call.tool_use_id)]
        step = min((self.step_of(call.tool_use_id) for call in calls), default=0)
        for call in calls:
            # PostToolUse fires only for a call that succeeded.
            details = ran.tool_response if (ran := self.ran.get(call.tool_use_id)) else None
            made = started_call(call.tool_use_id, call.tool_name, call.tool_input, hook.cwd, step)
            result = Result.of(finish_call(made, text_of(call.tool_response), details, failed=ran is None))
            self._arrive(result)
            self._pending[result.id] = result
        self._pending_prompt = hook.prompt_id
        self.ran.clear()
        self.failed.clear()

    def items(self) -> list[Item]:
        return [*self.context.items(), *self._pending.values()]

    @property
    def conversation(self) -> Conversation:
        if self._conversation is None:
            self._conversation = Conversation(FoldStyle.ENDS, self.folds.outcomes())
            for item in self.items():
                if isinstance(item, Result):
                    self._record(self._conversation, item)
        return self._conversation

    @property
    def lines_held(self) -> int:
        return self._conversation.lines_held if self._conversation else 0

    def _count(self, cause: Cause, unknown: str | None) -> None:
        if unknown:
            self._passed.count(claude.NAME, cause, unknown)

    def _take(self, record: Record) -> None:
        added = self.context.add(record)
        reshaped = self._follow_shape()
        for item in added:
            if not reshaped:
                self.tally.add(item)
            if isinstance(item, Result):
                self._settle(item, record.time >= self._since)
        if self.context.answer:
            self.tally.answered(record, self.context)

    def _settle(self, result: Result, is_recent: bool) -> None:
        if is_recent and result.activity:
            working_set.observe(self._store, self._project, result.activity)
        if announced := self._pending.pop(result.id, None):
            # A subagent's transcript may lack the patch that the hook had.
            result.event = announced.event
        else:
            if self._pending:
                self._conversation = None  # It belongs before results that the conversation already has.
            self._arrive(result)

    def _arrive(self, result: Result) -> None:
        if isinstance(result.event, Output):
            if self._conversation and (
                key := self._conversation.count_refetch(Arrival(result.id, [result.event]))
            ):
                self.folds.refetched(key, result.id)
            result.event = replace(result.event, printed=frozenset())
        if self._conversation:
            self._record(self._conversation, result)

    def _record(self, conversation: Conversation, result: Result) -> None:
        if result.event is None or result.stale:
            return
        arrival = Arrival(result.id, [result.event])
        if result.cleared:
            conversation.add(arrival.cleared())
        elif planned := self.folds.as_planned(result):
            # Whatever has become of its sources: here a note cannot be taken back.
            conversation.add(Arrival(result.id, [planned[0]]), planned[1])
        else:
            conversation.add(arrival)

    def _follow_shape(self) -> bool:
        changed = self._shape != self.context.shape
        if changed:
            self._reshaped()
        return changed

    def _reshaped(self) -> None:
        self._shape = self.context.shape
        self._conversation = None
        self.told.clear()
        self.may_have_orphans = True
        self.folds.keep_only({item.id for item in self.items() if isinstance(item, Result)})
        self.tally.restart(self.context.items())
