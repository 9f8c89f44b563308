"""Asks the free models of the user's OpenCode, through its own command line.

A question runs in an empty folder and an empty home, so that no project, memory file, skill, plugin or
MCP server comes with it. Only the user's login and their settings for that one provider are kept.
"""

import json
import os
import re
import signal
import subprocess
import threading
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from inrun.errors import InrunError, UnfinishedReplyError
from inrun.hosts.executables import parse_version
from inrun.hosts.fields import field, string
from inrun.hosts.opencode import config

# Other providers list a cost of zero for a model that is unpriced or paid for by subscription.
_PROVIDER = "opencode"
_AGENT = "inrun"
_LISTED = re.compile(r"^\S+/\S+\n(?=\{)", re.MULTILINE)
_SWITCHES = {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "LSP_DOWNLOAD")
}
_USERS_CONFIG = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION", "OPENCODE_AUTO_SHARE")
_NOT_ON_VERSION_2 = (
    "not asked, since OpenCode 2 cannot use your login and provider settings without also running your "
    "plugins and storing the question among your sessions. Use `--suggest local`"
)
# By the reason in a `step_finish` event.
_EARLY_ENDINGS = {
    "length": "its reply was cut short at the model's limit of tokens",
    "content-filter": "its reply was cut short by the provider's content filter",
}
# The host retries a rate limit for minutes, and only its log says so.
_LOGGED_ERROR = re.compile(r'message="stream error".*?error\S*="?(?P<cause>[^"\n]*)')


class FreeModels:
    """Each method raises `InrunError` when OpenCode fails or takes over `seconds`."""

    title = "OpenCode Zen"

    def __init__(self, binary: str, seconds: float) -> None:
        self._binary, self._seconds = binary, seconds

    def names(self) -> list[str]:
        version = parse_version(self._output("--version"))
        if version and version[0] > 1:
            raise InrunError(_NOT_ON_VERSION_2)
        listing = self._output("models", "--verbose", "--pure")
        models = (_json_at(listing, found.end()) for found in _LISTED.finditer(listing))
        return [f"{_PROVIDER}/{string(model, 'id')}" for model in models if _is_free(model)]

    def ask(self, model: str, instructions: str, question: str) -> str:
        settings = {
            "provider": {_PROVIDER: self._provider_settings},
            "enabled_providers": [_PROVIDER],
            "agent": {_AGENT: {"mode": "primary", "prompt": instructions, "permission": {"*": "deny"}}},
            "permission": {"*": "deny"},
            "share": "disabled",
            "snapshot": False,
        }
        arguments = ["run", "--model", model, "--agent", _AGENT, "--title", _AGENT, "--format", "json"]
        arguments += ["--print-logs", "--log-level", "ERROR", "--pure"]
        texts = []
        with closing(self._lines(arguments, settings, question)) as lines:
            for line in lines:
                event = _json_at(line, 0)
                if logged := event is None and _LOGGED_ERROR.search(line):
                    raise InrunError(logged["cause"])
                if string(event, "type") == "error":
                    raise InrunError(string(field(field(event, "error"), "data"), "message") or "it failed")
                if string(event, "type") == "text":
                    texts.append(string(field(event, "part"), "text"))
                if cause := _EARLY_ENDINGS.get(string(field(event, "part"), "reason")):
                    raise UnfinishedReplyError(cause, "\n".join(texts))
        return "\n".join(texts)

    @cached_property
    def _provider_settings(self) -> Any:
        """They may send its traffic through the user's own gateway."""
        printed = self._output("debug", "config", "--pure")
        settings = _json_at(printed, max(0, printed.find("{")))
        if settings is None:
            raise InrunError("`opencode debug config` printed no settings")
        return field(field(settings, "provider"), _PROVIDER) or {}

    def _output(self, *arguments: str) -> str:
        return "".join(self._lines(list(arguments), None, ""))

    def _lines(self, arguments: list[str], settings: Any, question: str) -> Generator[str, None, None]:
        """With `settings`, those replace the user's."""
        with (
            TemporaryDirectory(prefix="inrun-", ignore_cleanup_errors=True) as folder,
            TemporaryFile() as stdin,
        ):
            # Not as an argument, which every user of the machine can see.
            stdin.write(question.encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [self._binary, *arguments],
                    cwd=folder,
                    env=_environment(Path(folder), settings),
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT if settings else subprocess.DEVNULL,
                    encoding="utf-8",
                    errors="replace",
                    start_new_session=True,
                )
            except OSError as error:
                raise InrunError(f"cannot start {self._binary}: {error.strerror}") from error
            deadline = threading.Timer(self._seconds, _end, [process])
            with process:
                deadline.start()
                try:
                    yield from process.stdout or ()
                    status = process.wait()
                finally:
                    deadline.cancel()
                    _end(process)
        if status == -signal.SIGKILL:
            raise InrunError(f"no answer within {self._seconds:g} s")
        if status:
            raise InrunError(f"`opencode {arguments[0]}` exited with {status}")


def _environment(folder: Path, settings: Any) -> Mapping[str, str]:
    # Its own database keeps the question out of the user's sessions.
    environment = {**os.environ, **_SWITCHES, "PWD": str(folder), "OPENCODE_DB": str(folder / "opencode.db")}
    if settings is None:
        return environment
    return {name: value for name, value in environment.items() if name not in _USERS_CONFIG} | {
        "HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder / "config"),
        "XDG_DATA_HOME": str(config.data_folder().parent),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
    }


def _end(process: "subprocess.Popen[str]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _json_at(text: str, start: int) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text, start)[0]
    except ValueError:
        return None


def _is_free(model: Any) -> bool:
    cost = field(model, "cost")
    is_offered = string(model, "providerID") == _PROVIDER and string(model, "status") != "deprecated"
    return is_offered and field(cost, "input") == 0 and field(cost, "output") == 0
