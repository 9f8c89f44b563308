"""The JSON that either version of OpenCode exports for a session."""

from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, ValidationError, json

from inrun.errors import InrunError
from inrun.hosts.decoding import decode_json
from inrun.hosts.opencode.stored import StoredSession
from inrun.hosts.opencode.stored_v2 import decode_export
from inrun.limits import EXPORT_BYTES, UnfitFileError, read_within

_HEAD_BYTES = 4096
_PLAUSIBLE_MILLISECONDS = range(10**11, 10**13)


class _InfoHead(Struct):
    location: Any = None


class _ExportHead(Struct):
    """Only version 2's exports have a `location`."""

    info: _InfoHead


_EXPORT, _EXPORT_HEAD = json.Decoder(StoredSession), json.Decoder(_ExportHead)


def looks_like_export(path: Path) -> bool:
    """Tells one from the other JSON files of a folder, without reading them."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return sum(mark in head for mark in (b'"info"', b'"ses_', b'"messages"')) >= 2


def read_export(path: Path) -> StoredSession:
    try:
        stored = _decode_export(read_within(path, EXPORT_BYTES))
    except UnfitFileError as error:
        raise InrunError(f"{error}. Give OpenCode's database instead.") from error
    except DecodeError as error:
        raise InrunError(f"{path} is not an OpenCode export in a form that inrun knows: {error}") from error
    for message in stored.messages:
        if int(created := message.info.time.created) not in _PLAUSIBLE_MILLISECONDS:
            raise InrunError(f"{path} has the time {created:.0f}. OpenCode exports milliseconds since 1970.")
    return stored


def _decode_export(data: bytes) -> StoredSession:
    try:
        return decode_json(_EXPORT, data)
    except ValidationError:
        if decode_json(_EXPORT_HEAD, data).info.location is None:
            raise
    return decode_export(data)
