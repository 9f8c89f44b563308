"""What was read from each source. A file of its own, so that indexing never locks the server's store."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, Raw, Struct, msgpack

from inrun.hosts.jsonl import Bookmark
from inrun.hosts.sources import Source, Stamp, histories
from inrun.store.connection import Database, Step, connect, transaction
from inrun.store.faults import damaged
from inrun.trace.digest import Digest

PROMPT_CHARS = 200


def _redact_again(db: Database) -> None:
    # Most commands redact nothing, and the patterns take a while to compile.
    from inrun.redact import redact, redact_cut
    from inrun.store.redacting import rewrite

    fields_of = msgpack.Decoder(dict[str, Raw]).decode

    def with_its_prompt_redacted(stored: bytes) -> bytes:
        reading = fields_of(stored)
        digest = fields_of(reading["digest"])
        prompt = msgpack.decode(digest["first_prompt"], type=str)
        prompt = (redact_cut if len(prompt) == PROMPT_CHARS else redact)(prompt)
        return msgpack.encode({**reading, "digest": {**digest, "first_prompt": prompt[:PROMPT_CHARS]}})

    rewrite(db, "sources", "reading", with_its_prompt_redacted)


# A released step never changes: a new format is one more step.
STEPS: tuple[Step, ...] = (
    "CREATE TABLE sources (source BLOB PRIMARY KEY, of_a_host INTEGER NOT NULL, reading BLOB NOT NULL)",
    # Readings of the first format hold less, so their files are read again.
    """
    ALTER TABLE sources ADD COLUMN is_outdated INTEGER NOT NULL DEFAULT TRUE;
    CREATE TABLE links (source BLOB, place BLOB, PRIMARY KEY (source, place)) WITHOUT ROWID
    """,
    _redact_again,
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
    """Only sources `of_a_host` are kept when their file goes. Default totals count those that are `here`."""

    def __init__(self, path: Path) -> None:
        self._db = connect(path, STEPS)

    def close(self) -> None:
        self._db.close()

    def sources(self, *, of_a_host: bool) -> list[Source]:
        rows = self._db.execute("SELECT source FROM sources WHERE of_a_host = ?", (of_a_host,))
        return [self._decode(_SOURCE, source) for (source,) in rows]

    def split(self) -> tuple[list[Source], list[Source]]:
        """The hosts' sources: those `here`, in the folders that the environment names, and the others."""
        owners = {kind: history.owner() for history in histories().values() for kind in history.kinds}
        links = [(self._decode(_SOURCE, each), at) for each, at in self._db.execute("SELECT * FROM links")]
        linked = {source for source, place in links if owners[source.kind](place)}
        here: list[Source] = []
        others: list[Source] = []
        for source in self.sources(of_a_host=True):
            (here if source in linked or owners[source.kind](source.file) else others).append(source)
        return here, others

    def get(self, source: Source) -> Reading | None:
        query = "SELECT reading, is_outdated FROM sources WHERE source = ?"
        row = self._db.execute(query, (msgpack.encode(source),)).fetchone()
        if not row:
            return None
        reading = self._decode(_READING, row[0])
        if row[1]:
            reading.stamp, reading.bookmark = Stamp(reading.stamp.size, changed=-1, identity=-1), None
        return reading

    def put(self, reading: Reading) -> None:
        self._db.execute(
            "INSERT INTO sources VALUES (?, FALSE, ?, FALSE) "
            "ON CONFLICT (source) DO UPDATE SET reading = excluded.reading, is_outdated = FALSE",
            (msgpack.encode(reading.source), msgpack.encode(reading)),
        )

    def mark_of_a_host(self, sources: Iterable[Source]) -> None:
        self._for_each("UPDATE sources SET of_a_host = TRUE WHERE source = ?", sources)

    def note_links(self, place: Path, found: Iterable[Source]) -> None:
        """So that what a link in `place` led to stays its own when the file goes."""
        inside = os.fsencode(place) + b"/"
        linked = (source for source in found if not (source.file + b"/").startswith(inside))
        rows = [(msgpack.encode(source), os.fsencode(place)) for source in linked]
        if rows and (new := set(rows).difference(self._db.execute("SELECT * FROM links"))):
            with transaction(self._db):
                self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", new)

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
