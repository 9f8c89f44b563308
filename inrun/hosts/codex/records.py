"""The lines of a rollout, plain or compressed. Each is `{timestamp, type, payload}`."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError, Raw, Struct, defstruct, json

from inrun.hosts.decoding import decode_json
from inrun.hosts.fields import field, string
from inrun.hosts.jsonl import OVERLONG, Bookmark, GrowingFile
from inrun.limits import RECORD_BYTES, YEARS, UnfitFileError, open_regular

T = TypeVar("T")

_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "tool_search_call"})
_FROM_THE_MODEL = _CALLS | {"reasoning", "web_search_call"}


class _Item(Struct, gc=False):
    type: Any = None


class _Head(Struct, gc=False):
    """What tells payloads apart. The decoder passes over the rest, which is nearly all of a file."""

    type: str = ""
    role: Any = None
    name: Any = None
    namespace: Any = None
    call_id: Any = None
    item: _Item | None = None
    usage: Any = None


class _Line(Struct, gc=False):
    type: str
    payload: _Head
    timestamp: datetime | None = None


class _Metadata(Struct):
    fallback_token_limit_override: int | None = None


class _Annotated(Struct):
    metadata: _Metadata | None = None


class Record(Struct, gc=False):
    """`kind` is the type of the line, or of its payload, or of the item that it completes."""

    kind: str
    at: float
    head: _Head
    text: bytes
    is_call: bool
    is_from_the_model: bool

    def payload(self, shape: type[T]) -> T:
        """Raises DecodeError."""
        payload: T = decode_json(_decoder_of(shape), self.text).payload
        return payload

    def fields(self) -> Any:
        """Of the payload, or of the item that it completes."""
        payload = self.payload(dict)
        return payload["item"] if self.head.type == "item_completed" and self.head.item else payload

    @property
    def token_limit(self) -> int | None:
        """To which an output is cut in each request, if the line tells."""
        metadata: _Metadata | None = decode_json(_ANNOTATED, self.text).metadata
        return metadata.fallback_token_limit_override if metadata else None


class Meta(Struct):
    """A `session_meta`. The first is the file's own."""

    id: str
    cwd: str = ""
    cli_version: str = ""
    originator: str = ""
    model_provider: str | None = None
    source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_base: Any = None
    git: Any = None

    @property
    def parent(self) -> str | None:
        """Of a subagent."""
        spawn = field(field(self.source, "subagent"), "thread_spawn")
        return self.parent_thread_id or string(spawn, "parent_thread_id") or None

    @property
    def repository_id(self) -> str:
        """From the remote's address, by SSH or HTTPS alike. A password in the address is left out."""
        address = string(self.git, "repository_url").partition("?")[0].rpartition("://")[2].rpartition("@")[2]
        return address.replace(":", "/").rstrip("/").removesuffix(".git")


_LINE, _ANNOTATED, _RAW = json.Decoder(_Line), json.Decoder(_Annotated), json.Decoder(Raw)


_decoder_of: Any = cache(lambda shape: json.Decoder(defstruct("Line", [("payload", shape)])))


class Rollout:
    def __init__(self, path: Path, bookmark: Bookmark | None = None) -> None:
        self._path = path
        self._growing = None if path.suffix == ".zst" else GrowingFile(path, bookmark)
        self.at = 0.0
        self.bad_lines = 0
        self.took_a_torn_line = False

    @property
    def bookmark(self) -> Bookmark | None:
        return self._growing.bookmark if self._growing else None

    def read(self, take: Callable[[Record], None], since: float = 0) -> None:
        """A line that cannot be decoded, here or by `take`, is counted. One without a time gets the last."""
        self.at = since
        for line in self._lines():
            try:
                for record in self._records_in(line):
                    self.took_a_torn_line = not line.endswith(b"\n")
                    take(record)
            except (DecodeError, RecursionError):
                # The host may still be writing a last line that has no end.
                self.bad_lines += bool(line.strip()) and (line.endswith(b"\n") or not self._growing)

    def meta(self) -> Meta | None:
        with suppress(DecodeError, OSError):
            return self._records_in(next(self._lines(), b""))[0].payload(Meta)
        return None

    def _lines(self) -> Iterator[bytes]:
        return chain.from_iterable(self._growing.read_to_end()) if self._growing else _unpacked(self._path)

    def _records_in(self, line: bytes) -> list[Record]:
        try:
            return [self._record(line)]
        except DecodeError:
            # The host has been seen to leave out a newline.
            if b"}{" not in line:
                raise
            return [self._record(bytes(each)) for each in _RAW.decode_lines(line)]

    def _record(self, text: bytes) -> Record:
        line = decode_json(_LINE, text)
        if line.timestamp:
            if line.timestamp.year not in YEARS:
                raise DecodeError("The time is out of range")
            self.at = line.timestamp.timestamp()
        head = line.payload
        kind = head.type if line.type in ("response_item", "event_msg") else line.type
        if kind == "item_completed" and head.item:
            kind = str(head.item.type)
        elif kind == "agent_message" and line.type == "event_msg":
            kind = "AgentMessage"  # A copy of an answer. The response item of this name is another agent's.
        is_from_the_model = kind in _FROM_THE_MODEL or head.role == "assistant"
        return Record(kind, self.at, head, text, kind in _CALLS, is_from_the_model)


def _unpacked(path: Path) -> Iterator[bytes]:
    import zstandard

    with open_regular(path) as file:
        unpacking: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        lines, is_whole = io.BufferedReader(unpacking), True
        try:
            while line := lines.readline(RECORD_BYTES):
                was_whole, is_whole = is_whole, len(line) < RECORD_BYTES or line.endswith(b"\n")
                if was_whole:
                    yield line if is_whole else OVERLONG
        except zstandard.ZstdError as error:
            raise UnfitFileError(path, f"cannot be decompressed ({error})") from error


def _meta_of(path: Path) -> Meta | None:
    """Remembered, since a watched session looks for new subagents several times a second."""
    with suppress(OSError, LookupError):
        return _remembered_meta(path, path.stat().st_ino)
    return None


@lru_cache(maxsize=4096)
def _remembered_meta(path: Path, _identity: int) -> Meta:
    if not (meta := Rollout(path).meta()):
        raise LookupError  # Which is not remembered: its first line may be yet to come.
    return meta


def subagent_files(path: Path) -> list[Path]:
    """At any depth. They lie beside it, or in the folders of later days."""
    if not (meta := _meta_of(path)):
        return []
    top = next((folder for folder in path.parents[:4] if folder.name == "sessions"), None)
    files = top.glob("*/*/*/rollout-*") if top else path.parent.glob("*.jsonl*")
    # Names sort by time, and a subagent starts after its parent.
    later = sorted((file for file in files if file.name > path.name), key=lambda file: file.name)
    family, found = {meta.id}, []
    for file in later:
        if (other := _meta_of(file)) and other.parent in family:
            family.add(other.id)
            found.append(file)
    return found


def text_of(content: Any) -> str:
    """Of a message or an output, which is text or a list of parts."""
    if isinstance(content, list):
        return "".join(string(part, "text") for part in content)
    return content if isinstance(content, str) else ""


def typed_in(record: Record) -> str:
    """Of a `user_message`, or a `UserMessage`."""
    fields = record.fields()
    return string(fields, "message") or text_of(field(fields, "content"))


def object_in(text: str) -> Any:
    """Arguments and some outputs are JSON inside a string. None if this is not."""
    with suppress(DecodeError, RecursionError):
        return json.decode(text) if text.startswith("{") else None
    return None


def agent_started_by(record: Record) -> tuple[str, str]:
    """The call's id and the subagent's. The second is empty if this record tells of no start."""
    fields = record.fields()
    if record.kind == "SubAgentActivity":
        is_start = string(fields, "kind") == "started"
        return string(fields, "id"), string(fields, "agent_thread_id") if is_start else ""
    return string(fields, "call_id"), string(object_in(text_of(field(fields, "output"))), "agent_id")
