"""Runs the engine over a recorded session: what `--optimize` would have saved."""

from dataclasses import astuple, dataclass

from inrun.billing import PriceOf, Rates
from inrun.fold import Arrival, Conversation, Fold, FoldStyle
from inrun.settings import TrimWhen
from inrun.trace import CHARS_PER_TOKEN, Agent, FileLines, Removal, Request, Session, ToolCall, Usage

# The block at its largest.
_WORKING_SET_TOKENS = 200
_PATH_OF_USUAL_LENGTH = "x" * 70
_TOKENS_OF_A_CALL = 60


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
    billed_input_saved: float = 0
    usd_saved: float = 0

    def __add__(self, other: "Replay") -> "Replay":
        return Replay(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def replay(
    session: Session, style: FoldStyle | None, price_of: PriceOf, trim: TrimWhen | None = None
) -> Replay:
    """Without a `style`, the host lets nothing be folded."""
    return sum((AgentReplay(style, price_of, trim).run(agent) for agent in session.agents), Replay())


class AgentReplay:
    """The engine decides; this bills its decisions against the recorded usage."""

    def __init__(self, style: FoldStyle | None, price_of: PriceOf, trim: TrimWhen | None) -> None:
        self._style, self._price_of, self._trim_when = style, price_of, trim
        self._result = Replay()
        self._inherited = False
        self._last_at: float | None = None
        # The decisions: each fold by its call's id, and the ids of each batch of trims by its request's.
        self.folds: dict[str, Fold] = {}
        self.trims: dict[str, list[str]] = {}
        self._start_epoch()

    def _start_epoch(self) -> None:
        self._conversation = Conversation(self._style or FoldStyle.INLINE)
        # The request before, with the tokens that were saved in it and those that were read again.
        self._before: tuple[Usage, float, float] | None = None
        self._reread_chars = self._extra_requests = self._prefix = 0
        self._prompt = 0.0
        # The size of the prompt that each result was added to.
        self._position: dict[str, float] = {}

    def run(self, agent: Agent) -> Replay:
        for moment in agent.moments:
            if isinstance(moment, Request):
                self._request(moment)
            elif isinstance(moment, ToolCall):
                self._call(moment)
            elif isinstance(moment, Removal) and moment.cause == "compaction":
                self._start_epoch()
            elif isinstance(moment, Removal):
                self._conversation.remove(moment.calls)
        return self._result

    def _request(self, request: Request) -> None:
        self._inherited = request.inherited
        if not request.usage.prompt:
            return
        rates = Rates.of(request.usage, self._before[0] if self._before else None, self._price_of(request))
        is_first = self._before is None
        saved = 0 if request.side else self._saved_in(request, rates)
        if not request.inherited:
            self._result.billed_input += rates.billed_input
            self._result.priced_input += 0 if rates.usd is None else rates.billed_input
            self._result.working_set += rates.carry(
                _WORKING_SET_TOKENS, 0 if is_first else _WORKING_SET_TOKENS
            )
            self._result.billed_input_saved += saved
            self._result.usd_saved += saved * (rates.usd or 0)

    def _saved_in(self, request: Request, rates: Rates) -> float:
        conversation, usage = self._conversation, request.usage
        _, saved_before, reread_before = self._before or (None, 0.0, 0.0)
        self._prefix = self._prefix or usage.prompt
        untrimmed, reread = conversation.chars_saved / CHARS_PER_TOKEN, self._reread_chars / CHARS_PER_TOKEN
        prompt = usage.prompt - untrimmed + reread
        cost = self._extra_requests * (prompt * rates.carry(1, 1) + _TOKENS_OF_A_CALL * rates.output)
        first_trimmed = self._trim(request)
        saved = conversation.chars_saved / CHARS_PER_TOKEN
        if first_trimmed:
            # An explicit cache falls back to the system prompt; an implicit one, to the first change.
            kept = self._prefix if usage.cache_write else self._position[first_trimmed]
            cost += max(0, usage.cache_read - saved + reread - kept) * (rates.write - rates.read)
            # The plain host had this text in its cache.
            saved_before += saved - untrimmed
        conversation.answered(request, shorter_by=saved - reread)
        self._before, self._last_at, self._extra_requests = (usage, saved, reread), request.at, 0
        self._prompt = usage.prompt - saved + reread
        return rates.carry(saved, saved_before) - rates.carry(reread, reread_before) - cost

    def _trim(self, request: Request) -> str | None:
        """The key of the oldest result that goes now."""
        if not self._trim_when:
            return None
        conversation, idle = self._conversation, request.at - (self._last_at or request.at)
        batch = conversation.due_trims(
            self._trim_when, request.provider, request.model, idle, self._price_of(request)
        )
        if not batch:
            return None
        for held in batch:
            held.whole_at = "" if conversation.can_be_read_again(held) else _PATH_OF_USUAL_LENGTH
        conversation.trim(batch)
        self.trims[request.id] = [held.key for held in batch]
        self._result.trims += len(batch)
        return batch[0].key

    def _call(self, call: ToolCall) -> None:
        self._read_again_before(call)
        arrival, saved = Arrival.of(call), 0
        # A recorded agent never saw a note, so its repeats are no refetches and never stop the folding.
        fold = self._conversation.fold_for(arrival) if self._style else None
        if fold and arrival.shown:
            saved = self._conversation.style.chars_saved(arrival.shown, fold) + _padding(call, fold)
            self.folds[call.id] = fold
        self._conversation.add(arrival, fold, saved)
        self._position[call.id] = self._prompt
        if self._inherited:
            return
        self._result.folds += saved > 0
        if call.kind != "read":
            self._result.other_chars_saved += saved
        else:
            self._result.read_chars += len(call.result)
            self._result.read_chars_saved += saved

    def _read_again_before(self, call: ToolCall) -> None:
        """An agent cannot edit a file whose text was trimmed without reading it again."""
        paths = call.changed_paths if call.kind == "edit" and self._trim_when else ()
        gone = {path: reads for path in paths if (reads := self._conversation.trimmed_reads(path))}
        for path, reads in gone.items():
            self._reread_chars += max(held.whole_chars for held in reads)
            key, lines = f"{call.id}/{path}", FileLines(1, [""])
            reread = ToolCall(id=key, tool="read", kind="read", target=path, step=call.step, lines=lines)
            self._conversation.add(Arrival(key, (), reread))
        self._result.rereads += len(gone)
        self._extra_requests += bool(gone)


def _padding(call: ToolCall, fold: Fold) -> int:
    """The spaces before the numbers of the skipped lines."""
    width = call.lines.padded_to if call.lines else 0
    numbers = (number for span in fold.spans for number in range(span.first, span.last + 1))
    return sum(max(0, width - len(str(number))) for number in numbers) if width else 0
