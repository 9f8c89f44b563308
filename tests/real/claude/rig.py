"""The real Claude Code, inrun's server and the scripted model, with every request checked for loss."""

import json
import os
import re
import time
from pathlib import Path

import pytest

from inrun.hosts.claude.mod.files import PLUGIN
from inrun.hosts.quoting import learn_prices
from inrun.probe import Bash, ClaudeCode, Read, ScriptedModel
from inrun.settings import Folders, make_private
from tests.conftest import first_always, versions_of
from tests.support.claude_decoder import rebuild
from tests.support.server import Server, inrun_json
from tests.support.waiting import eventually

OPTIMIZE = ("--optimize",)
DEFAULT_MODELS = "claude-opus-5-5", "claude-opus-5-6"
# A read within two requests of its fold asks for the folded lines, and gets them.
PAST_THE_REFETCH_WINDOW = [Bash("true"), Bash("true")]
# Newer versions have no stub for an unchanged file.
on_the_claude_with_stubs = pytest.mark.parametrize(
    "claude_binary", first_always(*reversed(versions_of("claude"))), indirect=True
)


class WitnessingModel(ScriptedModel):
    """Notes what each file held when its read arrived. Like a real model, it lets the transcript keep up."""

    def __init__(self, sandbox, clock=time.monotonic):
        super().__init__(clock)
        self._sandbox = sandbox
        self.outruns_the_transcript = False
        self.on_disk = {}
        # Older hosts answer an identical repeat themselves unless the mtime has moved.
        self.touches_before_reading = True

    def script(self, *steps, name=None):
        script = super().script(*steps, name=name)
        answer = script.answer

        def witnessed(request):
            for call in request.prompt.calls:
                if call.tool == "Read" and not call.is_error and call.id not in self.on_disk:
                    text = Path(call.input["file_path"]).read_bytes().decode("utf-8-sig")
                    self.on_disk[call.id] = text.replace("\r\n", "\n").split("\n")
            reply = answer(request)
            calls = getattr(reply, "calls", ())
            if any(call not in PAST_THE_REFETCH_WINDOW for call in calls) and not self.outruns_the_transcript:
                eventually(lambda: self._is_on_disk(script, request), every=0.005)
            for call in calls:
                if isinstance(call, Read) and self.touches_before_reading:
                    os.utime(call.path)
            return reply

        script.answer = witnessed
        return script

    def _is_on_disk(self, script, request):
        """Whether the agent's own transcript has the request's prompt, summary and newest result."""
        session, agent = (
            request.headers["x-claude-code-session-id"],
            request.headers.get("x-claude-code-agent-id"),
        )
        name = f"{session}/subagents/agent-{agent}" if agent else session
        paths = self._sandbox.home.glob(f".claude/projects/*/{name}.jsonl")
        written = b"".join(path.read_bytes() for path in paths)
        marks = [script.marker, *(f'"tool_use_id":"{call.id}"' for call in request.prompt.calls[-1:])]
        marks += re.findall(r"The task \[script [\w-]+\] is under way", request.prompt.text)
        return all(mark.encode() in written for mark in marks)


class Rig:
    def __init__(self, binary, sandbox, model, mod=False):
        self.sandbox, self.model = sandbox, model
        self.host = ClaudeCode(binary, sandbox, model)
        self.use_mod(mod)
        # As on any run but the first, which spares the server a child that looks them up.
        make_private(Folders.of_user().data)
        learn_prices((model, "anthropic") for model in DEFAULT_MODELS)
        self.inrun = Server(sandbox, *OPTIMIZE)

    def use_mod(self, mod):
        """From the host's next start. Without the mod, the settings hooks are at work."""
        self.mod = mod
        self.host.configure({"enabledPlugins": {PLUGIN: mod}})

    def write(self, path, text):
        return self.sandbox.write(path, text)

    def new_session(self):
        return Session(self)

    def add_hook(self, event, command, matcher=""):
        hooks = json.loads(self.host.settings_file.read_text())["hooks"].get(event, [])
        added = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
        self.host.configure({"hooks": {event: [*hooks, added]}})

    def savings(self, session):
        """Once the server has read the session's last answer."""

        def rows():
            sessions = inrun_json(self.sandbox, "savings")["sessions"]
            return [
                r for r in sessions if (r["session"], r["requests"]) == (session.id, len(session.requests))
            ]

        return eventually(rows)[0]

    def check(self, requests):
        """Each read that the model got is the lines that it asked for, or rebuilds to them."""
        for prompt in (request.prompt for request in requests if request.kind == "turn"):
            inputs = {call.id: call.input for call in prompt.calls}
            for call_id, lines in rebuild(prompt).items():
                true_lines = list(enumerate(self.model.on_disk[call_id], 1))
                asked = true_lines[inputs[call_id].get("offset", 1) - 1 :][: inputs[call_id].get("limit")]
                if f"showing lines 1-{len(lines)} of" in prompt.text:
                    asked = asked[: len(lines)]  # cut at the host's token cap
                assert lines == dict(asked)
        log = self.sandbox.home / ".local/share/inrun/inrun.log"
        logged = log.read_text() if log.exists() else ""
        assert not re.search("Traceback|Passed through on .*, unknown", logged), logged[-2000:]
        for transcript in self.sandbox.home.glob(".claude/projects/**/*.jsonl"):
            for failure in ("hook_non_blocking_error", "hook_error_during_execution", "hook_cancelled"):
                assert f'"type":"{failure}"' not in transcript.read_text()


class Session:
    """Each turn is a `claude -p` of its own, which resumes the one before."""

    def __init__(self, rig, session_id=None, args=()):
        self._rig, self.id, self._args = rig, session_id, list(args)
        self.requests = []  # its own turns, in order

    def play(self, *steps, name=None, env=None):
        rig, earlier = self._rig, len(self._rig.model.requests)
        script = rig.model.script(*steps, name=name)
        self.run = rig.host.run(script, resume=self.id, args=self._args, env=env)
        self.id, self._args = self.run.session, []
        rig.check(rig.model.requests[earlier:])
        assert script.finished
        assert not (rig.mod and self.run.process.stderr)
        self.requests += script.requests
        return script

    def summarize(self):
        earlier = len(self._rig.model.requests_of("compaction"))
        self._rig.host.run("/compact", resume=self.id)
        assert len(self._rig.model.requests_of("compaction")) > earlier

    def prompt_ids(self):
        """The host names the place before a prompt by the answer that it follows."""
        [transcript] = self._rig.sandbox.home.glob(f".claude/projects/*/{self.id}.jsonl")
        ids, answer = [], None
        for record in map(json.loads, transcript.read_bytes().splitlines()):
            if record["type"] == "assistant":
                answer = record["uuid"]
            elif record["type"] == "user" and isinstance(record["message"]["content"], str):
                ids.append(answer)
        return ids

    def revert(self, prompt_id):
        self._args = ["--resume-session-at", prompt_id]

    def fork(self, prompt_id=None):
        at = ["--resume-session-at", prompt_id] if prompt_id else []
        return Session(self._rig, self.id, ["--fork-session", *at])
