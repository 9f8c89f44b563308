"""The history of OpenCode before it had a database: a JSON file for each session, message and part."""

from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, json

from inrun.hosts.decoding import decode_json
from inrun.hosts.opencode.stored import Message, MessageInfo, Part, SessionInfo, StoredSession
from inrun.hosts.sources import Stamp
from inrun.limits import RECORD_BYTES, read_within

T = TypeVar("T")

# It holds a folder for each session.
MESSAGES = "storage/message"
_SESSION, _MESSAGE, _PART = json.Decoder(SessionInfo), json.Decoder(MessageInfo), json.Decoder(Part)
_USUAL_MESSAGE_BYTES = 10_000


def stamp_of(folder: Path) -> Stamp:
    """Names sort by time, and only the newest message still changes."""
    names = [file.name for file in folder.iterdir()]
    changed = max(path.stat().st_mtime_ns for path in (folder, folder / max(names, default="")))
    return Stamp(len(names) * _USUAL_MESSAGE_BYTES, changed)


def read_folder(folder: Path) -> StoredSession:
    storage, stored = folder.parents[1], StoredSession(SessionInfo(folder.name), [])
    for file in storage.glob(f"session/*/{escape(folder.name)}.json"):
        with suppress(OSError, DecodeError):  # Its messages count without it.
            stored.info = decode_json(_SESSION, read_within(file))
    for name, info in _each_in(folder, _MESSAGE, stored):
        info.id = name
        parts = [part for _, part in _each_in(storage / "part" / name, _PART, stored)]
        stored.messages.append(Message(info, parts))
    stored.messages.sort(key=lambda message: message.info.time.created)
    return stored


def _each_in(folder: Path, decoder: "json.Decoder[T]", stored: StoredSession) -> Iterator[tuple[str, T]]:
    for file in sorted(folder.glob("*.json")):
        try:
            yield file.stem, decode_json(decoder, read_within(file, RECORD_BYTES))
        except (OSError, DecodeError):
            stored.bad_rows += 1
