"""The server without a service manager: a script starts it, and the hooks run that when it is dead."""

import re
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from inrun.edits import disk, unrecorded
from inrun.hosts.deployed import hook_source
from inrun.install.launcher import ScriptFiles, no_other_launch
from inrun.install.service.manager import SIGNATURE, Environment, answer_to
from inrun.logs import last_lines
from inrun.settings import Folders

_SECONDS_TO_STOP = 5


class Script:
    name = "start script"

    @property
    def file(self) -> Path:
        return _files().script

    def is_usable(self) -> bool:
        return True

    def definition(self, command: Sequence[str], environment: Environment, folders: Folders) -> str:
        files = ScriptFiles(folders)
        variables = (shlex.quote(f"{name}={value}") for name, value in environment.items() if value)
        parts = {
            "SIGNATURE": SIGNATURE,
            "STOPPED": shlex.quote(str(files.stopped)),
            "FAILED": shlex.quote(str(files.failed)),
            "ERRORS": shlex.quote(str(folders.service_errors)),
            "COMMAND": shlex.join(command),
            "VARIABLES": " \\\n    ".join(variables),
        }
        return re.sub(r"__([A-Z]+)__", lambda found: parts[found[1]], hook_source(self.file.name))

    def command(self) -> list[str]:
        line = re.search(r"^set -- (.*)", unrecorded.text_of(self.file), re.MULTILINE)
        try:
            return shlex.split(line[1]) if line else []
        except ValueError:
            return []

    def register(self) -> None:
        """The hooks find the file by its name."""

    def unregister(self) -> None:
        """Removing the file is all that it takes."""

    def start(self) -> None:
        server = _server()
        # One that a hook started has left the hook files as they were.
        if server and "--revived" in server.cmdline():
            self.stop()
        self.forget_stops_and_failures()
        answer_to("/bin/sh", str(self.file), "--wait")  # The caller finds the cause of a failure.

    def stop(self) -> None:
        """No hook brings it back until the next `start`."""
        if self.file.exists():
            with disk.explained(self.file), no_other_launch(self.file):
                _files().stopped.touch()
        if server := _server():
            with suppress(psutil.NoSuchProcess):
                server.terminate()
                if not _ends_in_time(server):
                    server.kill()
                    _ends_in_time(server)

    def pid(self) -> int | None:
        server = _server()
        return server.pid if server else None

    def errors(self, folders: Folders, count: int) -> list[str]:
        return last_lines(folders.service_errors, count)

    def is_stopped(self) -> bool:
        return _files().stopped.exists()

    def forget_stops_and_failures(self) -> None:
        for mark in (_files().stopped, _files().failed):
            if mark.exists():
                with disk.explained(mark):
                    mark.unlink(missing_ok=True)


def _files() -> ScriptFiles:
    return ScriptFiles(Folders.of_user())


def _server() -> psutil.Process | None:
    """Not one that was started by hand. After a crash, the lock may name a stranger."""
    lock = Folders.of_user().server_lock
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(lock.read_bytes()))
        if "--supervised" in process.cmdline() and str(lock.resolve()) in (
            file.path for file in process.open_files()
        ):
            return process
    return None


def _ends_in_time(process: psutil.Process) -> bool:
    """In a container, often nothing reaps it."""
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while process.status() != psutil.STATUS_ZOMBIE:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
