"""Counts and exports, once in each interval."""

import logging
import time
from contextlib import ExitStack, closing
from datetime import datetime
from typing import NoReturn

from inrun.errors import InrunError
from inrun.history.index import Index
from inrun.server.metrics.config import Export
from inrun.server.metrics.counting import Counting
from inrun.server.metrics.endpoint import Endpoint, PartlyRejectedError
from inrun.server.metrics.running_now import running_now
from inrun.server.metrics.totals import ExportedTotals
from inrun.settings import Folders
from inrun.store.faults import StoreError

log = logging.getLogger(__package__)


class Rounds:
    def __init__(self, folders: Folders, export: Export) -> None:
        self._folders, self._seconds_between = folders, export.seconds_between
        self._endpoint = Endpoint(export)
        self._files = ExitStack()
        self._opened: tuple[ExportedTotals, Counting] | None = None
        self._instance_id = ""
        self._failure: type[Exception] | None = None

    def run_forever(self) -> NoReturn:
        while True:
            self.run_one()
            time.sleep(self._seconds_between)

    def run_one(self) -> None:
        """A failure is logged when it begins and when it ends."""
        try:
            self._export()
        except Exception as error:
            if type(error) is not self._failure:
                is_a_bug = not isinstance(error, InrunError | OSError)
                which = "Some metrics" if isinstance(error, PartlyRejectedError) else "Metrics"
                log.warning("%s are not exported for now: %s", which, error, exc_info=is_a_bug)
            self._failure = type(error)
        else:
            if self._failure:
                log.info("Metrics reach %s again.", self._endpoint.name)
            self._failure = None

    def close(self) -> None:
        self._opened = None
        self._files.close()

    def _export(self) -> None:
        ledger, counting = self._opened = self._opened or self._open()
        try:
            counting.catch_up()
            self._endpoint.deliver(ledger, running_now(self._folders))
        except StoreError:
            self.close()  # The user is told to move a damaged file away.
            raise

    def _open(self) -> tuple[ExportedTotals, Counting]:
        with ExitStack() as files:
            ledger = files.enter_context(closing(ExportedTotals(self._folders.metrics)))
            index = files.enter_context(closing(Index(self._folders.history)))
            counting = Counting(self._folders, index, ledger)
            self._files = files.pop_all()
        if ledger.instance_id != self._instance_id:
            self._instance_id, began = ledger.instance_id, datetime.fromtimestamp(ledger.began).isoformat()
            log.info(
                "Exporting to %s as %s, counting from %s.", self._endpoint.name, self._instance_id, began
            )
        return ledger, counting
