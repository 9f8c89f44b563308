"""The requests that reached a model while inrun was in the run."""

import sqlite3
from dataclasses import dataclass

import xxhash
from msgspec import json, structs

from inrun.redact import redact
from inrun.trace import SentRequest
from inrun.trace.identity import later_name, looks_unique


@dataclass(frozen=True, slots=True)
class LiveSession:
    id: str
    host: str
    project: str


class Requests:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, session: LiveSession, request: SentRequest) -> None:
        """A request counts once, for the session that made it, though a fork's transcript repeats it."""
        if self._has_a_namesake(session, request):
            request = structs.replace(request, id=later_name(request.id, request.at, request.usage.prompt))
        added = self._db.execute(
            "INSERT INTO requests VALUES (?,?,?,?) "
            "ON CONFLICT (id) DO UPDATE SET request = excluded.request WHERE session = excluded.session",
            (session.id, request.id, request.at, json.encode(request)),
        )
        if added.rowcount:
            row = (session.id, session.host, redact(session.project))
            self._db.execute("INSERT OR IGNORE INTO sessions VALUES (?,?,?)", row)

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM requests").fetchone()[0])

    def edition(self) -> int:
        """Changes when one is added, or when a host has reported more of a recent one."""
        latest = self._db.execute("SELECT rowid, request FROM requests ORDER BY rowid DESC LIMIT 200")
        return xxhash.xxh3_64_intdigest(repr((self.count(), latest.fetchall())).encode())

    def has(self, request_id: str) -> bool:
        return self._db.execute("SELECT 1 FROM requests WHERE id = ?", (request_id,)).fetchone() is not None

    def _has_a_namesake(self, session: LiveSession, request: SentRequest) -> bool:
        """Whether its id is that of another request, in another session. A fork's copy keeps the time."""
        query = "SELECT request FROM requests WHERE id = ? AND session != ? AND at != ?"
        row = self._db.execute(query, (request.id, session.id, request.at)).fetchone()
        if row and looks_unique(request.id):
            return json.decode(row[0], type=SentRequest).usage.prompt != request.usage.prompt
        return bool(row)

    def sessions(self) -> list[LiveSession]:
        return [
            LiveSession(*row)
            for row in self._db.execute("SELECT id, host, project FROM sessions ORDER BY rowid")
        ]

    def agents_of(self, session: str) -> list[str]:
        """Itself, and its subagents, whose names go on after a slash."""
        query = "SELECT id FROM sessions WHERE id = :s OR (id > :s || '/' AND id < :s || '0')"
        return [name for (name,) in self._db.execute(query, {"s": session})]

    def latest_by_session(self, count: int) -> list[list[SentRequest]]:
        sessions: dict[str, list[SentRequest]] = {}
        latest = "SELECT * FROM requests ORDER BY rowid DESC LIMIT ?"
        query = f"SELECT session, request FROM ({latest}) ORDER BY at, id"
        for session, request in self._db.execute(query, (count,)):
            sessions.setdefault(session, []).append(json.decode(request, type=SentRequest))
        return list(sessions.values())

    def models(self) -> list[tuple[str, str]]:
        """Each with its provider."""
        return self._db.execute(
            "SELECT DISTINCT json_extract(text, '$.model'), json_extract(text, '$.provider') "
            "FROM (SELECT CAST(request AS TEXT) AS text FROM requests)"
        ).fetchall()

    def latest_time(self, session: str) -> float:
        query = "SELECT ifnull(max(at), 0) FROM requests WHERE session = ?"
        return float(self._db.execute(query, (session,)).fetchone()[0])

    def of(self, session: str, after: float = -1, most: int = -1) -> list[SentRequest]:
        query = "SELECT request FROM requests WHERE session = ? AND at > ? ORDER BY at, id LIMIT ?"
        rows = self._db.execute(query, (session, after, most))
        return [json.decode(request, type=SentRequest) for (request,) in rows]
