"""What may be trimmed: old results, long inputs and thinking. It is lossy, and it breaks the cache."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from inrun.fold.model import SET_ASIDE_PREFIX, Fold
from inrun.fold.notes import quoted
from inrun.trace import CHARS_PER_TOKEN, ToolCall

_OLD_REQUESTS = 8
_LARGE_CHARS = 600
# A file that was edited this recently is still being worked on.
_EDITING_REQUESTS = 10
_NOTE_CHARS = 150
# Of one argument of a call. A command keeps a first line up to this long, which says what it did.
_LONG_ARGUMENT_CHARS = 300
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"
RESULT_NOTE_START = "[inrun: trimmed this old result"
INPUT_NOTE_START = "[inrun: trimmed this old input"
# The user's own words, and what the agent was told to follow.
_KEPT_TOOLS = frozenset(
    {"attachment", "question", "todowrite", "todoread", "askuserquestion", "exitplanmode", "toolsearch"}
)
_KEPT_FILES = frozenset({"AGENTS.md", "CLAUDE.md", "SKILL.md"})


@dataclass(slots=True, eq=False)
class Held:
    """A result in the context. `chars` is its size as it was sent, and `lines` a read's range."""

    key: str
    step: int
    chars: int
    whole_chars: int
    path: str
    lines: range | None
    needs: tuple[str, ...]
    may_go: bool
    trimmed: bool = False
    whole_at: str = ""
    # Of the host's reminders in it, which follow the note.
    reminder_chars: int = 0

    @property
    def chars_saved(self) -> int:
        """Once it is trimmed, against the whole result."""
        return self.whole_chars - len(self.note()) - self.reminder_chars

    def note(self) -> str:
        if self.lines and not self.whole_at:
            what, way_back = (
                f"lines {self.lines[0]}-{self.lines[-1]} of this file",
                "Read it again if you need them",
            )
        else:
            what, way_back = f"{self.whole_chars:,} characters of output", f"It is in {quoted(self.whole_at)}"
        return f"{RESULT_NOTE_START}, {what}. {way_back}.]"


class InputNote(Struct, frozen=True):
    """Stands in the place of one argument of a call, or of all but its first line. These are stored."""

    argument: str
    note: str
    keeps_first_line: bool = False


def with_notes(arguments: dict[str, Any], notes: Iterable[InputNote]) -> dict[str, Any]:
    shortened = dict(arguments)
    for each in notes:
        first_line = str(arguments.get(each.argument)).partition("\n")[0]
        shortened[each.argument] = f"{first_line}\n{each.note}" if each.keeps_first_line else each.note
    return shortened


@dataclass(slots=True, eq=False)
class HeldInput:
    """The long arguments of a call in the context: the size of each, and of a first line that stays."""

    key: str
    step: int
    paths: tuple[str, ...]
    is_a_write: bool
    arguments: dict[str, tuple[int, int]]
    trimmed: bool = False
    whole_at: str = ""

    @classmethod
    def of(cls, call: ToolCall) -> "HeldInput | None":
        """Only what puts text into files, or runs it. A brief for a subagent is the agent's own words."""
        if call.kind not in ("write", "edit", "command") or not isinstance(call.input, dict):
            return None
        if call.state == "running" or PurePath(call.target).name in _KEPT_FILES:
            return None
        arguments = {}
        for name, value in call.input.items():
            if isinstance(value, str) and len(value) >= _LONG_ARGUMENT_CHARS and "path" not in name.lower():
                first_line = value.find("\n") + 1 if call.kind == "command" else 0
                arguments[name] = len(value), first_line if first_line < _LONG_ARGUMENT_CHARS else 0
        is_a_write = call.kind == "write" and call.state == "ok"
        held = cls(call.id, call.step, tuple(call.changed_paths), is_a_write, arguments)
        return held if held.chars >= _LARGE_CHARS else None

    @property
    def chars(self) -> int:
        return sum(size - kept for size, kept in self.arguments.values())

    @property
    def chars_saved(self) -> int:
        return self.chars - sum(len(each.note) for each in self.notes())

    def notes(self) -> list[InputNote]:
        way_back = f"It is in {quoted(self.whole_at)}" if self.whole_at else "The file still holds it"
        return [
            InputNote(name, f"{INPUT_NOTE_START}, {size:,} characters. {way_back}.]", bool(kept))
            for name, (size, kept) in self.arguments.items()
        ]


@dataclass(slots=True)
class TrimBatch:
    """What goes at once, oldest first. With `thinking_tokens`, all thinking so far goes."""

    results: list[Held] = field(default_factory=list)
    inputs: list[HeldInput] = field(default_factory=list)
    thinking_tokens: float = 0

    def __bool__(self) -> bool:
        return bool(self.results or self.inputs or self.thinking_tokens)

    @property
    def parts(self) -> list[Held | HeldInput]:
        return [*self.results, *self.inputs]

    def sizes(self) -> list[tuple[float, int]]:
        """About how many tokens each result and input frees, with its step."""
        sizes = [(held.chars - held.reminder_chars, held.step) for held in self.results]
        sizes += [(held.chars, held.step) for held in self.inputs]
        return [(max(0, chars - _NOTE_CHARS) / CHARS_PER_TOKEN, step) for chars, step in sizes]

    @property
    def tokens(self) -> float:
        return sum(tokens for tokens, _ in self.sizes()) + self.thinking_tokens


class Trimmer:
    """Follows one agent's context, and says what could go and when that pays."""

    def __init__(self) -> None:
        self._held: dict[str, Held] = {}
        self._inputs: dict[str, HeldInput] = {}
        # Tokens, with the step that they were thought in.
        self._thinking: list[tuple[float, int]] = []
        self._edited_at: dict[str, int] = {}
        self._last_writer: dict[str, str] = {}
        self._latest_failure = ""

    def add(self, call: ToolCall, fold: Fold | None = None, chars_saved: int = 0) -> Held:
        self._edited_at.update(dict.fromkeys(call.changed_paths, call.step))
        self._last_writer.update(dict.fromkeys(call.changed_paths, call.id))
        # A search that finds nothing fails too, and must not displace a real failure.
        if call.state == "failed" and len(call.result) >= _LARGE_CHARS:
            self._latest_failure = call.id
        lines = range(call.lines.start, call.lines.last + 1) if call.kind == "read" and call.lines else None
        size, needs = len(call.result), tuple(fold.needs) if fold else ()
        held = Held(call.id, call.step, size - chars_saved, size, call.target, lines, needs, _may_go(call))
        held.reminder_chars = len(reminders_in(call.result))
        self._held[call.id] = held
        if held_input := HeldInput.of(call):
            self._inputs[call.id] = held_input
        return held

    def input_of(self, key: str) -> HeldInput | None:
        return self._inputs.get(key)

    def add_thinking(self, tokens: float, step: int) -> None:
        self._thinking.append((tokens, step))

    def drop_thinking(self, tokens: float = inf) -> float:
        """The oldest first. Returns how many tokens of it there were."""
        dropped = 0.0
        while self._thinking and dropped < tokens:
            dropped += self._thinking.pop(0)[0]
        return dropped

    def can_be_read_again(self, held: Held | HeldInput) -> bool:
        """Whether the file still holds this text, as far as the agent's own changes show."""
        if isinstance(held, HeldInput):
            return held.is_a_write and self._last_writer.get(held.paths[0]) == held.key
        return bool(held.lines) and self._edited_at.get(held.path, -1) < held.step

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._held.pop(key, None)
            self._inputs.pop(key, None)

    @property
    def tokens(self) -> float:
        """Of the results, long inputs and thinking that are still there."""
        parts: list[Held | HeldInput] = [*self._held.values(), *self._inputs.values()]
        chars = sum(held.chars for held in parts if not held.trimmed)
        return chars / CHARS_PER_TOKEN + sum(tokens for tokens, _ in self._thinking)

    def candidates(self, step: int) -> list[Held]:
        return self.batch(step).results

    def batch(self, step: int, everything: bool = False) -> TrimBatch:
        """Results; with `everything`, inputs and thinking too. What a note that stays points at, stays."""
        batch, needed = TrimBatch(), {self._latest_failure}
        for held in reversed(self._held.values()):
            is_free = step - held.step >= _OLD_REQUESTS and held.key not in needed
            may_go = held.may_go and (everything or not held.reminder_chars)
            goes = is_free and may_go and not (held.lines and self._is_being_edited([held.path], step))
            if goes and not held.trimmed:
                batch.results.append(held)
            elif not held.trimmed:
                needed.update(held.needs)
            held_input = self._inputs.get(held.key) if everything and is_free else None
            # A result that stays may be named by its command, unless it is too small to be worth a note.
            is_nameless = goes or held.trimmed or (held.whole_chars < _LARGE_CHARS and not held.needs)
            if (
                held_input
                and is_nameless
                and not (held_input.trimmed or self._is_being_edited(held_input.paths, step))
            ):
                batch.inputs.append(held_input)
        thinking = sum(tokens for tokens, _ in self._thinking) if everything else 0
        return TrimBatch(batch.results[::-1], batch.inputs[::-1], thinking)

    def _is_being_edited(self, paths: Iterable[str], step: int) -> bool:
        return any(step - self._edited_at.get(path, -inf) < _EDITING_REQUESTS for path in paths)

    def has_paid_for_a_rebuild(
        self,
        step: int,
        conversation_tokens: float,
        carry: float,
        write: float,
        batch: TrimBatch | None = None,
    ) -> bool:
        """Whether carrying the batch has by now cost as much as sending the rest anew would.

        `carry` is what a token costs on each request, and `write` what it costs when sent anew.
        """
        batch = self.batch(step) if batch is None else batch
        old = batch.sizes() + (self._thinking if batch.thinking_tokens else [])
        carried = sum(tokens * max(0, step - since - _OLD_REQUESTS) for tokens, since in old) * carry
        return bool(old) and carried >= (conversation_tokens - batch.tokens) * (write - carry)

    def inputs_fetched_again(self, call: ToolCall) -> list[HeldInput]:
        """The trimmed inputs whose text this call asks for."""
        trimmed = [held for held in self._inputs.values() if held.trimmed]
        if SET_ASIDE_PREFIX in (arguments := str(call.input)):
            return [held for held in trimmed if held.whole_at and PurePath(held.whole_at).name in arguments]
        return self.trimmed_writes(call.target) if call.kind == "read" else []

    def trimmed_writes(self, path: str) -> list[HeldInput]:
        """The file's last write, if it was trimmed and no read of the file has followed."""
        last: list[HeldInput] = []
        for held in self._held.values():
            if held.path == path and held.lines:
                last = []
            elif held.path == path and (written := self._inputs.get(held.key)) and written.is_a_write:
                last = [written] if written.trimmed else []
        return last

    def fetched_again(self, call: ToolCall) -> list[Held]:
        """The trimmed results whose text this call asks for."""
        if SET_ASIDE_PREFIX in (arguments := str(call.input)):
            return [h for h in self._held.values() if h.whole_at and PurePath(h.whole_at).name in arguments]
        if call.kind == "command" and len(call.result) >= _LARGE_CHARS:
            named = {
                h.path
                for h in self._held.values()
                if h.trimmed and h.lines and _names(call.target, PurePath(h.path).name)
            }
            return [held for path in named for held in self.trimmed_reads(path)]
        lines = call.lines if call.kind == "read" else None
        return [
            held
            for held in (self.trimmed_reads(call.target) if lines else ())
            if lines and held.lines and held.lines[0] <= lines.last and lines.start <= held.lines[-1]
        ]

    def trimmed_reads(self, path: str) -> list[Held]:
        """Those that no read of the file has followed."""
        reads: list[Held] = []
        for held in self._held.values():
            if held.lines and held.path == path:
                reads = [*reads, held] if held.trimmed else []
        return reads


def _names(command: str, file: str) -> bool:
    return file in command and bool(re.search(rf"(?<![\w.-]){re.escape(file)}(?![\w-])", command))


def reminders_in(result: str) -> str:
    """What the host has told the agent inside a result, each on a new line. An unclosed one counts too."""
    pieces = (piece.partition(_REMINDER_END) for piece in result.split(_REMINDER)[1:])
    return "".join(f"\n{_REMINDER}{text}{end}" for text, end, _ in pieces)


def _may_go(call: ToolCall) -> bool:
    return (
        len(call.result) - len(reminders_in(call.result)) >= _LARGE_CHARS
        and call.foldable
        and call.tool.lower() not in _KEPT_TOOLS
        and not (call.kind == "read" and PurePath(call.target).name in _KEPT_FILES)
    )
