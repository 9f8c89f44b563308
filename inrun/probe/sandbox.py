"""A scratch home and project, and the processes that run in them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from inrun.errors import InrunError

_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_SECONDS_TO_EXIT = 5
_POLL_SECONDS = 0.02

Command = Sequence[str | Path]


class ProbeError(InrunError):
    """A process in a sandbox failed, or did not finish in time."""


class Process:
    """A child in a process group of its own. Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, command: Command, cwd: Path, env: Mapping[str, str], logs: Path) -> None:
        self._name = Path(command[0]).name
        self._stdout, self._stderr = logs / "stdout", logs / "stderr"
        self._child = self._spawn(command, cwd, env)
        self.pid = self._child.pid
        self._stopped = False

    def _spawn(self, command: Command, cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(encoding="utf-8", errors="replace")

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 120) -> int:
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self.stop()
            raise self.failure(f"did not finish in {timeout:g} s") from None

    def wait_for_output(self, text: str, timeout: float = 60) -> None:
        deadline = time.monotonic() + timeout
        while True:
            # Asked first: what a process printed just before it exited still counts.
            exited = self.exit_code is not None
            if text in self.stdout:
                return
            if exited or time.monotonic() > deadline:
                raise self.failure(f"never printed {text!r}")
            time.sleep(_POLL_SECONDS)

    def failure(self, what_happened: str) -> ProbeError:
        last_words = (self.stderr.strip() or self.stdout.strip())[-1000:]
        return ProbeError(f"{self._name} {what_happened}. Its last output: {last_words or 'none'}")

    def stop(self) -> None:
        """Asks it to end, then kills whatever is left of it, its group and its descendants."""
        if self._stopped:
            return
        self._stopped = True
        descendants: list[psutil.Process] = []
        if self.exit_code is None:
            # Hosts run their tools in groups of their own, which a signal to this group would miss.
            with suppress(psutil.NoSuchProcess):
                descendants = psutil.Process(self.pid).children(recursive=True)
            self._signal_group(signal.SIGTERM)
            self._signal_group(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_SECONDS_TO_EXIT)
        self._signal_group(signal.SIGKILL)
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
        self._child.wait()

    def _signal_group(self, number: int) -> None:
        if self.exit_code is not None and psutil.pid_exists(self.pid):
            return  # the id now belongs to a stranger
        # macOS refuses to signal a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


class Sandbox:
    """Its environment is built from nothing, so no key, proxy or setting of the user's gets in."""

    process_class = Process

    def __init__(self, home_name: str = "home") -> None:
        self.root = Path(tempfile.mkdtemp(prefix="inrun-")).resolve()
        self.home = self.root / home_name
        self.project = self.root / "project"
        self.bin = self.root / "bin"
        self._temporary = self.root / "tmp"
        for folder in (self.home, self.project, self.bin, self._temporary):
            folder.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(self.bin), str(Path(sys.executable).parent), *_SYSTEM_FOLDERS]),
            "TMPDIR": str(self._temporary),
            "SHELL": "/bin/bash",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "xterm-256color",
            # An inrun in here looks only at the processes that we started.
            "INRUN_ONLY_BELOW_PID": str(os.getpid()),
            # And its server takes a free port, never the one of the user's own.
            "INRUN_PORT": "0",
        }
        self._processes: list[Process] = []

    def write(self, path: str | Path, text: str) -> Path:
        """Writes a file, with its line ends as given. A relative path starts at the project folder."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="")
        return file

    def put_on_path(self, executable: Path) -> None:
        link = self.bin / executable.name
        link.unlink(missing_ok=True)
        link.symlink_to(executable.resolve())

    def start(self, command: Command, env: Mapping[str, str] | None = None) -> Process:
        """Starts a process in the project folder. It ends when the sandbox closes, at the latest."""
        logs = Path(tempfile.mkdtemp(prefix="output-", dir=self.root))
        env = {**self.env, "PWD": str(self.project), **(env or {})}
        process = self.process_class(command, self.project, env, logs)
        self._processes.append(process)
        return process

    def run(self, command: Command, env: Mapping[str, str] | None = None, timeout: float = 120) -> Process:
        process = self.start(command, env)
        process.wait(timeout)
        return process

    def close(self) -> None:
        while self._processes:
            self._processes.pop().stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
