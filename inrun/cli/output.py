"""Printing. Paths, commands and results are untrusted, so they stay text: no markup, no escapes."""

import json
import re
import shutil
import sys
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

if TYPE_CHECKING:
    from rich.console import Console

# Terminal controls, the marks that reorder a line, and what cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH_OF_A_PIPE = 200
_NARROWEST_CUT = 12
PINGS_ON_A_PLAN = (
    "On a subscription, pings count against the plan's limits, and their worth there is unknown."
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _console() -> "Console":
    # Plain lines do without it, which saves a short command a tenth of its time.
    from rich.console import Console

    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE
    )


def say(text: str = "", style: str = "") -> None:
    if style:
        _console().print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text), flush=True)


def clear_screen() -> None:
    _console().clear()


def tell(text: str) -> None:
    """Progress and warnings, which must not mix with a report."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], numbers_from: int | None = None
) -> None:
    """Columns from index `numbers_from` on are set to the right and never wrapped."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        is_number = numbers_from is not None and index >= numbers_from
        table.add_column(
            heading, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    _console().print(table)


def print_columns(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    numbers: Container[int],
    most_columns: int = sys.maxsize,
) -> None:
    """One line a row, for long lists, where `print_table` takes a millisecond for each.

    Columns at the indexes `numbers` are set to the right. A last column of text is cut to fit, or left out.
    """
    table = [[" ".join(printable(cell).split()) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    if len(widths) - 1 not in numbers:
        line = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OF_A_PIPE
        room = min(line, most_columns) - sum(width + 2 for width in widths[:-1])
        widths[-1:] = [min(room, widths[-1])] if room >= _NARROWEST_CUT else []

    def fitted(index: int, cell: str) -> str:
        spare = widths[index] - cell_len(cell)
        if spare < 0:
            return set_cell_size(cell, widths[index] - 1) + "…"
        return " " * spare + cell if index in numbers else cell + " " * spare

    head, *lines = ("  ".join(map(fitted, range(len(widths)), row)).rstrip() for row in table)
    print(head, "─" * (sum(widths) + 2 * len(widths) - 2), *lines, sep="\n", flush=True)


def dollars(amount: float) -> str:
    digits = 2 if abs(amount) >= 1 else 4
    return f"{'-' if round(amount, digits) < 0 else ''}${abs(amount):,.{digits}f}"


def total_dollars(amount: float | None, lower_bound: bool) -> str:
    from inrun.billing.gaps import marked

    return "unpriced" if amount is None else marked(dollars(amount), lower_bound)
