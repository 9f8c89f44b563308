"""Numbers a growing session's events. An event keeps its number, also after a restart."""

import math
from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import xxhash
from msgspec import Struct, json, structs

from inrun.analysis.timeline.events import Event, Runs, run_of, runs_by_call
from inrun.analysis.timeline.order import Names, Order, Placed
from inrun.analysis.timeline.packed import pack, unpack
from inrun.store.recordings import Place, Recordings
from inrun.trace import Delegation, Session
from inrun.trace.differences import differing


class Row(Struct, frozen=True, gc=False):
    """One event. `packed` is empty until the event is made from `placed`, `run` and `facts`.

    `digest` and `changed_at` are as in a `Place`, and are of the last event that had this number.
    """

    placed: Placed
    run: Delegation | None
    digest: int
    changed_at: int
    facts: Event | None = None
    packed: bytes = b""

    @property
    def event(self) -> Event | None:
        return unpack(self.packed) if self.packed else None

    def with_event(self, event: Event, facts: Event | None) -> "Row":
        as_json = json.encode(event)
        digest = xxhash.xxh3_64_intdigest(as_json) >> 1  # SQLite's integers are signed.
        return structs.replace(self, digest=digest, facts=facts, packed=pack(as_json))


class Numbering:
    """`rows` are in the order of their numbers. A list that it has given out never changes."""

    def __init__(self, path: Path, session: Session, names: Names | None) -> None:
        self._path, self._session_id = path, session.id
        with closing(Recordings(path)) as recordings:
            stored = recordings.places(session.id)
        # After a deletion, a client may hold a higher number than the session now has.
        self._highest = max([len(stored), *(place.changed_at for place in stored)])
        self._numbers = {place.id: place.seq for place in stored}
        self._runs: Runs = runs_by_call(session)
        self.rows = self._numbered_anew(session, names, stored)
        as_stored = (
            row if _place(place.seq, row) == place else None
            for row, place in zip(self.rows, stored, strict=False)
        )
        self._saved: Sequence[Row | None] = [*as_stored, *[None] * (len(stored) - len(self.rows))]

    def update(self, session: Session, names: Names | None) -> list[int]:
        """Gives the numbers whose events have to be made."""
        self._highest = max(self._highest, len(self.rows))
        runs, self._runs = self._runs, runs_by_call(session)
        if (changed := self._order.update(session, names)) is None:
            self.rows = self._numbered_anew(session, names, self.rows)
            return [seq for seq, row in enumerate(self.rows, 1) if not row.packed]
        placed = {self._numbers.setdefault(each.id, len(self._numbers) + 1): each for each in changed}
        for call in {*runs, *self._runs}:
            if runs.get(call) != self._runs.get(call):
                placed = self._rows_of_call(*call) | placed
        rows = [*self.rows]
        for seq, each in sorted(placed.items()):
            rows[seq - 1 : seq] = [self._row(each, rows[seq - 1] if seq <= len(rows) else None)]
        self.rows = rows
        return [seq for seq in placed if not rows[seq - 1].packed]

    def replace(self, made: Sequence[tuple[int, Row, Row]], known: int) -> list[Row]:
        """Takes each number's old row and new row, unless it has changed meanwhile. Gives the new, dated.

        `known` is how many events a client can have had before this.
        """
        rows, dated = [*self.rows], []
        for seq, old, new in made:
            has_changed = old.digest not in (0, new.digest)
            dated.append(structs.replace(new, changed_at=max(self._highest, known)) if has_changed else new)
            if seq <= len(rows) and rows[seq - 1] is old:
                rows[seq - 1] = dated[-1]
        self.rows = rows
        return dated

    def save(self) -> None:
        rows, saved = self.rows, self._saved
        changed = [
            at
            for at in differing(rows, saved)
            if not (old := saved[at]) or _place(at + 1, old) != _place(at + 1, rows[at])
        ]
        if changed or len(rows) != len(saved):
            places = (_place(at + 1, rows[at]) for at in chain(changed, range(len(saved), len(rows))))
            with closing(Recordings(self._path)) as recordings:
                recordings.set_places(self._session_id, places, len(rows))
        self._saved = rows

    def _numbered_anew(
        self, session: Session, names: Names | None, before: Sequence[Row | Place]
    ) -> list[Row]:
        self._order = Order()
        placed, numbers = self._order.update(session, names) or [], self._numbers
        if numbers:
            placed.sort(key=lambda each: numbers.get(each.id, math.inf))
        self._numbers = {each.id: seq for seq, each in enumerate(placed, 1)}
        return list(map(self._row, placed, [*before, *[None] * (len(placed) - len(before))]))

    def _row(self, placed: Placed, old: Row | Place | None) -> Row:
        run = run_of(placed, self._runs)
        if old is None:
            return Row(placed, run, 0, self._highest)
        if isinstance(old, Place) or old.placed.id != placed.id:
            return Row(placed, run, old.digest, old.changed_at)
        if (old.placed, old.run) == (placed, run):
            return structs.replace(old, placed=placed)
        # Its facts most likely still hold, unless they say that its run was lost.
        return Row(placed, run, old.digest, old.changed_at, old.facts if old.run == run else None)

    def _rows_of_call(self, agent: str, call: str) -> dict[int, Placed]:
        seq = self._numbers.get(call, 0)
        if 0 < seq <= len(self.rows) and self.rows[seq - 1].placed.agent == agent:
            return {seq: self.rows[seq - 1].placed}
        # The call is new, or another agent had its id first.
        renamed = (
            () if seq > len(self.rows) else (row.placed for row in self.rows if row.placed.agent == agent)
        )
        return {self._numbers[each.id]: each for each in renamed if each.id.startswith(f"{call}@")}


def _place(seq: int, row: Row) -> Place:
    return Place(seq, row.placed.id, row.digest, row.changed_at)
