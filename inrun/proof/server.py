"""Runs this very inrun in a sandbox, where it has its own data, socket and hooks."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inrun.probe import Process, Sandbox
from inrun.probe.prompt import Json
from inrun.probe.scratch import uninterrupted
from inrun.settings import Folders

_PRINT_FOLDERS = (
    "import json; from inrun.settings import Folders; folders = Folders.of_user(); "
    "print(json.dumps([str(folders.data), str(folders.config)]))"
)


def folders_in(sandbox: Sandbox) -> Folders:
    data, config = json.loads(_output_of(sandbox, "-c", _PRINT_FOLDERS))
    return Folders(Path(data), Path(config), sandbox.home)


def start_server(sandbox: Sandbox, *flags: str) -> Process:
    """Returns once the hooks are installed and the server answers."""
    server = _start_python(sandbox, "-m", "inrun", "serve", *flags)
    server.wait_for_output("ready")
    return server


@contextmanager
def serving(sandbox: Sandbox, *flags: str) -> Iterator[Process]:
    socket = folders_in(sandbox).socket
    server = None
    try:
        server = start_server(sandbox, *flags)
        yield server
    finally:
        with uninterrupted(), suppress(OSError):
            if server:
                server.stop()
            # Where the home's path is long, as on macOS, the socket's folder lies outside the sandbox.
            socket.unlink(missing_ok=True)
            socket.parent.rmdir()


def savings(sandbox: Sandbox) -> Json:
    """What `inrun savings --json` prints there."""
    report: Json = json.loads(_output_of(sandbox, "-m", "inrun", "savings", "--json"))
    return report


def _output_of(sandbox: Sandbox, *arguments: str) -> str:
    process = _start_python(sandbox, *arguments)
    if exit_code := process.wait():
        raise process.failure(f"exited with status {exit_code}")
    return process.stdout


def _start_python(sandbox: Sandbox, *arguments: str) -> Process:
    # A scratch home hides what `pip install --user` installed. -P keeps the task's files from being imported.
    import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    return sandbox.start([sys.executable, "-P", *arguments], {"PYTHONPATH": import_path})
