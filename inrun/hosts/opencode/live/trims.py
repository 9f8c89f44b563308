"""The trimmed results of one OpenCode agent, and the choice of the next batch."""

import os.path
from pathlib import Path

from inrun.analysis.billing import CacheRecord, Rates
from inrun.fold import Fold, Held, Trimmer
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.hosts.opencode.payloads import Call, Request
from inrun.live.set_aside import set_aside
from inrun.settings import TrimWhen
from inrun.store import Store
from inrun.store.trims import Trim
from inrun.trace import ToolCall

# What the DCP plugin appends to each result.
_MARK_OF_A_PRUNER = "<dcp-message-id>"


class OpenCodeTrims:
    def __init__(self, request: Request, store: Store, just_trimmed: set[str]) -> None:
        self._session, self._store, self._just_trimmed = request.session, store, just_trimmed
        if not store.requests.latest_time(self._session):
            store.trims.inherit(self._session, (call.key for call in request.calls))
        self._stored = store.trims.of(self._session)
        self._trimmer, self._step = Trimmer(), 0
        self._beside_a_pruner = request.beside_a_pruner
        self.refetching = {trim.refetched_by for trim in self._stored.values() if trim.refetched_by}
        # The plugin has been asked for the whole request, to trim it.
        self.is_awaited = False
        # For the plugin to apply.
        self.notes: dict[str, str] = {}

    def is_trimmed(self, call: Call) -> bool:
        """What the plugin has sent decides. One that is new to the session goes by what reached the model."""
        trim = self._stored.get(call.key)
        if trim and (call.key in self._just_trimmed or (call.folded is None and trim.model is not None)):
            self.notes[call.key] = trim.note
        return call.trimmed or call.key in self.notes

    def add(self, call: Call, made: ToolCall, fold: Fold | None, chars_saved: int, trimmed: bool) -> None:
        self._step = call.step
        self._beside_a_pruner |= _MARK_OF_A_PRUNER in made.result[-100:]
        for held in self._trimmer.fetched_again(made) if call.fresh else ():
            self._store.trims.mark_refetched(self._session, held.key, call.key)
            self.refetching.add(call.key)
        held = self._trimmer.add(made, fold, chars_saved)
        if trimmed:
            held.trimmed, held.whole_at = True, trim.whole_at if (trim := self._stored.get(call.key)) else ""
            if held.whole_at and not os.path.exists(held.whole_at):  # noqa: PTH110 - it never raises
                # It expired while the session was not in use.
                set_aside(self._store, Path(held.whole_at).parent, call.key, made.result)

    def is_due(self, request: Request, when: TrimWhen, is_idle: bool) -> bool:
        if self._beside_a_pruner or not self._trimmer.candidates(self._step):
            return False
        sent = self._store.requests.of(self._session)
        if is_idle or (sent and request.model.id and sent[-1].model != request.model.id):
            return True
        if when is TrimWhen.COLD or not sent:
            return False
        cache, rates = CacheRecord(), Rates.of(sent[-1].usage, None, None)
        for each in sent:
            cache.add(each.usage)
        conversation = sent[-1].usage.prompt - sent[0].usage.prompt
        return self._trimmer.has_paid_for_a_rebuild(
            self._step, conversation, cache.carrying_rate(rates), rates.write
        )

    def trim(self, calls: list[Call]) -> set[str]:
        """Stores the next batch, and returns its keys. `calls` must be the whole request."""
        outputs = {call.key: call.output for call in calls}
        batch = [
            held
            for held in self._trimmer.candidates(self._step)
            if self._has_a_way_back(held, outputs[held.key])
        ]
        for held in batch:
            note = held.note()
            self._store.trims.add(
                self._session, Trim(held.key, note, held.whole_at, held.whole_chars - len(note))
            )
        return {held.key for held in batch}

    def _has_a_way_back(self, held: Held, output: str) -> bool:
        if self._trimmer.can_be_read_again(held) and os.path.isfile(held.path):  # noqa: PTH113 - it never raises
            return True
        held.whole_at = set_aside(self._store, long_outputs_folder(), held.key, output) or ""
        return bool(held.whole_at)
