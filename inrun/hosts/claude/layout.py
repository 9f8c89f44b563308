"""Which session and agent a transcript, or a line of one, belongs to."""

import os
import re
from pathlib import Path
from typing import Protocol

from inrun.hosts.claude.config import config_folder
from inrun.hosts.sources import folders_in
from inrun.trace import MAIN

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHORES = ("acompact-", "aprompt_suggestion-")


def transcripts_folders() -> list[Path]:
    if chosen := folders_in("CLAUDE_CONFIG_DIR"):
        return [
            f if f.name == "projects" and not (f / "projects").is_dir() else f / "projects" for f in chosen
        ]
    # Some versions wrote under XDG's folder.
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
    return [config_folder() / "projects", xdg / "claude/projects"]


def subagents_folder(transcript: Path) -> Path:
    return transcript.parent / transcript.stem / "subagents"


def is_subagent_file(path: Path) -> bool:
    return path.name.startswith("agent-")


def is_a_chore(agent: str) -> bool:
    """Some versions record their own request for a summary, or for a suggested prompt, as a subagent's."""
    return agent.startswith(_CHORES)


def session_id_of(path: Path, in_last_record: str) -> str:
    """The host's own name for the file comes first, since copied records can name another session."""
    folders = (folder.parent.name for folder in path.parents if folder.name == "subagents")
    name = next(folders, path.stem) if is_subagent_file(path) else path.stem
    return name if _UUID.fullmatch(name) else in_last_record or name


class _Threaded(Protocol):
    uuid: str
    parent_uuid: str | None
    is_sidechain: bool
    agent_id: str | None


class AgentNames:
    """The oldest versions give a subagent no id; such an agent is named after its first record."""

    def __init__(self) -> None:
        self._by_record: dict[str, str] = {}

    def of(self, record: _Threaded) -> str:
        if not record.is_sidechain:
            return MAIN
        name = record.agent_id or self._by_record.get(record.parent_uuid or "", record.uuid)
        self._by_record[record.uuid] = name
        return name
