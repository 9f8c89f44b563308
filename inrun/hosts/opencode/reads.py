"""The output of OpenCode's read tool."""

import re

from inrun.fold import Cut, Fold, Output, Read, inline_cuts
from inrun.limits import is_oversized
from inrun.trace import FileLines

_OPENING = re.compile(r"<path>([^\n]+)</path>\n<type>file</type>\n<content>(\n?)(?=(\d{1,9})(: ))")
_OLDEST_OPENING = re.compile(r"()<file>(\n)(?=(\d{5,9})(\| ))")
# At a size cap the host's own count of lines is wrong, or absent.
_FOOTER = re.compile(
    r"\n*(?:\((?:End of file - total (\d{1,9}) lines|Showing lines \d+-\d+ of (\d{1,9})\. .*"
    r"|Output (?:capped|truncated) at .*|File has more lines\. .*)\))\n</(?:content|file)>"
)
_OPENING_OF_V2 = re.compile(r"Read file ([^\n]+), lines (\d{1,9})-(\d{1,9})\n")


def parse_read(output: str) -> tuple[str, FileLines] | None:
    """The path, if the output has one, and the lines. None unless it is in exactly a known form."""
    if is_oversized(output):
        return None
    if opening := _OPENING_OF_V2.match(output):
        return _parse_v2(opening, output)
    opening = _OPENING.match(output) or _OLDEST_OPENING.match(output)
    return _parse_v1(opening, output) if opening else None


def _parse_v1(opening: re.Match[str], output: str) -> tuple[str, FileLines] | None:
    numbered, _, rest = output[opening.end() :].partition("\n\n")
    footer = _FOOTER.match(rest)
    start = int(opening[3])
    # Not splitlines: the host keeps form feeds and U+2028 inside a line.
    lines = _without_numbers(numbered.split("\n"), start, opening[4], len(opening[3]))
    if not footer or not lines:
        return None
    total = footer[1] or footer[2]
    return opening[1], FileLines(start, lines, int(total) if total else None)


def _parse_v2(opening: re.Match[str], output: str) -> tuple[str, FileLines] | None:
    """The path is as the agent gave it. A carriage return that the host shows stays in its line."""
    start, last = int(opening[2]), int(opening[3])
    count, rest = last - start + 1, output[opening.end() :].split("\n")
    lines = _without_numbers(rest[:count], start, ": ", 0)
    if not lines or len(lines) != count:
        return None
    # Only a read that stops short of the file's end has a footer.
    return opening[1], FileLines(start, lines, last if len(rest) == count else None)


def _without_numbers(numbered: list[str], start: int, separator: str, width: int) -> list[str] | None:
    lines = []
    for number, line in enumerate(numbered, start):
        shown_number, found, text = line.partition(separator)
        if not found or shown_number != str(number).zfill(width):
            return None
        lines.append(text)
    return lines


def can_be_cut(output: str) -> bool:
    """Older forms are read from history, and never folded."""
    opening = _OPENING.match(output)
    return bool(opening[2] if opening else _OPENING_OF_V2.match(output))


def cuts_for(fold: Fold, event: Read | Output, output: str) -> list[Cut]:
    """The fold's notes, placed by line of the output. All around a file's lines stays."""
    opening = (_OPENING.match(output) or _OPENING_OF_V2.match(output)) if isinstance(event, Read) else None
    offset = (opening[0].count("\n") if opening else 0) - event.text.start
    return [Cut(cut.first + offset, cut.count, cut.note) for cut in inline_cuts(fold, event)]
