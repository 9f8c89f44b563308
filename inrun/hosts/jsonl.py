"""Reads a file of lines that another program is still writing."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash
from msgspec import Struct

from inrun.limits import RECORD_BYTES, open_regular

_BYTES_COMPARED = 1024
_BATCH_BYTES = 1 << 18
# Stands for a line past the limit. It is not JSON, so readers take it for a damaged line.
OVERLONG = b"overlong\n"


class RewrittenError(Exception):
    """What was read before is no longer what the file holds."""


class Bookmark(Struct, frozen=True):
    """How far a file was read, with a hash of the bytes just before that."""

    offset: int = 0
    before: int = 0
    in_overlong_line: bool = False


class GrowingFile:
    def __init__(self, path: Path, bookmark: Bookmark | None = None) -> None:
        self.path = path
        self.bookmark = bookmark or Bookmark()
        self.unread = 0
        # After the bookmark, and known to hold no line end.
        self._torn_bytes = 0

    def read_lines(self, about_bytes: int) -> list[bytes]:
        """The whole lines that end within the next bytes. There may be none, though more is `unread`."""
        try:
            with self._opened() as file:
                return self._next_lines(file, about_bytes)
        except FileNotFoundError:
            if self.bookmark.offset:
                raise RewrittenError from None
            return []

    def seems_read(self) -> bool:
        """By its size alone, which is cheap enough to poll."""
        try:
            return self.path.stat().st_size == self.bookmark.offset
        except OSError:
            return False

    def read_to_end(self) -> Iterator[list[bytes]]:
        """In batches. A torn last line comes too, and the bookmark stays before it."""
        with self._opened() as file:
            yield self._next_lines(file, _BATCH_BYTES)
            while self.unread:
                yield self._next_lines(file, _BATCH_BYTES)
            if self._torn_bytes:
                yield [os.pread(file, self._torn_bytes, self.bookmark.offset)]

    @contextmanager
    def _opened(self) -> Iterator[int]:
        with open_regular(self.path) as file:
            offset = self.bookmark.offset
            if offset and _hash_before(file.fileno(), offset) != self.bookmark.before:
                raise RewrittenError
            yield file.fileno()

    def _next_lines(self, file: int, about_bytes: int) -> list[bytes]:
        start, size = self.bookmark.offset, os.fstat(file).st_size
        if size < start + self._torn_bytes:
            self._torn_bytes = 0  # The writer has taken it back.
        at = start + self._torn_bytes
        block = os.pread(file, about_bytes, at)
        self.unread = max(0, size - at - len(block)) if block else 0
        first_end = block.find(b"\n") + 1
        is_overlong = self._torn_bytes + (first_end or len(block)) > RECORD_BYTES
        was_overlong = self.bookmark.in_overlong_line
        if not first_end and not is_overlong and not was_overlong:
            self._torn_bytes += len(block)
            return []
        lines = io.BytesIO(block).readlines()
        torn_bytes = len(lines.pop()) if first_end and not block.endswith(b"\n") else 0
        if was_overlong or is_overlong:
            lines[:1] = [] if was_overlong else [OVERLONG]
        elif self._torn_bytes:
            lines[:1] = io.BytesIO(os.pread(file, self._torn_bytes + first_end, start)).readlines()
        end, self._torn_bytes = at + len(block) - torn_bytes, torn_bytes
        self.bookmark = Bookmark(end, _hash_before(file, end), in_overlong_line=not first_end)
        return lines


class Growth:
    """Follows a file for a reader that keeps what it has read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: tuple[int, int, int] | None = None
        # Set by a reader that has taken what it cannot go on from, such as a line without its end.
        self.is_final = False

    def has_news(self) -> bool:
        """Since the last call. Raises RewrittenError if the file has changed in any way but by growing."""
        status = self._path.stat()
        seen, self._seen = self._seen, (status.st_ino, status.st_size, status.st_mtime_ns)
        if seen == self._seen:
            return False
        if seen and (self.is_final or seen[0] != status.st_ino or seen[1] >= status.st_size):
            raise RewrittenError
        return True


def _hash_before(file: int, offset: int) -> int:
    length = min(offset, _BYTES_COMPARED)
    return xxhash.xxh3_64_intdigest(os.pread(file, length, offset - length))
