"""What was worked out from a session's text, kept so that it is read again only when it has changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import xxhash
from msgspec import DecodeError, msgpack

import inrun
from inrun.history.entries import Entry
from inrun.store.connection import Step, connect, transaction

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
        code = edition_of_the_code("analysis", "hosts", "trace"), basis
        stamps = {_key(entry): _stamp(entry, code) for entry in entries}
        found, changed = self.get(file, stamps), []
        for entry in entries:
            if (key := _key(entry)) in found and self.is_final(entry, found[key]):
                yield entry, found[key]
            else:
                changed.append(entry)
        new = list(work_out(changed))
        self.put(file, ((_key(entry), stamps[_key(entry)], value) for entry, value in new))
        yield from new

    def get(self, file: Path, stamps: Mapping[bytes, bytes]) -> dict[bytes, T]:
        """Both are by key. It leaves no connection open, since workers may be forked next."""
        query = f"SELECT * FROM {self.table} WHERE session = ? AND stamp = ?"
        with closing(connect(file, self.steps)) as db:
            rows = filter(None, (db.execute(query, each).fetchone() for each in stamps.items()))
            return {key: value for key, _, stored in rows if (value := self._decoded(stored)) is not None}

    def put(self, file: Path, values: Iterable[tuple[bytes, bytes, T]]) -> None:
        """Each comes after its key and its stamp."""
        if rows := [(key, stamp, msgpack.encode(value)) for key, stamp, value in values]:
            with closing(connect(file, self.steps)) as db, transaction(db):
                db.executemany(f"INSERT OR REPLACE INTO {self.table} VALUES (?, ?, ?)", rows)
                newest = f"(SELECT max(rowid) FROM {self.table})"
                db.execute(f"DELETE FROM {self.table} WHERE rowid <= {newest} - ?", (_MOST_KEPT,))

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


@cache
def edition_of_the_code(*parts: str) -> object:
    """So that a new or mended check sees old sessions too. By content: an installer may fix mtimes."""
    package = Path(inrun.__file__).parent
    files = [file for part in parts for file in sorted((package / part).rglob("*.py"))]
    return inrun.__version__, xxhash.xxh3_64_digest(b"".join(map(Path.read_bytes, files)))
