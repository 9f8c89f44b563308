"""Finds the files, and the sessions inside databases, that hold history."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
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
ReadOn = Callable[[Sequence[Source]], Session | None]


class History(Protocol):
    """One host's files. Its `kinds` of source are stored in the index, and no other host has them."""

    # The first is that of a file among its `places`.
    kinds: Sequence[str]

    def places(self) -> list[Path]:
        """The folders and files, of those that it writes to, that exist."""

    def owner(self) -> Callable[[bytes], bool]:
        """Tells whether a path is, or is in, one of its places in this environment, even if that is gone."""

    def kind_of_folder(self, folder: str) -> str | None:
        """For a folder that is one source as a whole."""

    def kind_by_name(self, name: str) -> str | None: ...

    def kind_by_content(self, path: Path) -> str | None:
        """For a file whose name fits several hosts, or that the user named and whose name fits none."""

    def sources_in(self, path: Path, kind: str, warn: Warn, *, named: bool) -> Found:
        """A file that was not `named` by the user may be something else, and is then passed over."""

    def skim(
        self, source: Source, digest: Digest | None, at: Bookmark | None
    ) -> tuple[Digest, Bookmark | None]:
        """`digest` and `at` are from the last skim, if the source has only grown since."""

    def load(self, session_id: str, sources: Sequence[Source], *, for_subagents: bool) -> Session | None:
        """None if it is gone."""

    def reader(self, session_id: str) -> ReadOn:
        """Gives what `load` does, but reads only what is new since its last call.

        It may change the moments that it gave before. After RewrittenError, only a new reader will do.
        """

    def result_key(self, call: ToolCall) -> str:
        """The name under which a live run stored its decision about this result."""


@cache
def histories() -> dict[str, History]:
    return {host.name: host.history() for host in all_hosts() if host.history}


def history_of(source: Source) -> History:
    return next(history for history in histories().values() if source.kind in history.kinds)


def folders_in(variable: str) -> list[Path]:
    """Its folder, or several with commas between them, as other tools that read history take it."""
    value = os.environ.get(variable, "")
    names = [value] if value and Path(value).is_dir() else map(str.strip, value.split(","))
    return [
        (Path(name).expanduser() if name[:2] == "~/" else Path(name)).absolute() for name in names if name
    ]


def spellings(path: Path) -> set[bytes]:
    return {os.fsencode(path), os.fsencode(os.path.realpath(path))}


def of_the_hosts(warn: Warn) -> Iterator[tuple[Path, Found]]:
    """Each place with what is in it, or is linked from it."""
    for history in histories().values():
        for place in history.places():
            if place.is_dir():
                yield place, in_folder(place.resolve(), warn, [history])
            else:
                yield place, tolerantly(history, place.resolve(), history.kinds[0], warn)


def under(path: Path, warn: Warn) -> Found:
    if not path.exists():
        raise InrunError(f"{path} does not exist. Give a transcript, an export, a database or a folder.")
    path, readers = path.resolve(), histories().values()
    if path.is_dir():
        return in_folder(path, warn, readers)
    if not path.is_file():
        raise InrunError(f"{path} is not a regular file. Save it to one first.")
    by_content = ((history, history.kind_by_content(path)) for history in readers)
    for history, kind in chain(_by_name(path, readers), by_content):
        if kind:
            return history.sources_in(path, kind, warn, named=True)
    return iter(())


def in_folder(folder: Path, warn: Warn, readers: Collection[History]) -> Found:
    """Links to folders are followed, unless they lead upwards. Each folder is read once, by its real path."""
    top = str(folder)
    waiting, seen = [top], {top}
    while waiting:
        parent = waiting.pop()
        if whole := next(((each, kind) for each in readers if (kind := each.kind_of_folder(parent))), None):
            yield from tolerantly(whole[0], Path(parent), whole[1], warn)
            continue
        for entry, is_folder in _entries_in(parent, warn):
            if is_folder:
                real = os.path.realpath(entry) if entry.is_symlink() else entry.path
                if real not in seen and not top.startswith(real.rstrip("/") + "/"):
                    seen.add(real)
                    waiting.append(real)
            else:
                path = Path(entry.path)
                for history, kind in _by_name(path, readers):
                    yield from tolerantly(history, path, kind, warn)


def _by_name(path: Path, readers: Collection[History]) -> list[tuple[History, str]]:
    """At most one. Where several hosts name their files alike, the content decides."""
    claims = [(history, kind) for history in readers if (kind := history.kind_by_name(path.name))]
    return [claim for claim in claims[:-1] if claim[0].kind_by_content(path)][:1] or claims[-1:]


def _entries_in(folder: str, warn: Warn) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Its folders and regular files, each with whether it is a folder."""
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):  # A link that leads in a circle.
                    if entry.is_dir() or entry.is_file():
                        yield entry, entry.is_dir()
    except OSError as error:
        if not isinstance(error, FileNotFoundError):
            warn(f"Skipped {error.filename}: {error.strerror}.")


def whole_file(path: Path, kind: str) -> tuple[Source, Stamp]:
    status = path.stat()
    return Source(kind, os.fsencode(path)), Stamp(status.st_size, status.st_mtime_ns, status.st_ino)


def tolerantly(history: History, path: Path, kind: str, warn: Warn) -> Found:
    try:
        yield from history.sources_in(path, kind, warn, named=False)
    except FileNotFoundError:
        pass  # The host has just deleted it.
    except (OSError, InrunError) as error:
        warn(f"Skipped a file: {error}")
