"""Events that are kept for long, in a sixth of the memory that they take as dictionaries."""

import zlib
from collections.abc import Iterator, Sequence
from typing import overload

from msgspec import json

from inrun.analysis.timeline.events import Event

# No header, and a window about the size of an event, since a larger one is slow to set up.
_WINDOW_BITS, _MEMORY_LEVEL = -11, 3
# What most events have in common. Only the size depends on it.
_USUAL = (
    b',"agent":"main","type":"request","model":"claude-","usage":{"input":0,"output":0,"cache_read":0,'
    b'"cache_write":0,"cache_write_1h":0,"reasoning":0},"context":0,"cost_usd":0.0,"text":"","side":false,'
    b'"inherited":false,"rebuild":null}{"seq":1,"id":"main:request:","at":1,"agent":"main","type":"call",'
    b'"tool":"","kind":"command","target":"","state":"ok","exit_code":null,"ended":1,"chars":1,"paths":[],'
    b'"result":"","child":null,"run_state":null,"is_test":false,"outcome":null,"failure":null,"fold":null}'
)
_EVENT = json.Decoder(Event)


def pack(event_as_json: bytes) -> bytes:
    packer = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=_USUAL)
    return packer.compress(event_as_json) + packer.flush()


def unpack(packed: bytes) -> Event:
    return _EVENT.decode(zlib.decompressobj(_WINDOW_BITS, _USUAL).decompress(packed))


class PackedEvents(Sequence[Event]):
    """Each look at an event unpacks it anew, so go through them once and keep few."""

    def __init__(self, packed: list[bytes]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[Event]:
        return map(unpack, self._packed)

    @overload
    def __getitem__(self, at: int) -> Event: ...
    @overload
    def __getitem__(self, at: slice) -> "PackedEvents": ...
    def __getitem__(self, at: int | slice) -> "Event | PackedEvents":
        return PackedEvents(self._packed[at]) if isinstance(at, slice) else unpack(self._packed[at])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
