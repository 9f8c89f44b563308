"""Keeps up with one session without a scan of all history."""

import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from operator import ne
from pathlib import Path

from msgspec import structs

from inrun.errors import InrunError
from inrun.history.entries import Entry
from inrun.history.loading import Listing, Trims, gone, trims_in, with_trims
from inrun.hosts import sources
from inrun.hosts.jsonl import RewrittenError
from inrun.hosts.sources import ReadOn, Source, history_of
from inrun.trace import Agent, Moment, Request, Session
from inrun.trace.differences import differing

# A commit shows a moment after its file changes, and a file's time is coarse.
_SETTLING_SECONDS = 0.3
# Where finding a session's files takes longer than this, it gets one part in so many of the time.
_SLOW_SEARCH_SECONDS, _REST_PER_SEARCH = 0.02, 10


class Watch:
    """Reads only what is new, with the subagents that have started since the session was listed.

    A session that it gave never changes. The next shares with it each moment that is still the same.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry, self._editions = entry, 0
        self._listing, self._listing_is_of = Listing(entry), entry
        self._reader: ReadOn | None = None
        self._found: list[Source] = []
        self._of_the_original: set[str | None] = set()
        self._next_search = 0.0
        self._trims: Trims | None = None
        # Each agent's moments as they were read, and as the listing corrects them.
        self._copies: dict[str, tuple[list[Moment], list[Moment]]] = {}

    def relist(self, entry: Entry) -> None:
        if entry is not self._entry:
            self._entry, self._editions = entry, self._editions + 1

    def stamp(self) -> Hashable:
        """Differs after any change to what `read` gives, and after some others."""
        if self._entry.sources[0].is_in_a_database:
            paths = {source.path for source in self._entry.sources}
            return self._editions, *map(database_stamp, paths)
        return self._editions, *(_file_stamp(source.path) for source in self._sources())

    def read(self) -> Session:
        live = self._read_on()
        while self._entry.sources[0].is_in_a_database and (children := self._new_children(live)):
            self._found += children
            live = self._read_on()
        relisted = self._relisted()
        self._copies = {agent.id: self._copy(agent, relisted) for agent in live.agents}
        agents = [structs.replace(agent, moments=self._copies[agent.id][1]) for agent in live.agents]
        session = structs.replace(live, agents=agents)
        if self._trims is None:
            self._trims = trims_in(session)
        return with_trims(session, self._trims)

    def look_for_trims(self, session: Session) -> None:
        """Slow, so after its first time `read` leaves it to this. It may run beside a `read`."""
        if (trims := trims_in(session)) != self._trims:
            self._trims = trims
            self._editions += 1

    def _sources(self) -> list[Source]:
        main = self._entry.sources[0]
        if not main.is_in_a_database and time.monotonic() >= self._next_search:
            started = time.thread_time()
            with suppress(InrunError, OSError):  # Reading tells that it is gone.
                self._found = [source for source, _ in sources.under(main.path, lambda _: None)]
            if (took := time.thread_time() - started) > _SLOW_SEARCH_SECONDS:
                self._next_search = time.monotonic() + took * _REST_PER_SEARCH
        return list(dict.fromkeys([*self._entry.sources, *self._found]))

    def _read_on(self) -> Session:
        entry, present = self._entry, [source for source in self._sources() if source.path.exists()]
        # One that fails is left halfway, and is not used again.
        reader, self._reader = self._reader, None
        if reader:
            try:
                session = reader(present)
            except RewrittenError:
                reader = None
        if not reader:
            reader = history_of(entry.sources[0]).reader(entry.id)
            session = reader(present)
        if session is None:
            raise gone(entry)
        self._reader = reader
        return session

    def _new_children(self, session: Session) -> list[Source]:
        main, known = self._entry.sources[0], {*self._of_the_original, *(s.session for s in self._sources())}
        runs = [run for run in session.delegations if run.agent and run.agent not in known]
        if not runs:
            return []
        # The subagents of what a fork copied belong to its original.
        listing = Listing(self._entry)
        agents = [Agent(id=a.id, moments=list(map(listing.corrected, a.moments))) for a in session.agents]
        copied = {call.id for call in structs.replace(session, agents=agents).calls(copied=True)}
        children = {run.agent for run in runs if run.agent and run.id not in copied}
        self._of_the_original |= {run.agent for run in runs} - children
        return [Source(main.kind, main.file, child) for child in sorted(children)]

    def _relisted(self) -> set[str]:
        if self._listing_is_of is self._entry:
            return set()
        before, self._listing, self._listing_is_of = self._listing, Listing(self._entry), self._entry
        return self._listing.differences(before)

    def _copy(self, agent: Agent, relisted: set[str]) -> tuple[list[Moment], list[Moment]]:
        live = agent.moments
        read, corrected = (each[: len(live)] for each in self._copies.get(agent.id, ([], [])))
        for position in {*differing(live, read, ne), *_positions_of(relisted, read)}:
            read[position] = structs.replace(live[position])
            corrected[position] = self._listing.corrected(read[position])
        new = list(map(structs.replace, live[len(read) :]))
        return [*read, *new], [*corrected, *map(self._listing.corrected, new)]


def _positions_of(requests: set[str], moments: Sequence[Moment]) -> list[int]:
    if not requests:
        return []
    return [at for at, each in enumerate(moments) if type(each) is Request and each.id in requests]


def database_stamp(path: Path) -> Hashable:
    log = _file_stamp(path.with_name(f"{path.name}-wal"))
    # A reader alone makes an empty log, and removes it.
    files = [stamp for stamp in (_file_stamp(path), log) if stamp and stamp[0]]
    return *files, any(time.time() - changed / 1e9 < _SETTLING_SECONDS for _, changed, _ in files)


def load_latest(entry: Entry) -> Session:
    return Watch(entry).read()


def _file_stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino
