"""Claude Code's side of the hooks: payloads for the real hook script, and a transcript written by hand."""

import json
import subprocess
import threading
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

from inrun.hosts.claude.install import script_path
from inrun.settings import Folders

STUB = {"type": "file_unchanged"}


@dataclass
class Finished:
    """A call with the host's object for its result, or with the text of its failure."""

    tool: str
    input: dict
    response: dict | str


def a_command(command, printed, fails=False):
    response = f"Exit code 1\n{printed}" if fails else {"stdout": printed, "stderr": ""}
    return Finished("Bash", {"command": command}, response)


def _as_sent(output):
    if isinstance(output, str):
        return output
    if output == STUB:
        return "File unchanged since last read."
    if file := output.get("file"):
        numbered = enumerate(file["content"].split("\n"), file["startLine"])
        return "\n".join(f"{number}\t{line}" for number, line in numbered)
    return (output.get("stdout") or output.get("content", "")).rstrip()


class Session:
    """Records reach the disk at once, unless `lags`."""

    def __init__(self, sandbox, files):
        self.files, self._project = files, sandbox.project
        self.transcript = sandbox.root / "session.jsonl"
        self._names = {}
        self.lags, self.seconds_ago = False, 0
        self.tip, self.unwritten = None, b""
        self._writing = threading.Lock()
        self.calls = []  # ids, in order
        self.answer_fields = dict
        self.after_the_hooks = str  # What a hook that no file lists does to a result.
        self.context = []  # all that hooks have added

    @property
    def notices(self):
        return [text for text in self.context if text.startswith("[inrun: ")]

    def become_subagent(self, file):
        main, self.tip = self.transcript, None
        self.transcript = main.with_suffix("") / "subagents" / file
        self.transcript.parent.mkdir(parents=True)
        self._names = {"transcript_path": str(main), "agent_id": self.transcript.stem.removeprefix("agent-")}

    def say(self):
        self._prompt_id = str(uuid.uuid4())
        self._hook("UserPromptSubmit")
        self.record("user", promptId=self._prompt_id, message={"content": "Go on."})

    def read(self, name, offset=1, limit=2000):
        return self.read_together((name, offset, limit))[0]

    def read_together(self, *ranges):
        """One answer of the model. Returns the form of each result."""
        return self.answer(*(self.a_read(name, self.files[name], *lines) for name, *lines in ranges))

    def answer(self, *calls, order=None):
        """One answer of `Finished` calls, whose hooks come in that order. Returns the form of each."""
        named = [
            {"tool_name": call.tool, "tool_use_id": f"toolu_{len(self.calls) + n}", "tool_input": call.input}
            for n, call in enumerate(calls)
        ]
        uses = [
            {"type": "tool_use", "id": call["tool_use_id"], "name": call["tool_name"]}
            | {"input": call["tool_input"]}
            for call in named
        ]
        self.record("assistant", message={"id": str(uuid.uuid4()), "content": uses} | self.answer_fields())
        forms = {n: self._finish(named[n], calls[n]) for n in order or range(len(calls))}
        self._hook("PostToolBatch", tool_calls=named)
        return [forms[n] for n in range(len(calls))]

    def a_read(self, name, text, offset=1, limit=2000):
        path, whole = str(self._project / name), text.split("\n")
        lines = whole[offset - 1 :][:limit]
        file = {"filePath": path, "content": "\n".join(lines), "numLines": len(lines)}
        file |= {"startLine": offset, "totalLines": len(whole)}
        asked = {"file_path": path, "offset": offset, "limit": limit}
        return Finished("Read", asked, {"type": "text", "file": file})

    def read_ahead_of_a_flush(self, *names):
        """As an instant model does: the host writes what is due 100 ms later."""
        flush = threading.Timer(0.1, self.flush)
        flush.start()
        forms = [self.read(name) for name in names]
        flush.join()
        return forms

    def compact(self):
        self._hook("SessionStart", source="compact")
        self.record("system", subtype="compact_boundary")

    def record(self, kind, **fields):
        at = datetime.fromtimestamp(time.time() - self.seconds_ago, UTC).isoformat()
        record = {"type": kind, "uuid": str(uuid.uuid4()), "parentUuid": self.tip, "timestamp": at, **fields}
        self.tip = record["uuid"]
        with self._writing:
            self.unwritten += json.dumps(record).encode() + b"\n"
        if not self.lags:
            self.flush()

    def flush(self, size=None):
        with self._writing, self.transcript.open("ab") as file:
            written = file.write(self.unwritten[:size])
            self.unwritten = self.unwritten[written:]

    def _finish(self, call, finished):
        original = output = finished.response
        if isinstance(original, str):
            self._hook("PostToolUseFailure", **call, error=original)
        else:
            output = self._hook("PostToolUse", **call, tool_response=original).get(
                "updatedToolOutput", original
            )
        text = call["tool_response"] = self.after_the_hooks(_as_sent(output))
        result = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": text}
        result["is_error"] = isinstance(original, str)
        self.record("user", promptId=self._prompt_id, message={"content": [result]}, toolUseResult=output)
        self.calls.append(call["tool_use_id"])
        return "whole" if output == original else "restored" if original == STUB else "folded"

    def _hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": "session", "prompt_id": self._prompt_id, **fields}
        payload |= {"transcript_path": str(self.transcript), "cwd": str(self._project)} | self._names
        command = ["sh", script_path(Folders.of_user())]
        printed = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True).stdout
        answer = json.loads(printed)["hookSpecificOutput"] if printed else {}
        if text := answer.get("additionalContext"):
            self.context.append(text)
            self.record("attachment", attachment={"type": "hook_additional_context", "content": [text]})
        return answer
