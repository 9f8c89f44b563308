"""The trimmed results of one OpenCode agent: those in the store, and a way back for each new one."""

import os.path

from inrun.fold import Conversation, Held, TrimBatch, TrimPolicy
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.hosts.opencode.live.reports import epoch_name
from inrun.hosts.opencode.payloads import PendingRequest, ResultInRequest
from inrun.live.set_aside import make_again, set_aside
from inrun.prices import price_of
from inrun.store import Store
from inrun.store.trims import Trim
from inrun.trace import ToolCall

# What the DCP plugin appends to each result.
_MARK_OF_A_PRUNER = "<dcp-message-id>"


class OpenCodeTrims:
    def __init__(self, request: PendingRequest, store: Store, conversation: Conversation) -> None:
        self._session, self._store, self._conversation = request.session, store, conversation
        if not store.requests.latest_time(self._session):
            store.trims.inherit(self._session, (call.key for call in request.calls))
        self._stored = store.trims.of(self._session)
        self._beside_a_pruner = False
        self._answered_at, self._chars_trimmed = 0.0, 0
        self.refetching = {trim.refetched_by for trim in self._stored.values() if trim.refetched_by}
        # The batch for which the plugin has been asked for the whole request, which has the text.
        self.awaited = TrimBatch()
        # For the plugin to apply.
        self.notes: dict[str, str] = {}

    def see(self, call: ResultInRequest, made: ToolCall) -> str | None:
        """If the result goes out trimmed: the file that holds it, or "" for none.

        What the plugin has sent decides. One that is new to the session goes by what reached the model.
        """
        self._beside_a_pruner |= _MARK_OF_A_PRUNER in made.result[-100:]
        for held in self._conversation.trims_asked_for(made) if call.fresh else ():
            self._store.trims.mark_refetched(self._session, held.key, call.key)
            self.refetching.add(call.key)
        trim = self._stored.get(call.key)
        if trim and call.folded is None and trim.model is not None:
            self.notes[call.key] = trim.note
        elif not call.trimmed:
            return None
        if trim:
            make_again(self._store, trim.whole_at, made.result)
        return trim.whole_at if trim else ""

    def due(self, request: PendingRequest, policy: TrimPolicy, idle_seconds: float) -> TrimBatch:
        if self._beside_a_pruner or request.beside_a_pruner:
            return TrimBatch()
        for sent in self._store.requests.of(self._session, after=self._answered_at):
            if sent.epoch == epoch_name(request.epoch):
                self._conversation.answered(sent, after_a_trim=sent.carried.trimmed > self._chars_trimmed)
            self._answered_at, self._chars_trimmed = sent.at, sent.carried.trimmed
        provider, model = request.model.provider, request.model.id
        is_cold = self._conversation.is_cold(provider, model, idle_seconds)
        return self._conversation.due_trims(policy, is_cold, price_of(model, provider))

    def trim(self, due: TrimBatch, calls: list[ResultInRequest]) -> None:
        """`calls` must be the whole request."""
        outputs = {call.key: call.output for call in calls}
        batch = [held for held in due.results if self._has_a_way_back(held, outputs[held.key])]
        for held in batch:
            note = self.notes[held.key] = held.note()
            self._store.trims.add(self._session, Trim(held.key, note, held.whole_at, held.chars_saved))
        self._conversation.trim(TrimBatch(batch))

    def _has_a_way_back(self, held: Held, output: str) -> bool:
        if self._conversation.can_be_read_again(held) and os.path.isfile(held.path):  # noqa: PTH113 - it never raises
            return True
        held.whole_at = set_aside(self._store, long_outputs_folder(), held.key, output) or ""
        return bool(held.whole_at)
