"""JSON as hosts write it."""

import re
from typing import Annotated, TypeVar

from msgspec import DecodeError, Meta, json

from inrun.limits import TOKENS

T = TypeVar("T")
TokenCount = Annotated[int, Meta(ge=0, le=TOKENS)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

_BOM = b"\xef\xbb\xbf"
# Any escape, so that an escaped backslash is passed over. Group 1 is half a surrogate pair.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)


def decode_json(decoder: "json.Decoder[T]", data: bytes) -> T:
    """Raises only DecodeError. Half an emoji, left where a host cut its text, becomes U+FFFD."""
    data = data.removeprefix(_BOM)
    try:
        try:
            return decoder.decode(data)
        except DecodeError:
            if b"\\ud" not in data:
                raise
            return decoder.decode(_ESCAPE.sub(lambda found: b"\\ufffd" if found[1] else found[0], data))
    except (UnicodeDecodeError, RecursionError) as error:
        raise DecodeError(str(error)) from error
