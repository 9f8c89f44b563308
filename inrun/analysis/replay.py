"""Runs the engine over a recorded agent: what `--optimize` would have changed in each request."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from operator import attrgetter

from msgspec import structs

from inrun.analysis.text_sizes import chars_per_token_of
from inrun.analysis.tuning import LONG_CHARS, Change, Left, PingSpending, Shortened, kept_warm
from inrun.billing import PriceOf, PromptCache, Rates
from inrun.billing.pings import SHORTEST_PAUSE, PingPolicy
from inrun.fold import Arrival, Conversation, Fold, FoldStyle, TrimBatch, TrimPolicy, thinking_tokens
from inrun.trace import (
    CHARS_PER_TOKEN,
    Agent,
    FileLines,
    Prompt,
    Removal,
    Request,
    ToolCall,
    Usage,
)

# The block at its largest.
_WORKING_SET_TOKENS = 200
_TOKENS_OF_A_CALL = 60


@dataclass(frozen=True, slots=True)
class Levers:
    """What is turned on. Without a `style`, the host lets nothing be folded.

    `refetched_share` of the trimmed results is taken to be fetched again. The cache's `lifetime`, if it is
    not the recorded one, and `pings` decide here only whether a pause allows a free trim.
    """

    style: FoldStyle | None
    can_shorten: Callable[[ToolCall], bool] = attrgetter("foldable")
    trim: TrimPolicy | None = None
    records_cache_life: bool = False
    trims_thinking_of: str = ""
    refetched_share: float = 0
    lifetime: int | None = None
    pings: PingPolicy | None = None


@dataclass(slots=True)
class Replay:
    """Tokens are billed ones. Savings are net of notes; `working_set` is what the block would add."""

    folds: int = 0
    trims: int = 0
    rereads: int = 0
    read_chars: int = 0
    read_chars_saved: int = 0
    other_chars_saved: int = 0
    billed_input: float = 0
    priced_input: float = 0
    working_set: float = 0
    unpriced_requests: int = 0
    unkept_runs: int = 0
    tool_searches: int = 0

    def __add__(self, other: "Replay") -> "Replay":
        return Replay(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def cache_lives(agent: Agent) -> set[int | None]:
    """Those that its requests' cache entries had."""
    cache, lives = PromptCache(), set()
    for request in agent.each(Request):
        if request.usage.prompt and not request.side:
            cache.add(request)
            lives.add(cache.life)
    return lives


class AgentReplay:
    """The engine decides; this turns its decisions into `changes` of the recorded usage."""

    def __init__(self, levers: Levers, price_of: PriceOf, arrivals: dict[int, Arrival] | None = None) -> None:
        """Replays of one session on one host can share their `arrivals`, which are slow to make."""
        self._levers, self._price_of = levers, price_of
        self._arrivals = {} if arrivals is None else arrivals
        self._result = Replay()
        self._inherited = False
        self._step = 0
        self._chars_per_token: float = CHARS_PER_TOKEN
        # The decisions: each fold by its call's id, and each batch of trims by its request's.
        self.folds: dict[str, Fold] = {}
        self.trims: dict[str, TrimBatch] = {}
        self.changes: dict[str, Change] = {}
        self.shortened = Shortened()
        self._left: Left | None = None
        self._spent: PingSpending = {}
        self._start_epoch()

    def _start_epoch(self) -> None:
        self._conversation = Conversation(self._levers.style or FoldStyle.INLINE)
        # The request before, with the tokens that were saved in it and those that were read again.
        self._before: tuple[Usage, float, float] | None = None
        self._reread_chars = self._extra_requests = self._prefix = 0
        # What was fetched again on spec, and so need not be before an edit.
        self._fetched_ahead = 0
        self._prompt = 0.0
        # The size of the prompt that each result was added to.
        self._position: dict[str, float] = {}
        # The last answer, the characters of its words and calls, and those that followed it.
        self._answer: Request | None = None
        self._answer_chars = self._arrived_chars = 0

    def run(self, agent: Agent) -> Replay:
        self._chars_per_token = chars_per_token_of(agent)
        for moment in agent.moments:
            if isinstance(moment, Request):
                self._request(moment)
            elif isinstance(moment, ToolCall):
                self._call(moment)
            elif isinstance(moment, Prompt):
                self._arrived_chars += len(moment.text)
            elif isinstance(moment, Removal) and moment.cause == "compaction":
                self._start_epoch()
            elif isinstance(moment, Removal):
                self._conversation.remove([*moment.calls, *moment.inputs])
        self._note_trimmable()
        return self._result

    def _request(self, request: Request) -> None:
        self._inherited = request.inherited
        if not request.usage.prompt:
            return
        rates = Rates.of(request.usage, self._before[0] if self._before else None, self._price_of(request))
        is_first = self._before is None
        if not request.side:
            self.changes[request.id] = self._change_in(request, rates)
        if not request.inherited:
            self._result.billed_input += rates.billed_input
            self._result.priced_input += 0 if rates.usd is None else rates.billed_input
            block = _WORKING_SET_TOKENS if self._levers.style else 0
            self._result.working_set += rates.carry(block, 0 if is_first else block)
            self._result.unpriced_requests += rates.usd is None

    def _change_in(self, request: Request, rates: Rates) -> Change:
        conversation, usage = self._conversation, request.usage
        _, saved_before, reread_before = self._before or (None, 0.0, 0.0)
        self._prefix = self._prefix or usage.prompt
        self._follow_thinking(request)
        untrimmed, reread = self._tokens_saved, self._reread_chars / self._chars_per_token
        prompt = usage.prompt - untrimmed + reread
        # It follows another at once, so a cache that is written to holds, even if this request missed it.
        carried = rates.read if usage.cache_write else rates.carry(1, 1)
        added = self._extra_requests * (prompt * carried + _TOKENS_OF_A_CALL * rates.output)
        self._extra_requests = 0
        batch = self._trim(request)
        saved, broken, missed = self._tokens_saved, 0.0, 0.0
        if batch:
            # An explicit cache falls back to the system prompt; an implicit one, to the first change.
            firsts = (self._position.get(each[0].key, 0) for each in (batch.results, batch.inputs) if each)
            is_from_the_start = usage.cache_write or batch.thinking_tokens
            kept = self._prefix if is_from_the_start else max(self._prefix, min(firsts))
            broken, missed = max(0, self._prompt - kept), max(0, usage.cache_read - saved + reread - kept)
            # The plain host had this text in its cache.
            saved_before += saved - untrimmed
            self._fetch_a_share_of(batch, request)
        conversation.answered(request, shorter_by=saved - reread)
        self._before = usage, saved, reread
        self._prompt = usage.prompt - saved + reread
        # Text that was there is read as far as the cache hit; text that is new is written.
        fewer_read = (min(saved, saved_before) - min(reread, reread_before)) * rates.hit_share + missed
        read = max(0, usage.cache_read - fewer_read)
        self._left = Left(request, self._price_of(request), self._prompt, read, 0)
        return Change(saved - reread, fewer_read, broken, added=added)

    @property
    def _tokens_saved(self) -> float:
        return (
            self._conversation.chars_saved / self._chars_per_token + self._conversation.thinking_tokens_saved
        )

    def _follow_thinking(self, request: Request) -> None:
        """Thinking counts only as far as the prompt's growth shows that it was kept."""
        if (answer := self._answer) and self._levers.trims_thinking_of in answer.model.lower():
            explained = (self._answer_chars + self._arrived_chars) / self._chars_per_token
            unexplained = request.usage.prompt - answer.usage.prompt - explained
            tokens = min(
                unexplained, thinking_tokens(answer.usage, answer.thinking_chars, self._answer_chars)
            )
            if tokens > 0:
                self._conversation.thought(tokens, self._step)
            elif request.usage.prompt < answer.usage.prompt:
                self._conversation.lose_thinking(answer.usage.prompt - request.usage.prompt)
        self._answer, self._answer_chars, self._arrived_chars = request, len(request.text), 0
        self._step += 1

    def _trim(self, request: Request) -> TrimBatch | None:
        if not (policy := self._levers.trim):
            return None
        conversation = self._conversation
        if not (batch := conversation.due_trims(policy, self._is_cold(request), self._price_of(request))):
            return None
        for held in batch.parts:
            held.whole_at = "" if conversation.can_be_read_again(held) else conversation.style.usual_path
        conversation.trim(batch)
        self.trims[request.id] = batch
        self.shortened.trimmed.update(
            (h.key, request.id) for h in batch.results if h.whole_chars > LONG_CHARS
        )
        self._result.trims += len(batch.parts)
        return batch

    def _is_cold(self, request: Request) -> bool:
        levers, cache = self._levers, self._conversation.cache
        idle = request.at - self._left.request.at if self._left else 0
        if idle > SHORTEST_PAUSE:
            self._note_trimmable()
        if self._left and cache.life and levers.records_cache_life:
            kept = kept_warm(levers.pings, self._left, request.at, levers.lifetime or cache.life, self._spent)
            # The conversation knows only the recorded life.
            idle += cache.life - kept.seconds
        return self._conversation.is_cold(request.provider, request.model, idle, levers.records_cache_life)

    def _note_trimmable(self) -> None:
        """In the pause after the last request, which makes its rebuild cheaper and a ping worth less."""
        if self._left and (policy := self._levers.trim):
            batch = self._conversation.due_trims(policy, True, None)
            chars = (batch.tokens - batch.thinking_tokens) * CHARS_PER_TOKEN
            tokens = chars / self._chars_per_token + batch.thinking_tokens
            self._left = self._left._replace(trimmable=tokens)
            self.changes[self._left.request.id] += Change(trimmable=tokens)

    def _fetch_a_share_of(self, batch: TrimBatch, request: Request) -> None:
        """In one more request, just after the trim."""
        if chars := round(sum(held.whole_chars for held in batch.results) * self._levers.refetched_share):
            self._bring_back(f"{request.id}/again", "", chars)
            self._fetched_ahead += chars
            self._extra_requests += 1

    def _read_again_before(self, call: ToolCall) -> None:
        """An agent cannot edit a file whose text was trimmed without reading it again."""
        paths = call.changed_paths if call.kind == "edit" and self._levers.trim else ()
        gone = {path: chars for path in paths if (chars := self._conversation.chars_trimmed_of(path))}
        for path, chars in gone.items():
            ahead = min(chars, self._fetched_ahead)
            self._fetched_ahead -= ahead
            self._bring_back(f"{call.id}/{path}", path, chars - ahead)
        self._result.rereads += len(gone)
        self._extra_requests += bool(gone)

    def _bring_back(self, key: str, path: str, chars: int) -> None:
        """As a result like any other, which a later batch can trim."""
        lines = FileLines(1, [""])
        read = ToolCall(
            id=key, tool="read", kind="read", target=path, step=self._step, lines=lines, result=" " * chars
        )
        self._conversation.add(Arrival(key, (), read))
        self._position[key] = self._prompt
        self._reread_chars += chars

    def _call(self, call: ToolCall) -> None:
        self._step = call.step
        self._read_again_before(call)
        if id(call) not in self._arrivals:
            self._arrivals[id(call)] = Arrival.of(
                structs.replace(call, foldable=self._levers.can_shorten(call))
            )
        arrival, saved = self._arrivals[id(call)], 0
        # A recorded agent never saw a note, so its repeats are no refetches and never stop the folding.
        fold = self._conversation.fold_for(arrival) if self._levers.style else None
        if fold and arrival.shown:
            saved = self._conversation.style.chars_saved(arrival.shown, fold) + _padding(call, fold)
            self.folds[call.id] = fold
            self.shortened.folded[call.id] = saved
        self._conversation.add(arrival, fold, saved)
        self._position[call.id] = self._prompt
        self._answer_chars += len(json.dumps(call.input, ensure_ascii=False))
        self._arrived_chars += len(call.result)
        if self._inherited:
            return
        self._result.folds += saved > 0
        if call.kind != "read":
            self._result.other_chars_saved += saved
        else:
            self._result.read_chars += len(call.result)
            self._result.read_chars_saved += saved


def _padding(call: ToolCall, fold: Fold) -> int:
    """The spaces before the numbers of the skipped lines."""
    width = call.lines.padded_to if call.lines else 0
    numbers = (number for span in fold.spans for number in range(span.first, span.last + 1))
    return sum(max(0, width - len(str(number))) for number in numbers) if width else 0
