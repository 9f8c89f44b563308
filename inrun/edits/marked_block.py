"""A block between two comment lines in a text file."""

import re

from inrun.edits.patch import BasePatch, Keys, Patched
from inrun.errors import InrunError


class MarkedBlock(BasePatch, frozen=True, tag="block"):
    """`body` at the end of the file; a new version takes the place of the old one.

    `comment` is what goes before and after a marker: `("<!-- ", " -->")` for Markdown.
    """

    name: str
    body: str
    comment: tuple[str, str] = ("# ", "")

    def __post_init__(self) -> None:
        if any(marker in self.body for marker in self._markers):
            raise ValueError("the body holds one of the block's own markers")

    @property
    def slot(self) -> Keys:
        return (self.name,)

    def put(self, text: str, earlier: BasePatch | None) -> Patched:
        newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        block = self._block.replace("\n", newline)
        span = self._locate(text)
        if span is None:
            # The same one line ending makes a blank line, or ends an unfinished last line.
            return Patched(text + (newline if text else "") + block + newline)
        if self._is_intact(text[span]):
            return Patched(text)
        return Patched(text[: span.start] + block + text[span.stop :], text[span])

    def take_back(self, text: str, replaced: str | None) -> str | None:
        span = self._locate(text)
        if span is None:
            return text
        if not self._is_intact(text[span]):
            return None
        before, after = text[: span.start], text[span.stop :]
        if replaced is not None:
            return before + replaced + after
        after = after.removeprefix("\r").removeprefix("\n")
        shorter = before.removesuffix("\r\n" if "\r\n" in text[span] else "\n")
        would_join_lines = after and shorter and not shorter.endswith("\n")
        return (before if would_join_lines else shorter) + after

    def as_in(self, text: str) -> "MarkedBlock | None":
        """The block of this name with the body that it has in `text`, if it is there."""
        span = self._locate(text)
        if span is None:
            return None
        lines = text[span].replace("\r\n", "\n").split("\n")
        return MarkedBlock(self.path, self.name, "\n".join(lines[1:-1]), self.comment)

    @property
    def _markers(self) -> tuple[str, str]:
        opening, closing = self.comment
        return f"{opening}>>> inrun {self.name} >>>{closing}", f"{opening}<<< inrun {self.name} <<<{closing}"

    @property
    def _block(self) -> str:
        begin, end = self._markers
        return "\n".join([begin, self.body.replace("\r\n", "\n").rstrip("\n"), end])

    def _is_intact(self, block: str) -> bool:
        return block.replace("\r\n", "\n") == self._block

    def _locate(self, text: str) -> slice | None:
        begins, ends = (
            list(re.finditer(rf"(?<![^\n\ufeff]){re.escape(marker)}(?![^\r\n])", text))
            for marker in self._markers
        )
        if not begins and not ends:
            return None
        if len(begins) == len(ends) == 1 and begins[0].start() < ends[0].start():
            return slice(begins[0].start(), ends[0].end())
        line = text.count("\n", 0, (begins or ends)[-1].start()) + 1
        raise InrunError(
            f"{self.path} has an unpaired or repeated inrun marker (line {line}), so it was left alone. "
            "Remove that block and its markers, then try again."
        )
