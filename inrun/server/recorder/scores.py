"""Scores for the list of sessions: worked out in the background, and kept."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from inrun import __version__
from inrun.analysis.score.model import RULES_EDITION, Score
from inrun.history import GoneError
from inrun.history.fold_marks import score_session
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.session_cache import SessionCache
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import Json
from inrun.settings import Folders
from inrun.store.recordings import Recordings

log = logging.getLogger(__name__)

# A session that keeps growing is scored for at most one part in this many of the time.
_REST_PER_SCORE = 10


class Scores:
    def __init__(self, folders: Folders, sessions: SessionCache | None = None) -> None:
        self._folders, self._sessions = folders, sessions
        self._known: dict[str, tuple[str, int | None]] | None = None
        self._pending: set[str] = set()
        self._rests: dict[str, float] = {}
        self._lock = threading.Lock()
        self._scorer = ThreadPoolExecutor(1)

    def of(self, listed: Listed, *, may_work: bool) -> Json:
        """What is known now. A score that is missing or out of date is queued, if it `may_work`."""
        with self._lock:
            if self._known is None:
                with closing(Recordings(self._folders.recordings)) as recordings:
                    self._known = recordings.scores()
            stamp, score = self._known.get(listed.id, ("", None))
            is_due = listed.id not in self._pending and time.monotonic() >= self._rests.get(listed.id, 0)
            if may_work and stamp != _stamp(listed) and is_due:
                self._pending.add(listed.id)
                self._scorer.submit(self._score, listed, score, self._known)
        return {"score": score, "scored": stamp == _stamp(listed)}

    def _score(self, listed: Listed, score: int | None, known: dict[str, tuple[str, int | None]]) -> None:
        started = time.monotonic()
        try:
            score = self._score_of(listed).value
            with closing(Recordings(self._folders.recordings)) as recordings:
                recordings.set_score(listed.id, _stamp(listed), score)
        except (GoneError, RefusedError):
            pass  # The last score stands.
        except Exception:
            log.exception("Cannot score %s", listed.id)
        with self._lock:
            known[listed.id] = _stamp(listed), score
            self._pending.remove(listed.id)
            self._rests[listed.id] = started + (time.monotonic() - started) * _REST_PER_SCORE

    def _score_of(self, listed: Listed) -> Score:
        """A second reading beside a page's would double its time and memory."""
        if recording := self._sessions and self._sessions.shared(listed):
            return recording.score(listed)
        return score_session(self._folders, listed.load()[0])


def _stamp(listed: Listed) -> str:
    return f"{__version__} {RULES_EDITION} {listed.edition}"
