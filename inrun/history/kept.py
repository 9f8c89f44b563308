"""What was worked out from a session's text, kept so that it is read again only when it has changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import xxhash
from msgspec import DecodeError, msgpack

import inrun
from inrun.history.entries import Entry
from inrun.store.connection import Step, connect

T = TypeVar("T")
_MOST_KEPT = 50_000


@dataclass(frozen=True)
class Kept(Generic[T]):
    """Its `steps` make a `table` with three columns: `session`, `stamp` and the value."""

    table: str
    steps: tuple[Step, ...]
    decoder: msgpack.Decoder[T]
    is_final: Callable[[Entry, T], bool] = lambda *_: True

    def each(
        self,
        file: Path,
        entries: Sequence[Entry],
        work_out: Callable[[Sequence[Entry]], Iterable[tuple[Entry, T]]],
        basis: str = "",
    ) -> Iterator[tuple[Entry, T]]:
        """In no order. `basis` is what the values depend on, beside the sessions and inrun's code."""
        code = _edition_of_the_code(), basis
        stamps = {_key(entry): _stamp(entry, code) for entry in entries}
        changed = []
        with closing(connect(file, self.steps)) as db:
            for entry in entries:
                query = f"SELECT * FROM {self.table} WHERE session = ? AND stamp = ?"
                row = db.execute(query, (_key(entry), stamps[_key(entry)])).fetchone()
                if row and (value := self._decoded(row[2])) is not None and self.is_final(entry, value):
                    yield entry, value
                else:
                    changed.append(entry)
        # Workers are forked, which an open connection must not be.
        new = list(work_out(changed))
        with closing(connect(file, self.steps)) as db:
            rows = [(_key(entry), stamps[_key(entry)], msgpack.encode(value)) for entry, value in new]
            db.executemany(f"INSERT OR REPLACE INTO {self.table} VALUES (?, ?, ?)", rows)
            newest = f"(SELECT max(rowid) FROM {self.table})"
            db.execute(f"DELETE FROM {self.table} WHERE rowid <= {newest} - ?", (_MOST_KEPT,))
        yield from new

    def _decoded(self, stored: bytes) -> T | None:
        try:
            return self.decoder.decode(stored)
        except (DecodeError, UnicodeDecodeError):
            return None  # Damaged, so it is worked out again.


def _key(entry: Entry) -> bytes:
    return msgpack.encode((entry.id, entry.sources[0]))


def _stamp(entry: Entry, code: object) -> bytes:
    files = [_changed(source.path) for source in entry.sources if not source.is_in_a_database]
    return xxhash.xxh3_64_digest(repr((code, files, entry.size, entry.ended, len(entry.inherited))).encode())


def _changed(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None


def _edition_of_the_code() -> object:
    """So that a new or mended check sees old sessions too. By content: an installer may fix mtimes."""
    package = Path(inrun.__file__).parent
    files = [
        file for part in ("analysis", "hosts", "trace") for file in sorted((package / part).rglob("*.py"))
    ]
    return inrun.__version__, xxhash.xxh3_64_digest(b"".join(map(Path.read_bytes, files)))
