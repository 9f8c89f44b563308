"""Trimming replaces large, old results with one line each. It is lossy, and it breaks the cache."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from inrun.fold.model import SET_ASIDE_PREFIX, Fold
from inrun.fold.notes import quoted
from inrun.trace import CHARS_PER_TOKEN, ToolCall

_OLD_REQUESTS = 8
_LARGE_CHARS = 600
# A file that was edited this recently is still being worked on.
_EDITING_REQUESTS = 10
_NOTE_CHARS = 150
# The user's own words, and what the agent was told to follow.
_KEPT_TOOLS = frozenset({"attachment", "question", "todowrite", "todoread"})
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

    def note(self) -> str:
        if self.lines and not self.whole_at:
            what, way_back = (
                f"lines {self.lines[0]}-{self.lines[-1]} of this file",
                "Read it again if you need them",
            )
        else:
            what, way_back = f"{self.whole_chars:,} characters of output", f"It is in {quoted(self.whole_at)}"
        return f"[inrun: trimmed this old result, {what}. {way_back}.]"


class Trimmer:
    """Follows one agent's context, and says what could go and when that pays."""

    def __init__(self) -> None:
        self._held: dict[str, Held] = {}
        self._edited_at: dict[str, int] = {}
        self._latest_failure = ""

    def add(self, call: ToolCall, fold: Fold | None = None, chars_saved: int = 0) -> Held:
        self._edited_at.update(dict.fromkeys(call.changed_paths, call.step))
        # A search that finds nothing fails too, and must not displace a real failure.
        if call.state == "failed" and len(call.result) >= _LARGE_CHARS:
            self._latest_failure = call.id
        lines = range(call.lines.start, call.lines.last + 1) if call.kind == "read" and call.lines else None
        size, needs = len(call.result), tuple(fold.needs) if fold else ()
        held = Held(call.id, call.step, size - chars_saved, size, call.target, lines, needs, _may_go(call))
        self._held[call.id] = held
        return held

    def can_be_read_again(self, held: Held) -> bool:
        """Whether the file still holds this text, as far as the agent's own changes show."""
        return bool(held.lines) and self._edited_at.get(held.path, -1) < held.step

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._held.pop(key, None)

    @property
    def tokens(self) -> float:
        """Of the results that are still there."""
        return sum(held.chars for held in self._held.values() if not held.trimmed) / CHARS_PER_TOKEN

    def candidates(self, step: int) -> list[Held]:
        """Oldest first. What a note that stays points at, stays."""
        chosen, needed = [], {self._latest_failure}
        for held in reversed(self._held.values()):
            if held.trimmed:
                continue
            is_being_edited = (
                held.lines and step - self._edited_at.get(held.path, -_EDITING_REQUESTS) < _EDITING_REQUESTS
            )
            is_old = step - held.step >= _OLD_REQUESTS
            if held.may_go and is_old and not is_being_edited and held.key not in needed:
                chosen.append(held)
            else:
                needed.update(held.needs)
        return chosen[::-1]

    def has_paid_for_a_rebuild(
        self, step: int, conversation_tokens: float, carry: float, write: float
    ) -> bool:
        """Whether carrying the old results has by now cost as much as sending the rest anew would.

        `carry` is what a token costs on each request, and `write` what it costs when sent anew.
        """
        old = [
            (max(0, held.chars - _NOTE_CHARS) / CHARS_PER_TOKEN, held.step) for held in self.candidates(step)
        ]
        carried = sum(tokens * (step - since - _OLD_REQUESTS) for tokens, since in old) * carry
        return bool(old) and carried >= (conversation_tokens - sum(tokens for tokens, _ in old)) * (
            write - carry
        )

    def fetched_again(self, call: ToolCall) -> list[Held]:
        """The trimmed results whose text this call asks for."""
        if SET_ASIDE_PREFIX in (arguments := str(call.input)):
            return [h for h in self._held.values() if h.whole_at and PurePath(h.whole_at).name in arguments]
        if call.kind == "command" and len(call.result) >= _LARGE_CHARS:
            named = {
                h.path
                for h in self._held.values()
                if h.trimmed and h.lines and PurePath(h.path).name in call.target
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


def _may_go(call: ToolCall) -> bool:
    return (
        len(call.result) >= _LARGE_CHARS
        and call.foldable
        and call.tool not in _KEPT_TOOLS
        and not (call.kind == "read" and PurePath(call.target).name in _KEPT_FILES)
        and "<system-reminder>" not in call.result
    )
