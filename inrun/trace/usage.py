"""The tokens of a request, by the way that they are billed."""

from msgspec import Struct, structs

# Code tokenizes more densely than this, so savings made from it err low.
CHARS_PER_TOKEN = 4


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """`input` leaves out the cached part. `cache_write_1h` is a part of `cache_write`.

    `reasoning` is billed as output and is not in `output`; it is zero where the host counts it there.
    """

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    reasoning: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(int.__add__, structs.astuple(self), structs.astuple(other)))

    def __or__(self, other: "Usage") -> "Usage":
        """The larger of each count. A host repeats a request's usage as it grows."""
        return Usage(*map(max, structs.astuple(self), structs.astuple(other)))


class Charges(Struct, frozen=True, omit_defaults=True):
    """What a request was billed for beyond the standard price of its tokens.

    `mode` is a speed or a service tier, such as "fast" or "batch".
    """

    mode: str = ""
    us_only: bool = False
    web_searches: int = 0
