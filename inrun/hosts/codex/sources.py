"""Codex's history files, its rollouts. The readers are imported late, as most scans find nothing new."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from inrun.hosts.jsonl import Bookmark, RewrittenError
from inrun.hosts.sources import Found, ReadOn, Source, Warn, folders_in, spellings, whole_file
from inrun.limits import open_regular
from inrun.trace import Session, ToolCall
from inrun.trace.digest import Digest

_ROLLOUT = "rollout"
_HEAD_BYTES = 200


def _folders() -> list[Path]:
    homes = folders_in("CODEX_HOME") or [Path.home() / ".codex"]
    return [home / name for home in homes for name in ("sessions", "archived_sessions")]


class Rollouts:
    kinds: Sequence[str] = (_ROLLOUT,)

    def places(self) -> list[Path]:
        return [folder for folder in _folders() if folder.is_dir()]

    def owner(self) -> Callable[[bytes], bool]:
        folders = tuple(spelling + b"/" for folder in _folders() for spelling in spellings(folder))
        return lambda path: (path + b"/").startswith(folders)

    def kind_of_folder(self, folder: str) -> str | None:
        return None

    def kind_by_name(self, name: str) -> str | None:
        return _ROLLOUT if name.endswith((".jsonl", ".jsonl.zst")) else None

    def kind_by_content(self, path: Path) -> str | None:
        if path.name.startswith("rollout-"):
            return _ROLLOUT
        with suppress(OSError), open_regular(path) as file:
            return _ROLLOUT if b'"session_meta"' in file.read(_HEAD_BYTES) else None
        return None

    def sources_in(self, path: Path, kind: str, warn: Warn, *, named: bool) -> Found:
        yield whole_file(path, kind)
        if named:
            from inrun.hosts.codex.records import subagent_files

            yield from (whole_file(file, kind) for file in subagent_files(path))

    def skim(
        self, source: Source, digest: Digest | None, at: Bookmark | None
    ) -> tuple[Digest, Bookmark | None]:
        from inrun.hosts.codex.digest import skim

        if digest and at:
            with suppress(RewrittenError):
                return skim(source.path, digest, at)
        return skim(source.path)

    def load(self, session_id: str, sources: Sequence[Source], *, for_subagents: bool) -> Session | None:
        return self.reader(session_id)(sources)

    def reader(self, session_id: str) -> ReadOn:
        from inrun.hosts.codex.history import SessionReader

        reader = SessionReader(session_id)
        return lambda sources: reader.read([source.path for source in sources])

    def result_key(self, call: ToolCall) -> str:
        return call.id
