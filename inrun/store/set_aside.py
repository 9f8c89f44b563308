"""The files in which whole texts were set aside. When one expires, the hosts are asked if it is in use."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 1 << 30
LEASE_SECONDS = 24 * 3600
_SPARE = ".spare"
_ROWS_IN_A_SLICE = 200

# Names those of the files that a session still needs, a few at a time. Each yield is a pause.
InUse = Callable[[Collection[Path]], Iterator[Collection[Path]]]


class SetAside:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # What the last sweep found, and what has come since.
        self._bytes = 0
        self._spares: dict[Path, Path] = {}

    def has_room_for(self, size: int) -> bool:
        return self._bytes + size <= MOST_BYTES

    def add(self, path: Path, expires: float, size: int = 0) -> None:
        self._db.execute("INSERT OR REPLACE INTO set_aside VALUES (?,?)", (str(path), expires))
        self._bytes += size

    def add_spare(self, path: Path, folder: Path) -> None:
        """A second link to the file, for a session that needs it after the host has deleted the first."""
        spare = folder / f"{path.name}{_SPARE}"
        with suppress(OSError):
            _link(path, spare)
            self.add(spare, time.time() + LEASE_SECONDS)

    def restore_from_spares(self) -> None:
        for path, spare in self._spares.items():
            with suppress(OSError):
                if not path.exists() and spare.exists():
                    _link(spare, path)

    def paths(self) -> list[Path]:
        return [Path(name) for (name,) in self._db.execute("SELECT path FROM set_aside")]

    def named_by_sessions(self) -> Iterator[list[tuple[str, str]]]:
        """Each session with each file that its folds and trims name, a slice at a time."""
        of_a_fold = "json_extract(CAST(fold AS TEXT), '$.whole_at')"
        for table, path in (("trims", "whole_at"), ("decisions", of_a_fold)):
            query = f"SELECT rowid, session, {path} FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT ?"
            after = 0
            while rows := self._db.execute(query, (after, _ROWS_IN_A_SLICE)).fetchall():
                after = rows[-1][0]
                yield [(session, name) for _, session, name in rows if name]

    def expire(self, now: float, in_use: InUse) -> Iterator[None]:
        """Renews or deletes each one that has expired. Pauses after each file."""
        rows = self._db.execute("SELECT * FROM set_aside ORDER BY expires DESC").fetchall()
        needed: set[Path] = set()
        for some in in_use({Path(name) for name, expires in rows if expires <= now}):
            needed.update(some)
            yield
        before, found = self._bytes, 0
        for name, expires in rows:
            path = Path(name)
            if path in needed:
                self._renew(path, now)
            # During a pause it may have been set aside anew.
            elif expires <= now and self._expiry_of(path) == expires:
                self.delete(path)
            with suppress(OSError):
                found += 0 if path.suffix == _SPARE else path.stat().st_size
            yield
        self._bytes += found - before
        paths = self.paths()
        spares = {path.stem: path for path in paths if path.suffix == _SPARE and path.exists()}
        self._spares = {path: spares[path.name] for path in paths if path.name in spares}

    def delete(self, path: Path) -> None:
        with suppress(OSError):  # It is tried again next time.
            path.unlink(missing_ok=True)
            self._spares.pop(path, None)
            self._db.execute("DELETE FROM set_aside WHERE path = ?", (str(path),))

    def _expiry_of(self, path: Path) -> float | None:
        query = "SELECT max(expires) FROM set_aside WHERE path = ?"
        expires: float | None = self._db.execute(query, (str(path),)).fetchone()[0]
        return expires

    def _renew(self, path: Path, now: float) -> None:
        self.add(path, now + LEASE_SECONDS)
        with suppress(OSError):  # A host may clear its folder by each file's age.
            os.utime(path)


def _link(file: Path, link: Path) -> None:
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    link.hardlink_to(file)
