"""Compares two readings of a long list without running Python code for each item."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count
from operator import is_not
from typing import TypeVar

T = TypeVar("T")


def differing(
    one: Iterable[T], other: Iterable[T], differ: Callable[[T, T], object] = is_not
) -> Iterator[int]:
    """The positions, up to the end of the shorter."""
    return compress(count(), map(differ, one, other))
