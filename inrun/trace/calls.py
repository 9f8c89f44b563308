"""A tool call and its result, in the same terms on every host."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

CallKind = Literal["read", "write", "edit", "command", "search", "fetch", "delegate", "instructions", "other"]
# "stopped": refused or broken off by the user, or cancelled along with another call.
CallState = Literal["running", "ok", "failed", "stopped"]


class FileLines(Struct, frozen=True, gc=False):
    """Lines of a file without their numbers. `total` is the file's length, where the host tells it."""

    start: int
    lines: Sequence[str]
    total: int | None = None
    # Older hosts pad the numbers that they show to this width.
    padded_to: int = 0

    @property
    def last(self) -> int:
        return self.start + len(self.lines) - 1


class PatchHunk(Struct, frozen=True):
    """Each line starts with " ", "-" or "+". Hosts may have changed its indentation."""

    old_start: int
    lines: list[str]


class FileChange(Struct, frozen=True):
    """Without hunks, the file changed in a way that the host did not record."""

    path: str
    hunks: tuple[PatchHunk, ...] = ()
    # Or moved away.
    deleted: bool = False

    def count(self, sign: Literal["+", "-"]) -> int:
        return sum(line.startswith(sign) for hunk in self.hunks for line in hunk.lines)


class Choice(Struct, frozen=True):
    """The user's `answer` to a question, a plan or a request for permission."""

    question: str
    answer: str


class Todo(Struct, frozen=True):
    """An update of an item may leave its `title` empty."""

    id: str
    title: str
    is_open: bool


class TodoChange(Struct, frozen=True):
    items: tuple[Todo, ...]
    replaces_all: bool = False


class ToolCall(Struct, kw_only=True, gc=False):
    """`step` counts its agent's requests up to the one that made the call, from 1.

    `target` is the absolute path, command, pattern or URL. `result` is the text that the model got.
    `lines` are what a read showed or a write put. A `blind` call saw or tried something with its file
    that cannot be followed: an unknown format, a missing file.
    """

    id: str
    tool: str
    kind: CallKind
    input: Any = None
    target: str = ""
    step: int = 0
    at: float = 0
    ended: float | None = None
    state: CallState = "running"
    result: str = ""
    exit_code: int | None = None
    workdir: str | None = None
    lines: FileLines | None = None
    changes: tuple[FileChange, ...] = ()
    blind: bool = False
    # Whether a hook could have shortened the result.
    foldable: bool = True
    choices: tuple[Choice, ...] = ()
    todos: TodoChange | None = None
    # Of a result of which only an excerpt was kept, how many characters are missing.
    unkept_chars: int = 0

    @property
    def result_chars(self) -> int:
        return len(self.result) + self.unkept_chars

    @property
    def changed_paths(self) -> list[str]:
        if self.kind == "write":
            return [self.target] if self.state == "ok" else []
        return [change.path for change in self.changes]
