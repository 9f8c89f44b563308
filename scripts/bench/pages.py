"""Calls the API as open pages do, and times the marks of a session that grows. A process of its own.

usage: python -m bench.pages ADDRESS KIND EVENTS PAGES
It prints `indexed` when all history is listed, and a line of JSON after the last mark.
"""

import asyncio
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

from aiohttp import ClientSession, ClientTimeout, ClientWebSocketResponse

from bench.long_sessions import OF_HOSTS, LongSession, Posted

_MARKS = 20
_SECONDS_BETWEEN_MARKS = 0.2, 0.4
_REFRESH_SECONDS = 1
# As the page rests.
_SECONDS_BETWEEN_PANELS = 0.2


class _Pages:
    def __init__(self, client: ClientSession) -> None:
        self._client = client
        self._indexed = asyncio.Event()

    async def _get(self, route: str, **query: str) -> bytes:
        async with self._client.get(route, params=query) as response:
            return await response.read()

    async def overview(self) -> None:
        while True:
            if not json.loads(await self._get("/sessions"))["indexing"] and not self._indexed.is_set():
                print("indexed", flush=True)
                self._indexed.set()
            await self._get("/overview")
            await asyncio.sleep(_REFRESH_SECONDS)

    async def recorded(self, rank: int) -> None:
        """Opens one of the longest sessions listed so far, and scrubs through it."""
        while len(rows := json.loads(await self._get("/sessions"))["items"]) <= rank:
            await asyncio.sleep(_REFRESH_SECONDS)
        session = sorted(rows, key=lambda row: -row["requests"])[rank]["id"]
        async with self._client.ws_connect("/stream", params={"session": session}, max_msg_size=0) as socket:
            events = (await socket.receive_json())["seq"]
            reading = asyncio.create_task(_drain(socket))
            while not reading.done():
                for tenth in range(1, 11):
                    await self._get("/snapshot", session=session, seq=str(events * tenth // 10), limit="1")
                    await asyncio.sleep(_REFRESH_SECONDS)

    async def listed(self, session: LongSession) -> None:
        """Until the overview has its row and its score."""
        while not any(
            row["id"] == session.id and row["scored"]
            for row in json.loads(await self._get("/sessions"))["items"]
        ):
            await asyncio.sleep(_REFRESH_SECONDS)

    async def growing(self, session: LongSession) -> dict[str, Any]:
        started, delays, dice = time.perf_counter(), [], random.Random(0)
        async with self._client.ws_connect(
            f"/stream?session={session.id}&drafts=1", max_msg_size=0
        ) as socket:
            events = (await socket.receive_json())["seq"]
            while f'"seq":{events},' not in await socket.receive_str():
                pass
            opening = time.perf_counter() - started
            reading = asyncio.create_task(_drain(socket))
            await self._get("/snapshot", session=session.id, limit="1")
            whole = time.perf_counter() - started
            reading.cancel()
            panels = asyncio.create_task(self._refresh_panels(session.id))
            for _ in range(_MARKS):
                await asyncio.sleep(dice.uniform(*_SECONDS_BETWEEN_MARKS))
                written = time.perf_counter()
                call = await asyncio.to_thread(session.grow, 2)
                while f'"{call}"' not in await socket.receive_str():
                    pass
                delays.append(time.perf_counter() - written)
            panels.cancel()
        return {"opening": opening, "whole": whole, "delays": delays}

    async def _refresh_panels(self, session: str) -> None:
        while True:
            await self._get("/snapshot", session=session, limit="1")
            await asyncio.sleep(_SECONDS_BETWEEN_PANELS)


async def _drain(socket: ClientWebSocketResponse) -> None:
    async for _ in socket:
        pass


async def _main(address: str, kind: str, events: int, count: int) -> None:
    session = next(each for each in (*OF_HOSTS, Posted) if each.title == kind)(Path.home(), address)
    session.grow(events)
    origin, _, token = address.partition("/?token=")
    headers = {"Authorization": f"Bearer {token}"}
    async with ClientSession(
        origin, headers=headers, raise_for_status=True, timeout=ClientTimeout()
    ) as client:
        pages = _Pages(client)
        # In a group, so that a page which fails ends the run.
        async with asyncio.TaskGroup() as group:
            if count > 1:
                group.create_task(pages.overview())
            else:
                await pages.listed(session)
            for rank in range(count - 2):
                group.create_task(pages.recorded(rank))
            print(json.dumps(await pages.growing(session)), flush=True)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
