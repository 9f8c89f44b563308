"""Headless Chromium and a server to point it at, for the page's benchmark, tests and screenshot."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.request import ProxyHandler, Request, build_opener

from inrun.errors import InrunError
from inrun.probe import Process
from inrun.probe.prompt import Json

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class NoBrowserError(InrunError):
    """Chromium or Playwright is not installed."""


@contextmanager
def chromium() -> Iterator["Browser"]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise NoBrowserError("Playwright is not installed. Run: scripts/setup --dev") from error
    binary = next(filter(None, map(shutil.which, _NAMES)), None)
    if not binary:
        raise NoBrowserError("There is no chromium on PATH. Run: scripts/setup --dev")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=binary, args=_FLAGS) as browser:
        yield browser


def page_address(server: Process) -> str:
    """As `inrun serve` printed it."""
    found = re.search(r"http://127\.0\.0\.1:\d+/\?token=\S+", server.stdout)
    if not found:
        raise server.failure("printed no address")
    return found[0]


def post_events(address: str, session: str, events: Sequence[Json]) -> None:
    origin, _, token = address.partition("/?token=")
    body = json.dumps({"session": session, "host": "harness", "project": "/shop", "events": events})
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    build_opener(ProxyHandler({})).open(Request(f"{origin}/events", body.encode(), headers)).close()
