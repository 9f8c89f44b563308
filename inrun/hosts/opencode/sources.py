"""OpenCode's history files. The readers are imported late, as most scans find nothing new."""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from inrun.hosts.jsonl import Bookmark
from inrun.hosts.opencode import exports, message_files, storage
from inrun.hosts.opencode.stored import StoredSession
from inrun.hosts.sources import Found, ReadOn, Source, Stamp, Warn, spellings, whole_file
from inrun.trace import Session, ToolCall
from inrun.trace.digest import Digest

_EXPORT, _DATABASE, _FILES = "export", "database", "message files"
_SQLITE = b"SQLite format 3\0"


class OpenCodeHistory:
    kinds: Sequence[str] = (_DATABASE, _EXPORT, _FILES)

    def places(self) -> list[Path]:
        older = [folder / message_files.MESSAGES for folder in storage.data_folders()]
        return storage.databases() + ([] if storage.chosen_database() else list(filter(Path.is_dir, older)))

    def owner(self) -> Callable[[bytes], bool]:
        if chosen := storage.chosen_database():
            return spellings(chosen).__contains__
        folders = {spelling for folder in storage.data_folders() for spelling in spellings(folder)}
        older = tuple(folder + os.fsencode(f"/{message_files.MESSAGES}") for folder in folders)

        def owns(path: bytes) -> bool:
            folder, name = os.path.split(path)
            return path.startswith(older) or (
                folder in folders and fnmatch(os.fsdecode(name), storage.DATABASE_NAMES)
            )

        return owns

    def kind_of_folder(self, folder: str) -> str | None:
        return _FILES if folder.rpartition("/")[0].endswith(f"/{message_files.MESSAGES}") else None

    def kind_by_name(self, name: str) -> str | None:
        if name.endswith(".json"):
            return _EXPORT
        return _DATABASE if name.startswith("opencode") and name.endswith(".db") else None

    def kind_by_content(self, path: Path) -> str | None:
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) == _SQLITE:
                return _DATABASE
        return _EXPORT if exports.looks_like_export(path) else None

    def sources_in(self, path: Path, kind: str, warn: Warn, *, named: bool) -> Found:
        if kind == _DATABASE:
            with storage.opened(path) as database:
                if unknown := ", ".join(map(repr, database.unknown_tables())):
                    warn(
                        f"Totals and reports may be incomplete: inrun cannot read the history in "
                        f"table {unknown} of {path}. Try a newer inrun."
                    )
                for session, size, changed in database.changes():
                    yield Source(kind, os.fsencode(path), session), Stamp(size, changed)
        elif kind == _FILES:
            yield Source(kind, os.fsencode(path)), message_files.stamp_of(path)
        elif named or exports.looks_like_export(path):
            yield whole_file(path, kind)

    def skim(
        self, source: Source, digest: Digest | None, at: Bookmark | None
    ) -> tuple[Digest, Bookmark | None]:
        from inrun.hosts.opencode.digest import skim

        if source.kind == _EXPORT:
            return skim(exports.read_export(source.path)), None
        if source.kind == _FILES:
            return skim(message_files.read_folder(source.path)), None
        with storage.opened(source.path) as database:
            return skim(database.load(source.session, with_calls=False)), None

    def load(self, session_id: str, sources: Sequence[Source], *, for_subagents: bool) -> Session | None:
        from inrun.hosts.opencode.history import read_session

        family: dict[str, StoredSession] = {}
        # One session can be in a database and in several exports.
        for stored in filter(None, map(_stored, sources)):
            if known := family.get(stored.info.id):
                stored, other = sorted((known, stored), key=_completeness, reverse=True)
                stored.take_in(other)
            family[stored.info.id] = stored
        return read_session([family.pop(session_id), *family.values()]) if session_id in family else None

    def reader(self, session_id: str) -> ReadOn:
        from inrun.hosts.opencode.following import SessionReader

        reader = SessionReader(session_id)

        def read_on(sources: Sequence[Source]) -> Session | None:
            # Only a database is written bit by bit.
            if {source.kind for source in sources} == {_DATABASE} and len({s.file for s in sources}) == 1:
                return reader.read(sources[0].path, [source.session for source in sources])
            return self.load(session_id, sources, for_subagents=False)

        return read_on

    def result_key(self, call: ToolCall) -> str:
        from inrun.hosts.opencode.result_keys import result_key

        return result_key(call)


def _completeness(stored: StoredSession) -> tuple[int, int]:
    """Version 1's own messages say more than version 2's copies of them. Else the longest is the latest."""
    of_v1 = sum(message.info.role == "assistant" and not message.info.v2 for message in stored.messages)
    return of_v1, len(stored.messages)


def _stored(source: Source) -> StoredSession | None:
    if source.kind == _EXPORT:
        return exports.read_export(source.path)
    if source.kind == _FILES:
        return message_files.read_folder(source.path)
    with storage.opened(source.path) as database:
        return database.load(source.session) if database.holds(source.session) else None
