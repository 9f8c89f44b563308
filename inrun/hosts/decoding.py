"""JSON as hosts and other programs write it."""

import codecs
import re
from functools import cache
from typing import Annotated, Any, TypeVar

from msgspec import DecodeError, Meta, json

from inrun.limits import TOKENS

T = TypeVar("T")
TokenCount = Annotated[int, Meta(ge=0, le=TOKENS)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

_BOM = b"\xef\xbb\xbf"
# Any escape, so that an escaped backslash is passed over. Group 1 is half a surrogate pair.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_decoder: Any = cache(json.Decoder)


class TooDeepError(DecodeError):
    pass


def decode_json(decoder: "json.Decoder[T]", data: bytes) -> T:
    """Raises only DecodeError. Half an emoji, left where a host cut its text, becomes U+FFFD."""
    data = data.removeprefix(_BOM)
    try:
        try:
            return decoder.decode(data)
        except DecodeError:
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise DecodeError("The text is UTF-16, not UTF-8") from None
            if b"\\ud" not in data and b"\\uD" not in data:
                raise
            return decoder.decode(_ESCAPE.sub(lambda found: b"\\ufffd" if found[1] else found[0], data))
    except UnicodeDecodeError as error:
        raise DecodeError(f"The text is not UTF-8 ({error.reason})") from error
    except RecursionError as error:
        raise TooDeepError("The JSON is nested too deeply") from error


def decode_as(kind: type[T], data: bytes) -> T:
    """As `decode_json`."""
    decoder: json.Decoder[T] = _decoder(kind)
    return decode_json(decoder, data)
