"""One session as it grows: new events at once, and apart from them the slow work on the whole session."""

import threading
import time
from collections.abc import Hashable, Mapping, Sequence
from http import HTTPStatus
from typing import NamedTuple

from inrun.analysis.checks.runs import with_lost_runs
from inrun.analysis.score.model import Score
from inrun.analysis.timeline.drafts import draft_of
from inrun.analysis.timeline.events import Event, FoldMark, event_of, facts_of, run_of, runs_by_call
from inrun.analysis.timeline.packed import PackedEvents
from inrun.history import GoneError, PriceList
from inrun.history.fold_marks import fold_marks, score_session
from inrun.history.watching import database_stamp
from inrun.server.recorder.listed import Listed, Watched
from inrun.server.recorder.numbering import Numbering, Row
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import View
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.trace import Session

# More changes than this, at one step, are left to `settled`.
_MOST_MADE_AT_ONCE = 200
# About a second's work, which is then shown.
_MADE_PER_BATCH = 5000


class Take(NamedTuple):
    """The session at one reading."""

    session: Session
    rows: list[Row]


class Settled(NamedTuple):
    """Every row has its event, with the facts of this very reading."""

    rows: list[Row]
    view: View


class Recording:
    def __init__(self, folders: Folders) -> None:
        self._folders, self._prices = folders, PriceList()
        self.is_posted = False
        self._watched: Watched | None = None
        self._read: tuple[Session, Numbering] | None = None
        self._settled: Settled | None = None
        self._stamp: Hashable = None
        self._store_stamp: Hashable = None
        self._past: tuple[View, int, View] | None = None
        # The first is held only briefly, so that no slow work keeps a new event waiting.
        self._lock, self._settling = threading.Lock(), threading.Lock()

    @property
    def size(self) -> int:
        """How many events it holds."""
        return len(self._read[1].rows) if self._read else 0

    def latest(self, listed: Listed) -> Take:
        """Quick. A row may lack its event, or have the facts of an earlier reading."""
        with self._lock:
            session, numbering = self._step(listed)
            return Take(session, numbering.rows)

    def is_behind(self, take: Take) -> bool:
        """Whether `settled` may have more to tell."""
        is_settled = self._settled and self._settled.view.session is take.session
        return not is_settled or self._store_stamp != database_stamp(self._folders.database)

    def settled(self, listed: Listed) -> Settled:
        """What a fresh reading gives. The same object for as long as nothing changes."""
        with self._settling:
            take, settled = self.latest(listed), self._settled
            if settled and not self.is_behind(take):
                return settled
            # Before reading, so that a change during it is seen next time.
            store_stamp = database_stamp(self._folders.database)
            assert self._watched
            self._watched.look_for_trims(take.session)
            take = self.latest(listed)
            folds = fold_marks(self._folders, take.session)
            if not (settled and settled.view.session is take.session and settled.view.folds == folds):
                settled = self._settle(take, folds, listed.row["repository"])
                self._settled, self._past = settled, None
            self._store_stamp = store_stamp
            return settled

    def view(self, listed: Listed, seq: int | None) -> View:
        """The last replay is kept, since a page asks for its panels one by one."""
        view = self.settled(listed).view
        if seq is None:
            return view
        past = self._past
        if not (past and past[:2] == (view, seq)):
            past = self._past = view, seq, view.until(seq)
        return past[2]

    def score(self, listed: Listed) -> Score:
        """It makes no events, unless a page has asked for them."""
        if self._settled:
            return self.settled(listed).view.score()
        return score_session(self._folders, self.latest(listed).session)

    def shown(self, seq: int, row: Row) -> Event:
        """The row's event, or else a draft of it."""
        return row.event or draft_of(seq, row.placed, row.run, self._prices.of)

    def _step(self, listed: Listed) -> tuple[Session, Numbering]:
        watched = self._watched = listed.watch(self._watched)
        stamp = watched.stamp()
        if self._read and stamp == self._stamp:
            return self._read
        if listed.project and (reason := opted_out_by(listed.project)):
            raise RefusedError(HTTPStatus.FORBIDDEN, f"The project has opted out: {reason}.")
        try:
            session, names = watched.read()
        except GoneError as error:
            raise RefusedError(HTTPStatus.GONE, str(error)) from error
        self.is_posted = names is not None
        if not self._read:
            # Not saved yet: the same files give the same numbers again.
            self._read = session, Numbering(self._folders.recordings, session, names)
        elif session != self._read[0]:
            numbering, known = self._read[1], self.size
            self._read = session, numbering
            if len(changed := numbering.update(session, names)) <= _MOST_MADE_AT_ONCE:
                rows = [(seq, numbering.rows[seq - 1]) for seq in changed]
                numbering.replace([(seq, row, self._made(seq, row, row.facts)) for seq, row in rows], known)
            numbering.save()
        self._stamp = stamp
        return self._read

    def _settle(self, take: Take, folds: Mapping[str, FoldMark], repository: str) -> Settled:
        rows, placed = [*take.rows], [row.placed for row in take.rows]
        session = with_lost_runs(take.session, time.time())
        facts, runs = facts_of(session, placed, self._prices.of, folds), runs_by_call(session)
        for seq, row in enumerate(rows, 1):
            if row.run and (lost := run_of(row.placed, runs)) and lost.state != row.run.state:
                was, now = (event_of(seq, row.placed, run, self._prices.of) for run in (row.run, lost))
                facts[seq] = {name: now[name] for name in now if now[name] != was[name]} | facts.get(seq, {})
        stale = [seq for seq, row in enumerate(rows, 1) if not row.packed or row.facts != facts.get(seq)]
        # Failures and folds first, which change the map. Then from the end, where a page starts.
        stale.sort(key=lambda seq: (seq not in facts, -seq))
        for start in range(0, max(1, len(stale)), _MADE_PER_BATCH):
            self._make(rows, stale[start : start + _MADE_PER_BATCH], facts)
        events = PackedEvents([row.packed for row in rows])
        return Settled(rows, View(take.session, placed, events, folds, self._prices, repository))

    def _make(self, rows: list[Row], numbers: Sequence[int], facts: Mapping[int, Event]) -> None:
        """Changes `rows`, and those of the latest reading that are still the same."""
        assert self._read
        numbering = self._read[1]
        made = [(seq, rows[seq - 1], self._made(seq, rows[seq - 1], facts.get(seq))) for seq in numbers]
        with self._lock:
            dated = numbering.replace(made, self.size)
            numbering.save()
        for seq, row in zip(numbers, dated, strict=True):
            rows[seq - 1] = row

    def _made(self, seq: int, row: Row, facts: Event | None) -> Row:
        event = event_of(seq, row.placed, row.run, self._prices.of)
        event.update(facts or ())
        return row.with_event(event, facts)
