"""The old results and inputs that were replaced by a line, and the thinking that was left out."""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from inrun.store.decisions import IN_KEYS, listed


@dataclass(frozen=True, slots=True)
class Trim:
    """`chars` is what it saves against the whole result."""

    key: str
    note: str
    whole_at: str
    chars: int
    refetched_by: str | None = None
    # The model that first got it; None until one has.
    model: str | None = None


_COLUMNS = "key, note, whole_at, chars, refetched_by, model"
# Thinking has no way back, so it would water down the share of refetches.
_COUNTED = "NOT inherited AND key NOT LIKE '%/thinking'"


def input_key(key: str) -> str:
    """Of the row for a call's input."""
    return f"{key}/input"


class Trims:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, session: str, trim: Trim) -> None:
        self._db.execute("INSERT OR REPLACE INTO trims VALUES (?,?,?,?,?,?,?,0)", (session, *astuple(trim)))

    def inherit(self, session: str, keys: Iterable[str]) -> None:
        """For a fork's first request."""
        self._db.execute(
            f"INSERT OR IGNORE INTO trims SELECT ?, {_COLUMNS}, 1 FROM trims "
            f"WHERE key {IN_KEYS} AND model NOT NULL",
            (session, listed(keys)),
        )

    def of(self, session: str) -> dict[str, Trim]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM trims WHERE session = ?", (session,))
        return {row[0]: Trim(*row) for row in rows}

    def mark_refetched(self, session: str, key: str, by: str) -> None:
        self._db.execute(
            "UPDATE trims SET refetched_by = ? WHERE session = ? AND key = ?", (by, session, key)
        )

    def drop(self, session: str, keys: list[str]) -> bool:
        """For results that went out whole after all. True if one had been trimmed."""
        query = f"DELETE FROM trims WHERE session = ? AND key {IN_KEYS}"
        return self._db.execute(query, (session, listed(keys))).rowcount > 0

    def undelivered(self, session: str, keys: list[str]) -> tuple[str, ...]:
        query = f"SELECT key FROM trims WHERE session = ? AND key {IN_KEYS} AND model IS NULL"
        return tuple(key for (key,) in self._db.execute(query, (session, listed(keys))))

    def mark_delivered(self, session: str, keys: list[str], model: str) -> int:
        """Returns the characters that these trims save."""
        where, values = f"WHERE session = ? AND key {IN_KEYS}", (session, listed(keys))
        self._db.execute(f"UPDATE trims SET model = ? {where} AND model IS NULL", (model, *values))
        return int(self._db.execute(f"SELECT total(chars) FROM trims {where}", values).fetchone()[0])

    def count(self, session: str) -> int:
        query = f"SELECT count(model) FROM trims WHERE session = ? AND {_COUNTED}"
        return int(self._db.execute(query, (session,)).fetchone()[0])

    def counts_by_model(self) -> dict[str, tuple[int, int]]:
        """How many reached each model, and how many of those it refetched."""
        rows = self._db.execute(
            "SELECT model, count(*), count(refetched_by) FROM trims "
            f"WHERE model NOT NULL AND {_COUNTED} GROUP BY model"
        )
        return {model: (count, refetches) for model, count, refetches in rows}
