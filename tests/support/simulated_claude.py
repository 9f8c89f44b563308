"""Claude Code's side of the hooks: payloads for the real hook script, and a transcript written by hand."""

import json
import subprocess
import threading
import time
import uuid
from datetime import UTC, datetime

from inrun.hosts.claude.install import script_path
from inrun.settings import Folders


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
        calls = [
            {"tool_name": "Read", "tool_use_id": f"toolu_{len(self.calls) + n}"}
            | {"tool_input": {"file_path": str(self._project / name), "offset": offset, "limit": limit}}
            for n, (name, offset, limit) in enumerate(ranges)
        ]
        uses = [
            {"type": "tool_use", "id": call["tool_use_id"], "name": "Read", "input": call["tool_input"]}
            for call in calls
        ]
        self.record("assistant", message={"id": str(uuid.uuid4()), "content": uses} | self.answer_fields())
        forms = [self._run(call, *asked) for call, asked in zip(calls, ranges, strict=True)]
        self._hook("PostToolBatch", tool_calls=calls)
        return forms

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

    def _run(self, call, name, offset, limit):
        whole = self.files[name].split("\n")
        lines = whole[offset - 1 :][:limit]
        file = {"filePath": call["tool_input"]["file_path"], "content": "\n".join(lines)}
        file |= {"numLines": len(lines), "startLine": offset, "totalLines": len(whole)}
        original = {"type": "text", "file": file}
        output = self._hook("PostToolUse", **call, tool_response=original).get("updatedToolOutput", original)
        numbered = enumerate(output["file"]["content"].split("\n"), output["file"]["startLine"])
        text = call["tool_response"] = "\n".join(f"{number}\t{line}" for number, line in numbered)
        result = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": text}
        self.record("user", promptId=self._prompt_id, message={"content": [result]}, toolUseResult=output)
        self.calls.append(call["tool_use_id"])
        return "whole" if output == original else "folded"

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
