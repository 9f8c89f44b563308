"""The readings of the plan's limits that hosts have handed over."""

import sqlite3

from msgspec import structs

from inrun.redact import redact
from inrun.trace.limit_reading import LimitReading

# Longer than the longest window, a month's.
KEPT_SECONDS = 35 * 24 * 3600
MOST_READINGS = 2000
# Of a window's readings in each such span, only the newest is kept.
_SPAN_SECONDS = 300
_NAME_CHARS = 100
_COLUMNS = "host, name, percent_used, resets_at, read_at, window_seconds"


class LimitReadings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, reading: LimitReading) -> None:
        """Cheap enough for every request: most only update a row."""
        reading = structs.replace(reading, window=redact(reading.window)[:_NAME_CHARS])
        span = int(reading.read_at // _SPAN_SECONDS)
        query = "SELECT read_at FROM limit_readings WHERE span = ? AND host = ? AND name = ?"
        kept = self._db.execute(query, (span, reading.host, reading.window)).fetchone()
        if kept and kept[0] > reading.read_at:
            return
        self._db.execute(
            f"INSERT OR REPLACE INTO limit_readings (span, {_COLUMNS}) VALUES (?,?,?,?,?,?,?)",
            (span, *structs.astuple(reading)),
        )
        if not kept:
            first_too_old = "SELECT span, host, name FROM limit_readings ORDER BY 1 DESC, 2 DESC, 3 DESC"
            self._db.execute(
                f"DELETE FROM limit_readings WHERE (span, host, name) <= ({first_too_old} LIMIT 1 OFFSET ?)",
                (MOST_READINGS,),
            )

    def all(self) -> list[LimitReading]:
        """The oldest first."""
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM limit_readings ORDER BY read_at")
        return [LimitReading(*row) for row in rows]

    def expire(self, now: float) -> None:
        self._db.execute("DELETE FROM limit_readings WHERE read_at < ?", (now - KEPT_SECONDS,))
