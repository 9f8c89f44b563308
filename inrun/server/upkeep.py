"""What the server does between hooks, for as long as it runs."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial

from aiohttp import web

from inrun.errors import InrunError
from inrun.hosts.copies import copies_in_use
from inrun.live.backlog import Backlog
from inrun.store import Store

# Not zero: a hook takes several turns of the loop, and would wait for a slice at each.
_SECONDS_BETWEEN_SLICES = 0.001
_SECONDS_BETWEEN_LOOKS = 0.1
# So that the work also ends on a server that is never idle.
_MOST_PAUSES = 8
_SECONDS_BETWEEN_SWEEPS = 3600
_SECONDS_BETWEEN_RESTORES = 3


async def keep_up(backlog: Backlog, store: Store, app: web.Application) -> AsyncIterator[None]:
    jobs = _work_through(backlog), _sweep(backlog, store), _follow_the_file(store), _restore_copies(store)
    tasks = list(map(asyncio.create_task, jobs))
    yield
    for task in tasks:
        task.cancel()


def slices_of_a_sweep(store: Store, now: float) -> Iterator[None]:
    """Deletes what has expired."""
    with suppress(sqlite3.Error):  # Hooks fail then too, and say why.
        yield from store.set_aside.expire(now, partial(copies_in_use, store))
        for subject in (store.decisions, store.working_sets):
            yield from subject.expire(now)
        store.limit_readings.expire(now)


async def _work_through(backlog: Backlog) -> None:
    while True:
        if not backlog.do_a_slice():
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        await _until_idle()


async def _until_idle() -> None:
    """A pause that ends on time shows that no hook ran during it."""
    for _ in range(_MOST_PAUSES):
        started = time.monotonic()
        await asyncio.sleep(_SECONDS_BETWEEN_SLICES)
        if time.monotonic() - started < 2 * _SECONDS_BETWEEN_SLICES:
            return


async def _sweep(backlog: Backlog, store: Store) -> None:
    while True:
        backlog.add(slices_of_a_sweep(store, time.time()))
        await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)


async def _follow_the_file(store: Store) -> None:
    """Goes on with a new database once the user has moved a damaged one away."""
    while True:
        await asyncio.sleep(1)
        with suppress(InrunError):  # Hook calls fail and are counted until it works.
            store.reopen_if_replaced()


async def _restore_copies(store: Store) -> None:
    """A host may delete a fork's way back at any time, together with its parent."""
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_RESTORES)
        store.set_aside.restore_from_spares()
