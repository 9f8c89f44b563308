"""Runs the real fold engine over a recorded session: what `--optimize` would have saved."""

from dataclasses import astuple, dataclass

from inrun.analysis.billing import PriceOf, Rates
from inrun.analysis.replay_trim import TrimReplay
from inrun.fold import Event, Fold, FoldStyle, Ledger, Output, Read, events_of
from inrun.settings import TrimWhen
from inrun.trace import CHARS_PER_TOKEN, Agent, Removal, Request, Session, ToolCall, Usage

# The block at its largest.
_WORKING_SET_TOKENS = 200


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
    return sum((_AgentReplay(style, price_of, trim).run(agent) for agent in session.agents), Replay())


class _AgentReplay:
    def __init__(self, style: FoldStyle | None, price_of: PriceOf, trim: TrimWhen | None) -> None:
        self._style, self._price_of = style, price_of
        self._trim = TrimReplay(trim) if trim else None
        self._result = Replay()
        self._ledger = Ledger()
        self._context: list[tuple[ToolCall, list[Event]]] = []
        self._folds: dict[str, tuple[Fold, int]] = {}
        # The request before, with the tokens that were saved in it and those that were read again.
        self._before: tuple[Usage, float, float] | None = None
        self._saved_chars = self._step = 0
        self._inherited = False

    def run(self, agent: Agent) -> Replay:
        for moment in agent.moments:
            if isinstance(moment, Request):
                self._request(moment)
            elif isinstance(moment, ToolCall):
                self._call(moment)
            elif isinstance(moment, Removal):
                self._remove(moment)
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
        _, saved_before, reread_before = self._before or (None, 0.0, 0.0)
        cost = reread = 0.0
        if self._trim:
            reread, untrimmed = self._trim.reread_chars / CHARS_PER_TOKEN, self._saved_chars
            batch, cost = self._trim.before_request(
                request, rates, self._step, untrimmed / CHARS_PER_TOKEN - reread
            )
            if batch:
                self._result.trims += len(batch)
                self._rebuild(set())
                # The plain host had this text in its cache.
                saved_before += (self._saved_chars - untrimmed) / CHARS_PER_TOKEN
        saved = self._saved_chars / CHARS_PER_TOKEN
        self._before, self._step = (request.usage, saved, reread), self._step + 1
        return rates.carry(saved, saved_before) - rates.carry(reread, reread_before) - cost

    def _call(self, call: ToolCall) -> None:
        events, fold, saved = events_of(call), None, 0
        self._context.append((call, events))
        self._step = call.step
        for event in events:
            # A recorded agent never saw a note, so its repeats are no refetches and never stop the folding.
            if (
                isinstance(event, Read | Output)
                and call.foldable
                and self._style
                and (fold := self._ledger.plan(event, self._style))
            ):
                saved = self._style.chars_saved(event, fold) + _padding(call, fold)
                self._folds[call.id] = fold, saved
            self._ledger.record(event, fold)
        self._saved_chars += saved
        if self._trim:
            self._result.rereads += self._trim.add(call, fold, saved)
        if self._inherited:
            return
        self._result.folds += saved > 0
        if call.kind != "read":
            self._result.other_chars_saved += saved
        else:
            self._result.read_chars += len(call.result)
            self._result.read_chars_saved += saved

    def _remove(self, removal: Removal) -> None:
        if removal.cause == "compaction":
            self._context, self._before = [], None
            if self._trim:
                self._trim.restart()
        elif self._trim:
            self._trim.trimmer.remove(removal.calls)
        self._rebuild(set(removal.calls))

    def _rebuild(self, gone: set[str]) -> None:
        self._context = [(call, events) for call, events in self._context if call.id not in gone]
        earlier_folds, self._folds, self._ledger = self._folds, {}, Ledger()
        trimmed = self._trim.trimmed if self._trim else {}
        for call, events in self._context:
            planned = earlier_folds.get(call.id)
            # A fold whose source has left is whole again, or has to be read again.
            if planned and (call.id in trimmed or self._ledger.can_send(planned[0])):
                self._folds[call.id] = planned
            for event in events:
                if call.id in trimmed:
                    self._ledger.record_trimmed(event)
                else:
                    self._ledger.record(event, planned[0] if planned and call.id in self._folds else None)
        self._saved_chars = sum(saved for _, saved in self._folds.values())
        self._saved_chars += sum(trimmed.get(call.id, 0) for call, _ in self._context)


def _padding(call: ToolCall, fold: Fold) -> int:
    """The spaces before the numbers of the skipped lines."""
    width = call.lines.padded_to if call.lines else 0
    numbers = (number for span in fold.spans for number in range(span.first, span.last + 1))
    return sum(max(0, width - len(str(number))) for number in numbers) if width else 0
