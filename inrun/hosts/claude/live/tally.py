"""Records each of a Claude Code agent's requests with what inrun had changed in it."""

import time
from collections.abc import Iterable

from msgspec import structs

from inrun.fold import ASIDE_FRAME_CHARS, label_of_note
from inrun.hosts.claude import PROVIDER
from inrun.hosts.claude.context import Aside, Context, Item
from inrun.hosts.claude.live.folds import ClaudeFolds
from inrun.hosts.claude.records import Record
from inrun.store import Form, Store
from inrun.store.requests import LiveSession
from inrun.trace import Carried, SentRequest, Usage


class ClaudeTally:
    def __init__(self, session: LiveSession, store: Store, folds: ClaudeFolds, since: float) -> None:
        """A request from before `since` is recorded only if inrun had a part in it."""
        self.session, self._store, self._folds, self._since = session, store, folds, since
        self.withheld_block_chars = 0
        self.model = ""
        self._answer_name, self._in_request = "", Carried()
        self._is_the_mods = False
        self.restart([])

    def restart(self, items: Iterable[Item]) -> None:
        self._carried = Carried()
        self._labels: set[str] = set()
        self._undelivered: list[str] = []
        self._refetches_since_request: list[bool] = []
        self._arrived = 0
        for item in items:
            self.add(item)
        self._arrived = 0  # Which of them are new is not known.

    def were_sent_before(self) -> None:
        """None of what was added is new in the next request."""
        self._arrived, self._refetches_since_request = 0, []

    def add(self, item: Item) -> None:
        if isinstance(item, Aside):
            # The note of a fold that arrived is already in that fold's figure.
            if label_of_note(item.text) not in self._labels:
                is_block = item.text.startswith("<inrun-")
                chars = len(item.text) + ASIDE_FRAME_CHARS
                self._count("block" if is_block else "folded", chars if is_block else -chars)
            self._arrived += len(item.text) + ASIDE_FRAME_CHARS
            return
        self._arrived += item.chars
        is_refetch = item.id in self._folds.refetching
        self._refetches_since_request.append(is_refetch)
        if item.cleared:
            return
        if is_refetch:
            self._count("refetched", item.chars)
        decision = self._folds.of(item)
        if decision and decision.fold and decision.form is Form.FOLDED:
            self._count("folded", decision.chars)
            self._labels.add(decision.fold.label)
            self._undelivered.append(item.id)
        elif decision:
            self._count("observed_folded", decision.chars)

    def answered(self, record: Record, context: Context) -> None:
        """Takes each line of an answer. Only now is it known that the results before it reached the model."""
        message, answer = record.message, context.answer
        if not (answer and message and message.usage and message.usage.usage.prompt):
            return
        if answer.name != self._answer_name:
            # The mod does not learn a message's id, and records a request under that of its first line.
            self._is_the_mods = self._store.requests.has(record.uuid)
        at = answer.at or context.latest_time or time.time()
        request = self.sent(answer.name, at, context.epoch, message.model, message.usage.usage)
        if ((record.time or at) >= self._since or self._carried != Carried()) and not self._is_the_mods:
            self._store.requests.add(self.session, structs.replace(request, charges=message.usage.charges))

    def sent(self, name: str, at: float, epoch: str, model: str, usage: Usage) -> SentRequest:
        """The request that held all that was added so far."""
        self.model = model
        if name != self._answer_name:
            for_refetch = bool(self._refetches_since_request) and all(self._refetches_since_request)
            self._answer_name, self._refetches_since_request = name, []
            self._in_request = structs.replace(
                self._carried,
                for_refetch=for_refetch,
                observed_block=self.withheld_block_chars,
                arrived=self._arrived,
            )
            self._arrived = 0
            if self._undelivered:
                self._store.decisions.mark_delivered(self.session.id, self._undelivered, model)
                self._undelivered = []
        return SentRequest(name, at, epoch, PROVIDER, model, usage, self._in_request)

    def _count(self, name: str, chars: int) -> None:
        self._carried = structs.replace(self._carried, **{name: getattr(self._carried, name) + chars})
