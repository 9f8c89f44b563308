"""Claude Code's history files. The readers are imported late, as most scans find nothing new."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from inrun.hosts.claude.layout import subagents_folder, transcripts_folders
from inrun.hosts.jsonl import Bookmark, RewrittenError
from inrun.hosts.sources import Found, ReadOn, Source, Warn, in_folder, spellings, whole_file
from inrun.trace import Session, ToolCall
from inrun.trace.digest import Digest

_TRANSCRIPT = "transcript"


class Transcripts:
    kinds: Sequence[str] = (_TRANSCRIPT,)

    def places(self) -> list[Path]:
        return [folder for folder in transcripts_folders() if folder.is_dir()]

    def owner(self) -> Callable[[bytes], bool]:
        folders = tuple(spelling + b"/" for folder in transcripts_folders() for spelling in spellings(folder))
        return lambda path: (path + b"/").startswith(folders)

    def kind_of_folder(self, folder: str) -> str | None:
        return None

    def kind_by_name(self, name: str) -> str | None:
        return _TRANSCRIPT if name.endswith(".jsonl") else None

    def kind_by_content(self, path: Path) -> str | None:
        """Any line may come first, so only reading it tells."""
        return _TRANSCRIPT

    def sources_in(self, path: Path, kind: str, warn: Warn, *, named: bool) -> Found:
        yield whole_file(path, kind)
        if named:
            yield from in_folder(subagents_folder(path), warn, [self])

    def skim(
        self, source: Source, digest: Digest | None, at: Bookmark | None
    ) -> tuple[Digest, Bookmark | None]:
        from inrun.hosts.claude.digest import skim

        if digest:
            with suppress(RewrittenError):
                return skim(source.path, digest, at)
        return skim(source.path)

    def load(self, session_id: str, sources: Sequence[Source], *, for_subagents: bool) -> Session | None:
        from inrun.hosts.claude.history import read_session

        files = [source.path for source in sources]
        return read_session(session_id, files, for_subagents=for_subagents) if files else None

    def reader(self, session_id: str) -> ReadOn:
        from inrun.hosts.claude.history import SessionReader

        reader = SessionReader(session_id)
        return lambda sources: reader.read([source.path for source in sources]) if sources else None

    def result_key(self, call: ToolCall) -> str:
        return call.id
