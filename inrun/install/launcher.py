"""Starts the server for hooks/start-server.sh, detached, and exits once it answers or has failed.

A session waits for this, so it imports little. It is not in the script, since macOS has no `setsid`.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inrun.settings import Folders

SECONDS_TO_START = 20
_LAST_DESCRIPTOR = 4096


class ScriptFiles:
    def __init__(self, folders: Folders) -> None:
        # The hooks name it too.
        self.script = folders.fixed / "start-server.sh"
        # These two are empty, and say something by being there.
        self.stopped = folders.fixed / "server-stopped"
        self.failed = folders.fixed / "server-failed"


@contextmanager
def no_other_launch(script: Path) -> Iterator[None]:
    """Waits for one that is under way."""
    with script.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _launch(command: list[str], folders: Folders) -> bool:
    """False if the server was wanted, and did not come."""
    files = ScriptFiles(folders)
    with no_other_launch(files.script):
        if files.stopped.exists() or not files.script.exists():
            return True
        if not _is_listening(folders):
            os.truncate(folders.service_errors, 0)
            server = subprocess.Popen(command, start_new_session=True)
            deadline = time.monotonic() + SECONDS_TO_START
            while not _is_listening(folders):
                if server.poll() is not None or time.monotonic() > deadline:
                    return False
                time.sleep(0.01)
        files.failed.unlink(missing_ok=True)
        return True


def _is_listening(folders: Folders) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(str(folders.socket)) == 0


if __name__ == "__main__":
    # Nothing of the host's may reach the server: its terminal, its pipes, or the signals that it blocks.
    with suppress(PermissionError):  # It leads its group already.
        os.setsid()
    os.closerange(3, _LAST_DESCRIPTOR)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    sys.exit(0 if _launch(sys.argv[1:], Folders.of_user()) else 1)
