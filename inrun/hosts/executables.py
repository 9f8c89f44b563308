"""The version of a host's executable. Asking takes up to a second, so the answer is kept."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.settings import Folders, make_private
from inrun.trace.process import HostProcess

Version = tuple[int, int, int]

_SECONDS_TO_ANSWER = 30
HOSTS_STAY_OFF = threading.Event()


@contextmanager
def without_starting_hosts() -> Iterator[None]:
    """In all threads, what only a run of a host could tell comes from an earlier answer, or its settings."""
    were_off = HOSTS_STAY_OFF.is_set()
    HOSTS_STAY_OFF.set()
    try:
        yield
    finally:
        if not were_off:
            HOSTS_STAY_OFF.clear()


def parse_version(text: str) -> Version | None:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def ask_version(executable: Path, env: Mapping[str, str]) -> str | None:
    """None if it starts but names no version. It runs in the home that `env` gives it."""
    try:
        answer = subprocess.run(
            [executable, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            cwd=env.get("HOME"),
            timeout=_SECONDS_TO_ANSWER,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as failure:
        raise InrunError(str(failure)) from failure
    if answer.returncode:
        last_words = answer.stderr.decode(errors="replace").strip()[-500:]
        raise InrunError(last_words or f"exit status {answer.returncode}")
    found = re.search(rb"\d+\.\d+\.\d+", answer.stdout)
    return found[0].decode() if found else None


def version_of(folders: Folders, executable: Path) -> str | None:
    """For a real executable, not a shim: what stands behind a shim changes while the shim does not."""
    try:
        kept = folders.data / "versions" / fingerprint(executable)
        with suppress(FileNotFoundError):
            return kept.read_text(encoding="utf-8") or None
        with tempfile.TemporaryDirectory() as home:
            version = ask_version(executable, {"HOME": home, "PATH": "/usr/bin:/bin"})
    except (OSError, InrunError):
        return None
    if version:
        with suppress(OSError, InrunError):
            make_private(folders.data)
            disk.write_own(kept, version.encode())
    return version


def installed_version(folders: Folders, binary: Path) -> str | None:
    """Of what is on PATH. A shim is asked each time, in the user's own environment, which it may need."""
    with suppress(OSError, InrunError):
        with binary.open("rb") as file:
            is_shim = file.read(2) == b"#!"
        known = None if is_shim else version_of(folders, binary)
        return known or ask_version(binary, {**os.environ, "BUN_OPTIONS": ""})
    return None


def fingerprint(executable: Path) -> str:
    """Changes with any update. The time alone would not: npm gives all its files the same one."""
    status = executable.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"


def running_version(folders: Folders, process: HostProcess) -> str | None:
    # On Linux this link leads to what is running, even after an update has replaced the file.
    running = Path(f"/proc/{process.pid}/exe")
    return version_of(folders, running if running.exists() else process.executable)
