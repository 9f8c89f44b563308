"""OpenCode's database, which is only read."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, convert, json

from inrun.errors import InrunError
from inrun.hosts.decoding import decode_json
from inrun.hosts.opencode.config import data_folder
from inrun.hosts.opencode.stored import (
    TOOLS_KEPT_IN_A_SKIM,
    Message,
    MessageInfo,
    Part,
    SessionInfo,
    StoredSession,
)
from inrun.hosts.opencode.stored_v2 import RowReader, SessionRecord, name_subagents
from inrun.hosts.sources import folders_in
from inrun.limits import RECORD_BYTES

# Each release channel has its own.
DATABASE_NAMES = "opencode*.db"
_MESSAGE, _PART = json.Decoder(MessageInfo), json.Decoder(Part)
_FROM_TOOL_NAME = """substr(data, instr(data, '"tool":"') + 8, 200)"""
_TOOL_NAME = f"""substr({_FROM_TOOL_NAME}, 1, instr({_FROM_TOOL_NAME}, '"') - 1)"""
_CALLS_CUT_TO_NAMES = f"""
    CASE WHEN data NOT LIKE '{{"type":"tool"%' OR {_TOOL_NAME} IN {TOOLS_KEPT_IN_A_SKIM} THEN data
    ELSE json_object('type', 'tool', 'tool', {_TOOL_NAME}) END"""
_USUAL_MESSAGE_BYTES = 10_000
_V1_CHANGES = f"""
    SELECT session_id AS id, count(*) * {_USUAL_MESSAGE_BYTES} AS size, max(time_updated) AS changed
    FROM message WHERE session_id IN (SELECT id FROM session) GROUP BY session_id"""
# These rows hold the tools' output, so only the indexes and the newest row are looked at. The host
# counts a session's events, and adding that count makes any change show.
_V2_CHANGES = f"""
    SELECT s.id AS id, own.count * {_USUAL_MESSAGE_BYTES} + {{events}} AS size, max(
        s.time_updated, (SELECT time_updated FROM session_message WHERE session_id = s.id AND seq = own.last)
    ) AS changed
    FROM (SELECT session_id, count(*) AS count, max(seq) AS last FROM session_message GROUP BY session_id) own
    JOIN {{sessions}} s ON s.id = own.session_id"""
_EVENTS = "coalesce((SELECT seq FROM event_sequence WHERE aggregate_id = s.id), 0)"
_V2_COLUMNS = frozenset({"id", "session_id", "type", "seq", "time_created", "time_updated", "data"})
_V1_SESSION = "SELECT directory, title, version, parent_id, time_created FROM session WHERE id = ?"
_V2_SESSION = """
    SELECT directory, title, version, parent_id, time_created, time_updated, cost, fork_session_id,
        CAST(revert AS BLOB)
    FROM session_v2 WHERE id = ?"""
_PROJECT = "SELECT p.id, p.worktree FROM {sessions} s JOIN project p ON p.id = s.project_id WHERE s.id = ?"
# By time, since a prompt with an attachment is copied as two rows, and only one keeps its id.
_NO_COPIES = "AND time_created NOT IN (SELECT time_created FROM message WHERE session_id = ?1)"
_NAME_OF_HISTORY = re.compile(r"message|(?:^|_)parts?(?:_|$)|^sessions?(?:_?v?\d+)?$")
# What waits to be sent, which is not history yet.
_SIDE_TABLES = frozenset({"session_inbox", "session_input", "session_pending"})


def data_folders() -> list[Path]:
    return folders_in("OPENCODE_DATA_DIR") or [data_folder()]


def chosen_database() -> Path | None:
    return data_folder() / chosen if (chosen := os.environ.get("OPENCODE_DB")) else None


def databases() -> list[Path]:
    chosen = chosen_database()
    usual = (path for folder in data_folders() for path in sorted(folder.glob(DATABASE_NAMES)))
    return [path for path in ([chosen] if chosen else usual) if path.is_file()]


@contextmanager
def opened(path: Path) -> Iterator["OpenCodeDatabase"]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, RECORD_BYTES)
            db.text_factory = lambda text: text.decode(errors="replace")
            # One snapshot, so that messages and parts agree while the host writes.
            db.execute("BEGIN")
            yield OpenCodeDatabase(db)
    except sqlite3.Error as error:
        raise InrunError(f"Cannot read {path} as OpenCode's database: {error}") from error


class OpenCodeDatabase:
    """Version 1 writes `session`, `message` and `part`; version 2, `session_v2` and `session_message`.

    Version 2 copies version 1's sessions once, and either may then go on with them. The copies lack
    the usage of summaries, so a message is read from version 1's tables wherever they have it.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self._has_v1 = self._tables >= {"session", "message", "part"}
        self._has_v2 = self.columns("session_message") >= _V2_COLUMNS
        self.session_tables = [name for name in ("session_v2", "session") if name in self._tables]
        self.message_tables = ["message", "part"] * self._has_v1 + ["session_message"] * self._has_v2
        if not (self.session_tables and self.message_tables):
            found = ", ".join(sorted(self._tables)) or "none"
            raise sqlite3.DatabaseError(f"inrun knows no history in its tables ({found}). Try a newer inrun.")

    def changes(self) -> list[tuple[str, int, int]]:
        """For each session: its id, about how many bytes it has, and when it last changed."""
        queries = [_V1_CHANGES] if self._has_v1 else []
        if self._has_v2:
            events = _EVENTS if "event_sequence" in self._tables else "0"
            # Until version 2 has run, version 1 keeps the sessions of `session_message` in `session`.
            queries.append(_V2_CHANGES.format(sessions=self.session_tables[0], events=events))
        query = f"""
            SELECT id, sum(size), max(CAST(changed AS INTEGER)) FROM ({" UNION ALL ".join(queries)})
            WHERE typeof(id) = 'text' GROUP BY id"""
        return self.db.execute(query).fetchall()

    def unknown_tables(self) -> list[str]:
        """Those with rows that look like history, and that inrun does not read."""
        others = self._tables.difference(self.session_tables, self.message_tables, _SIDE_TABLES)
        return sorted(filter(self._may_hold_history, others))

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.db.execute("SELECT name FROM pragma_table_info(?)", (table,))}

    def _may_hold_history(self, table: str) -> bool:
        columns = self.columns(table)
        has_usage = any(name == "cost" or name.startswith("tokens") for name in columns)
        if not (_NAME_OF_HISTORY.search(table) or has_usage or columns >= {"session_id", "data"}):
            return False
        quoted = table.replace('"', '""')
        return self.db.execute(f'SELECT 1 FROM "{quoted}" LIMIT 1').fetchone() is not None

    def session_ids(self) -> set[str]:
        queries = (f"SELECT id FROM {table}" for table in self.session_tables)
        return {session for query in queries for (session,) in self.db.execute(query)}

    def holds(self, session_id: str) -> bool:
        queries = (f"SELECT 1 FROM {table} WHERE id = ?" for table in self.session_tables)
        return any(self.db.execute(query, (session_id,)).fetchone() for query in queries)

    def load(self, session_id: str, *, with_calls: bool = True, since: int | None = None) -> StoredSession:
        """Without calls, which are most of the bytes, their names, delegations and skills remain.

        `since` is the `place` of the first message that is wanted, and suits only one version's messages.
        """
        try:
            return self._load(session_id, with_calls, since, [])
        except sqlite3.DataError:
            return self._load(session_id, with_calls, since, list(self._overlong_rows(session_id)))

    def _overlong_rows(self, session_id: str) -> Iterator[str]:
        for table in self.message_tables:
            rows = self.db.execute(f"SELECT rowid, id FROM {table} WHERE session_id = ?", (session_id,))
            for rowid, name in rows:
                try:
                    self.db.execute(f"SELECT data FROM {table} WHERE rowid = ?", (rowid,)).fetchall()
                except sqlite3.DataError:
                    yield name

    def _load(
        self, session_id: str, with_calls: bool, since: int | None, left_out: list[str]
    ) -> StoredSession:
        info, v2_record = self._records(session_id)
        info.project, info.main_checkout = self._project_of(session_id)
        stored = StoredSession(info, [], bad_rows=len(left_out))
        where, values = "session_id = ?1" + " AND id != ?" * len(left_out), (session_id, *left_out)
        if self._has_v1:
            self._add_v1_messages(stored, with_calls, since, where, values)
        if self._has_v2:
            rows, of_v1 = RowReader(stored, with_calls=with_calls), len(stored.messages)
            wanted = _NO_COPIES * bool(of_v1) + ("" if since is None else f" AND seq >= {since:d}")
            query = f"SELECT id, type, CAST(data AS BLOB), seq FROM session_message WHERE {where} {wanted}"
            for row_id, kind, data, seq in self.db.execute(f"{query} ORDER BY seq", values):
                try:
                    rows.add(str(row_id), str(kind), data or b"", seq)
                except DecodeError:
                    stored.bad_rows += 1
            if of_v1 and len(stored.messages) > of_v1:
                stored.messages.sort(key=lambda message: message.info.time.created)
            if v2_record:
                rows.finish(v2_record)
            if v2_record and with_calls:
                name_subagents(stored, self._children(session_id))
        return stored

    def _project_of(self, session_id: str) -> tuple[Any, Any]:
        """Its id and main checkout. The session is whole without them."""
        for table in self.session_tables:
            query = _PROJECT.format(sessions=table)
            with suppress(sqlite3.OperationalError):
                for project, checkout in self.db.execute(query, (session_id,)):
                    return project, checkout
        return None, None

    def _add_v1_messages(
        self, stored: StoredSession, with_calls: bool, since: int | None, where: str, values: Sequence[str]
    ) -> None:
        messages: dict[str, Message] = {}
        rows = f"FROM message WHERE {where}"
        if since is not None:
            rows += f" AND time_created >= {since:d}"
            # The plus keeps SQLite from going through all of the session's parts.
            recent = f"SELECT id FROM message WHERE session_id = ?1 AND time_created >= {since:d}"
            where = f"+{where} AND message_id IN ({recent})"
        query = f"SELECT id, CAST(data AS BLOB), time_created {rows} ORDER BY time_created, id"
        for message_id, data, created in self.db.execute(query, values):
            try:
                messages[message_id] = Message(decode_json(_MESSAGE, data), [], place=created)
                messages[message_id].info.id = message_id
            except DecodeError:
                stored.bad_rows += 1
        wanted = "data" if with_calls else _CALLS_CUT_TO_NAMES
        query = f"SELECT id, message_id, CAST({wanted} AS BLOB) FROM part WHERE {where}"
        for part_id, message_id, data in sorted(self.db.execute(query, values)):
            try:
                part = decode_json(_PART, data)
            except DecodeError:
                stored.bad_rows += 1
                continue
            part.id = part_id
            if message_id in messages:
                messages[message_id].parts.append(part)
        stored.messages += messages.values()

    def _children(self, session_id: str) -> Iterator[SessionInfo]:
        query = "SELECT id FROM session_v2 WHERE parent_id = ? ORDER BY time_created"
        for (child,) in self.db.execute(query, (session_id,)):
            # Its own reading tells of a damaged one.
            with suppress(InrunError):
                yield self._records(child)[0]

    def _records(self, session_id: str) -> tuple[SessionInfo, SessionRecord | None]:
        """What both versions say of a session, and what only version 2 does, if it has the session."""
        try:
            if "session_v2" in self._tables:
                for row in self.db.execute(_V2_SESSION, (session_id,)):
                    record = _v2_record(session_id, *row)
                    return record.info, record
            if "session" in self._tables:
                for row in self.db.execute(_V1_SESSION, (session_id,)):
                    return _v1_info(session_id, *row), None
        except DecodeError as error:
            raise InrunError(f"OpenCode's record of session {session_id} is damaged: {error}") from error
        raise InrunError(f"OpenCode has just deleted session {session_id}.")


def _v1_info(session_id: str, *row: Any) -> SessionInfo:
    directory, title, version, parent, created = row
    names = {"id": session_id, "directory": directory, "title": title, "version": version, "parentID": parent}
    return convert({**names, "time": {"created": created}}, SessionInfo)


def _v2_record(session_id: str, *row: Any) -> SessionRecord:
    directory, title, version, parent, created, updated, cost, fork, revert = row
    names = {"id": session_id, "title": title, "version": version, "parentID": parent}
    state = {"cost": cost, "fork": fork, "revert": revert and json.decode(revert)}
    place = {"location": {"directory": directory}, "time": {"created": created, "updated": updated}}
    return convert({**names, **state, **place}, SessionRecord)
