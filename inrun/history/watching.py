"""Keeps up with one session without a scan of all history."""

import time
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from inrun.errors import InrunError
from inrun.history.entries import Entry
from inrun.history.loading import load
from inrun.hosts import sources
from inrun.hosts.sources import Source
from inrun.trace import Session

# A commit shows a moment after its file changes, and a file's time is coarse.
_SETTLING_SECONDS = 0.3


def stamp_of(entry: Entry) -> Hashable:
    """Differs after any change to the session, and after some others."""
    if entry.sources[0].is_in_a_database:
        return tuple(database_stamp(path) for path in {source.path for source in entry.sources})
    return tuple(_file_stamp(source.path) for source in _with_new_transcripts(entry)), len(entry.inherited)


def database_stamp(path: Path) -> Hashable:
    log = _file_stamp(path.with_name(f"{path.name}-wal"))
    # A reader alone makes an empty log, and removes it.
    files = [stamp for stamp in (_file_stamp(path), log) if stamp and stamp[0]]
    return *files, any(time.time() - changed / 1e9 < _SETTLING_SECONDS for _, changed in files)


def load_latest(entry: Entry) -> Session:
    """With the subagents that have started since `entry` was listed."""
    main = entry.sources[0]
    if not main.is_in_a_database:
        return load(structs.replace(entry, sources=_with_new_transcripts(entry)))
    while True:
        session = load(entry)
        known = {source.session for source in entry.sources}
        # The subagents of what a fork copied belong to its original.
        copied = {call.id for call in session.calls(copied=True)}
        children = {run.agent for run in session.delegations if run.agent and run.id not in copied} - known
        if not children:
            return session
        new = [Source(main.kind, main.file, child) for child in sorted(children)]
        entry = structs.replace(entry, sources=[*entry.sources, *new])


def _with_new_transcripts(entry: Entry) -> list[Source]:
    found: list[Source] = []
    with suppress(InrunError, OSError):  # Loading tells that it is gone.
        found += (source for source, _ in sources.under(entry.sources[0].path, lambda _: None))
    return list(dict.fromkeys([*entry.sources, *found]))


def _file_stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
