"""Writes history as OpenCode 2 does. A session is in the form of its export."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from tests.support.histories import NOON, SONNET

_TABLES = (
    "session_v2 (id PRIMARY KEY, parent_id, fork_session_id, directory, title, version, cost, revert,"
    " time_created, time_updated)",
    "session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data,"
    " UNIQUE (session_id, seq))",
    "session_part (message_id, session_id, ordinal, type, data)",
    "event_sequence (aggregate_id PRIMARY KEY, seq)",
)
_calls = count()


def _milliseconds(at):
    return int((NOON + at) * 1000)


def row(kind, at=0, **fields):
    return {"type": kind, "time": {"created": _milliseconds(at)}, **fields}


def prompt(text="Fix it", at=0, **fields):
    return row("user", at, text=text, **fields)


def tokens(output=10):
    return {"input": 100, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}}


def answer(at=1, *content, output=10, **fields):
    time = {"created": _milliseconds(at), "completed": _milliseconds(at + 0.5)}
    model = {"providerID": "anthropic", "id": SONNET}
    return row("assistant", at, time=time, model=model, content=content, tokens=tokens(output)) | fields


def tool(name, arguments, *texts, **metadata):
    content = [{"type": "text", "text": text} for text in texts]
    state = {"status": "completed", "input": arguments, "content": content, "metadata": metadata}
    return {"type": "tool", "id": f"call{next(_calls)}", "name": name, "state": state}


def session(name, *messages, at=0, **fields):
    time = {"created": _milliseconds(at), "updated": _milliseconds(at)}
    info = {"id": name, "location": {"directory": "/p/shop"}, "time": time, "cost": 0, **fields}
    return {"info": info, "messages": [{"id": f"{name}-v2-{n}", **each} for n, each in enumerate(messages)]}


def database(*sessions):
    """Replaces version 2's tables in OpenCode's own database, and leaves those of version 1."""
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        for table in _TABLES:
            db.execute(f"DROP TABLE IF EXISTS {table.split()[0]}")
            db.execute(f"CREATE TABLE {table}")
        for each in sessions:
            _insert(db, each["info"], each["messages"])
    return path


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement, values)


def _insert(db, info, messages):
    family = info["id"], info.get("parentID"), info.get("fork", {}).get("sessionID")
    revert = json.dumps(info["revert"]) if "revert" in info else None
    about = info["location"]["directory"], info.get("title"), info["cost"]
    record = *family, *about, revert, *info["time"].values()
    db.execute("INSERT INTO session_v2 VALUES (?, ?, ?, ?, ?, '2.2.5', ?, ?, ?, ?)", record)
    db.execute("INSERT INTO event_sequence VALUES (?, ?)", (info["id"], len(messages)))
    for seq, message in enumerate(messages):
        data = {name: value for name, value in message.items() if name not in ("id", "type")}
        times = message["time"]["created"], max(message["time"].values())
        values = message["id"], info["id"], message["type"], seq, *times, json.dumps(data)
        db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", values)
