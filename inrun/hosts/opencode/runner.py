"""Runs OpenCode, of either major version, against the scripted model."""

import json
import secrets
import socket
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from inrun.hosts.executables import ask_version, parse_version
from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Api, Json, Prompt
from inrun.probe.runner import DUMMY_KEY, Run, Runner, merge_into_file, prompt_of
from inrun.probe.sandbox import ProbeError, Process, Sandbox
from inrun.probe.script import Script, Step
from inrun.probe.tools import Call

_OFFLINE = {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
}
_PROVIDER_AND_MODEL = {
    "anthropic": ("anthropic", "claude-sonnet-4-5"),
    "openai": ("scripted", "scripted-model"),
}
_PACKAGES = {"anthropic": "@ai-sdk/anthropic", "openai": "@ai-sdk/openai-compatible"}
# Described in full, since the host is given an empty list of models.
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
# A script's calls are written for version 1.
_TOOLS_OF_2 = {"bash": "shell", "task": "subagent", "apply_patch": "patch"}
_ARGUMENTS_OF_2 = {"filePath": "path", "subagent_type": "agent"}


class OpenCode(Runner):
    def __init__(
        self,
        binary: Path,
        sandbox: Sandbox,
        model: ScriptedModel,
        *,
        api: Api = "anthropic",
        model_id: str | None = None,
        config: Json | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        # Loading its own list of models is half of the host's start-up.
        no_models = {"OPENCODE_MODELS_PATH": str(sandbox.write(sandbox.root / "no-models.json", "{}"))}
        super().__init__(binary, sandbox, model, {**_OFFLINE, **no_models, **(env or {})})
        self.provider_id, usual_model = _PROVIDER_AND_MODEL[api]
        self.model_id = model_id or usual_model
        self.config_folder = sandbox.home / ".config" / "opencode"
        provider = {
            "npm": _PACKAGES[api],
            "options": {"baseURL": f"{model.url}/v1", "apiKey": DUMMY_KEY},
            "models": {self.model_id: _MODELS[api]},
        }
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
        model.translate_call = _in_the_offered_spelling

    @property
    def major_version(self) -> int:
        return _major_version(self.binary)

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> Process:
        # Without the flag, version 2 starts a service that outlives the command and the sandbox.
        if self.major_version > 1 and args[:1] != ("serve",) and "--standalone" not in args:
            args = (*args, "--standalone")
        return super().start(*args, env=env)

    def use_own_list_of_models(self) -> None:
        """From its next start, which takes about twice as long."""
        del self.env["OPENCODE_MODELS_PATH"]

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
        self._headers = {"content-type": "application/json"}
        self._env: dict[str, str] = {}
        if host.major_version > 1:
            password = self._env["OPENCODE_PASSWORD"] = secrets.token_hex()
            self._headers["authorization"] = f"Basic {b64encode(f'opencode:{password}'.encode()).decode()}"
        self._start()

    def _start(self) -> None:
        # Port 0 would make the host try its default port first, which the user's own may be about to need.
        self._port = _free_port()
        self.process = self.host.start(
            "serve", "--hostname", "127.0.0.1", "--port", str(self._port), env=self._env
        )
        self.process.wait_for_output("listening on")

    def restart(self) -> None:
        """A new process on the same home. Sessions carry on."""
        self.close()
        self._start()

    def new_session(self, title: str | None = "Scripted task") -> "OpenCodeSession":
        """Without a title, the host asks the model for one."""
        body = {"title": title} if title else {}
        if self.host.major_version > 1:
            return OpenCode2Session(self, self.request("POST", "/api/session", body)["data"]["id"])
        return OpenCode1Session(self, self.request("POST", "/session", body)["id"])

    def request(self, method: str, path: str, body: Json | None = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=_REQUEST_SECONDS)) as connection:
            payload = None if body is None else json.dumps(body)
            try:
                connection.request(method, path, payload, self._headers)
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


class OpenCodeSession(ABC):
    """One conversation on a server. Messages and tool parts are in the form of the host's own version."""

    def __init__(self, server: OpenCodeServer, session_id: str) -> None:
        self.server = server
        self.id = session_id

    def play(self, *steps: Step) -> Script:
        """Sends a new script, and returns it with the requests that it drew."""
        script = self.server.host.model.script(*steps)
        self.send(script)
        return script

    @abstractmethod
    def send(self, task: Script | str) -> Json:
        """Waits for the turn to end, and returns the agent's last message."""

    @abstractmethod
    def messages(self) -> list[Json]: ...

    @abstractmethod
    def prompt_ids(self) -> list[str]:
        """The ids of the user's messages: the points to revert to or fork at."""

    @abstractmethod
    def tool_parts(self) -> list[Json]: ...

    @abstractmethod
    def revert(self, message_id: str) -> None:
        """Takes back this message and all after it."""

    @abstractmethod
    def unrevert(self) -> None: ...

    @abstractmethod
    def fork(self, before_message_id: str | None = None) -> "OpenCodeSession": ...

    @abstractmethod
    def abort(self) -> None: ...

    @abstractmethod
    def summarize(self) -> None: ...

    @abstractmethod
    def delete_part(self, part: Json) -> None: ...


class OpenCode1Session(OpenCodeSession):
    """A message is `{"info": ..., "parts": [...]}`."""

    def send(self, task: Script | str) -> Json:
        message: Json = self._post("message", {"parts": [{"type": "text", "text": prompt_of(task)}]})
        return message

    def messages(self) -> list[Json]:
        return list(self.server.request("GET", f"/session/{self.id}/message"))

    def prompt_ids(self) -> list[str]:
        return [message["info"]["id"] for message in self.messages() if message["info"]["role"] == "user"]

    def tool_parts(self) -> list[Json]:
        return [part for message in self.messages() for part in message["parts"] if part["type"] == "tool"]

    def revert(self, message_id: str) -> None:
        self._post("revert", {"messageID": message_id})

    def unrevert(self) -> None:
        self._post("unrevert", {})

    def fork(self, before_message_id: str | None = None) -> OpenCodeSession:
        forked = self._post("fork", {"messageID": before_message_id} if before_message_id else {})
        return OpenCode1Session(self.server, forked["id"])

    def abort(self) -> None:
        self._post("abort", {})

    def summarize(self) -> None:
        host = self.server.host
        self._post("summarize", {"providerID": host.provider_id, "modelID": host.model_id})

    def delete_part(self, part: Json) -> None:
        self.server.request("DELETE", f"/session/{self.id}/message/{part['messageID']}/part/{part['id']}")

    def _post(self, action: str, body: Json) -> Any:
        return self.server.request("POST", f"/session/{self.id}/{action}", body)


class OpenCode2Session(OpenCodeSession):
    """A message is flat, with its `type` and, if it is the agent's, its `content`."""

    def send(self, task: Script | str) -> Json:
        self._post("prompt", {"text": prompt_of(task)})
        self._wait_until_idle()
        newest = self._get("message?type=assistant&order=desc&limit=1")["data"]
        return newest[0] if newest else {}

    def messages(self) -> list[Json]:
        messages: list[Json] = []
        page = self._get("message?order=asc")
        while page["data"]:
            messages += page["data"]
            if not (cursor := page["cursor"].get("next")):
                break
            page = self._get(f"message?cursor={cursor}")
        return messages

    def prompt_ids(self) -> list[str]:
        return [message["id"] for message in self.messages() if message["type"] == "user"]

    def tool_parts(self) -> list[Json]:
        answers = (message for message in self.messages() if message["type"] == "assistant")
        return [part for message in answers for part in message["content"] if part["type"] == "tool"]

    def revert(self, message_id: str) -> None:
        self._post("revert/stage", {"messageID": message_id})

    def unrevert(self) -> None:
        self.server.request("DELETE", f"/api/session/{self.id}/revert")

    def fork(self, before_message_id: str | None = None) -> OpenCodeSession:
        forked = self._post("fork", {"before": before_message_id} if before_message_id else {})
        return OpenCode2Session(self.server, forked["data"]["id"])

    def abort(self) -> None:
        self._post("interrupt", {})

    def summarize(self) -> None:
        self._post("compact", {})
        self._wait_until_idle()

    def delete_part(self, part: Json) -> None:
        raise ProbeError("OpenCode 2 has no way to delete a part of a message.")

    def _wait_until_idle(self) -> None:
        self.server.request("POST", f"/api/experimental/session/{self.id}/wait")

    def _get(self, action: str) -> Any:
        return self.server.request("GET", f"/api/session/{self.id}/{action}")

    def _post(self, action: str, body: Json) -> Any:
        return self.server.request("POST", f"/api/session/{self.id}/{action}", body)


@cache
def _major_version(binary: Path) -> int:
    # In a home of its own, since version 1 makes its folders even for this.
    with Sandbox() as sandbox:
        version = parse_version(ask_version(binary, sandbox.env) or "")
    if version is None:
        raise ProbeError(f"{binary} names no version.")
    return version[0]


def _in_the_offered_spelling(call: Call, prompt: Prompt) -> Call:
    """Goes by the request and not by the binary, so that both versions can share one model."""
    tool = call.tool if call.tool in prompt.tools else _TOOLS_OF_2.get(call.tool, call.tool)
    if (known := prompt.arguments_of(tool)) is None:
        return call
    renamed = {old: new for old, new in _ARGUMENTS_OF_2.items() if old not in known and new in known}
    arguments = {renamed.get(name, name): value for name, value in call.input.items()}
    if tool == "shell" and "description" not in known:
        arguments.pop("description", None)
    return Call(tool, arguments)


def _skip_npm_install(config_folder: Path) -> None:
    """With any plugin, the host installs its plugin types from npm, unless they seem to be there."""
    (config_folder / "node_modules").mkdir(parents=True, exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    merge_into_file(config_folder / "package-lock.json", lock)


def _free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])
