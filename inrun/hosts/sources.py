"""Finds the files, and the sessions inside databases, that hold history."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.jsonl import Bookmark
from inrun.trace import Session, ToolCall
from inrun.trace.digest import Digest

Warn = Callable[[str], None]


class Source(Struct, frozen=True, array_like=True):
    """`session` picks one out of a database. The path is bytes, since not every file's name is text."""

    kind: str
    file: bytes
    session: str = ""

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.file))

    @property
    def is_in_a_database(self) -> bool:
        return bool(self.session)


class Stamp(Struct, frozen=True, array_like=True):
    """Differs after any change. `size` is about how many bytes there are to read."""

    size: int
    changed: int
    identity: int = 0


Found = Iterator[tuple[Source, Stamp]]


class History(Protocol):
    """One host's files. Its `kinds` of source are stored in the index, and no other host has them."""

    # The first is that of a file among its `places`.
    kinds: Sequence[str]

    def places(self) -> list[Path]:
        """The folders and files, of those that it writes to, that exist."""

    def kind_by_name(self, name: str) -> str | None: ...

    def kind_by_content(self, path: Path) -> str | None:
        """For a file that the user named, and whose name tells nothing."""

    def sources_in(self, path: Path, kind: str, warn: Warn, *, named: bool) -> Found:
        """A file that was not `named` by the user may be something else, and is then passed over."""

    def skim(
        self, source: Source, digest: Digest | None, at: Bookmark | None
    ) -> tuple[Digest, Bookmark | None]:
        """`digest` and `at` are from the last skim, if the source has only grown since."""

    def load(self, session_id: str, sources: Sequence[Source], *, for_subagents: bool) -> Session | None:
        """None if it is gone."""

    def result_key(self, call: ToolCall) -> str:
        """The name under which a live run stored its decision about this result."""


@cache
def histories() -> dict[str, History]:
    return {host.name: host.history() for host in all_hosts() if host.history}


def history_of(source: Source) -> History:
    return next(history for history in histories().values() if source.kind in history.kinds)


def of_the_hosts(warn: Warn) -> Found:
    for history in histories().values():
        for place in map(Path.resolve, history.places()):
            if place.is_dir():
                yield from in_folder(place, warn, [history])
            else:
                yield from _tolerantly(history, place, history.kinds[0], warn)


def under(path: Path, warn: Warn) -> Found:
    if not path.exists():
        raise InrunError(f"{path} does not exist. Give a transcript, an export, a database or a folder.")
    path, readers = path.resolve(), histories().values()
    if path.is_dir():
        return in_folder(path, warn, readers)
    if not path.is_file():
        raise InrunError(f"{path} is not a regular file. Save it to one first.")
    by_name = ((history, history.kind_by_name(path.name)) for history in readers)
    by_content = ((history, history.kind_by_content(path)) for history in readers)
    for history, kind in chain(by_name, by_content):
        if kind:
            return history.sources_in(path, kind, warn, named=True)
    return iter(())


def in_folder(folder: Path, warn: Warn, readers: Collection[History]) -> Found:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            warn(f"Skipped {error.filename}: {error.strerror}.")

    for parent, _, names in os.walk(folder, onerror=unreadable):
        for name in names:
            for history in readers:
                if kind := history.kind_by_name(name):
                    yield from _tolerantly(history, Path(parent, name), kind, warn)
                    break


def whole_file(path: Path, kind: str) -> tuple[Source, Stamp]:
    status = path.stat()
    return Source(kind, os.fsencode(path)), Stamp(status.st_size, status.st_mtime_ns, status.st_ino)


def _tolerantly(history: History, path: Path, kind: str, warn: Warn) -> Found:
    try:
        if path.is_file():
            yield from history.sources_in(path, kind, warn, named=False)
    except (OSError, InrunError) as error:
        warn(f"Skipped a file: {error}")
