"""One session as it grows. An event keeps the number that it was first given."""

import threading
from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus

import xxhash
from msgspec import json

from inrun.analysis.timeline import in_order
from inrun.analysis.timeline.events import Event
from inrun.history import GoneError, PriceList
from inrun.history.fold_marks import fold_marks
from inrun.history.watching import database_stamp
from inrun.posted.history import Names
from inrun.server.recorder.listed import Listed
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import View
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.store.recordings import Place, Recordings
from inrun.trace import Session


@dataclass(frozen=True)
class Take:
    """The session at one reading. `places` go with the view's events."""

    view: View
    places: list[Place]


class Recording:
    def __init__(self, folders: Folders) -> None:
        self._folders, self._prices = folders, PriceList()
        self._take: Take | None = None
        self._stamps: tuple[Hashable, Hashable] = (None, None)
        self._lock = threading.Lock()
        self._past: tuple[View, int, View] | None = None

    def latest(self, listed: Listed) -> Take:
        """The same object for as long as nothing changes."""
        with self._lock:
            # Before reading, so that a change during it is seen next time.
            stamps = listed.stamp(), database_stamp(self._folders.database)
            if self._take is None or stamps[0] != self._stamps[0]:
                self._take = self._record(*self._load(listed))
            elif stamps != self._stamps:
                self._take = self._with_new_folds(self._take)
            self._stamps = stamps
            return self._take

    def view(self, listed: Listed, seq: int | None) -> View:
        """The last replay is kept, since a page asks for its panels one by one."""
        view = self.latest(listed).view
        if seq is None:
            return view
        past = self._past
        if not (past and past[:2] == (view, seq)):
            past = self._past = view, seq, view.until(seq)
        return past[2]

    def _load(self, listed: Listed) -> tuple[Session, Names | None]:
        if listed.project and (reason := opted_out_by(listed.project)):
            raise RefusedError(HTTPStatus.FORBIDDEN, f"The project has opted out: {reason}.")
        try:
            return listed.load()
        except GoneError as error:
            raise RefusedError(HTTPStatus.GONE, str(error)) from error

    def _with_new_folds(self, take: Take) -> Take:
        view = take.view
        folds = fold_marks(self._folders, view.session)
        if folds == view.folds:
            return take
        return self._save(View(view.session, view.placed, folds, self._prices), take.places)

    def _record(self, session: Session, names: Names | None) -> Take:
        if self._take and self._take.view.session == session:
            return self._with_new_folds(self._take)
        with closing(Recordings(self._folders.recordings)) as recordings:
            before = self._take.places if self._take else recordings.places(session.id)
        numbers = {place.id: place.seq for place in before}
        placed = sorted(in_order(session, names), key=lambda each: numbers.get(each.id, len(before) + 1))
        return self._save(View(session, placed, fold_marks(self._folders, session), self._prices), before)

    def _save(self, view: View, before: Sequence[Place]) -> Take:
        # After a deletion, a client may hold a higher number than the session now has.
        count = max(len(before), max((place.changed_at for place in before), default=0))
        places, changed = [], []
        for event in view.events:
            seq, digest = event["seq"], _digest(event)
            if seq <= len(before) and before[seq - 1].digest == digest:
                places.append(before[seq - 1])
            else:
                places.append(Place(seq, event["id"], digest, count))
                changed.append(places[-1])
        if changed or len(places) != len(before):
            with closing(Recordings(self._folders.recordings)) as recordings:
                recordings.set_places(view.session.id, changed, len(places))
        return Take(view, places)


def _digest(event: Event) -> int:
    return xxhash.xxh3_64_intdigest(json.encode(event)) >> 1  # SQLite's integers are signed.
