"""Tickets, each of which opens the page once. They stand in for the token on a browser's command line.

Every user can read a command line. A private file would hide the token too, but a browser from Snap or
Flatpak cannot read one.
"""

import secrets
import time

from aiohttp import web

LIFE_SECONDS = 60


class Tickets:
    def __init__(self) -> None:
        self._ends: dict[str, float] = {}

    async def issue(self, request: web.Request) -> web.Response:
        """For the unix socket, which only the user can reach."""
        now, ticket = time.monotonic(), secrets.token_urlsafe(32)
        self._ends = {each: end for each, end in self._ends.items() if end > now}
        self._ends[ticket] = now + LIFE_SECONDS
        return web.json_response({"ticket": ticket})

    def redeem(self, ticket: str) -> bool:
        return ticket in self._ends and self._ends.pop(ticket) > time.monotonic()
