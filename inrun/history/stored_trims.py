"""Puts into a session the trims that only inrun's store knows of, as its host keeps the originals."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from inrun.hosts.sources import History
from inrun.settings import Folders
from inrun.store import Store, StoreError
from inrun.store.trims import input_key
from inrun.trace import MAIN, Agent, Moment, Removal, Request, SentRequest, Session, ToolCall


def add_stored_trims(folders: Folders, session: Session, history: History) -> None:
    if not folders.database.exists():
        return
    # A store that cannot be read must not keep anyone from the host's own records.
    with suppress(StoreError), closing(Store(folders.database)) as store:
        for agent in session.agents:
            name = session.id if agent.id == MAIN else agent.id
            if store.trims.of(name):
                agent.moments = list(_with_trims(agent, store.requests.of(name), history))


def _with_trims(agent: Agent, sent: Sequence[SentRequest], history: History) -> Iterator[Moment]:
    trimming = {
        request.at: request
        for before, request in zip([None, *sent], sent, strict=False)
        if request.newly_trimmed or (before and request.carried.trimmed > before.carried.trimmed)
    }
    ids = {history.result_key(call): call.id for call in agent.each(ToolCall)}
    for moment in agent.moments:
        if isinstance(moment, Request) and not moment.side and (request := trimming.pop(moment.at, None)):
            keys = set(request.newly_trimmed)
            results = tuple(call for key, call in ids.items() if key in keys)
            inputs = tuple(call for key, call in ids.items() if input_key(key) in keys)
            yield Removal(moment.at, "trim", results, inputs=inputs)
        yield moment
