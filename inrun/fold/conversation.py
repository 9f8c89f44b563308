"""One agent's context, and the policy on what to fold and trim in it. Live runs and replays both use this.

The rules kept here:
- Asking changes nothing. A driver asks for a fold or a batch of trims, and then says what was really sent.
- A fold is in force only while all that its notes name is there, in the form that it had.
- Trims come in batches, when the cache is cold anyway or when carrying the text has cost a rebuild.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from inrun.billing import BilledRequest, PromptCache, Rates, has_surely_expired
from inrun.fold.calls import events_of
from inrun.fold.events import Event, Output, Read, without_its_text
from inrun.fold.ledger import Ledger
from inrun.fold.model import Fold
from inrun.fold.style import FoldStyle
from inrun.fold.trim import Held, HeldInput, TrimBatch, Trimmer
from inrun.prices import Price
from inrun.settings import TrimWhen
from inrun.trace import CHARS_PER_TOKEN, ToolCall, Usage

# A batch that takes inputs and thinking too is not worth its notice to the user below this.
_SMALLEST_FULL_BATCH_TOKENS = 1000
# Code takes a token for about this many characters at the least.
_DENSEST_CHARS_PER_TOKEN = 2.5


@dataclass(frozen=True, slots=True)
class TrimPolicy:
    """With `everything`, long inputs and thinking go as well as results."""

    when: TrimWhen
    everything: bool = False


def thinking_tokens(usage: Usage, thinking_chars: int, other_chars: int) -> float:
    """Of one answer. Its recorded thinking may be a summary, and then only the output's count tells."""
    if not thinking_chars:
        return usage.reasoning
    beyond_the_words = usage.output - other_chars / _DENSEST_CHARS_PER_TOKEN
    return max(thinking_chars / CHARS_PER_TOKEN, usage.reasoning, beyond_the_words)


@dataclass(frozen=True, slots=True)
class Arrival:
    """A result, on its way into the context. Without its `call`, it is never trimmed."""

    key: str
    events: Sequence[Event]
    call: ToolCall | None = None

    @classmethod
    def of(cls, call: ToolCall) -> "Arrival":
        return cls(call.id, events_of(call), call)

    def cleared(self) -> "Arrival":
        """The agent made the call, but the model does not get its text."""
        return replace(self, events=list(map(without_its_text, self.events)))

    @property
    def shown(self) -> Read | Output | None:
        """The text that it shows to the model, if any."""
        return next((event for event in self.events if isinstance(event, Read | Output)), None)


@dataclass(slots=True)
class _Entry:
    key: str
    events: Sequence[Event]
    fold: Fold | None
    chars_saved: int
    is_trimmed: bool
    input_chars_saved: int = 0


class Conversation:
    """Covers one compaction epoch."""

    def __init__(self, style: FoldStyle, refetched: Mapping[str, bool] | None = None) -> None:
        """`refetched` tells, oldest first, whether the agent asked again after each of its earlier folds."""
        self.style = style
        self.cache = PromptCache()
        self.chars_saved = 0
        self.thinking_tokens_saved = 0.0
        self._ledger, self._trimmer = Ledger(refetched), Trimmer()
        self._entries: list[_Entry] = []
        # Whether each result that can be pointed at is folded.
        self._is_folded: dict[str, bool] = {}
        self._step = 0
        self._first_prompt = self._last_prompt = 0.0

    @property
    def keys(self) -> list[str]:
        return [entry.key for entry in self._entries]

    @property
    def lines_held(self) -> int:
        """An upper bound on the memory in use."""
        return self._ledger.lines_held

    def fold_for(self, arrival: Arrival) -> Fold | None:
        """How to shorten a new result; None sends it whole."""
        shown, is_foldable = arrival.shown, arrival.call is None or arrival.call.foldable
        return self._ledger.plan(shown, self.style) if shown and is_foldable else None

    def has_the_needs_of(self, fold: Fold) -> bool:
        return all(self._is_folded.get(key) is folded for key, folded in fold.needs.items())

    def can_be_followed(self, fold: Fold) -> bool:
        """Whether each name in its notes leads to its source."""
        return self._ledger.can_send(fold)

    def count_refetch(self, arrival: Arrival) -> str | None:
        """For a new result: the key of the fold that it is the first to ask for again."""
        return self._ledger.count_refetch(shown) if (shown := arrival.shown) else None

    def trims_asked_for(self, call: ToolCall) -> list[Held | HeldInput]:
        return [*self._trimmer.fetched_again(call), *self._trimmer.inputs_fetched_again(call)]

    def chars_trimmed_of(self, path: str) -> int:
        """The size of the agent's latest read or write of a file, if that is trimmed."""
        reads = (held.whole_chars for held in self._trimmer.trimmed_reads(path))
        return max([*reads, *(held.chars for held in self._trimmer.trimmed_writes(path))], default=0)

    def add(
        self,
        arrival: Arrival,
        fold: Fold | None = None,
        chars_saved: int = 0,
        trimmed_to: str | None = None,
        input_trimmed_to: str | None = None,
    ) -> None:
        """Takes a result in the form in which it is sent.

        One that is trimmed already has `trimmed_to`: the file that holds it, or "" if a read brings it back.
        `input_trimmed_to` says the same of its call's input.
        """
        # What a command printed matters only at its arrival, and takes more memory than all the rest.
        events = [replace(e, printed=frozenset()) if isinstance(e, Output) else e for e in arrival.events]
        entry = _Entry(arrival.key, events, fold, chars_saved, trimmed_to is not None)
        if arrival.call:
            self._step = arrival.call.step
            held = self._trimmer.add(arrival.call, fold, chars_saved)
            held.trimmed, held.whole_at = entry.is_trimmed, trimmed_to or ""
            if input_trimmed_to is not None and (held_input := self._trimmer.input_of(arrival.call.id)):
                held_input.trimmed, held_input.whole_at = True, input_trimmed_to
                entry.input_chars_saved = held_input.chars_saved
        self._entries.append(entry)
        self._record(entry)

    def thought(self, tokens: float, step: int) -> None:
        """An answer's thinking has entered the context."""
        self._trimmer.add_thinking(tokens, step)

    def lose_thinking(self, tokens: float) -> None:
        """The provider has dropped that much of the oldest."""
        self._trimmer.drop_thinking(tokens)

    def remove(self, keys: Iterable[str]) -> None:
        """The host has taken these out. A fold that pointed at one is whole again."""
        gone = set(keys)
        self._trimmer.remove(gone)
        self._entries = [entry for entry in self._entries if entry.key not in gone]
        self._record_again()

    def answered(self, request: BilledRequest, shorter_by: float = 0, after_a_trim: bool = False) -> None:
        """Takes a request's usage. A replay's prompt would have been `shorter_by` that many tokens."""
        self.cache.add(request, broken_on_purpose=after_a_trim)
        self._last_prompt = request.usage.prompt - shorter_by
        self._first_prompt = self._first_prompt or self._last_prompt

    def is_cold(self, provider: str, model: str, idle_seconds: float, life_is_recorded: bool = False) -> bool:
        """Whether the next request misses the cache anyway. Unless recorded, a life may be the longest."""
        last, life = self.cache.last, self.cache.life if life_is_recorded else None
        if last and model and model != last.model:
            return True
        return idle_seconds > life if life else has_surely_expired(provider, model, idle_seconds)

    def due_trims(self, policy: TrimPolicy, is_cold: bool, price: Price | None) -> TrimBatch:
        """What to trim before the next request, which is mostly nothing."""
        if not is_cold and (policy.when is TrimWhen.COLD or self.cache.last is None):
            return TrimBatch()
        batch = self._trimmer.batch(self._step, policy.everything)
        if policy.everything and batch.tokens < _SMALLEST_FULL_BATCH_TOKENS:
            return TrimBatch()
        if is_cold or not batch or self.cache.last is None:
            return batch
        rates = Rates.of(self.cache.last.usage, None, price)
        # A fork's first prompt holds a conversation already.
        tokens = max(self._last_prompt - self._first_prompt, self._trimmer.tokens)
        carry = self.cache.carrying_rate(rates)
        has_paid = self._trimmer.has_paid_for_a_rebuild(self._step, tokens, carry, rates.write, batch)
        return batch if has_paid else TrimBatch()

    def can_be_read_again(self, held: Held | HeldInput) -> bool:
        """As far as the agent's own edits show. A driver that can look at the file must do so too."""
        return self._trimmer.can_be_read_again(held)

    def trim(self, batch: TrimBatch) -> None:
        """Each goes out as its note from now on. Set `whole_at` first, on those that were set aside."""
        results, inputs = (
            {held.key: held for held in batch.results},
            {held.key: held for held in batch.inputs},
        )
        for entry in self._entries:
            if held := results.get(entry.key):
                held.trimmed = entry.is_trimmed = True
                entry.fold, entry.chars_saved = None, held.chars_saved
            if held_input := inputs.get(entry.key):
                held_input.trimmed, entry.input_chars_saved = True, held_input.chars_saved
        if batch.thinking_tokens:
            self.thinking_tokens_saved += self._trimmer.drop_thinking()
        self._record_again()

    def _record_again(self) -> None:
        self._ledger, self._is_folded, self.chars_saved = self._ledger.emptied(), {}, 0
        for entry in self._entries:
            if entry.fold and not (self.has_the_needs_of(entry.fold) and self.can_be_followed(entry.fold)):
                entry.fold, entry.chars_saved = None, 0
            self._record(entry)

    def _record(self, entry: _Entry) -> None:
        self.chars_saved += entry.chars_saved + entry.input_chars_saved
        # Without its input, a write has no text and an output no name.
        is_a_source = not (entry.is_trimmed or entry.input_chars_saved)
        for event in entry.events:
            if is_a_source:
                self._ledger.record(event, entry.fold)
            else:
                self._ledger.record_trimmed(event)
        if is_a_source:
            self._is_folded[entry.key] = entry.fold is not None
