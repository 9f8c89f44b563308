"""Puts OpenCode 2's messages into version 1's form, so that one reader serves both.

Version 1's `/api/session` routes write an early variant of the same messages.
"""

import math
from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, Struct, field, json

from inrun.hosts import fields
from inrun.hosts.decoding import Dollars, decode_json
from inrun.hosts.opencode.stored import (
    ABORTED,
    TOOLS_KEPT_IN_A_SKIM,
    Message,
    MessageInfo,
    Part,
    SessionInfo,
    SignedCount,
    StoredSession,
    Time,
    Times,
    Tokens,
)

_NULL = Raw(b"null")


class _Tokens(Tokens, frozen=True):
    """Counts under other names are an error, and not zero."""

    input: SignedCount
    output: SignedCount


class _Model(Struct, frozen=True):
    id: str = ""
    provider: str = field(default="", name="providerID")


class _Item(Struct, gc=False):
    """`state` is most of a session's bytes, and is decoded only when it is wanted."""

    type: str
    id: str = ""
    name: str = ""
    text: str = ""
    time: Times | None = None
    state: Raw = _NULL


class _Row(Struct):
    time: Times
    text: str = ""
    files: Raw = _NULL
    skills: list[Any] = []
    name: str = ""
    content: list[_Item] = []
    model: _Model | None = None
    tokens: _Tokens | None = None
    usage: Any = None
    error: Any = None
    status: str = "completed"
    reason: str = ""
    summary: str = ""
    outcome: str = ""


class _OtherRow(Struct):
    type: str = ""
    id: str = ""
    tokens: Any = None
    usage: Any = None
    cost: Any = None
    previous: Any = None


class _Location(Struct):
    directory: str


class _InfoTimes(Struct):
    created: Time
    updated: Time = 0


class SessionRecord(Struct):
    """As an export has it. `cost` includes titles and reverted steps, which no row holds."""

    id: str
    location: _Location
    time: _InfoTimes
    title: str | None = None
    version: str = ""
    parent: str | None = field(default=None, name="parentID")
    cost: Dollars | None = None
    fork: Any = None
    revert: Any = None
    project: Any = field(default=None, name="projectID")

    @property
    def info(self) -> SessionInfo:
        directory, times = self.location.directory, Times(self.time.created)
        return SessionInfo(
            self.id, directory, self.title or "", self.version, self.parent, times, self.project
        )


class _Export(Struct):
    """What `opencode session export` prints."""

    info: SessionRecord
    messages: list[Raw]


_EXPORT, _ROW, _OTHER_ROW = json.Decoder(_Export), json.Decoder(_Row), json.Decoder(_OtherRow)
_ANY = json.Decoder()
_PROMPTS = ("user", "synthetic", "system", "skill")


def decode_export(data: bytes) -> StoredSession:
    export = decode_json(_EXPORT, data)
    stored = StoredSession(export.info.info, [])
    rows = RowReader(stored)
    for message in map(bytes, export.messages):
        head = decode_json(_OTHER_ROW, message)
        rows.add(head.id, head.type, message)
    rows.finish(export.info)
    return stored


class RowReader:
    """Adds rows, in their order, to a session's messages."""

    def __init__(self, stored: StoredSession, *, with_calls: bool = True) -> None:
        self._stored, self._with_calls = stored, with_calls
        self._model = _Model()

    def add(self, row_id: str, kind: str, data: bytes, place: object = None) -> None:
        """Raises DecodeError for a damaged row."""
        if kind not in (*_PROMPTS, "assistant", "compaction", "idle"):
            self._add_other(kind, decode_json(_OTHER_ROW, data))
            return
        row = decode_json(_ROW, data)
        if (row.usage and not row.tokens) or (row.tokens and kind not in ("assistant", "compaction")):
            self._stored.unknown.add(kind)
        if kind in _PROMPTS:
            messages = [Message(MessageInfo("user", row.time, row_id), self._said(row_id, kind, row))]
        elif kind == "assistant":
            parts = [self._part(f"{row_id}-{index}", item) for index, item in enumerate(row.content)]
            messages = [Message(self._answer(row_id, row), parts)]
        elif kind == "compaction":
            messages = self._compaction(row_id, row)
        else:
            error = (
                {"type": "aborted", "message": "Interrupted"} if row.outcome == "interrupted" else row.error
            )
            messages = [Message(MessageInfo("idle", row.time, row_id, error=_error(error)))] if error else []
        for message in messages:
            message.place = place
        self._stored.messages += messages

    def finish(self, record: SessionRecord) -> None:
        """Takes what the session's own record says."""
        stored = self._stored
        has_copies = any(message.info.time.created < stored.info.time.created for message in stored.messages)
        # A fork that version 1 made is not marked as one, and its total includes what it copied.
        stored.host_cost = None if has_copies and not record.fork else record.cost
        # The rows of a revert stay until the next prompt.
        if first := fields.string(record.revert, "messageID"):
            stored.reverted = first, record.time.updated

    def _add_other(self, kind: str, row: _OtherRow) -> None:
        if row.tokens or row.usage or row.cost:
            self._stored.unknown.add(kind)
        elif kind == "location-switched":
            self._stored.has_moved = True
            directory = fields.string(fields.field(row.previous, "location"), "directory")
            for message in self._stored.messages:
                message.directory = message.directory or directory

    def _said(self, row_id: str, kind: str, row: _Row) -> list[Part]:
        parts = [
            Part(
                "text", text=fields.string(skill, "text"), synthetic=True, skill=fields.string(skill, "name")
            )
            for skill in row.skills
        ]
        parts.append(Part("text", row_id, row.text, synthetic=kind != "user", skill=row.name))
        files = decode_json(_ANY, bytes(row.files)) if self._with_calls else None
        for index, file in enumerate(files if isinstance(files, list) else ()):
            parts.append(Part("attachment", f"{row_id}-{index}", state=_attached(file)))
        return parts

    def _answer(self, row_id: str, row: _Row) -> MessageInfo:
        # A compaction that failed names no model.
        model = self._model = row.model or self._model
        tokens, error = row.tokens or Tokens(), _error(row.error)
        return MessageInfo(
            "assistant", row.time, row_id, model.provider, model.id, tokens, error=error, v2=True
        )

    def _compaction(self, row_id: str, row: _Row) -> list[Message]:
        at = row.time.created
        asked = Message(MessageInfo("user", row.time), [Part("compaction", auto=row.reason != "manual")])
        row.time = Times(at, 0 if row.status == "running" else at)
        answer = Message(self._answer(row_id, row), [Part("text", text=row.summary)])
        answer.info.summary = True
        return [asked, answer]

    def _part(self, part_id: str, item: _Item) -> Part:
        part = Part(item.type, part_id, item.text, tool=item.name, call=item.id)
        if item.type == "tool" and (self._with_calls or item.name in TOOLS_KEPT_IN_A_SKIM):
            part.state = _state(decode_json(_ANY, bytes(item.state)), item.time)
        return part


def name_subagents(stored: StoredSession, children: Iterable[SessionInfo]) -> None:
    """Version 2 stores a subagent's id only when its call ends. Until then, its title and time tell."""
    parts = [part for message in stored.messages if message.info.v2 for part in message.parts]
    states = [part.state for part in parts if part.type == "tool" and part.tool == "subagent"]
    if not states:
        return
    named = {fields.string(fields.field(state, "metadata"), "sessionID") for state in states}
    free = [child for child in children if child.id not in named]
    for state in states:
        if fields.string(fields.field(state, "metadata"), "sessionID") or not state["time"]:
            continue
        start, end = state["time"]["start"], state["time"]["end"] or math.inf
        title = fields.string(state["input"], "description")
        child = next((c for c in free if c.title == title and start <= c.time.created <= end), None)
        if child:
            free.remove(child)
        state["metadata"] = {"sessionID": child.id if child else fields.string(state["input"], "sessionID")}


def _state(state: Any, time: Times | None) -> dict[str, Any]:
    status, early_result = fields.string(state, "status"), fields.field(state, "structured")
    blocks = fields.items(state, "content")
    text = "\n".join(
        fields.string(block, "text") for block in blocks if fields.field(block, "type") == "text"
    )
    if early_result and not blocks:
        with suppress(RecursionError):
            text = json.encode(early_result).decode()
    error = fields.string(fields.field(state, "error"), "message")
    return {
        "status": status,
        "input": fields.field(state, "input"),
        **({"error": error} if status == "error" else {"output": text}),
        "metadata": fields.field(state, "metadata") or early_result,
        "time": {"start": time.created, "end": time.completed or None} if time else None,
    }


def _attached(file: Any) -> dict[str, Any]:
    """The state of a read, with the text that the model got."""
    uri = fields.string(fields.field(file, "source"), "uri") or fields.string(file, "uri")
    path = unquote(uri.removeprefix("file://").partition("?")[0]) if uri.startswith("file://") else ""
    output = f"Attached file: {fields.string(file, 'name')}"
    if fields.string(file, "mime").startswith("text/"):
        with suppress(ValueError):
            output += "\n\n" + b64decode(fields.string(file, "data")).decode(errors="replace")
    return {"status": "completed", "input": {"filePath": path}, "output": output}


def _error(error: Any) -> dict[str, Any] | None:
    if not error:
        return None
    kind = fields.string(error, "type")
    return {"name": ABORTED if kind == "aborted" else kind, "data": error}
