"""Printing. Paths, commands and results are untrusted, so they stay text: no markup, no escapes."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

from inrun.cli.table_layout import Column, Kind, table_lines, without_minor

if TYPE_CHECKING:
    from rich.console import Console

# Terminal controls, the marks that reorder a line, and what cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_BREAKS = re.compile("[\t\n\u2028\u2029]+ *")
MORE_WHEN_WIDER = "A wider terminal, or --json, shows more."
PINGS_ON_A_PLAN = (
    "On a subscription, pings count against the plan's limits, and their worth there is unknown."
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _console() -> "Console":
    # Plain lines do without it, which saves a short command a tenth of its time.
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str = "") -> None:
    if style:
        _console().print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text), flush=True)


def say_wrapped(text: str, style: str = "", indent: int = 0) -> None:
    """Prose, broken between words to fit."""
    margin = " " * indent
    lines = textwrap.TextWrapper(
        table_width(), margin, margin, break_long_words=False, break_on_hyphens=False
    )
    say(lines.fill(text), style)


def show_progress(doing: str, done: int, of: int) -> None:
    """A count that moves on a terminal; elsewhere, one line at the end."""
    line = f"{doing}: {done:,} of {of:,} session(s)"
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" * (done == of), file=sys.stderr, flush=True)
    elif done == of > 0:
        tell(line)


def clear_screen() -> None:
    _console().clear()


def tell(text: str) -> None:
    """Progress and warnings, which must not mix with a report."""
    print(printable(text), file=sys.stderr, flush=True)


def say_hint(hint: str, as_json: bool) -> None:
    """If there is one. It must not mix with JSON."""
    if hint:
        (tell if as_json else say)(hint)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def table_width() -> int:
    """COLUMNS, or else the terminal's width, or else 80."""
    return shutil.get_terminal_size((80, 24)).columns


def print_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    numbers_from: int | None = None,
    *,
    numbers: Container[int | str] = (),
    minor: Sequence[int | str] = (),
    wrap: Container[int | str] = (),
    cut: Container[int | str] = (),
) -> list[str]:
    """Fits the table to `table_width`, and returns the headings of the columns that it left out.

    The keywords name columns, by heading or index. `numbers`, and all from `numbers_from` on, are set to
    the right. `minor` ones are dropped, first to last, until the rest fit. Prose is either in `wrap`, or
    `cut` to one line. Any other cell stays whole, and its row takes more lines if need be.
    """

    def kind_of(index: int, heading: str) -> Kind:
        marked: dict[Kind, Container[int | str]] = {"wrapped": wrap, "cut": cut, "number": numbers}
        unmarked: Kind = "number" if numbers_from is not None and index >= numbers_from else "name"
        return next((kind for kind, named in marked.items() if index in named or heading in named), unmarked)

    table = [[_LINE_BREAKS.sub(" ", printable(cell)).rstrip() for cell in row] for row in (headings, *rows)]
    columns = [
        Column(heading, cells, kind_of(index, heading))
        for index, (heading, *cells) in enumerate(zip(*table, strict=True))
    ]
    droppable = [columns[each if isinstance(each, int) else headings.index(each)] for each in minor]
    width = table_width()
    kept = without_minor(columns, droppable, width)
    print("\n".join(table_lines(kept, width)), flush=True)
    return [column.heading for column in columns if column not in kept]


def dollars(amount: float) -> str:
    digits = 2 if abs(amount) >= 1 else 4
    return f"{'-' if round(amount, digits) < 0 else ''}${abs(amount):,.{digits}f}"


def total_dollars(amount: float | None, lower_bound: bool) -> str:
    from inrun.billing.gaps import marked

    return "unpriced" if amount is None else marked(dollars(amount), lower_bound)
