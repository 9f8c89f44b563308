"""Net savings, process coverage, and whether other settings would save more."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import asdict

from aiohttp import web

from inrun.advice.total import total
from inrun.advice.tune import pointer
from inrun.errors import InrunError
from inrun.install.coverage import scan
from inrun.live.savings_report import savings_report
from inrun.server.view import Json
from inrun.server_client import ask
from inrun.settings import Folders
from inrun.store import Store

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TOTALS = 300


def overview(folders: Folders) -> Json:
    server = ask(folders, "GET", "/status") or {"callers": {}, "optimize": False}
    rows = scan(folders, {int(pid): at for pid, at in server["callers"].items()})
    with closing(Store(folders.database)) as store:
        savings = savings_report(store)["totals"]
    return {
        "savings": savings,
        "overall": total(folders) or total(folders, wait=True),
        "processes": [asdict(row) for row in rows],
        "covered": all(row.covered for row in rows),
        "optimize": server["optimize"],
        "tune": pointer(folders),
    }


async def keep_the_total_fresh(folders: Folders, _: web.Application) -> AsyncIterator[None]:
    """For the commands that must not wait for it."""

    async def again_and_again() -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_TOTALS)
            try:
                await asyncio.to_thread(total, folders, wait=True)
            except (InrunError, OSError) as error:
                log.warning("The total was not worked out: %s", error)

    task = asyncio.create_task(again_and_again())
    yield
    task.cancel()
