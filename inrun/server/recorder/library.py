"""Every session that can be served, kept up to date by a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from http import HTTPStatus
from typing import NamedTuple

from inrun.errors import InrunError
from inrun.history import Entry
from inrun.history.following import Follower
from inrun.history.index import Index
from inrun.server.recorder.listed import Listed, listed_entry
from inrun.server.recorder.posts import Posts, parse
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import Json
from inrun.settings import Folders

log = logging.getLogger(__name__)

_BUSY_SECONDS, _IDLE_SECONDS = 1, 30
# Scans take at most one part in this many of the time, unless a caller waits for one.
_REST_PER_SCAN = 4
_LONGEST_WAIT_FOR_A_LIST = 0.5
_FEW_SESSIONS, _FRESH_SECONDS = 500, 5


class Known(NamedTuple):
    """`entries` are by id, and lack the posted sessions. `edition` changes whenever they do."""

    listed: list[Listed]
    entries: Mapping[str, Entry]
    edition: int
    is_indexing: bool


class Library:
    def __init__(self, folders: Folders) -> None:
        self._folders, self._posts = folders, Posts(folders)
        self._hosted: dict[str, Listed] = {}
        self._posted: dict[str, Listed] = {}
        self._entries: dict[str, Entry] = {}
        self._scans_begun = self._scans_done = self._edition = 0
        self._failure, self._fresh_until = "", 0.0
        self._changed = threading.Condition()
        self._asked, self._awaited = threading.Event(), threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def current(self, session_id: str) -> Listed | None:
        """As of the last scan. It never waits."""
        self._asked.set()
        return self._hosted.get(session_id) or self._posted.get(session_id)

    def latest_first(self) -> tuple[list[Listed], bool]:
        """And whether history is still being read for the first time."""
        self._asked.set()
        # A long history takes long to scan, so a page that keeps asking gets the last scan's.
        if len(self._hosted) <= _FEW_SESSIONS or self._failure or time.monotonic() > self._fresh_until:
            self._scan_again(seconds=_LONGEST_WAIT_FOR_A_LIST)
        is_indexing = not self._scans_done
        return self._sorted(), is_indexing

    def known(self) -> Known:
        """As of the last scan. It never waits."""
        self._asked.set()
        if self._failure:
            raise InrunError(self._failure)
        with self._changed:
            posted = [each for each in self._posted.values() if each.id not in self._hosted]
            return Known(
                [*self._hosted.values(), *posted], self._entries, self._edition, not self._scans_done
            )

    def find(self, start: str | None) -> Listed:
        """By its id, or the start of it, or else the latest."""
        if not start:
            # A first scan reads the newest files first.
            self._scan_again(is_enough=lambda: not self._scans_done and bool(self._hosted))
        elif not self.current(start):
            self._scan_again(is_enough=lambda: bool(self.current(start)))
        if start and (exact := self.current(start)):
            return exact
        matches = [each for each in self._sorted() if each.id.startswith(start or "")]
        if not matches:
            cause = f"No session's id starts with {start!r}." if start else "No session was recorded yet."
            raise RefusedError(HTTPStatus.NOT_FOUND, cause)
        if start and len(matches) > 1:
            cause = f"{len(matches)} sessions start with {start!r}. Give more of the id in `session`."
            raise RefusedError(HTTPStatus.BAD_REQUEST, cause)
        return matches[0]

    def post(self, body: bytes) -> Json:
        post = parse(body)
        if post.session not in self._posted:
            self._scan_again()
        if hosted := self._hosted.get(post.session):
            cause = f"`session` names one that {hosted.row['host']} recorded. Choose another id."
            raise RefusedError(HTTPStatus.CONFLICT, cause)
        counts = self._posts.add(post)
        if self.current(post.session) is None:  # Else the next scan renews its row, which takes a while.
            self._list_posted()
        return counts

    def _sorted(self) -> list[Listed]:
        return sorted((self._posted | self._hosted).values(), key=place_in_list)

    def _scan_again(
        self, is_enough: Callable[[], bool] = lambda: False, seconds: float | None = None
    ) -> None:
        with self._changed:
            needed = self._scans_begun + 1
            self._asked.set()
            self._awaited.set()
            self._changed.wait_for(lambda: self._scans_done >= needed or is_enough(), seconds)
        if self._failure:
            raise InrunError(self._failure)

    def _follow(self) -> None:
        warn_once = cache(lambda warning: log.warning("%s", warning))
        follower = None
        while True:
            started, failure = time.monotonic(), ""
            self._begin_scan()
            try:
                follower = follower or Follower(Index(self._folders.history), warn_once)
                self._scan(follower)
            except Exception as error:
                failure = f"Cannot follow history: {error}"
                if failure != self._failure:
                    log.exception("Cannot follow history")
            self._finish_scan(failure)
            self._rest(time.monotonic() - started)

    def _scan(self, follower: Follower) -> None:
        self._list_posted()
        for entries in follower.scan():
            hosted = {
                e.id: self._hosted[e.id] if self._entries.get(e.id) is e else listed_entry(e) for e in entries
            }
            with self._changed:
                self._edition += hosted != self._hosted
                self._hosted, self._entries = hosted, {entry.id: entry for entry in entries}
                self._changed.notify_all()

    def _list_posted(self) -> None:
        with self._changed:  # Else a scan's older listing could replace a post's.
            self._posted = {each.id: each for each in self._posts.listing()}
            self._changed.notify_all()

    def _begin_scan(self) -> None:
        with self._changed:
            self._scans_begun += 1
            self._asked.clear()
            self._awaited.clear()

    def _finish_scan(self, failure: str) -> None:
        with self._changed:
            self._scans_done, self._failure = self._scans_begun, failure
            self._fresh_until = time.monotonic() + _FRESH_SECONDS
            self._changed.notify_all()

    def _rest(self, scan_seconds: float) -> None:
        if not self._awaited.wait(min(_IDLE_SECONDS, max(_BUSY_SECONDS, scan_seconds * _REST_PER_SCAN))):
            self._asked.wait(_IDLE_SECONDS)


def place_in_list(listed: Listed) -> tuple[float, str]:
    return -listed.row["ended"], listed.id
