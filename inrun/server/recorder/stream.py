"""Sends one client a session, then changes. Nothing is queued: a slow client gets the latest when it can."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NoReturn

from aiohttp import web
from msgspec import json, structs

from inrun.analysis.timeline.events import Event
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.numbering import Row
from inrun.server.recorder.recording import Recording, Settled
from inrun.server.view import Json
from inrun.trace.differences import differing

_POLL_SECONDS = 0.1
_EVENTS_PER_MESSAGE, _DRAFTS_PER_MESSAGE = 1000, 20_000
# So few events are whole at once.
_MOST_WITHOUT_DRAFTS = 1000
# A page gets the time to draw its drafts before the whole events keep it busy.
_DRAFTS_DRAWN_PER_SECOND = 70_000


class Stream:
    """With `drafts`, it sends no panels, and does not wait for an event to be whole."""

    def __init__(
        self,
        socket: web.WebSocketResponse,
        recording: Recording,
        listed: Callable[[], Listed],
        *,
        drafts: bool,
    ) -> None:
        self._socket, self._recording, self._listed, self._drafts = socket, recording, listed, drafts
        self._sent: list[Row] = []
        # The client says that it has the events up to this number, as they were then.
        self._after = 0

    async def run(self, after: int, limit: int) -> NoReturn:
        await self._start(after, limit)
        if self._drafts:
            await asyncio.sleep((len(self._sent) - self._after) / _DRAFTS_DRAWN_PER_SECOND)
        settling: asyncio.Future[Settled] | None = None
        try:
            while True:
                take = await asyncio.to_thread(self._recording.latest, self._listed())
                await self._send_changes(take.rows, limit)
                if settling and settling.done():
                    await settling
                    settling = None
                if not settling and self._recording.is_behind(take):
                    settling = asyncio.ensure_future(self._settled())
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            if settling and not settling.cancel():
                settling.exception()  # The client has been told of what ended its stream.

    async def _settled(self) -> Settled:
        return await asyncio.to_thread(self._recording.settled, self._listed())

    async def _start(self, after: int, limit: int) -> None:
        if self._drafts:
            rows = (await asyncio.to_thread(self._recording.latest, self._listed())).rows
            if len(rows) <= _MOST_WITHOUT_DRAFTS:
                rows = (await self._settled()).rows
            elif len(rows) - after > _MOST_WITHOUT_DRAFTS:
                # Drafts are a fifth of the size. An event with facts would change the map when it came.
                rows = [*rows[:after], *(row if row.facts else _unmade(row) for row in rows[after:])]
            await self._send({"type": "start", "seq": len(rows)})
            unsent = after
        else:
            rows, view = await self._settled()
            await self._send({"type": "snapshot", **await asyncio.to_thread(view.snapshot, limit, after)})
            unsent = after + limit
        self._sent, self._after = rows, min(after, len(rows))
        missed = [at for at, row in enumerate(rows[:after]) if row.packed and row.changed_at >= after]
        await self._send_rows(rows, [*missed, *range(unsent, len(rows))])

    async def _send_changes(self, rows: list[Row], limit: int) -> None:
        sent = self._sent
        if rows is sent:
            return
        changed = list(differing(sent, rows))
        if len(rows) < len(sent) or any(sent[at].placed.id != rows[at].placed.id for at in changed):
            await self._start(0, limit)
            return
        new = range(len(sent), len(rows))
        if self._drafts or all(rows[at].packed for at in (*changed, *new)):
            self._sent = rows
            await self._send_rows(
                rows, [*(at for at in changed if self._is_news(at, sent[at], rows[at])), *new]
            )

    def _is_news(self, at: int, sent: Row, row: Row) -> bool:
        if sent.packed or not row.packed:
            return bool(row.packed) and row.digest != sent.digest
        return at >= self._after or row.changed_at >= self._after

    async def _send_rows(self, rows: Sequence[Row], positions: Sequence[int]) -> None:
        items: list[Event] = []
        whole = 0
        for at in positions:
            items.append(self._recording.shown(at + 1, rows[at]))
            whole += bool(rows[at].packed)
            if whole == _EVENTS_PER_MESSAGE or len(items) == _DRAFTS_PER_MESSAGE or at == positions[-1]:
                await self._send({"type": "events", "items": items})
                items, whole = [], 0

    async def _send(self, message: Json) -> None:
        # As bytes, which the server passes on without decoding them.
        await self._socket.send_bytes(json.encode(message))


def _unmade(row: Row) -> Row:
    return structs.replace(row, packed=b"")
