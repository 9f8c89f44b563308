"""Starts the recorder when it is first needed, and again if it has ended."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import json

from inrun.errors import InrunError
from inrun.hosts.sources import histories
from inrun.server.lock import bind
from inrun.settings import Folders, Options

_LOOK_SECONDS = 30


class RecorderProcess:
    def __init__(self, folders: Folders, options: Options) -> None:
        self.socket = folders.socket.with_name("api.sock")
        self._settings = json.encode([str(folders.data), str(folders.config), options])
        self._process: subprocess.Popen[bytes] | None = None

    def ensure_running(self) -> None:
        """Callers can connect at once: the socket queues them until the recorder is up."""
        if self._process and self._process.poll() is None:
            return
        self.stop()
        import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
        with bind(self.socket) as listener:
            listener.listen()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __package__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[listener.fileno()],
                # With glibc's own choice, one thread could not use the memory that another has freed.
                env=os.environ | {"PYTHONPATH": import_path, "MALLOC_ARENA_MAX": "1"},
                process_group=0,  # Ctrl-C is the server's to handle.
            )
        # The pipe then stays open: the system closes it however the server ends, and the recorder leaves.
        if self._process.stdin:
            self._process.stdin.write(self._settings + b"\n")

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
        with suppress(OSError):  # The next start clears the path, or says why it cannot.
            self.socket.unlink()

    async def run_while_there_is_history(self) -> None:
        while True:
            # First, since after a restart the server has running agents to catch up with.
            await asyncio.sleep(_LOOK_SECONDS)
            with suppress(OSError, InrunError):
                if any(history.places() for history in histories().values()):
                    self.ensure_running()
