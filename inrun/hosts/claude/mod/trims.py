"""The trims that stand in one Claude Code agent's context, and what the agent has fetched again."""

import re
from typing import Any

from msgspec import structs

from inrun.fold import INPUT_NOTE_START, Arrival, Conversation, Held
from inrun.hosts.claude.context import Result
from inrun.store import Store
from inrun.store.trims import Trim, input_key
from inrun.trace import Carried, FileLines, ToolCall

_RESULT_NOTE = re.compile(r"\[inrun: trimmed this old result, (?:lines (\d{1,9})-(\d{1,9}) of this file)?")
_INPUT_NOTE = re.compile(rf"{re.escape(INPUT_NOTE_START)}, ([\d,]{{1,11}}) characters\. .*\]\Z")


def thinking_key(key: str) -> str:
    """For all that a batch took of the thinking up to this call."""
    return f"{key}/thinking"


class ModTrims:
    """The context says what is trimmed, as a batch may never have been applied. The store has sizes."""

    def __init__(self, agent: str, store: Store, conversation: Conversation, keys: list[str]) -> None:
        self._agent, self._trims, self._conversation = agent, store.trims, conversation
        if not store.requests.latest_time(agent):
            self._trims.inherit(agent, (k for key in keys for k in (key, input_key(key), thinking_key(key))))
        self._stored = self._trims.of(agent)
        self._refetching = {trim.refetched_by for trim in self._stored.values() if trim.refetched_by}
        self._undelivered: list[str] = []
        self._chars = self._refetched_chars = 0
        self._refetches_since_request: list[bool] = []

    def take(self, arrival: Arrival, call: ToolCall) -> bool:
        """Gives the engine a call from the host's view, if a part of it is trimmed."""
        self._count(self._stored.get(thinking_key(call.id)))
        note = _RESULT_NOTE.match(call.result)
        of_result = self._stored.get(call.id) if note else None
        of_input = self._stored.get(input_key(call.id)) if _sizes_in(call.input) else None
        if not (of_result or of_input):
            return False
        # The engine goes by sizes, so blanks stand for the text that is gone.
        if note and of_result:
            lines = FileLines(int(note[1]), [""] * (int(note[2]) - int(note[1]) + 1)) if note[1] else None
            call = structs.replace(call, result=call.result + " " * of_result.chars, lines=lines)
        if of_input:
            padded = {name: call.input[name].ljust(size) for name, size in _sizes_in(call.input).items()}
            call = structs.replace(call, input=call.input | padded)
        self._conversation.add(
            Arrival(call.id, arrival.cleared().events, call),
            trimmed_to=of_result.whole_at if of_result else None,
            input_trimmed_to=of_input.whole_at if of_input else None,
        )
        self._count(of_result)
        self._count(of_input)
        return True

    def lost_thinking(self, last_call: str, chars: int) -> None:
        """`take` cannot count it too: it goes by the store as it was before."""
        if chars:
            key = thinking_key(last_call)
            before = self._trims.of(self._agent).get(key)
            self._trims.add(self._agent, Trim(key, "", "", chars + (before.chars if before else 0)))
            self._count(Trim(key, "", "", chars))

    def count_refetch(self, call: ToolCall) -> None:
        """For a new result."""
        for held in self._conversation.trims_asked_for(call):
            key = held.key if isinstance(held, Held) else input_key(held.key)
            self._trims.mark_refetched(self._agent, key, call.id)
            self._refetching.add(call.id)

    def enters_a_request(self, result: Result, is_new: bool) -> None:
        is_refetch = result.id in self._refetching
        self._refetched_chars += result.chars if is_refetch else 0
        if is_new:
            self._refetches_since_request.append(is_refetch)

    def sent(self, carried: Carried, model: str) -> Carried:
        """Adds its own part to what a request carried."""
        if self._undelivered:
            self._trims.mark_delivered(self._agent, self._undelivered, model)
        only_refetched = bool(self._refetches_since_request) and all(self._refetches_since_request)
        self._undelivered, self._refetches_since_request = [], []
        return structs.replace(
            carried,
            trimmed=self._chars,
            refetched_trims=self._refetched_chars,
            for_refetch=carried.for_refetch or only_refetched,
        )

    def _count(self, trim: Trim | None) -> None:
        if trim:
            self._chars += trim.chars
            self._undelivered += [trim.key] if trim.model is None else []


def _sizes_in(arguments: Any) -> dict[str, int]:
    """What each shortened argument's size was."""
    texts = arguments.items() if isinstance(arguments, dict) else ()
    notes = ((name, _INPUT_NOTE.search(text[-1000:])) for name, text in texts if isinstance(text, str))
    return {name: int(note[1].replace(",", "")) for name, note in notes if note}
