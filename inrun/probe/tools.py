"""Tool calls that mean the same on every host. A relative path starts at the project folder."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from inrun.probe.prompt import Json

# Claude Code capitalises its tools' names and OpenCode does not.
_CLAUDE_TOOLS = frozenset({"Read", "Edit", "Write", "Bash", "Agent"})


class Action(ABC):
    @abstractmethod
    def on_opencode(self) -> "Call": ...

    @abstractmethod
    def on_claude(self) -> "Call": ...

    def as_call(self, offered_tools: Collection[str]) -> "Call":
        return self.on_opencode() if _CLAUDE_TOOLS.isdisjoint(offered_tools) else self.on_claude()


@dataclass(frozen=True)
class Call(Action):
    """Any tool, by the host's own name for it."""

    tool: str
    input: Json

    def on_opencode(self) -> "Call":
        return self

    def on_claude(self) -> "Call":
        return self


class FreeformCall(Call):
    """A tool of the Responses API that takes plain text, which is under "input"."""

    def __init__(self, tool: str, text: str) -> None:
        super().__init__(tool, {"input": text})


@dataclass(frozen=True)
class Read(Action):
    path: str | Path
    offset: int | None = None  # the first line, counted from 1
    limit: int | None = None

    def on_opencode(self) -> Call:
        return Call("read", {"filePath": str(self.path), **self._range()})

    def on_claude(self) -> Call:
        return Call("Read", {"file_path": str(self.path), **self._range()})

    def _range(self) -> Json:
        bounds = {"offset": self.offset, "limit": self.limit}
        return {name: value for name, value in bounds.items() if value is not None}


@dataclass(frozen=True)
class Edit(Action):
    path: str | Path
    old: str
    new: str

    def on_opencode(self) -> Call:
        return Call("edit", {"filePath": str(self.path), "oldString": self.old, "newString": self.new})

    def on_claude(self) -> Call:
        return Call("Edit", {"file_path": str(self.path), "old_string": self.old, "new_string": self.new})


@dataclass(frozen=True)
class Write(Action):
    path: str | Path
    content: str

    def on_opencode(self) -> Call:
        return Call("write", {"filePath": str(self.path), "content": self.content})

    def on_claude(self) -> Call:
        return Call("Write", {"file_path": str(self.path), "content": self.content})


@dataclass(frozen=True)
class Bash(Action):
    command: str

    def on_opencode(self) -> Call:
        return Call("bash", {"command": self.command, "description": "Run a command"})

    def on_claude(self) -> Call:
        return Call("Bash", {"command": self.command, "description": "Run a command"})


class Task(Protocol):
    @property
    def prompt(self) -> str: ...


@dataclass(frozen=True)
class Subagent(Action):
    """Hands a script to a subagent, and waits for it."""

    script: Task

    def on_opencode(self) -> Call:
        return Call("task", {**self._brief(), "subagent_type": "general"})

    def on_claude(self) -> Call:
        return Call(
            "Agent", {**self._brief(), "subagent_type": "general-purpose", "run_in_background": False}
        )

    def _brief(self) -> Json:
        return {"description": "Do a subtask", "prompt": self.script.prompt}
