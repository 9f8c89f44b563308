"""What was read from each source. A file of its own, so that indexing never locks the server's store."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, Struct, msgpack

from inrun.hosts.jsonl import Bookmark
from inrun.hosts.sources import Source, Stamp
from inrun.store.connection import connect, transaction
from inrun.store.faults import damaged
from inrun.trace.digest import Digest

# A released step never changes: a new format is one more step.
_STEPS = (
    "CREATE TABLE sources (source BLOB PRIMARY KEY, of_a_host INTEGER NOT NULL, reading BLOB NOT NULL)",
)


class Reading(Struct):
    """`prices` is the edition that the digest's costs were worked out with."""

    source: Source
    stamp: Stamp
    digest: Digest
    bookmark: Bookmark | None = None
    prices: str = ""


T = TypeVar("T")
_READING, _SOURCE = msgpack.Decoder(Reading), msgpack.Decoder(Source)


class Index:
    """Only sources `of_a_host` count in default totals, and only they are kept when their file goes."""

    def __init__(self, path: Path) -> None:
        self._db = connect(path, _STEPS)

    def close(self) -> None:
        self._db.close()

    def sources(self, *, of_a_host: bool) -> list[Source]:
        rows = self._db.execute("SELECT source FROM sources WHERE of_a_host = ?", (of_a_host,))
        return [self._decode(_SOURCE, source) for (source,) in rows]

    def get(self, source: Source) -> Reading | None:
        query = "SELECT reading FROM sources WHERE source = ?"
        row = self._db.execute(query, (msgpack.encode(source),)).fetchone()
        return self._decode(_READING, row[0]) if row else None

    def put(self, reading: Reading) -> None:
        self._db.execute(
            "INSERT INTO sources VALUES (?, FALSE, ?) "
            "ON CONFLICT (source) DO UPDATE SET reading = excluded.reading",
            (msgpack.encode(reading.source), msgpack.encode(reading)),
        )

    def mark_of_a_host(self, sources: Iterable[Source]) -> None:
        self._for_each("UPDATE sources SET of_a_host = TRUE WHERE source = ?", sources)

    def forget(self, sources: Iterable[Source]) -> None:
        self._for_each("DELETE FROM sources WHERE source = ?", sources)

    def _decode(self, decoder: msgpack.Decoder[T], value: bytes) -> T:
        """SQLite does not notice damage inside a value."""
        try:
            return decoder.decode(value)
        except (DecodeError, UnicodeDecodeError) as error:
            raise damaged(self._db.path, error) from error

    def _for_each(self, statement: str, sources: Iterable[Source]) -> None:
        if rows := [(msgpack.encode(source),) for source in sources]:
            with transaction(self._db):
                self._db.executemany(statement, rows)
