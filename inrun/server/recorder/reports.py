"""Reports that take long, each worked out in a child process, one at a time.

In the recorder itself they would hold up the list and the stream, and their memory would stay.
"""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from math import inf
from typing import Any

from msgspec import DecodeError, json

from inrun.errors import InrunError
from inrun.server.recorder import reporter
from inrun.settings import Folders

log = logging.getLogger(__name__)

# The name of one of `reporter`'s reports, and its arguments.
Job = tuple[str, ...]

_MOST_KEPT = 8
# A report is renewed for at most one part in this many of the time.
_REST_PER_RUN = 10
_SHORTEST_REST_SECONDS = 15
# Settings and the clock change a report too.
_SECONDS_KEPT = 300
_UNWANTED_AFTER_SECONDS = 6


@dataclass
class Report:
    """After a failure, `value` is the one before it."""

    value: Any = None
    error: str | None = None
    basis: Hashable = None
    made_at: float = -inf
    rest_seconds: float = 0
    asked_at: float = 0
    run: Future[None] | None = None
    child: subprocess.Popen[bytes] | None = None

    @property
    def is_under_way(self) -> bool:
        return bool(self.run and not self.run.done())


class Reports:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._kept: dict[Job, Report] = {}
        self._lock = threading.Lock()
        self._runner = ThreadPoolExecutor(1)

    def latest(self, job: Job, basis: Hashable) -> Report:
        """It never waits. Once the `basis` has changed, a newer one is on its way."""
        with self._lock:
            report = self._kept[job] = self._kept.pop(job, Report())
            report.asked_at = max(report.asked_at, time.monotonic())
            if len(self._kept) > _MOST_KEPT:
                self._give_up(next(iter(self._kept)))
            if report.value is None:
                self._make_way()
            age = time.monotonic() - report.made_at
            is_outdated = basis != report.basis or report.error or age > _SECONDS_KEPT
            if is_outdated and age > report.rest_seconds and not report.is_under_way:
                report.run = self._runner.submit(self._make, job, basis, report)
            return report

    def awaited(self, job: Job, basis: Hashable) -> Any:
        """The latest, for which it waits only if there is none yet."""
        report = self.latest(job, basis)
        report.asked_at = inf  # So it is not given up.
        if report.made_at == -inf and report.run:
            report.run.result()
        if report.error:
            raise InrunError(report.error)
        return report.value

    def forget(self) -> None:
        with self._lock:
            for job in list(self._kept):
                self._give_up(job)

    def _make_way(self) -> None:
        """A period that the user has left must not keep the next one waiting."""
        for job, report in list(self._kept.items()):
            if report.is_under_way and time.monotonic() - report.asked_at > _UNWANTED_AFTER_SECONDS:
                self._give_up(job)

    def _give_up(self, job: Job) -> None:
        report = self._kept.pop(job)
        if report.asked_at < inf and report.run and not report.run.cancel() and report.child:
            report.child.kill()

    def _make(self, job: Job, basis: Hashable, report: Report) -> None:
        started = time.monotonic()
        try:
            report.value, report.error = self._ask_a_child(job, report), None
        except (InrunError, OSError) as error:
            if self._kept.get(job) is report:
                log.warning("No report on %s: %s", job[0], error)
            report.error = str(error)
        report.basis, report.made_at = basis, time.monotonic()
        report.rest_seconds = max(_SHORTEST_REST_SECONDS, (report.made_at - started) * _REST_PER_RUN)

    def _ask_a_child(self, job: Job, report: Report) -> Any:
        command = [
            sys.executable,
            "-P",
            "-m",
            reporter.__name__,
            str(self._folders.data),
            str(self._folders.config),
            *job,
        ]
        # Its stdin stays open: the system closes it however the recorder ends, and the child leaves.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdout
            report.child = child
            output = child.stdout.read()
        try:
            answer = json.decode(output)
        except DecodeError:
            raise InrunError(f"The report's process ended with status {child.returncode}.") from None
        if "error" in answer:
            raise InrunError(answer["error"])
        return answer["value"]
