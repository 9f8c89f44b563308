"""A file's lines, left in the text that shows them. A list beside that text would take twice its memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import overload


class LinesOfText(Sequence[str]):
    """Equal to the list `split(text)`, which is made anew at each use."""

    __slots__ = ("_count", "_split", "_text")

    def __init__(self, text: str, split: Callable[[str], Sequence[str]], count: int | None = None) -> None:
        self._text, self._split, self._count = text, split, count

    def __len__(self) -> int:
        if self._count is None:
            self._count = len(self._split(self._text))
        return self._count

    def __iter__(self) -> Iterator[str]:
        lines = self._split(self._text)
        self._count = len(lines)
        return iter(lines)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> str | Sequence[str]:
        return self._split(self._text)[at]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, LinesOfText) and (self._text, self._split) == (other._text, other._split):
            return True
        return isinstance(other, LinesOfText | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
