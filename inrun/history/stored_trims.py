"""The trims that only inrun's store knows of, as the session's host keeps the originals."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from inrun.hosts.sources import History, histories
from inrun.settings import Folders
from inrun.store import Store, StoreError
from inrun.store.trims import input_key
from inrun.trace import MAIN, Agent, Removal, SentRequest, Session, ToolCall


def stored_trims(folders: Folders, session: Session) -> dict[str, dict[float, Removal]]:
    """By agent and time."""
    trims: dict[str, dict[float, Removal]] = {}
    if not folders.database.exists():
        return trims
    # A store that cannot be read must not keep anyone from the host's own records.
    with suppress(StoreError), closing(Store(folders.database)) as store:
        for agent in session.agents:
            name = session.id if agent.id == MAIN else agent.id
            if store.trims.of(name):
                own = _trims_of(agent, store.requests.of(name), histories()[session.host])
                trims[agent.id] = {trim.at: trim for trim in own}
    return trims


def _trims_of(agent: Agent, sent: Sequence[SentRequest], history: History) -> Iterator[Removal]:
    trimming = {
        request.at: request
        for before, request in zip([None, *sent], sent, strict=False)
        if request.newly_trimmed or (before and request.carried.trimmed > before.carried.trimmed)
    }
    ids = {history.result_key(call): call.id for call in agent.each(ToolCall)}
    for at, request in trimming.items():
        keys = set(request.newly_trimmed)
        results = tuple(call for key, call in ids.items() if key in keys)
        inputs = tuple(call for key, call in ids.items() if input_key(key) in keys)
        yield Removal(at, "trim", results, inputs=inputs)
