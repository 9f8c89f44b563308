"""One Claude Code agent's context, as the host shows it to the mod."""

import re
from collections import deque
from dataclasses import replace

from msgspec import structs

from inrun.fold import Arrival, Conversation, Fold, FoldStyle, Output, Read, labels_in_notice
from inrun.hosts import claude
from inrun.hosts.claude.calls import finish_call, mod_can_shorten, started_call
from inrun.hosts.claude.context import Aside, Result
from inrun.hosts.claude.live.folds import ClaudeFolds
from inrun.hosts.claude.live.tally import ClaudeTally
from inrun.hosts.claude.mod.deferring import DeferredTools
from inrun.hosts.claude.mod.payloads import Answered, Asked, SeenCall, View
from inrun.hosts.claude.mod.recorded import Terms, latest_terms
from inrun.hosts.claude.mod.trims import ModTrims
from inrun.store import Form, Store
from inrun.store.requests import LiveSession
from inrun.trace import FileLines, SentRequest, ToolCall

_OWN_WORDS = re.compile(r"<(inrun-[\w-]+)>.*?</\1>|\[inrun: the text of .*?\.\]", re.DOTALL)

FoldedView = tuple[Read | Output, Fold]


class ModAgent:
    """Lives for as long as the context only grows. When a result leaves or changes, a new one is built."""

    def __init__(self, asked: Asked, view: View, store: Store, optimize: bool, moved: set[str]) -> None:
        """`moved` has the results that the host has replaced with a file's name."""
        self.name, self.project, self.token = asked.agent, asked.project, ""
        self.long_outputs_folder = asked.long_outputs_folder
        self._transcript = asked.own_transcript
        self.terms = Terms()
        self.last_sent: SentRequest | None = None
        self._moved, self._store, self._shift = moved, store, view.shift
        self.folds = ClaudeFolds(self.name, store, optimize)
        self.tally = ClaudeTally(LiveSession(self.name, claude.NAME, self.project), store, self.folds, 0)
        self.conversation = Conversation(FoldStyle.INLINE_TABBED, self.folds.outcomes())
        self.deferred = DeferredTools()
        self.trims = ModTrims(self.name, store, self.conversation, [call.id for call in view.calls])
        self.results: dict[str, Result] = {}
        # Labels of views that the agent was told to read again.
        self.told: set[str] = set()
        self.may_have_orphans = True
        self._said: set[str] = set()
        # A result can arrive before the usage of the request that it followed.
        self._not_yet_sent: deque[Result] = deque()
        self._epoch, self._chars_trimmed = "", 0
        # Of the latest answer.
        self.step = 0
        self._recall(store.requests.of(self.name))
        self.hear(view.said)
        # What has happened and is not taken in yet, in its order. Meanwhile nothing is folded.
        self.put_off: deque[SeenCall | Answered] = deque(view.calls)

    @property
    def model(self) -> str:
        return self.tally.model

    def hear(self, texts: list[str]) -> None:
        for words in {found[0] for text in texts for found in _OWN_WORDS.finditer(text)} - self._said:
            self._said.add(words)
            self.told.update(labels_in_notice(words))
            self.tally.add(Aside(words))

    def has_lost_any_of(self, moved: set[str]) -> bool:
        return any(not self.results[key].cleared for key in moved if key in self.results)

    def holds_the_sources_of(self, fold: Fold) -> bool:
        sources = (self.results.get(span.source.key) for span in fold.spans)
        return all(source and not source.cleared for source in sources)

    def own_step(self, step: int) -> int:
        return step + self._shift

    def in_own_steps(self, news: SeenCall) -> SeenCall:
        return structs.replace(news, step=news.step + self._shift)

    def catch_up_by_one(self) -> None:
        news = self.put_off.popleft()
        if isinstance(news, Answered):
            self._answered(news)
        else:
            self._take(news)

    def add(self, arrival: Arrival, result: Result, fold: Fold | None = None, chars_saved: int = 0) -> None:
        """Takes a result in the form in which it is sent."""
        self.conversation.add(arrival.cleared() if result.cleared else arrival, fold, chars_saved)
        self._keep(result)

    def _keep(self, result: Result) -> None:
        if isinstance(result.event, Output):
            result.event = replace(result.event, printed=frozenset())
        result.activity = []
        self.results[result.id] = result
        self._not_yet_sent.append(result)

    def folded_views(self, results: list[Result]) -> list[FoldedView]:
        """Those that really went out folded."""
        planned = ((self.folds.of(result), self.folds.as_planned(result)) for result in results)
        return [view for decision, view in planned if decision and view and decision.form is Form.FOLDED]

    def _take(self, seen: SeenCall) -> None:
        """A result whose form is fixed already."""
        self.deferred.see(seen)
        call = call_of(seen)
        result = Result.of(call)
        result.cleared |= seen.id in self._moved
        if self.trims.take(Arrival(call.id, [result.event] if result.event else []), call):
            self._keep(result)
            return
        decision, planned = self.folds.of(result), self.folds.as_planned(result)
        if decision and planned:
            if decision.form is Form.FOLDED:
                call = _as_if_whole(call, planned[0], decision.chars)
            arrival = Arrival(call.id, [planned[0]], call)
            if self.holds_the_sources_of(planned[1]):
                self.add(arrival, result, planned[1], decision.chars)
            else:  # To read those lines again is then a need, not a refetch.
                self.add(arrival.cleared(), result)
        else:
            self.add(Arrival(call.id, [result.event] if result.event else [], call), result)

    def _answered(self, answer: Answered) -> None:
        self.step = answer.step + self._shift
        if self._tally_before(self.step - 1):
            self.tally.were_sent_before()
        self._tally_before(self.step)
        self._epoch = answer.id if answer.was_summarized else self._epoch
        usage = answer.usage
        if usage.usage.prompt and not self._store.requests.has(answer.id):
            self.terms, billed = latest_terms(self._transcript, self.terms), usage.usage
            if usage.ephemeral_1h_input_tokens is None and self.terms.is_hourly:
                billed = structs.replace(billed, cache_write_1h=billed.cache_write)
            sent = self.tally.sent(answer.id, answer.at, self._epoch, usage.model or "", billed)
            sent = self.deferred.counted_in(sent, self.step)
            sent = structs.replace(
                sent, carried=self.trims.sent(sent.carried, sent.model), charges=self.terms.charges
            )
            if sent.carried.trimmed > self._chars_trimmed:
                carried = structs.replace(sent.carried, newly_folded=self._chars_folded_in(self.step - 1))
                sent = structs.replace(sent, carried=carried)
            self._store.requests.add(self.tally.session, sent)
            self._follow_cache(sent)

    def _chars_folded_in(self, step: int) -> int:
        decisions = (self.folds.of(result) for result in self.results.values() if result.step == step)
        return sum(decision.chars for decision in decisions if decision and decision.form is Form.FOLDED)

    def _tally_before(self, step: int) -> bool:
        """Whether there were results of earlier steps."""
        count = len(self._not_yet_sent)
        while self._not_yet_sent and self._not_yet_sent[0].step < step:
            result = self._not_yet_sent.popleft()
            self.tally.add(result)
            self.trims.enters_a_request(result, is_new=result.step == self.step - 1)
        return len(self._not_yet_sent) < count

    def _recall(self, requests: list[SentRequest]) -> None:
        if requests:
            self._epoch, self.tally.model = requests[-1].epoch, requests[-1].model
        for sent in requests:
            if sent.epoch == self._epoch:
                self._follow_cache(sent)

    def _follow_cache(self, sent: SentRequest) -> None:
        self.conversation.answered(sent, after_a_trim=sent.carried.trimmed > self._chars_trimmed)
        self.last_sent, self._chars_trimmed = sent, sent.carried.trimmed


def _as_if_whole(call: ToolCall, event: Read | Output, chars_saved: int) -> ToolCall:
    """Trimming goes by a result's whole size and range. Blanks stand for the folded text."""
    lines = FileLines(event.text.start, [""] * len(event.text)) if isinstance(event, Read) else None
    return structs.replace(call, result=call.result + " " * chars_saved, lines=lines)


def call_of(seen: SeenCall) -> ToolCall:
    call = started_call(seen.id, seen.tool, seen.input, seen.cwd, seen.step)
    finish_call(call, seen.text, seen.details, seen.failed)
    call.foldable = seen.plain and mod_can_shorten(call)
    return call
