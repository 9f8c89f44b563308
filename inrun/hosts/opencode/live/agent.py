"""One OpenCode agent's context, built from the very request that the host is about to send."""

import secrets
from collections import deque
from collections.abc import Iterable

from msgspec import structs

from inrun.fold import Arrival, Conversation, Fold, FoldStyle, Output
from inrun.hosts.opencode.calls import ATTACHMENT, tool_call
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.hosts.opencode.live.trims import OpenCodeTrims
from inrun.hosts.opencode.payloads import PendingRequest, ResultInRequest, Rewrite
from inrun.hosts.opencode.reads import can_be_cut, cuts_for
from inrun.hosts.opencode.unknown import unknown_in_result
from inrun.live import working_set
from inrun.live.set_aside import make_again, set_aside
from inrun.store import Decision, Form, Store
from inrun.trace import Carried, activity_of


class OpenCodeAgent:
    """Lives for as long as each request extends the last. When a result leaves, a new one is built."""

    def __init__(self, request: PendingRequest, store: Store, optimize: bool) -> None:
        self.token = ""
        # The one that it was built from, without the texts.
        self.request = structs.replace(request, calls=[], thoughts=[])
        # What the latest new results had in a form that inrun does not know.
        self.unknown: list[str] = []
        self._session, self._directory, self._store = request.session, request.directory, store
        self._new_form = Form.FOLDED if optimize else Form.OBSERVED
        store.decisions.inherit(self._session, (call.key for call in request.calls))
        # Only of the results in this context: a long session has many more.
        self._stored: dict[str, Decision] = {}
        real_folds = store.decisions.refetches(self._session, Form.FOLDED)
        # Real folds were planned against what was really sent, so beside them an observed one is no source.
        self._observe_only = not optimize and not real_folds
        refetches = real_folds if optimize else store.decisions.refetches(self._session, Form.OBSERVED)
        self.conversation = Conversation(
            FoldStyle.INLINE, {key: by is not None for key, by in refetches.items()}
        )
        self.trims = OpenCodeTrims(request, store, self.conversation)
        self._refetching = set(real_folds.values())
        self._refetched_chars = self._refetched_trim_chars = 0
        self._may_fold = True
        self._observed_chars = self._arrived_chars = 0
        self._only_refetched = False
        # Results that have gone out, but are not taken in yet.
        self.put_off: deque[ResultInRequest] = deque()
        # What the plugin has yet to learn.
        self.rewrites: dict[str, Rewrite | None] = {}

    @property
    def tally(self) -> Carried:
        return Carried(
            refetched=self._refetched_chars,
            refetched_trims=self._refetched_trim_chars,
            observed_folded=self._observed_chars,
            for_refetch=self._only_refetched,
            arrived=self._arrived_chars,
        )

    def extend(self, calls: list[ResultInRequest], may_fold: bool) -> None:
        """Takes in the results that are new to this object."""
        self._may_fold, self.unknown = may_fold, []
        for call in calls:
            self._take(call)
        self._arrived_chars = sum(self._size_as_sent(call) for call in calls if call.fresh)
        fresh = {call.key for call in calls if call.fresh}
        self._only_refetched = bool(fresh) and fresh <= self._refetching | self.trims.refetching
        self.token = secrets.token_hex(8)

    def is_waiting_for(self, request: PendingRequest) -> bool:
        """Whether this is the whole of the request that was asked for, to trim it."""
        if not self.trims.awaited or [call.key for call in request.calls] != self.conversation.keys:
            return False
        # A plugin that gave up waiting has sent them whole.
        return all(call.folded is None for call in request.calls if self.rewrites.get(call.key))

    def extend_later(self, calls: Iterable[ResultInRequest]) -> None:
        """Each says in what form it goes out."""
        self.put_off += calls
        self.token = secrets.token_hex(8)

    def catch_up_by_one(self) -> None:
        self._may_fold, self.unknown = False, []
        self._take(self.put_off.popleft())

    def _take(self, call: ResultInRequest) -> None:
        if decision := self._store.decisions.get(self._session, call.key):
            self._stored[call.key] = decision
        self._see(call)
        if call.key in self._refetching and isinstance(call.output, str):
            self._refetched_chars += len(call.output)
        elif call.key in self.trims.refetching and isinstance(call.output, str):
            self._refetched_trim_chars += len(call.output)

    def _size_as_sent(self, call: ResultInRequest) -> int:
        decision = self._stored.get(call.key)
        folded = decision.chars if decision and decision.form is Form.FOLDED else 0
        return len(call.output) - folded if isinstance(call.output, str) else 0

    def _see(self, call: ResultInRequest) -> None:
        made = tool_call(call.key, call.tool, call.state, self._directory, call.step)
        if call.fresh:
            working_set.observe(self._store, self._directory, activity_of(made))
            if not call.cleared and (unknown := unknown_in_result(made)):
                self.unknown.append(unknown)
        arrival = Arrival.of(made)
        trimmed_to, input_trimmed_to = self.trims.see(call, made)
        if trimmed_to is not None or input_trimmed_to is not None:
            self.conversation.add(arrival, trimmed_to=trimmed_to, input_trimmed_to=input_trimmed_to)
            return
        # Of a call that did not complete, the host may send other text than its error.
        if call.cleared or (isinstance(arrival.shown, Output) and call.status != "completed"):
            arrival = arrival.cleared()
        if call.fresh and call.tool != ATTACHMENT and (refetched := self.conversation.count_refetch(arrival)):
            self._store.decisions.mark_refetched(self._session, refetched, call.key)
            if self._stored[refetched].form is Form.FOLDED:
                self._refetching.add(call.key)
        if call.fresh and self._may_fold and call.key not in self._stored:
            self._decide(arrival, made.result)
        fold = self._form_of(call) if arrival.shown else None
        if fold and fold.whole_at:
            make_again(self._store, fold.whole_at, made.result)
        self.conversation.add(arrival, fold, self._stored[call.key].chars if fold else 0)

    def _decide(self, arrival: Arrival, text: str) -> None:
        event = arrival.shown
        fold = self.conversation.fold_for(arrival) if isinstance(event, Output) or can_be_cut(text) else None
        if fold and isinstance(event, Output) and self._new_form is Form.FOLDED:
            path = set_aside(self._store, long_outputs_folder(), event.key, text)
            fold = structs.replace(fold, whole_at=path) if path else None
        if fold and event:
            cuts, chars = cuts_for(fold, event, text), FoldStyle.INLINE.chars_saved(event, fold)
            decision = Decision(event.key, self._new_form, event.subject, fold, cuts, chars)
            if self._store.decisions.add(self._session, decision):
                self._stored[event.key] = decision

    def _form_of(self, call: ResultInRequest) -> Fold | None:
        """The fold that is in force for this result in this request."""
        decision = self._stored.get(call.key)
        if decision is None or decision.fold is None or decision.form is Form.WHOLE:
            if call.folded:
                # The plugin holds a fold that the store has lost, so nobody could follow it.
                self.rewrites[call.key] = None
            return None
        fold = decision.fold
        has_its_needs = self.conversation.has_the_needs_of(fold)
        in_force = has_its_needs and self.conversation.can_be_followed(fold)
        if decision.form is Form.OBSERVED:
            self._observed_chars += decision.chars if in_force else 0
            return fold if in_force and (self._observe_only or call.fresh) else None
        if call.folded is False or (has_its_needs and not in_force):
            self._store.decisions.mark_whole(self._session, [call.key])
            self.rewrites[call.key] = None
            return None
        # Also when it is not in force: a revert can bring its sources back.
        if call.folded is None:
            self.rewrites[call.key] = Rewrite(decision.cuts, fold.needs)
        return fold if in_force else None
