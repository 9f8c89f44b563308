"""Reads a session in OpenCode's database again and again, each time from the first message that changed.

The host rewrites rows in place, old ones too, and each time sets their `time_updated`.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from operator import ne
from pathlib import Path

from msgspec import json

from inrun.hosts.opencode import storage
from inrun.hosts.opencode.history import AgentReader, session_of
from inrun.hosts.opencode.storage import OpenCodeDatabase
from inrun.hosts.opencode.stored import StoredSession
from inrun.trace import MAIN, Session
from inrun.trace.differences import differing

# By table. Of messages and parts, "rowid:time_updated" for each row, with commas between them.
_Versions = dict[str, str]

_RECENT_CHARS = 400
_LISTED = "IN (SELECT value FROM json_each(?1))"
# Each query gives one row, since every row lets another thread take the interpreter.
_BY_SESSION = "SELECT json_group_object(id, version) FROM ({})"
# A row that was written this moment may be written again with the same time, so it is given none yet.
_ROWS = f"""
    SELECT session_id AS id, group_concat(rowid || ':' || CASE WHEN time_updated BETWEEN ?2 - 100 AND ?2 + 100
        THEN 'now' || ?2 ELSE CAST(coalesce(time_updated, 0) AS INTEGER) END) AS version
    FROM {{table}} WHERE session_id {_LISTED} GROUP BY session_id"""
_RECORDS = f"SELECT id, {{columns}} AS version FROM {{table}} WHERE id {_LISTED}"
_CHILDREN = f"""
    SELECT parent_id AS id, group_concat(quote(id) || quote(title)) AS version
    FROM session_v2 WHERE parent_id {_LISTED} GROUP BY parent_id"""
_RECORD_COLUMNS = {"directory", "title", "version", "time_created", "time_updated", "cost", "revert"}
_FIRST_PLACE = {
    # The host keeps adding to a prompt's own row what its turn has changed, which inrun does not read.
    "message": f"""
        SELECT min(time_created) FROM message WHERE rowid {_LISTED}
        AND (rowid NOT IN (SELECT value FROM json_each(?2)) OR data NOT LIKE '{{"role":"user"%')""",
    "part": f"""
        SELECT min(m.time_created) FROM part p JOIN message m ON m.id = p.message_id
        WHERE p.rowid {_LISTED} AND ?2 NOT NULL""",
    "session_message": f"SELECT min(seq) FROM session_message WHERE rowid {_LISTED} AND ?2 NOT NULL",
}


@dataclass
class _Member:
    """`last_answer` is its place. None: the next change needs a whole reading."""

    reader: AgentReader
    versions: _Versions
    last_answer: int | None


class SessionReader:
    def __init__(self, session_id: str) -> None:
        self._id = session_id
        self._family: dict[str, _Member] = {}

    def read(self, path: Path, family: Sequence[str]) -> Session | None:
        """`family` are the ids of the session and its descendants."""
        with storage.opened(path) as database:
            versions = _versions_of(database, family)
            stored = [
                name for name in family if not versions[name].keys().isdisjoint(database.session_tables)
            ]
            self._family = {name: self._member(database, name, versions[name]) for name in stored}
        if self._id not in self._family:
            return None
        in_order = sorted(self._family, key=lambda name: name != self._id)
        return session_of([self._family[name].reader for name in in_order])

    def _member(self, database: OpenCodeDatabase, name: str, versions: _Versions) -> _Member:
        known = self._family.get(name)
        if known and known.versions == versions:
            return known
        if known and (since := _first_change(database, known, versions)) is not None:
            tail = database.load(name, since=since)
            if _fits(tail, known.reader.stored) and (last_answer := _last_answer(tail)) is not None:
                known.reader.read_again(since, tail)
                return _Member(known.reader, versions, last_answer)
        whole = database.load(name)
        return _Member(AgentReader(MAIN if name == self._id else name, whole), versions, _last_answer(whole))


def _versions_of(database: OpenCodeDatabase, family: Sequence[str]) -> dict[str, _Versions]:
    names, now = json.encode(family).decode(), round(time.time() * 1000)
    versions: dict[str, _Versions] = {name: {} for name in family}

    def note(key: str, query: str, *values: object) -> None:
        [found] = database.db.execute(_BY_SESSION.format(query), (names, *values)).fetchone()
        for name, version in json.decode(found).items():
            versions[name][key] = version

    for table in database.session_tables:
        columns = " || ".join(f"quote({each})" for each in sorted(database.columns(table) & _RECORD_COLUMNS))
        note(table, _RECORDS.format(table=table, columns=columns or "''"))
    if "session_v2" in database.session_tables:
        note("children", _CHILDREN)
    for table in database.message_tables:
        if "time_updated" in database.columns(table):
            note(table, _ROWS.format(table=table), now)
        else:  # Any row may have changed.
            for each in versions.values():
                each[table] = f"{time.monotonic_ns()}:"
    return versions


def _first_change(database: OpenCodeDatabase, known: _Member, versions: _Versions) -> int | None:
    """The place to read on from, or None if there is none.

    It is no later than the last answer, whose running subagent is told by the session's children.
    """
    # Each version has places of its own.
    if known.last_answer is None or versions.keys() >= {"message", "session_message"}:
        return None
    places = [known.last_answer]
    for table in database.message_tables:
        was, now = known.versions.get(table, ""), versions.get(table, "")
        if was == now:
            continue
        # Most often only the last rows differ, and the others need not be taken apart.
        same = was.rfind(",", 0, -_RECENT_CHARS) + 1
        same *= was[:same] == now[:same]
        before, after = (text.split(",") if text else [] for text in (was[same:], now[same:]))
        changed = list(differing(before, after, ne))
        updated = [_rowid(after[at]) for at in changed]
        if len(after) < len(before) or updated != [_rowid(before[at]) for at in changed]:
            return None
        rows = [*updated, *map(_rowid, after[len(before) :])]
        [place] = database.db.execute(_FIRST_PLACE[table], (str(rows), str(updated))).fetchone()
        places += [] if place is None else [place]
    return min(places) if all(isinstance(place, int) for place in places) else None


def _rowid(version: str) -> int:
    return int(version.partition(":")[0])


def _last_answer(stored: StoredSession) -> int | None:
    """None unless a reading from any of its messages on is the same as within the whole."""
    messages = stored.messages
    if stored.bad_rows or not all(isinstance(message.place, int) for message in messages):
        return None
    answers = (
        m.place for m in reversed(messages) if m.info.role == "assistant" and m.info.summary is not True
    )
    return next(answers, None)


def _fits(tail: StoredSession, earlier: StoredSession) -> bool:
    """Whether it neither changes what came before it nor depends on that."""
    return (
        not tail.has_moved
        and (tail.info.directory, tail.info.time) == (earlier.info.directory, earlier.info.time)
        and (tail.host_cost is None) == (earlier.host_cost is None)
        and all(message.info.model for message in tail.messages if message.info.role == "assistant")
    )
