"""What inrun has saved in each open session, subagents included. No call reads more than a few requests."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from inrun.analysis.savings import RunningSaving
from inrun.errors import InrunError
from inrun.live.backlog import Backlog
from inrun.live.savings_report import price_when_sent
from inrun.store import Store
from inrun.trace import CHARS_PER_TOKEN, SentRequest

_MOST_SESSIONS = 64
# A millisecond or two of work.
_REQUESTS_IN_A_SLICE = 10


class _Session:
    def __init__(self, name: str, store: Store) -> None:
        self.name, self._store = name, store
        self.is_in_the_backlog = False
        self.start_over()

    def start_over(self) -> None:
        self.agents: dict[str, RunningSaving] = {}
        self.behind = set(self._store.requests.agents_of(self.name))
        # One request of each model that had no price.
        self.unpriced: dict[str, SentRequest] = {}

    def take_a_slice(self) -> None:
        left = _REQUESTS_IN_A_SLICE
        while self.behind and left:
            name = next(iter(self.behind))
            saving = self.agents.setdefault(name, RunningSaving())
            for request in self._store.requests.of(name, saving.latest_time, left):
                if not (price := price_when_sent(request)):
                    self.unpriced[request.model] = request
                saving.add(request, price, self._store.pings.latest_use(name, request.at))
                left -= 1
            if left:
                self.behind.remove(name)


class RunningSavings:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog
        self._session = lru_cache(_MOST_SESSIONS)(lambda name: _Session(name, store))

    def note_requests(self, session: str, agent: str) -> None:
        self._session(session).behind.add(agent)

    def usd(self, name: str) -> float | None:
        """None while a long session is being read, and where its model has no price."""
        session = self._session(name)
        # The server looks a price up in the background, so a model's first requests may have lacked it.
        if any(map(price_when_sent, session.unpriced.values())):
            session.start_over()
        session.take_a_slice()
        if session.behind and not session.is_in_the_backlog:
            session.is_in_the_backlog = True
            self._backlog.add(self._catch_up(session))
        usd = sum(saving.usd for saving in session.agents.values())
        if session.behind or (session.unpriced and not usd):
            return None
        return usd - self._store.pings.usd_of(name)

    def is_behind(self, name: str) -> bool:
        return self._session(name).is_in_the_backlog

    def chars_per_token(self, name: str) -> float:
        """Of the main agent."""
        saving = self._session(name).agents.get(name)
        return saving.chars_per_token if saving else CHARS_PER_TOKEN

    def _catch_up(self, session: _Session) -> Iterator[None]:
        try:
            with suppress(InrunError):  # A bad price in the settings.
                while session.behind:
                    session.take_a_slice()
                    yield
        finally:
            session.is_in_the_backlog = False
