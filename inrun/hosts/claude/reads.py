"""Claude Code's Read tool: its result before the host numbers it, and after."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct, ValidationError, convert, structs, to_builtins

from inrun.fold import Text
from inrun.hosts.fields import field, string
from inrun.limits import is_oversized
from inrun.trace.lines_of_text import LinesOfText

# Older versions pad the number and follow it with an arrow. A colon can stand for the tab in a tabbed file.
_FIRST_LINE = re.compile(r"(?:<system-reminder>.*?</system-reminder>\s*?)?^ *(\d{1,9})([\t→:])", re.S | re.M)
_STUBS = ("Wasted call — file unchanged", "File unchanged since last read")
_LARGEST_FILE_RESTORED = 10_000_000
# About the host's own cap of 25,000 tokens.
_MOST_CHARS_RESTORED = 100_000


class FileResult(Struct, rename="camel", forbid_unknown_fields=True):
    """With any other field, such as that of a read cut at the token cap, the host adds words of its own."""

    file_path: str
    content: str
    num_lines: int
    start_line: int
    total_lines: int

    @property
    def text(self) -> Text:
        return Text.of(self.content.split("\n"), self.start_line, self.total_lines)

    def only(self, first: int, last: int) -> "FileResult":
        lines = self.content.split("\n")[first - self.start_line : last - self.start_line + 1]
        return structs.replace(self, content="\n".join(lines), num_lines=len(lines), start_line=first)

    def as_output(self) -> dict[str, Any]:
        return {"type": "text", "file": to_builtins(self)}


def file_result(response: Any) -> FileResult | None:
    try:
        result = convert(field(response, "file"), FileResult) if string(response, "type") == "text" else None
    except ValidationError:
        return None
    is_fit = result and result.content and result.start_line >= 1 and not is_oversized(result.content)
    return result if is_fit else None


def is_stub(response: Any) -> bool:
    """Up to 2.1.316 the host itself answers an identical repeat with "unchanged"."""
    return (
        response.startswith(_STUBS)
        if isinstance(response, str)
        else string(response, "type") == "file_unchanged"
    )


def read_again(path: str, known: Text, tool_input: Any) -> FileResult | None:
    """The lines behind a stub as they are on the disk now. `known` is the read that it points at."""
    try:
        if not Path(path).is_file() or Path(path).stat().st_size > _LARGEST_FILE_RESTORED:
            return None
        # Not read_text: to the host a lone CR is no line end.
        lines = Path(path).read_bytes().decode("utf-8-sig").replace("\r\n", "\n").split("\n")
    except (OSError, ValueError):
        return None
    last, limit = known.last, field(tool_input, "limit")
    if known.reaches_the_end:
        last = known.start + limit - 1 if isinstance(limit, int) else len(lines)
    result = FileResult(path, "\n".join(lines), len(lines), 1, len(lines)).only(known.start, last)
    return result if 0 < len(result.content) <= _MOST_CHARS_RESTORED else None


def numbered_lines(result: str) -> tuple[int, list[str]] | None:
    """The first line's number and the lines without theirs, from a result as the model gets it."""
    first = None if is_oversized(result) else _FIRST_LINE.match(result)
    if not first:
        return None
    start, lines = int(first[1]), []
    for number, line in enumerate(result[first.start(1) :].split("\n"), start):
        shown_number, _, text = line.partition(first[2])
        # Where the host has trimmed the result, an empty last line is a bare number.
        if shown_number.lstrip(" ") != str(number):
            break
        lines.append(text)
    return start, lines


def lines_left_in(result: str) -> tuple[int, LinesOfText] | None:
    """As `numbered_lines`, if there are any, but split only when they are used."""
    first = None if is_oversized(result) else _FIRST_LINE.match(result)
    if not first or first[1] != str(int(first[1])):
        return None
    return int(first[1]), LinesOfText(result, _without_numbers)


def _without_numbers(result: str) -> list[str]:
    return numbered[1] if (numbered := numbered_lines(result)) else []


def lines_above(result: str) -> int:
    """How many lines the host has put before the numbered ones."""
    first = _FIRST_LINE.match(result)
    return result.count("\n", 0, first.start(1)) if first else 0
