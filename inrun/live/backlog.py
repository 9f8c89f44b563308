"""Long work that is done a slice at a time, between hooks.

After a restart every agent's context has to be rebuilt. Done in the hooks, that would hold up all the others,
and the work of a hook that gave up waiting would be lost and begun again.
"""

import logging
import time
from collections import deque
from collections.abc import Iterator

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_AGENTS = 1


class Backlog:
    def __init__(self) -> None:
        self._jobs: deque[tuple[str, Iterator[None]]] = deque()
        self._last_admitted, self._admitted_at = "", -float("inf")

    def add(self, job: Iterator[None], agent: str = "") -> None:
        """It pauses after each few milliseconds of work. Jobs run in turn, so the first is done soonest."""
        # An agent's job goes ahead of upkeep, which can wait.
        agents_ahead = sum(bool(owner) for owner, _ in self._jobs)
        self._jobs.insert(agents_ahead if agent else len(self._jobs), (agent, job))

    def do_a_slice(self) -> bool:
        """Whether more is left."""
        if self._jobs:
            try:
                next(self._jobs[0][1])
            except StopIteration:
                self._jobs.popleft()
            except Exception:
                log.exception("Cannot catch up")
                self._jobs.popleft()
        return bool(self._jobs)

    def admit_long_hook(self, agent: str) -> bool:
        """While no other agent has long work, a hook does its own, and so misses no fold."""
        now = time.monotonic()
        follows_another = agent != self._last_admitted and now - self._admitted_at < _SECONDS_BETWEEN_AGENTS
        if follows_another or any(owner not in (agent, "") for owner, _ in self._jobs):
            return False
        self._last_admitted, self._admitted_at = agent, now
        return True
