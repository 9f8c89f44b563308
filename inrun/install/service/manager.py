"""What systemd, launchd and the start script have in common."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from inrun.errors import InrunError
from inrun.settings import Folders

SIGNATURE = "Written by `inrun service install`; `inrun uninstall` removes it."
RESTART_SECONDS = 10
_SECONDS_TO_ANSWER = 30

# None stands for a variable that must not be set.
Environment = Mapping[str, str | None]


class Manager(Protocol):
    name: str

    @property
    def file(self) -> Path: ...

    def is_usable(self) -> bool: ...

    def definition(self, command: Sequence[str], environment: Environment, folders: Folders) -> str:
        """The text of `file`. The command is restarted only when it fails."""

    def command(self) -> list[str]:
        """The one in `file`; empty if it cannot be made out."""

    def register(self) -> None:
        """Takes in `file`, to be started at each login."""

    def unregister(self) -> None: ...

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def pid(self) -> int | None: ...

    def errors(self, folders: Folders, count: int) -> list[str]:
        """The last lines that the manager kept, which show a failure too early for inrun's own log."""


def call(*command: str) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_TO_ANSWER,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InrunError(f"Cannot run `{shlex.join(command)}`: {error}") from error
    if done.returncode:
        reason = " ".join(done.stderr.split()) or f"exit status {done.returncode}"
        raise InrunError(f"`{shlex.join(command)}` failed: {reason}")
    return done.stdout


def answer_to(*command: str) -> str | None:
    """None if it fails."""
    try:
        return call(*command)
    except InrunError:
        return None
