"""Opens a database and brings it to the current format."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from inrun.settings import make_private
from inrun.store.faults import StoreError, explain, is_locked

LOCK_WAIT_SECONDS = 5.0
_WIPE_WAIT_SECONDS = 0.2


def _explaining(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(cursor: sqlite3.Cursor, *arguments: object) -> Any:
        try:
            return method(cursor, *arguments)
        except sqlite3.Error as error:
            raise explain(error, cast(Database, cursor.connection).path) from error

    return call


class _Cursor(sqlite3.Cursor):
    """Damage can show at any row."""

    execute = _explaining(sqlite3.Cursor.execute)
    executemany = _explaining(sqlite3.Cursor.executemany)
    fetchone = _explaining(sqlite3.Cursor.fetchone)
    fetchall = _explaining(sqlite3.Cursor.fetchall)
    __next__ = _explaining(sqlite3.Cursor.__next__)


class Database(sqlite3.Connection):
    """Its errors are `StoreError`s, since SQLite's own do not say which file failed."""

    def __init__(self, path: Path, known_format: int, mode: str = "rwc") -> None:
        super().__init__(
            f"{path.absolute().as_uri()}?mode={mode}", LOCK_WAIT_SECONDS, isolation_level=None, uri=True
        )
        self.path, self._known_format = path, known_format
        self._is_closed = False

    def execute(self, statement: str, values: Any = (), /) -> sqlite3.Cursor:
        return cast(sqlite3.Cursor, self._cursor().execute(statement, values))

    def executemany(self, statement: str, rows: Any, /) -> sqlite3.Cursor:
        return cast(sqlite3.Cursor, self._cursor().executemany(statement, rows))

    def close(self) -> None:
        self._is_closed = True
        super().close()

    def checked_format(self) -> int:
        stored = int(self.execute("PRAGMA user_version").fetchone()[0])
        if stored > self._known_format:
            raise StoreError(
                f"{self.path} was written by a newer inrun. Upgrade inrun, and restart its server."
            )
        return stored

    def _cursor(self) -> _Cursor:
        if self._is_closed:
            raise StoreError(f"{self.path} was moved or deleted while in use. inrun starts a new one.")
        return self.cursor(_Cursor)


# SQL, or a function that takes secrets out. After one of those, no old byte stays in the file or its log.
Step = str | Callable[[Database], None]


def connect(path: Path, steps: Sequence[Step]) -> Database:
    """Each of `steps` leads to the next format."""
    try:
        make_private(path.parent)
        if path.exists() and path.with_name(f"{path.name}-wal").exists():
            # Closing a connection that can write would move a killed writer's log into the file.
            with closing(Database(path, len(steps), "ro")) as reader:
                reader.checked_format()
        with ExitStack() as on_failure:
            db = on_failure.enter_context(closing(Database(path, len(steps))))
            _migrate(db, steps)
            if needs_wiping(db):
                _wipe(db)
            on_failure.pop_all()
    except StoreError:
        raise
    except (sqlite3.Error, OSError) as error:
        raise explain(error, path) from error
    return db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        # After an upgrade, a command can migrate the file under a server that is still running.
        db.checked_format()
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()


def _migrate(db: Database, steps: Sequence[Step]) -> None:
    is_current = db.checked_format() == len(steps)
    _use_a_log(db)
    # Safe when the process is killed; a power cut can lose the last commits, never the file.
    db.execute("PRAGMA synchronous = NORMAL")
    if is_current:
        return
    with transaction(db):
        # Asked again under the lock, since another process may have migrated meanwhile.
        stored = db.checked_format()
        for step in steps[stored:]:
            if isinstance(step, str):
                for statement in step.split(";"):
                    db.execute(statement)
            elif stored:
                step(db)
                # A wipe cannot be part of the transaction. This outlasts a kill between the two.
                db.execute("CREATE TABLE IF NOT EXISTS needs_wiping (mark)")
        db.execute(f"PRAGMA user_version = {len(steps)}")


def needs_wiping(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'needs_wiping'").fetchall())


def _wipe(db: Database) -> None:
    """Clears free pages and the log. If a reader or a full disk is in the way, the next to connect does."""

    def empty_the_log() -> bool:
        [(is_blocked, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_blocked

    db.execute(f"PRAGMA busy_timeout = {1000 * _WIPE_WAIT_SECONDS:.0f}")
    with suppress(StoreError):
        if empty_the_log():
            db.execute("VACUUM")
            if empty_the_log():
                db.execute("DROP TABLE IF EXISTS needs_wiping")
    db.execute(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT_SECONDS:.0f}")


def _use_a_log(db: Database) -> None:
    """SQLite does not wait for this lock, which two processes that create one file both want."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except StoreError as error:
            if not is_locked(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
