"""Made-up sessions of any length, which grow in the forms that the hosts write.

A step is two events: a request, and its call with a result of about 1 KB. No two texts are the same.
Every tenth hundred of steps is a subagent's.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from bench.browser import post_events

Json = dict[str, Any]
Kind = Literal["read", "edit", "command", "delegate"]

_PROJECT, _MODEL = "/project", "claude-sonnet-4-5"
_KINDS: tuple[Kind, ...] = ("read", "command", "read", "edit", "read", "command", "read", "edit", "command")
_EVENTS_PER_POST = 5000
_ROW = "id TEXT PRIMARY KEY, time_created INTEGER, time_updated INTEGER"
_SESSION = f"{_ROW}, parent_id, fork_session_id, directory, title, version, cost, revert"
_OPENCODE_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS session ({_SESSION});
    CREATE TABLE IF NOT EXISTS message ({_ROW}, session_id TEXT, data TEXT);
    CREATE TABLE IF NOT EXISTS part ({_ROW}, session_id TEXT, message_id TEXT, data TEXT);
    CREATE INDEX IF NOT EXISTS messages ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS parts ON part (session_id);
    CREATE INDEX IF NOT EXISTS parts_of_messages ON part (message_id, id);"""
_OPENCODE_2_TABLES = f"""
    CREATE TABLE IF NOT EXISTS session_v2 ({_SESSION});
    CREATE TABLE IF NOT EXISTS session_message ({_ROW}, session_id TEXT, type, seq INTEGER, data TEXT);
    CREATE UNIQUE INDEX IF NOT EXISTS rows ON session_message (session_id, seq);"""


@dataclass(frozen=True)
class Step:
    """`agent` is empty for the main one. `child` is the subagent that it starts."""

    id: str
    at: float
    agent: str
    child: str
    kind: Kind
    target: str
    result: str
    exit_code: int
    context: int

    @property
    def call(self) -> str:
        return f"call_{self.id}"

    @property
    def stamp(self) -> str:
        return datetime.fromtimestamp(self.at, UTC).isoformat()


class LongSession:
    title: str

    def __init__(self, home: Path, address: str = "") -> None:
        self.home, self.address, self.id = home, address, str(uuid.uuid4())
        self._steps, self._started = 0, round(time.time()) - 100_000

    def grow(self, events: int) -> str:
        """By about so many. Gives the id of the last call."""
        numbers = range(self._steps, self._steps + events // 2)
        self._steps = numbers.stop
        self._write(map(self._step, numbers))
        return self._step(numbers[-1]).call

    def _write(self, steps: Iterable[Step]) -> None:
        raise NotImplementedError

    def _step(self, number: int) -> Step:
        helper, place = f"{self.id[:-6]}{number // 1000:06}", number % 1000
        kind = "delegate" if place == 399 else _KINDS[number % len(_KINDS)]
        target = f"{_PROJECT}/src/module_{number % 400}.py"
        result = "".join(
            f"{n}\t    value_{n} = name_{number}(argument, other_argument)\n" for n in range(1, 21)
        )
        fails = number % 90 == 8
        if kind == "command" and number % len(_KINDS) == 8:
            target = f"pytest tests/test_{number // 900}.py -q"
            result += "1 failed, 11 passed in 1.2s" if fails else "12 passed in 1.2s"
        elif kind == "command":
            target = f"grep -rn name_{number} src | head"
        agent, child = helper * (400 <= place < 500), helper * (kind == "delegate")
        name, at, context = f"{self.id[:8]}_{number:06}", self._started + number, 20_000 + 150 * place
        return Step(name, at, agent, child, kind, target, result, int(fails and not child), context)


class _Files(LongSession):
    def _write(self, steps: Iterable[Step]) -> None:
        for step in steps:
            path = self._path(step.agent)
            path.parent.mkdir(parents=True, exist_ok=True)
            lines = self._lines(step, is_first=not path.exists())
            with path.open("a") as file:
                file.write("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))

    def _path(self, agent: str) -> Path:
        raise NotImplementedError

    def _lines(self, step: Step, is_first: bool) -> Iterator[Json]:
        raise NotImplementedError


class Transcript(_Files):
    title = "Claude Code"

    def _path(self, agent: str) -> Path:
        name = f"{self.id}/subagents/agent-{agent}" if agent else self.id
        return self.home / f".claude/projects/long/{name}.jsonl"

    def _lines(self, step: Step, is_first: bool) -> Iterator[Json]:
        about = {"timestamp": step.stamp, "cwd": _PROJECT, "sessionId": self.id, "version": "2.1.358"}
        marks = {"isSidechain": True, "agentId": step.agent} if step.agent else {}
        tool, argument = {
            "read": ("Read", "file_path"),
            "edit": ("Edit", "file_path"),
            "command": ("Bash", "command"),
            "delegate": ("Agent", "description"),
        }[step.kind]
        usage = {"input_tokens": 3, "output_tokens": 50, "cache_read_input_tokens": step.context}
        use = {"type": "tool_use", "id": step.call, "name": tool, "input": {argument: step.target}}
        answer = {"id": f"msg_{step.id}", "model": _MODEL, "content": [use], "usage": usage}
        yield {"type": "assistant", "uuid": f"a{step.id}", "message": answer, **about, **marks}
        text = "Exit code 1\n" * step.exit_code + step.result
        result = {
            "type": "tool_result",
            "tool_use_id": step.call,
            "content": text,
            "is_error": step.exit_code > 0,
        }
        details = {"toolUseResult": {"agentId": step.child} if step.child else {"stdout": step.result}}
        yield {
            "type": "user",
            "uuid": f"u{step.id}",
            "message": {"content": [result]},
            **details,
            **about,
            **marks,
        }


class Rollout(_Files):
    title = "Codex"

    def _path(self, agent: str) -> Path:
        name = f"rollout-2026-05-28T20-26-4{int(bool(agent))}-{agent or self.id}.jsonl"
        return self.home / ".codex/sessions/2026/05/28" / name

    def _lines(self, step: Step, is_first: bool) -> Iterator[Json]:
        def line(kind: str, /, **payload: object) -> Json:
            return {"timestamp": step.stamp, "type": kind, "payload": payload}

        if is_first:
            parent = self.id if step.agent else None
            yield line("session_meta", id=step.agent or self.id, cwd=_PROJECT, parent_thread_id=parent)
            yield line("turn_context", model="gpt-5.4")
        command = step.target if step.kind == "command" else f"cat {step.target}"
        tool, arguments = (
            ("spawn_agent", {"message": step.target}) if step.child else ("exec_command", {"cmd": command})
        )
        yield line(
            "response_item",
            type="function_call",
            call_id=step.call,
            name=tool,
            arguments=json.dumps(arguments),
        )
        usage = {"input_tokens": step.context + 3, "cached_input_tokens": step.context, "output_tokens": 50}
        yield line("token_usage_record", response_id=f"resp_{step.id}", usage=usage)
        output = f"Wall time: 0.1 seconds\nProcess exited with code {step.exit_code}\nOutput:\n{step.result}"
        output = json.dumps({"agent_id": step.child}) if step.child else output
        yield line("response_item", type="function_call_output", call_id=step.call, output=output)


def opencode_database(home: Path, version: int) -> sqlite3.Connection:
    """With the host's indexes, and of its columns those that inrun reads."""
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.executescript(_OPENCODE_TABLES + _OPENCODE_2_TABLES * (version == 2))
    return db


def put_row(db: sqlite3.Connection, table: str, **row: object) -> None:
    """As the host does: a known row keeps its rowid."""
    values = [
        json.dumps(each, separators=(",", ":")) if isinstance(each, dict) else each for each in row.values()
    ]
    updates = ", ".join(f"{name} = excluded.{name}" for name in row)
    insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    db.execute(f"{insert} ON CONFLICT (id) DO UPDATE SET {updates}", values)


class OpenCode1(LongSession):
    title, _version = "OpenCode 1", 1

    def _write(self, steps: Iterable[Step]) -> None:
        with closing(opencode_database(self.home, self._version)) as db, db:
            for step in steps:
                times = {"time_created": round(step.at * 1000), "time_updated": round(step.at * 1000)}
                about = {
                    "parent_id": self.id if step.agent else None,
                    "directory": _PROJECT,
                    "title": "",
                    "version": "",
                }
                table = "session_v2" if self._version == 2 else "session"
                put_row(
                    db,
                    table,
                    id=step.agent or self.id,
                    **about,
                    **times | {"time_created": self._started * 1000},
                )
                self._add(db, step, {"session_id": step.agent or self.id, **times})

    def _add(self, db: sqlite3.Connection, step: Step, row: Json) -> None:
        tool, state, usage = self._call(step)
        info = {"role": "assistant", "providerID": "anthropic", "modelID": _MODEL, **usage}
        put_row(db, "message", id=f"msg_{step.id}", data=info, **row)
        state |= {"output": step.result, "time": {"start": step.at * 1000, "end": step.at * 1000 + 500}}
        call = {"type": "tool", "tool": tool, "callID": step.call, "state": state}
        for n, part in enumerate([{"type": "step-start"}, call, {"type": "step-finish", **usage}]):
            put_row(db, "part", id=f"prt_{step.id}_{n}", message_id=f"msg_{step.id}", data=part, **row)

    def _call(self, step: Step) -> tuple[str, Json, Json]:
        tool, argument = {"command": ("bash", "command"), "delegate": ("task", "description")}.get(
            step.kind, (step.kind, "filePath")
        )
        metadata = {"sessionId": step.child} if step.child else {"exit": step.exit_code}
        state = {"status": "completed", "input": {argument: step.target}, "metadata": metadata}
        tokens = {"input": 3, "output": 50, "cache": {"read": step.context, "write": 0}}
        return (
            tool,
            state,
            {"tokens": tokens, "time": {"created": step.at * 1000, "completed": step.at * 1000 + 500}},
        )


class OpenCode2(OpenCode1):
    title, _version = "OpenCode 2", 2

    def _add(self, db: sqlite3.Connection, step: Step, row: Json) -> None:
        tool, state, usage = self._call(step)
        state["content"] = [{"type": "text", "text": step.result}]
        call = {"type": "tool", "id": step.call, "name": tool, "state": state, "time": usage["time"]}
        data = {"model": {"providerID": "anthropic", "id": _MODEL}, "content": [call], **usage}
        seq = round(step.at - self._started)
        put_row(db, "session_message", id=f"msg_{step.id}", type="assistant", seq=seq, data=data, **row)


class Posted(LongSession):
    title = "posted"

    def _write(self, steps: Iterable[Step]) -> None:
        events = (event for step in steps for event in self._events(step))
        while some := list(islice(events, _EVENTS_PER_POST)):
            post_events(self.address, self.id, some)

    def _events(self, step: Step) -> Iterator[Json]:
        about = {"at": step.at, "agent": step.agent or "main"}
        usage = {"input": 3, "output": 50, "cache_read": step.context}
        yield {"id": step.id, "type": "request", "model": _MODEL, "usage": usage, **about}
        call = {"tool": step.kind, "kind": step.kind, "target": step.target, "child": step.child or None}
        yield {
            "id": step.call,
            "type": "call",
            "result": step.result,
            "exit_code": step.exit_code,
            **call,
            **about,
        }


OF_HOSTS: tuple[type[LongSession], ...] = (Transcript, Rollout, OpenCode1, OpenCode2)
