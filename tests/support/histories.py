"""Writes history files as the hosts do."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count, pairwise
from pathlib import Path

from inrun.history import Totals, catalog
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.requests import LiveSession
from inrun.trace import Carried, SentRequest, Usage

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
DAY = 86_400
SONNET = "claude-sonnet-4-5"
_uuids = count()


def listed(path=None, filters=None, tell=lambda _: None):
    return catalog(Folders.of_user(), path, filters, tell)


def totals(path=None, filters=None):
    return Totals.of([request for entry in listed(path, filters) for request in entry.requests])


def record_a_saving(*models):
    """A request to each, which a fold has spared 100,000 tokens."""
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        for model in models:
            carried = Carried(folded=400_000, observed_folded=400_000)
            request = SentRequest(model, NOON, "", "anthropic", model, Usage(input=100), carried)
            store.requests.add(LiveSession("s", "claude-code", "/p/shop"), request)


def session_id(start):
    return f"{start:0<8}-0000-4000-8000-000000000000"


def record(kind, at=0, **fields):
    """`at` is in seconds after NOON."""
    timestamp = datetime.fromtimestamp(NOON + at, UTC).isoformat().replace("+00:00", "Z")
    return {"type": kind, "uuid": f"u{next(_uuids)}", "timestamp": timestamp, "cwd": "/p/shop", **fields}


def user(content="Fix it", at=0, **fields):
    return record("user", at, message={"role": "user", "content": content}, **fields)


def answer(message_id, at=1, *, output=10, model=SONNET, content=(), usage=None, **fields):
    usage = {"input_tokens": 100, "output_tokens": output, **(usage or {})}
    message = {"id": message_id, "model": model, "content": list(content), "usage": usage}
    return record("assistant", at, message=message, **fields)


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def transcript(start, *records, agent=None, folder=None):
    """In Claude Code's own folder, unless another is given."""
    folder = folder or Path.home() / ".claude/projects/-p-shop"
    name = f"{session_id(start)}/subagents/agent-{agent}" if agent else session_id(start)
    path = folder / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    marks = {"sessionId": session_id(start), **({"isSidechain": True, "agentId": agent} if agent else {})}
    path.write_text(lines(*(each | marks for each in records)))
    return path


def tool_session(start, at, used=(), offered=(), folder=None):
    """Three requests, `at` seconds after the epoch. It calls `used`, and lists `offered` as deferred."""
    at -= NOON
    calls = [{"type": "tool_use", "id": f"{start}-{name}", "name": name, "input": {}} for name in used]
    results = [{"type": "tool_result", "tool_use_id": call["id"], "content": "ok"} for call in calls]
    written, read = ({f"cache_{how}_input_tokens": 20_000} for how in ("creation", "read"))
    records = [
        user(at=at),
        record("attachment", at, attachment={"type": "deferred_tools_delta", "addedNames": list(offered)}),
        answer(f"{start}-1", at + 1, content=calls, usage=written),
        user(results or "Go on", at + 2),
        answer(f"{start}-2", at + 3, usage=read),
        user("Go on", at + 4),
        answer(f"{start}-3", at + 5, usage=read),
    ]
    for before, each in pairwise(records):
        each["parentUuid"] = before["uuid"]
    return transcript(start, *records, folder=folder)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def _milliseconds(at):
    return int((NOON + at) * 1000)


def opencode_prompt(text="Fix it", at=0):
    info = {"role": "user", "time": {"created": _milliseconds(at)}}
    return {"info": info, "parts": [{"type": "text", "text": text}]}


def opencode_answer(at=1, *, output=10, parts=(), **fields):
    info = {
        "role": "assistant",
        "time": {"created": _milliseconds(at), "completed": _milliseconds(at + 0.5)},
        "providerID": "anthropic",
        "modelID": SONNET,
        "tokens": {"input": 100, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}},
    }
    return {"info": info | fields, "parts": list(parts)}


def opencode_session(name, *messages, at=0, parent=None):
    info = {"id": name, "directory": "/p/shop", "time": {"created": _milliseconds(at)}, "parentID": parent}
    return {"info": info, "messages": list(messages)}


def export(folder, session):
    path = folder / f"{session['info']['id']}.json"
    path.write_text(json.dumps(session, indent=2))
    return path


def exports(folder, *sessions):
    for session in sessions:
        export(folder, session)
    return folder


def opencode_database(*sessions):
    """OpenCode's own, holding these sessions and no others."""
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session (id, parent_id, directory, title, version, time_created)")
        db.execute("CREATE TABLE message (id, session_id, time_created, time_updated, data)")
        db.execute("CREATE TABLE part (id, message_id, session_id, data)")
        for session in sessions:
            _insert(db, session["info"], session["messages"])
    return path


def _insert(db, info, messages):
    row = info["id"], info["parentID"], info["directory"], info["time"]["created"]
    db.execute("INSERT INTO session VALUES (?, ?, ?, '', '', ?)", row)
    for number, message in enumerate(messages):
        name, time = f"{info['id']}-{number:03}", message["info"]["time"]
        row = name, info["id"], time["created"], max(time.values()), _compact(message["info"])
        db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
        for index, part in enumerate(message["parts"]):
            db.execute(
                "INSERT INTO part VALUES (?, ?, ?, ?)", (f"{name}-{index}", name, info["id"], _compact(part))
            )


def _compact(value):
    return json.dumps(value, separators=(",", ":"))
