"""What was spent, what inrun saved, and what runs now. The page's routes never wait for a slow report."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import closing
from dataclasses import asdict
from typing import NamedTuple

from aiohttp import web

from inrun.advice.period import period_spending
from inrun.advice.total import total
from inrun.analysis.timeline.excerpts import excerpt
from inrun.errors import InrunError
from inrun.history import Filters
from inrun.history.cache_state import cache_state
from inrun.history.plan_limits import limits_report
from inrun.history.watching import database_stamp
from inrun.hosts import host_title
from inrun.hosts.running import Coverage
from inrun.install.coverage import scan
from inrun.live.savings_report import savings_report
from inrun.server.recorder import parameters
from inrun.server.recorder.library import Known, Library, place_in_list
from inrun.server.recorder.reports import Reports
from inrun.server.view import Json
from inrun.server_client import ask
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.store import Store

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TOTALS = 300
# A period such as the last 30 days moves with the clock.
_SECONDS_A_PERIOD_STANDS = 60
# A long period is added up again for at most one part in this many of the time.
_REST_PER_SUM = 20
# Longer than the dearest cache lasts, so that a session is seen to go cold.
_LONGEST_PAUSE_SECONDS = 90 * 60
_WORKING_SECONDS = 60
_LONGEST_CALL_SECONDS = 600


class _Spending(NamedTuple):
    since: str
    basis: Hashable
    figures: Json
    rests_until: float


class Overview:
    def __init__(self, folders: Folders, library: Library) -> None:
        self._folders, self._library, self._reports = folders, library, Reports(folders)
        self._spending: _Spending | None = None
        self._projects: set[str] = set()

    def status(self, _: web.Request) -> Json:
        """As `inrun savings` and `inrun status` have it."""
        processes, optimize = self._processes()
        with closing(Store(self._folders.database)) as store:
            savings = savings_report(store)["totals"]
        basis = self._basis(self._library.known())
        return {
            "savings": savings,
            "overall": total(self._folders) or self._reports.awaited(("savings",), basis)["overall"],
            "processes": [asdict(row) for row in processes],
            "covered": all(row.covered for row in processes),
            "optimize": optimize,
            "tune": self._reports.awaited(("tune",), basis),
        }

    def period(self, request: web.Request) -> Json:
        filters, since, known = parameters.period(request), request.query.get("since", ""), self._known()
        spending = self._spending_in(known, filters, since)
        reports = {"saved": self._reports.latest(("savings",), self._basis(known))}
        if spending["requests"] and not known.is_indexing:
            reports["breakdown"] = self._reports.latest(("breakdown", since), known.edition)
        return {
            **spending,
            "period": since,
            "breakdown": None,
            **{name: report.value for name, report in reports.items()},
            "errors": {name: report.error for name, report in reports.items() if report.error},
            "posted_sessions": len(known.listed) - len(known.entries),
            "indexing": known.is_indexing,
        }

    def running(self, _: web.Request) -> Json:
        known, now = self._library.known(), time.time()
        processes, optimize = self._processes()
        with closing(Store(self._folders.database)) as store:
            limits = limits_report(store.limit_readings.all(), list(known.entries.values()), now)
            sessions = _recent_sessions(known, store, now)
        return {
            "sessions": sessions,
            "processes": [_process(row) for row in processes if not opted_out_by(row.folder)],
            "optimize": optimize,
            "limits": [_window(window) for window in limits["windows"]],
            "last_five_hours": _without_sessions(limits["last_five_hours"]),
            "indexing": known.is_indexing,
        }

    async def keep_the_total_fresh(self, _: web.Application) -> AsyncIterator[None]:
        """For the commands that must not wait for it."""

        async def again_and_again() -> None:
            while True:
                await asyncio.sleep(_SECONDS_BETWEEN_TOTALS)
                try:
                    kept = await asyncio.to_thread(total, self._folders)
                    if not kept or kept["outdated_since"]:
                        self._reports.latest(("savings",), time.time())
                except (InrunError, OSError) as error:
                    log.warning("The total was not worked out: %s", error)

        task = asyncio.create_task(again_and_again())
        yield
        task.cancel()

    def _known(self) -> Known:
        """A project that has just opted out leaves the kept reports at once."""
        known = self._library.known()
        projects = {entry.project for entry in known.entries.values()}
        if not projects >= self._projects:
            self._spending = None
            self._reports.forget()
        self._projects = projects
        return known

    def _basis(self, known: Known) -> Hashable:
        return known.edition, database_stamp(self._folders.database)

    def _spending_in(self, known: Known, filters: Filters, since: str) -> Json:
        kept, started = self._spending, time.thread_time()
        basis = known.edition, time.time() // _SECONDS_A_PERIOD_STANDS
        if not kept or kept.since != since or (kept.basis != basis and time.monotonic() > kept.rests_until):
            figures = period_spending(list(known.entries.values()), filters)
            rest = (time.thread_time() - started) * _REST_PER_SUM
            kept = self._spending = _Spending(since, basis, figures, time.monotonic() + rest)
        return kept.figures

    def _processes(self) -> tuple[list[Coverage], bool]:
        server = ask(self._folders, "GET", "/status") or {"callers": {}, "optimize": False}
        callers = {int(pid): at for pid, at in server["callers"].items()}
        return scan(self._folders, callers), server["optimize"]


def _recent_sessions(known: Known, store: Store, now: float) -> list[Json]:
    """Those at work or in a pause, the latest first. Pings can keep a cache warm through a long one."""
    pinged = {ping.session for ping in store.pings.since(now - _LONGEST_PAUSE_SECONDS)}
    recent = (
        each for each in known.listed if now - each.row["ended"] < _LONGEST_PAUSE_SECONDS or each.id in pinged
    )
    rows = []
    for listed in sorted(recent, key=place_in_list):
        entry, idle = known.entries.get(listed.id), max(0, now - listed.row["ended"])
        last = entry.requests[-1] if entry and entry.requests else None
        is_working = idle < (_LONGEST_CALL_SECONDS if last and last.calls_tools else _WORKING_SECONDS)
        # Nobody comes back to a script's run.
        if is_working or not (last and last.headless):
            cache = entry and cache_state(entry, store.pings.latest_use(entry.id), now)
            rows.append(listed.row | {"working": is_working, "idle_seconds": idle, "cache": cache})
    return rows


def _process(row: Coverage) -> Json:
    texts = {name: excerpt(getattr(row, name)) for name in ("folder", "evidence", "fix")}
    return asdict(row) | texts | {"host_title": host_title(row.host)}


def _window(window: Json) -> Json:
    spent = window["spent"] and _without_sessions(window["spent"])
    return window | {"host_title": host_title(window["host"]), "spent": spent}


def _without_sessions(spent: Json) -> Json:
    return {name: value for name, value in spent.items() if name != "sessions"}
