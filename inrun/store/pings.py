"""The pings that kept a cache warm. Each is stored before it is sent, so that no crash hides its cost."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum

from msgspec import json

from inrun.trace import SentRequest


class Outcome(StrEnum):
    # Its usage is the expected one, until the host reports it.
    STARTED = "started"
    READ = "read"
    # It was not answered, and cost nothing.
    FAILED = "failed"
    WRITE = "write"
    LONG_ANSWER = "long_answer"


@dataclass(frozen=True, slots=True)
class Ping:
    session: str
    request: SentRequest
    usd: float
    outcome: Outcome = Outcome.STARTED


_FAULTY = "outcome IN ('write', 'long_answer')"


class Pings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, ping: Ping) -> None:
        request = ping.request
        row = request.id, ping.session, request.at, ping.usd, ping.outcome, json.encode(request)
        self._db.execute("INSERT OR REPLACE INTO pings VALUES (?,?,?,?,?,?)", row)

    def get(self, ping_id: str) -> Ping | None:
        return next(iter(self._where("id = ?", ping_id)), None)

    def of(self, session: str, after: float = -1) -> list[Ping]:
        return self._where("session = ? AND at > ?", session, after)

    def billed(self, session: str) -> list[SentRequest]:
        return [ping.request for ping in self.of(session) if ping.outcome is not Outcome.FAILED]

    def since(self, time: float) -> list[Ping]:
        """Of all sessions."""
        return self._where("at > ?", time)

    def fault_of(self, session: str) -> Ping | None:
        return next(iter(self._where(f"session = ? AND {_FAULTY}", session)), None)

    def faults_since(self, time: float) -> list[Ping]:
        return self._where(f"at > ? AND {_FAULTY}", time)

    def latest_use(self, session: str, before: float = float("inf")) -> float:
        """When a ping was last known to use the session's cache; 0 if never."""
        query = (
            "SELECT at FROM pings WHERE session = ? AND at < ? AND outcome NOT IN ('started', 'failed') "
            "ORDER BY at DESC LIMIT 1"
        )
        return float((self._db.execute(query, (session, before)).fetchone() or [0])[0])

    def edition(self) -> str:
        """Changes when one is added or answered."""
        return repr(self._db.execute("SELECT outcome, count(*), total(usd) FROM pings GROUP BY 1").fetchall())

    def usd_of(self, session: str) -> float:
        query = "SELECT total(usd) FROM pings WHERE session = ?"
        return float(self._db.execute(query, (session,)).fetchone()[0])

    def _where(self, condition: str, *values: object) -> list[Ping]:
        query = f"SELECT session, request, usd, outcome FROM pings WHERE {condition} ORDER BY at"
        return [
            Ping(session, json.decode(request, type=SentRequest), usd, Outcome(outcome))
            for session, request, usd, outcome in self._db.execute(query, values)
        ]
