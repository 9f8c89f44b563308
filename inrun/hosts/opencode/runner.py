"""Runs OpenCode against the scripted model."""

import json
import socket
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from inrun.probe.host import DUMMY_KEY, Host, Run, merge_into_file, prompt_of
from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Api, Json
from inrun.probe.sandbox import ProbeError, Process, Sandbox
from inrun.probe.script import Script, Step

_OFFLINE = {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
}
_PROVIDER_AND_MODEL = {
    "anthropic": ("anthropic", "claude-sonnet-4-5"),
    "openai": ("scripted", "scripted-model"),
}
# Described in full, since a new version of the host may drop a model from its own list.
_MODELS: dict[Api, Json] = {
    "anthropic": {
        "limit": {"context": 200_000, "output": 64_000},
        "cost": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
        "modalities": {"input": ["text", "image", "pdf"], "output": ["text"]},
        "reasoning": True,
        "status": "active",
    },
    "openai": {"limit": {"context": 200_000, "output": 32_000}},
}
_REQUEST_SECONDS = 180


class OpenCode(Host):
    def __init__(
        self,
        binary: Path,
        sandbox: Sandbox,
        model: ScriptedModel,
        *,
        api: Api = "anthropic",
        config: Json | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(binary, sandbox, model, {**_OFFLINE, **(env or {})})
        self.provider_id, self.model_id = _PROVIDER_AND_MODEL[api]
        self.config_folder = sandbox.home / ".config" / "opencode"
        provider: Json = {"options": {"baseURL": f"{model.url}/v1", "apiKey": DUMMY_KEY}}
        provider["models"] = {self.model_id: _MODELS[api]}
        if api == "openai":
            provider["npm"] = "@ai-sdk/openai-compatible"
        self.configure(
            {
                "model": f"{self.provider_id}/{self.model_id}",
                "enabled_providers": [self.provider_id],
                "provider": {self.provider_id: provider},
                "permission": "allow",
            }
        )
        self.configure(config or {})
        _skip_npm_install(self.config_folder)

    def configure(self, config: Json) -> None:
        """Adds to the global config. A server that is running needs a restart to see it."""
        merge_into_file(self.config_folder / "opencode.json", config)

    def add_plugin(self, file_name: str, source: str, *, in_project: bool = False) -> Path:
        """A plugin in the project loads after the global ones."""
        folder = self.sandbox.project / ".opencode" if in_project else self.config_folder
        _skip_npm_install(folder)
        return self.sandbox.write(folder / "plugins" / file_name, source)

    def serve(self) -> "OpenCodeServer":
        return OpenCodeServer(self)

    def _run_arguments(self, prompt: str, resume: str | None) -> list[str]:
        # A given title spares the request for one.
        session = ["--session", resume] if resume else ["--title", "Scripted task"]
        return ["run", prompt, "--format", "json", *session]

    def _read_run(self, events: list[Json], process: Process) -> Run:
        texts = [event["part"]["text"] for event in events if event["type"] == "text"]
        return Run(events[0]["sessionID"] if events else "", texts[-1] if texts else "", process)


class OpenCodeServer:
    """`opencode serve`. It pays the host's start-up once, and has the actions of the interactive client."""

    def __init__(self, host: OpenCode) -> None:
        self.host = host
        self._start()

    def _start(self) -> None:
        # Port 0 would make the host try its default port first, which the user's own may be about to need.
        self._port = _free_port()
        self.process = self.host.start("serve", "--hostname", "127.0.0.1", "--port", str(self._port))
        self.process.wait_for_output("listening on")

    def restart(self) -> None:
        """A new process on the same home. Sessions carry on."""
        self.close()
        self._start()

    def new_session(self, title: str | None = "Scripted task") -> "Session":
        """Without a title, the host asks the model for one."""
        return Session(self, self.request("POST", "/session", {"title": title} if title else {})["id"])

    def request(self, method: str, path: str, body: Json | None = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=_REQUEST_SECONDS)) as connection:
            payload = None if body is None else json.dumps(body)
            try:
                connection.request(method, path, payload, {"content-type": "application/json"})
                response = connection.getresponse()
                content = response.read()
            except OSError as fault:
                raise self.process.failure(f"did not answer {method} {path} ({fault})") from fault
        self.host.model.raise_step_failure()
        if response.status >= 400:
            raise ProbeError(f"OpenCode answered {method} {path} with {response.status}: {content[:500]!r}")
        return json.loads(content) if content else None

    def close(self) -> None:
        self.process.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session:
    """Messages are in the host's own form: `{"info": ..., "parts": [...]}`."""

    def __init__(self, server: OpenCodeServer, session_id: str) -> None:
        self.server = server
        self.id = session_id

    def send(self, task: Script | str) -> Json:
        """Waits for the turn's last message. Its `info.parentID` is the id of the prompt's message."""
        message: Json = self._post("message", {"parts": [{"type": "text", "text": prompt_of(task)}]})
        return message

    def play(self, *steps: Step) -> Script:
        """Sends a new script, and returns it with the requests that it drew."""
        script = self.server.host.model.script(*steps)
        self.send(script)
        return script

    def messages(self) -> list[Json]:
        return list(self.server.request("GET", f"/session/{self.id}/message"))

    def prompt_ids(self) -> list[str]:
        """The ids of the user's messages: the points to revert to or fork at."""
        return [message["info"]["id"] for message in self.messages() if message["info"]["role"] == "user"]

    def tool_parts(self) -> list[Json]:
        return [part for message in self.messages() for part in message["parts"] if part["type"] == "tool"]

    def revert(self, message_id: str) -> None:
        """Takes back this message and all after it."""
        self._post("revert", {"messageID": message_id})

    def unrevert(self) -> None:
        self._post("unrevert", {})

    def fork(self, before_message_id: str | None = None) -> "Session":
        forked = self._post("fork", {"messageID": before_message_id} if before_message_id else {})
        return Session(self.server, forked["id"])

    def abort(self) -> None:
        self._post("abort", {})

    def summarize(self) -> None:
        host = self.server.host
        self._post("summarize", {"providerID": host.provider_id, "modelID": host.model_id})

    def delete_part(self, part: Json) -> None:
        self.server.request("DELETE", f"/session/{self.id}/message/{part['messageID']}/part/{part['id']}")

    def _post(self, action: str, body: Json) -> Any:
        return self.server.request("POST", f"/session/{self.id}/{action}", body)


def _skip_npm_install(config_folder: Path) -> None:
    """With any plugin, the host installs its plugin types from npm, unless they seem to be there."""
    (config_folder / "node_modules").mkdir(parents=True, exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    merge_into_file(config_folder / "package-lock.json", lock)


def _free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])
