"""Codex has no tool for reading. This finds the shell commands that only print one file's lines."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from inrun.analysis.shell import steps_of
from inrun.limits import is_oversized
from inrun.trace import FileLines
from inrun.trace.lines_of_text import LinesOfText

# Spares most commands the parser.
_MAY_READ = re.compile(r"\s*(?:cd|cat|sed|nl|head|tail)\s")
_EXPANDS = re.compile(r"^[-~]|[$`*?{]")
_RANGE = r"(\d{1,9})(?:,(\d{1,9}|\$))?p"
_SED = re.compile(rf"sed -n {_RANGE}")
_HEAD = re.compile(r"head(?: (?:-n ?|-)(\d{1,9}))?")
_TAIL_FROM = re.compile(r"tail -n ?\+(\d{1,9})")
# These print lines too, but the command alone does not say which.
_UNPLACED = re.compile(rf"tail(?: (?:-n ?|-)\d+)?|sed -n {_RANGE}(?:; ?{_RANGE})+")
_NUMBERING = ("nl -ba", "cat -n")
_CUT_SHORT = re.compile(r"…\d+ (?:tokens|chars) truncated…")


@dataclass(frozen=True)
class _Span:
    """`first` is None if the command does not tell it. `last` is None for the file's end."""

    first: int | None = 1
    last: int | None = None


@dataclass(frozen=True)
class Read:
    path: str
    span: _Span
    is_numbered: bool

    def lines_in(self, output: str) -> FileLines | None:
        """None unless the output is surely those lines, whole."""
        first, last = self.span.first, self.span.last
        if not first or not output or is_oversized(output) or _CUT_SHORT.search(output):
            return None
        lines = _lines_of(output)
        if self.is_numbered:
            parts = [line.partition("\t") for line in lines]
            if any(shown.strip() != str(number) for number, (shown, _, _) in enumerate(parts, first)):
                return None
        end = first + len(lines) - 1
        if last is not None and end > last:
            return None
        shown = LinesOfText(output, _without_numbers if self.is_numbered else _lines_of, len(lines))
        return FileLines(first, shown, end if last is None or end < last else None)


def _lines_of(output: str) -> list[str]:
    return output.removesuffix("\n").split("\n")


def _without_numbers(output: str) -> list[str]:
    return [line.partition("\t")[2] for line in _lines_of(output)]


def read_in(command: str, folder: str) -> Read | None:
    """Such as `sed -n 1,80p FILE` or `nl -ba FILE | sed -n 1,80p`, perhaps after a `cd`."""
    steps = steps_of(command) if _MAY_READ.match(command) else []
    if (
        len(steps) > 1
        and steps[0].words[:1] == ("cd",)
        and len(steps[0].words) == 2
        and steps[0].then == "&&"
    ):
        if _EXPANDS.search(steps[0].words[1]):
            return None
        folder = posixpath.join(folder, steps.pop(0).words[1])
    if not 1 <= len(steps) <= 2 or any(step.outputs for step in steps) or len(steps[0].words) < 2:
        return None
    *printing, name = steps[0].words
    is_numbered = " ".join(printing) in _NUMBERING
    span = _Span() if is_numbered else _span_of(printing)
    if len(steps) == 2:
        span = _span_of(steps[1].words) if steps[0].then == "|" and span == _Span() else None
    if not span or _EXPANDS.search(name):
        return None
    return Read(posixpath.normpath(posixpath.join(folder, name)), span, is_numbered)


def _span_of(words: Sequence[str]) -> _Span | None:
    text = " ".join(words)
    if text == "cat":
        return _Span()
    if found := _SED.fullmatch(text):
        return _Span(int(found[1]), None if found[2] == "$" else int(found[2] or found[1]))
    if found := _HEAD.fullmatch(text):
        return _Span(1, int(found[1] or 10))
    if found := _TAIL_FROM.fullmatch(text):
        return _Span(int(found[1]))
    return _Span(None) if _UNPLACED.fullmatch(text) else None
