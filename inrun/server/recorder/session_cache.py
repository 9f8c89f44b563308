"""The sessions that are held in memory: those in use, and the last few that were asked for."""

import threading
from collections import deque
from weakref import WeakValueDictionary

from inrun.server.recorder.listed import Listed
from inrun.server.recorder.recording import Recording
from inrun.settings import Folders

_KEPT = 4
# Of all that are kept, unless the last one alone has more.
_MOST_EVENTS = 10_000


class SessionCache:
    """A session never has two recordings at once, which could number its events differently."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._in_use: WeakValueDictionary[str, Recording] = WeakValueDictionary()
        self._recent: deque[Recording] = deque(maxlen=_KEPT)
        self._lock = threading.Lock()

    def shared(self, listed: Listed) -> Recording | None:
        """For work in the background: one that is in use, or so long that a page should not read it too."""
        with self._lock:
            if _expected_events(listed) > _MOST_EVENTS:
                return self._in_use.setdefault(listed.id, Recording(self._folders))
            return self._in_use.get(listed.id)

    def of(self, listed: Listed) -> Recording:
        with self._lock:
            recording = self._in_use.setdefault(listed.id, Recording(self._folders))
            if recording in self._recent:
                self._recent.remove(recording)
            # Before it is read, so that it takes the room of those that go.
            size = recording.size or _expected_events(listed)
            while self._recent and size + sum(each.size for each in self._recent) > _MOST_EVENTS:
                self._recent.popleft()
            self._recent.append(recording)
            return recording


def _expected_events(listed: Listed) -> int:
    """Most requests make a call."""
    return 2 * int(listed.row["requests"])
