"""What is trimmed of one OpenCode agent: that in the store, and each new batch."""

import re
from collections.abc import Iterator, Mapping

from msgspec import json

from inrun.fold import (
    Conversation,
    Held,
    InputNote,
    TrimBatch,
    TrimPolicy,
    reminders_in,
    thinking_tokens,
)
from inrun.hosts.opencode.calls import tool_call
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.hosts.opencode.hourly_writes import HourlyWrites
from inrun.hosts.opencode.live.reports import epoch_name
from inrun.hosts.opencode.payloads import PendingRequest, ResultInRequest, Thought
from inrun.live.set_aside import make_again
from inrun.live.way_back import input_as_text, open_a_way_back
from inrun.prices import price_of
from inrun.store import Store
from inrun.store.trims import Trim, input_key
from inrun.trace import CHARS_PER_TOKEN, ToolCall, Usage

# What the DCP plugin appends to each result.
_MARK_OF_A_PRUNER = "<dcp-message-id>"
# With a budget for thinking, these want a turn that is under way to keep its first and its latest.
_OLDER_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?[34]\b")


def notes_to_resume(stored: Mapping[str, Trim], request: PendingRequest) -> dict[str, str]:
    """For what this host process has not sent yet, the trims that reached the model before."""
    notes = {key: note for call in request.calls for key, note in _notes_of(stored, call, request.major)}
    unsent = (thought.key for thought in request.thoughts if thought.trimmed is None)
    return notes | {key: "" for key in unsent if _was_delivered(stored.get(key))}


def _notes_of(stored: Mapping[str, Trim], call: ResultInRequest, major: int) -> Iterator[tuple[str, str]]:
    if call.folded is not None:
        return
    if _was_delivered(stored.get(call.key)):
        yield call.key, stored[call.key].note + reminders_in(str(call.output))
    if major and _was_delivered(stored.get(key := input_key(call.key))):
        yield key, stored[key].note


def _was_delivered(trim: Trim | None) -> bool:
    return trim is not None and trim.model is not None


class OpenCodeTrims:
    """What the plugin has sent decides. What is new to its process goes by what reached the model."""

    def __init__(self, request: PendingRequest, store: Store, conversation: Conversation) -> None:
        self._session, self._store, self._conversation = request.session, store, conversation
        self._major = request.major
        if not store.requests.latest_time(self._session):
            keys = [call.key for call in request.calls]
            thoughts = (thought.key for thought in request.thoughts)
            store.trims.inherit(self._session, [*keys, *map(input_key, keys), *thoughts])
        self._stored = store.trims.of(self._session)
        self._beside_a_pruner = False
        self._answered_at, self._chars_trimmed = 0.0, 0
        self.refetching = {trim.refetched_by for trim in self._stored.values() if trim.refetched_by}
        # The batch for which the plugin has been asked for the whole request, which has the text.
        self.awaited = TrimBatch()
        # For the plugin to apply.
        self.notes: dict[str, str] = {}

    def see(self, call: ResultInRequest, made: ToolCall) -> tuple[str | None, str | None]:
        """Of the result and of the input, if it goes out trimmed: the file that holds it, or "" for none."""
        self._beside_a_pruner |= _MARK_OF_A_PRUNER in made.result[-100:]
        for held in self._conversation.trims_asked_for(made) if call.fresh else ():
            key = held.key if isinstance(held, Held) else input_key(held.key)
            self._store.trims.mark_refetched(self._session, key, call.key)
            self.refetching.add(call.key)
        resumed = dict(_notes_of(self._stored, call, self._major))
        self.notes |= resumed
        result_at = input_at = None
        if call.trimmed or call.key in resumed:
            result_at = trim.whole_at if (trim := self._stored.get(call.key)) else ""
            make_again(self._store, result_at, made.result)
        if call.input_trimmed or input_key(call.key) in resumed:
            input_at = trim.whole_at if (trim := self._stored.get(input_key(call.key))) else ""
            if trim and input_at:
                names = [each.argument for each in json.decode(trim.note, type=list[InputNote])]
                make_again(self._store, input_at, input_as_text(made, names))
        return result_at, input_at

    def see_thoughts(self, thoughts: list[Thought]) -> None:
        for thought in thoughts:
            if thought.trimmed is None and _was_delivered(self._stored.get(thought.key)):
                self.notes[thought.key] = ""
            elif not thought.trimmed:
                self._conversation.thought(_tokens_of(thought), thought.step)

    def due(self, request: PendingRequest, policy: TrimPolicy, idle_seconds: float) -> TrimBatch:
        if self._beside_a_pruner or request.beside_a_pruner:
            return TrimBatch()
        for sent in self._store.requests.of(self._session, after=self._answered_at):
            if sent.epoch == epoch_name(request.epoch):
                self._conversation.answered(sent, after_a_trim=sent.carried.trimmed > self._chars_trimmed)
            self._answered_at, self._chars_trimmed = sent.at, sent.carried.trimmed
        provider, model = request.model.provider, request.model.id
        knows_the_life = (
            policy.everything
            and idle_seconds > (self._conversation.cache.life or idle_seconds)
            and HourlyWrites(request.directory, request.epoch / 1000).shows_the_life(
                provider, model, request.major >= 2
            )
        )
        is_cold = self._conversation.is_cold(provider, model, idle_seconds, knows_the_life)
        return self._conversation.due_trims(policy, is_cold, price_of(model, provider))

    def trim(self, due: TrimBatch, request: PendingRequest) -> None:
        """`request` must be whole."""
        keys = {held.key for held in due.parts}
        calls = {
            call.key: tool_call(call.key, call.tool, call.state, request.directory, call.step)
            for call in request.calls
            if call.key in keys
        }
        batch = open_a_way_back(self._store, long_outputs_folder(), self._conversation, due, calls)
        for held in batch.results:
            self._add(Trim(held.key, held.note(), held.whole_at, held.chars_saved))
            self.notes[held.key] += reminders_in(calls[held.key].result)
        for each in batch.inputs:
            self._add(
                Trim(input_key(each.key), json.encode(each.notes()).decode(), each.whole_at, each.chars_saved)
            )
        for thought in self._thoughts_that_go(request) if batch.thinking_tokens else ():
            self._add(Trim(thought.key, "", "", round(_tokens_of(thought) * CHARS_PER_TOKEN)))
        self._conversation.trim(batch)

    def _thoughts_that_go(self, request: PendingRequest) -> list[Thought]:
        turn = [thought for thought in request.thoughts if thought.in_this_turn]
        kept = turn[:1] + turn[-1:] if _OLDER_CLAUDE.search(request.model.id) else []
        return [
            each for each in request.thoughts if not (each.trimmed or each.key in self.notes or each in kept)
        ]

    def _add(self, trim: Trim) -> None:
        self._store.trims.add(self._session, trim)
        self.notes[trim.key] = trim.note


def _tokens_of(thought: Thought) -> float:
    return thinking_tokens(
        thought.tokens.usage if thought.tokens else Usage(), thought.chars, thought.other_chars
    )
