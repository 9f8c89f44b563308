"""What to tell the user when SQLite fails."""

import sqlite3
from pathlib import Path

from inrun.errors import InrunError

# What is lost with each database.
_LOSSES = {
    "inrun.db": "The savings and telemetry so far are lost, and resumed sessions send earlier results whole",
    "history.db": "Keep the old one: only it has the totals of sessions whose transcripts are gone",
    "recordings.db": "Events that were posted to the API are lost",
    "reviews.db": "Nothing is lost",
    "outputs.db": "Nothing is lost",
    "periods.db": "No total is lost",
}
_CHECK_THE_DISK = "Check that the file and its folder are writable, and that the disk has free space"


class StoreError(InrunError, sqlite3.Error):
    """Every failure of one of inrun's databases comes as this."""


def explain(error: sqlite3.Error | OSError, path: Path) -> StoreError:
    """The file, the cause and the fix."""
    if isinstance(error, StoreError):
        return error
    if isinstance(error, OSError):
        return StoreError(f"Cannot use {path}: {error.strerror}. {_CHECK_THE_DISK}.")
    code = getattr(error, "sqlite_errorcode", 0)
    # A full disk shows first as a log index that cannot grow.
    match sqlite3.SQLITE_FULL if code == sqlite3.SQLITE_IOERR_SHMSIZE else code & 0xFF:
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(path, error)
        case sqlite3.SQLITE_BUSY:
            problem = "another program holds its lock. Let that program end, or close it"
        case sqlite3.SQLITE_FULL:
            problem = "the disk is full. Free some disk space"
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            problem = "it is read-only. Make the file and its folder writable"
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN:
            problem = f"{error}. {_CHECK_THE_DISK}"
        case _:
            problem = f"{error}. If another program has changed it, move it away, and inrun starts a new one"
    return StoreError(f"Cannot use {path}: {problem}.")


def is_locked(error: sqlite3.Error) -> bool:
    return getattr(error.__cause__ or error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def damaged(path: Path, cause: Exception) -> StoreError:
    loss = _LOSSES.get(path.name, "What it held is lost")
    return StoreError(
        f"{path} is damaged ({cause}). Move it away with any -wal and -shm file beside it, "
        f"and inrun starts a new one. {loss}."
    )
