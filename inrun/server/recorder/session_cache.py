"""The sessions that are held in memory: those in use, and the last few that were asked for."""

import threading
from collections import deque
from weakref import WeakValueDictionary

from inrun.server.recorder.recording import Recording
from inrun.settings import Folders

_KEPT = 4


class SessionCache:
    """A session never has two recordings at once, which could number its events differently."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._in_use: WeakValueDictionary[str, Recording] = WeakValueDictionary()
        self._recent: deque[Recording] = deque(maxlen=_KEPT)
        self._lock = threading.Lock()

    def of(self, session_id: str) -> Recording:
        with self._lock:
            recording = self._in_use.setdefault(session_id, Recording(self._folders))
            if recording in self._recent:
                self._recent.remove(recording)
            self._recent.append(recording)
            return recording
