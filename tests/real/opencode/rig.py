"""The real OpenCode, inrun's server and the scripted model, with every request checked for loss."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager

from inrun.probe import BINDING_MODEL, OpenCode, Sandbox, ScriptedModel
from tests.support.decoder import Seen, is_folded, is_trimmed, rebuild
from tests.support.server import Server, inrun_json

OPTIMIZE = ("--optimize",)
# OpenCode offers apply_patch, in place of edit and write, to a model with such a name.
PATCHING_MODEL = "gpt-5-scripted"
# Like BINDING_MODEL, but with the user's setting that makes the provider refuse stale thinking.
STRICT_MODEL = "claude-opus-5-6"
_STRICT_THINKING = {
    1: {"type": "adaptive", "blockBinding": False},
    2: {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "error"}},
}
CLEARED = "[Old tool result content cleared]"


class Rig:
    def __init__(self, binary, sandbox, model, api, **host_options):
        self.sandbox, self.model, self.api = sandbox, model, api
        self.host = OpenCode(binary, sandbox, model, api=api, **host_options)
        self.version = self.host.major_version
        self.plugin = self.host.config_folder / "plugins/inrun.js"
        if self.version == 1:
            self.host.configure({"compaction": {"prune": True}})
        if api == "openai":
            self.host.configure({"provider": {self.host.provider_id: {"models": {PATCHING_MODEL: {}}}}})
        else:
            self._add_binding_models()
        self.inrun = Server(sandbox, *OPTIMIZE)
        self._flags = OPTIMIZE
        self._served = None
        # By call id. Kept here, since a revert deletes them from the host's storage.
        self.originals = {}
        self._read_at = 0
        # The latest text of each attached file, by its first line.
        self._attached = {}
        # Takes out of a result what another plugin did to it; None if nothing is left to compare.
        self.without_other_plugins = lambda result: result

    def _add_binding_models(self):
        config = json.loads((self.host.config_folder / "opencode.json").read_text())
        usual = config["provider"]["anthropic"]["models"][self.host.model_id]
        strict = usual | {"options": {"thinking": _STRICT_THINKING[self.version]}}
        self.host.configure(
            {"provider": {"anthropic": {"models": {BINDING_MODEL: usual, STRICT_MODEL: strict}}}}
        )

    @property
    def served(self):
        self._served = self._served or self.host.serve()
        return self._served

    def write(self, path, text):
        return self.sandbox.write(path, text)

    def new_session(self, title="Scripted task"):
        return CheckedSession(self, self.served.new_session(title))

    def run(self, *steps, resume=None, name=None, env=None, **options):
        """Plays a script in an `opencode run` of its own."""
        script = self.model.script(*steps, name=name)
        run = self.host.run(script, resume=resume, env=env, **options)
        self.check(script.requests)
        assert script.finished
        return script, run

    def restart_inrun(self, *flags):
        self.inrun.restart(*flags)
        self._flags = flags

    def savings(self, session_id):
        [row] = [
            row for row in inrun_json(self.sandbox, "savings")["sessions"] if row["session"] == session_id
        ]
        return row

    def reset(self):
        """An empty project, and a server that folds."""
        for entry in self.sandbox.project.iterdir():
            if entry.name != ".opencode":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        self.model.requests.clear()
        self.inrun.wake()
        if self._flags != OPTIMIZE or self.inrun.process.exit_code is not None:
            self.restart_inrun(*OPTIMIZE)

    def check(self, requests):
        """Each result that the model got is the one that the host stored, or rebuilds to it."""
        database = self.sandbox.home / ".local/share/opencode/opencode.db"
        # A row's time is that of the event that changed it, which may be written a while later.
        since, self._read_at = self._read_at - 5000, time.time() * 1000
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
            (self._read_v1 if self.version == 1 else self._read_v2)(db, since)
        for request in requests:
            if request.kind == "turn" or self.version > 1:
                self._check(request.prompt)
        log = self.sandbox.home / ".local/share/inrun/inrun.log"
        assert not re.search(" (WARNING|ERROR) ", log.read_text()), log.read_text()

    def _check(self, prompt):
        seen, expected = [], []
        calls = {call.id: call for call in prompt.calls}
        for block in prompt.blocks:
            if block.kind == "text" and block.role == "user" and block.text.startswith("<path>"):
                seen.append(Seen("read", {}, block.text))
                expected.append(
                    self._attached[block.text.partition("\n")[0]] if is_folded(block.text) else block.text
                )
            elif block.kind == "tool_result" and block.text != CLEARED and not is_trimmed(block.text):
                call = calls[block.call_id]
                if (result := self.without_other_plugins(call.result)) is not None:
                    seen.append(Seen(call.tool, self._with_absolute_path(call.input), result, call.is_error))
                    expected.append(self.originals[call.id])
        assert rebuild(seen, self.sandbox.project) == expected

    def _with_absolute_path(self, arguments):
        path = arguments.get("filePath") or arguments.get("path")
        return arguments | {"filePath": str(self.sandbox.project / path)} if path else arguments

    def _read_v1(self, db, since):
        query = (
            "SELECT data ->> 'text' FROM part WHERE time_updated >= ? AND data ->> 'synthetic' ORDER BY id"
        )
        for (text,) in db.execute(query, [since]):
            self._attached[text.partition("\n")[0]] = text
        query = "SELECT data FROM part WHERE time_updated >= ? AND data ->> 'type' = 'tool'"
        for (data,) in db.execute(query, [since]):
            part = json.loads(data)
            self._keep(part["callID"], part["state"].get("output", part["state"].get("error", "")))

    def _read_v2(self, db, since):
        query = "SELECT data FROM session_message WHERE type = 'assistant' AND time_updated >= ?"
        for (data,) in db.execute(query, [since]):
            for call in (part for part in json.loads(data)["content"] if part["type"] == "tool"):
                state = call["state"]
                blocks = state.get("content", [])
                if "error" in state:
                    sent = {"error": state["error"], "content": blocks}
                    self._keep(call["id"], json.dumps(sent, ensure_ascii=False, separators=(",", ":")))
                else:
                    self._keep(call["id"], "\n".join(block["text"] for block in blocks if "text" in block))

    def _keep(self, call_id, text):
        # The host stores half a surrogate pair where it cuts a line, and sends U+FFFD for it.
        self.originals[call_id] = re.sub("[\ud800-\udfff]", "\ufffd", text)


class CheckedSession:
    """Has the other actions of the runner's session too."""

    def __init__(self, rig, session):
        self._rig, self._session = rig, session
        self.requests = []  # its own turns, in order

    def __getattr__(self, name):
        return getattr(self._session, name)

    def play(self, *steps, attach=None, model=None, name=None):
        """The turn must run to its end, unless a step breaks it off."""
        rig = self._rig
        script = rig.model.script(*steps, name=name)
        with self._checked():
            (self._prompt_v1 if rig.version == 1 else self._prompt_v2)(script.prompt, attach, model)
        assert script.finished
        self.requests += script.requests
        return script

    def summarize(self):
        with self._checked():
            self._session.summarize()

    def fork(self, before_message_id=None):
        return CheckedSession(self._rig, self._session.fork(before_message_id))

    @contextmanager
    def _checked(self):
        earlier = len(self._rig.model.requests)
        yield
        self._rig.check(self._rig.model.requests[earlier:])

    def _prompt_v1(self, text, attach, model):
        body = {"parts": [{"type": "text", "text": text}]}
        if attach:
            body["parts"].append({"type": "file", "mime": "text/plain", "url": attach.as_uri()})
        if model:
            body["model"] = {"providerID": self._rig.host.provider_id, "modelID": model}
        self._post("message", body)

    def _prompt_v2(self, text, attach, model):
        if model:
            self._post("model", {"model": {"providerID": self._rig.host.provider_id, "id": model}})
        self._post("prompt", {"text": text, "files": [{"uri": attach.as_uri()}] if attach else []})
        self._wait_until_idle()


@contextmanager
def running(binary, api="anthropic", **host_options):
    with Sandbox() as sandbox, ScriptedModel() as model:
        yield Rig(binary, sandbox, model, api, **host_options)
