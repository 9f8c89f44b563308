"""Decides what to defer in a child process, since scanning history would hold up hooks."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from msgspec import DecodeError, json

from inrun.analysis.deferring import Deferral
from inrun.errors import InrunError
from inrun.live.deferrals import Deferrals
from inrun.settings import Folders

_SECONDS_BETWEEN_SCANS = 3600
_SECONDS_BETWEEN_LOOKS = 0.1

# By host, and what to say if there is none.
_Decided = tuple[dict[str, Deferral], str]


async def keep_deciding(folders: Folders, deferrals: Deferrals, app: object) -> AsyncIterator[None]:
    task = asyncio.create_task(_scan_each_hour(folders, deferrals))
    yield
    task.cancel()


async def _scan_each_hour(folders: Folders, deferrals: Deferrals) -> None:
    while True:
        deferrals.scan_begins()
        try:
            deferrals.adopt(*json.decode(await _scan(folders), type=_Decided))
        except (OSError, DecodeError):
            deferrals.adopt({}, "your history could not be read; `inrun sessions` may say why")
        await asyncio.sleep(_SECONDS_BETWEEN_SCANS)


async def _scan(folders: Folders) -> bytes:
    import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    with (
        TemporaryFile() as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folders.data, folders.config],
            stdin=subprocess.DEVNULL,
            stdout=output,
            env=os.environ | {"PYTHONPATH": import_path},
            process_group=0,
        ) as child,
    ):
        try:
            while child.poll() is None:
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)  # The group, since a scan has workers.
        output.seek(0)
        return output.read()


def _decide(folders: Folders) -> _Decided:
    from inrun.history import catalog
    from inrun.history.deferrals import deferral_now
    from inrun.hosts import all_hosts

    try:
        entries = catalog(folders)
        decided = {host.name: deferral_now(folders, host, entries, time.time()) for host in all_hosts()}
    except InrunError as error:
        return {}, str(error).rstrip(".")
    return {name: each for name, each in decided.items() if each}, "no installed host lets inrun defer"


if __name__ == "__main__":
    os.nice(10)
    sys.stdout.buffer.write(json.encode(_decide(Folders(*map(Path, sys.argv[1:])))))
