"""Fits a table to a width. Only prose is wrapped or cut: a name, an id or a figure stays whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from rich.cells import cell_len, chop_cells, set_cell_size

Kind = Literal["name", "number", "wrapped", "cut"]

_GAP = 2
_NARROWEST_PROSE = 18


@dataclass(eq=False)
class Column:
    heading: str
    cells: Sequence[str]
    kind: Kind

    def __post_init__(self) -> None:
        self.sizes = sorted({0, *map(cell_len, self.cells)})
        self.widest = max(self.sizes[-1], cell_len(self.heading))
        self.heading_word = max(map(cell_len, self.heading.split()), default=0)
        self.needed = min(self.sizes[-1], _NARROWEST_PROSE) if self.is_prose else self.sizes[-1]
        self.width = max(self.needed, cell_len(self.heading))

    @property
    def is_prose(self) -> bool:
        return self.kind in ("wrapped", "cut")

    def lines_of(self, cell: str, width: int, whole_line: int) -> list[str]:
        """A word of prose may overrun the column's `width`, but not the `whole_line`."""
        if not self.is_prose or cell_len(cell) <= width:
            return [cell]
        if self.kind == "cut":
            return [_cut(cell, width)]
        return [
            part
            for line in _wrapped(cell, width)
            for part in ([line] if cell_len(line) <= whole_line else chop_cells(line, max(width, 2)))
        ]


def without_minor(columns: Sequence[Column], minor: Sequence[Column], width: int) -> list[Column]:
    """Keeps the `minor` columns for which there is room, and offers it to the last of them first."""
    kept = set(columns).difference(minor)
    for column in reversed(minor):
        if _total([*kept, column]) <= width:
            kept.add(column)
    return [column for column in columns if column in kept]


def table_lines(columns: Sequence[Column], width: int) -> Iterator[str]:
    if _total(columns) > width:
        for column in columns:
            column.width = max(column.needed, column.heading_word)
    if not _narrow_names(columns, width):
        yield from _as_records(columns, width)
        return
    _widen(columns, width)
    headings = [_wrapped(column.heading, column.width)[::-1] for column in columns]
    for cells in reversed(list(zip_longest(*headings, fillvalue=""))):
        yield from _placed(cells, columns, width)
    yield "─" * _total(columns)
    for row in zip(*(column.cells for column in columns), strict=True):
        parts = [each.lines_of(cell, each.width, width) for each, cell in zip(columns, row, strict=True)]
        for cells in zip_longest(*parts, fillvalue=""):
            yield from _placed(cells, columns, width)


def _total(columns: Sequence[Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def _narrow_names(columns: Sequence[Column], width: int) -> bool:
    """Lets the longest names overrun their columns until the table fits, and says whether it does."""
    while _total(columns) > width:
        names = [each for each in columns if each.kind == "name" and each.width > each.heading_word]
        if not names:
            return False
        widest = max(names, key=lambda column: column.width)
        widest.width = max(widest.heading_word, *(size for size in widest.sizes if size < widest.width))
    return True


def _widen(columns: Sequence[Column], width: int) -> None:
    """Spare room puts headings back on one line, and then goes to prose."""
    for column in columns:
        if 0 < cell_len(column.heading) - column.width <= width - _total(columns):
            column.width = cell_len(column.heading)
    prose = sorted((column for column in columns if column.is_prose), key=lambda column: column.widest)
    for done, column in enumerate(prose):
        column.width = min(column.widest, column.width + (width - _total(columns)) // (len(prose) - done))


def _placed(cells: Sequence[str], columns: Sequence[Column], width: int) -> Iterator[str]:
    """One line, unless a cell overruns its column: the row then goes on in the next."""
    line, used, edge = "", 0, 0
    for cell, column in zip(cells, columns, strict=True):
        if cell:
            size = cell_len(cell)
            start = edge + column.width - size if column.kind == "number" else max(0, min(edge, width - size))
            if line and start < used + _GAP:
                yield line
                line, used = "", 0
            line, used = line + " " * (start - used) + cell, start + size
        edge += column.width + _GAP
    yield line


def _as_records(columns: Sequence[Column], width: int) -> Iterator[str]:
    """A line for each cell, where not even the figures fit side by side."""
    for number, row in enumerate(zip(*(column.cells for column in columns), strict=True)):
        if number:
            yield ""
        for column, cell in zip(columns, row, strict=True):
            label = f"{column.heading}: " if column.heading else ""
            if cell and cell_len(label + cell) <= width:
                yield label + cell
            elif cell:
                yield from _wrapped(label, width) if label else ()
                for line in column.lines_of(cell, width - _GAP, width):
                    yield " " * min(_GAP, width - cell_len(line)) + line


def _wrapped(text: str, width: int) -> list[str]:
    """Breaks only at spaces. `textwrap` would count a wide character as one."""
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def _cut(text: str, width: int) -> str:
    """After a whole word, unless that would leave less than half."""
    words = set_cell_size(text, max(width, 1)).rpartition(" ")[0]
    return (words if 2 * cell_len(words) >= width else set_cell_size(text, max(width - 1, 0))).rstrip() + "…"
