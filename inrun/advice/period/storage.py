"""Where a period's report keeps what took long to work out."""

from typing import TypeVar

import xxhash
from msgspec import msgpack

from inrun.history.kept import Kept

T = TypeVar("T")

# A released step never changes: a new format is one more step.
_STEPS = ("CREATE TABLE results (session BLOB PRIMARY KEY, stamp BLOB NOT NULL, result BLOB NOT NULL)",)


def kept(kind: type[T]) -> Kept[T]:
    return Kept("results", _STEPS, msgpack.Decoder(kind))


def stamp_of(*inputs: object) -> bytes:
    return xxhash.xxh3_128_digest(ascii(inputs).encode())
