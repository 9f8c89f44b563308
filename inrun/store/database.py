"""The server's database, with one object for each of its subjects."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inrun.store.connection import LOCK_WAIT_SECONDS, connect, transaction
from inrun.store.decisions import Decisions
from inrun.store.faults import StoreError, is_locked
from inrun.store.limit_readings import LimitReadings
from inrun.store.pings import Pings
from inrun.store.requests import Requests
from inrun.store.schema import STEPS
from inrun.store.set_aside import SetAside
from inrun.store.telemetry import ReportedRequests
from inrun.store.trims import Trims
from inrun.store.working_sets import WorkingSets


class Store:
    def __init__(self, path: Path, lock_wait_seconds: float = LOCK_WAIT_SECONDS) -> None:
        self._path, self._lock_wait_seconds = path, lock_wait_seconds
        self._open()

    def _open(self) -> None:
        self._db = connect(self._path, STEPS)
        self._file = _identity(self._path)
        self._wait_for_locks(True)
        self.decisions = Decisions(self._db)
        self.trims = Trims(self._db)
        self.set_aside = SetAside(self._db)
        self.requests = Requests(self._db)
        self.pings = Pings(self._db)
        self.telemetry = ReportedRequests(self._db)
        self.limit_readings = LimitReadings(self._db)
        self.working_sets = WorkingSets(self._db)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """After one wait in vain, none waits until the lock is free: the server's callers would queue up."""
        try:
            with transaction(self._db):
                if not self._waits:
                    self._wait_for_locks(True)
                yield
        except StoreError as error:
            if is_locked(error):
                self._wait_for_locks(False)
            raise

    def reopen_if_replaced(self) -> None:
        """An open connection would go on with the file that was moved or deleted."""
        if self._file is None or self._file != _identity(self._path):
            self._file = None
            self._db.close()
            self._open()

    def _wait_for_locks(self, waits: bool) -> None:
        self._waits = waits
        self._db.execute(f"PRAGMA busy_timeout = {1000 * self._lock_wait_seconds if waits else 0:.0f}")


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
