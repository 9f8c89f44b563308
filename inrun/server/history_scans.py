"""Learns from history what to defer and when to ping, in a child process, since it would hold up hooks."""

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

from msgspec import DecodeError, Struct, json

from inrun.analysis.deferring import Deferral
from inrun.billing.pings import ReturnRates
from inrun.edits import disk
from inrun.errors import InrunError
from inrun.live.serving import Serving
from inrun.settings import Folders

_SECONDS_BETWEEN_SCANS = 3600
_SECONDS_BETWEEN_LOOKS = 0.1


class _Learnt(Struct):
    """By host."""

    deferrals: dict[str, Deferral] = {}
    why_no_deferral: str = "no installed coding agent lets inrun defer"
    rates: dict[str, ReturnRates] = {}


async def keep_learning(serving: Serving, app: object) -> AsyncIterator[None]:
    if serving.deferrals.is_on:
        with suppress(OSError, ValueError, DecodeError):
            kept = serving.folders.deferrals.read_bytes()
            serving.deferrals.remembered = json.decode(kept, type=dict[str, Deferral])
    task = asyncio.create_task(_scan_each_hour(serving))
    yield
    task.cancel()


async def _scan_each_hour(serving: Serving) -> None:
    deferrals, keep_warm = serving.deferrals, serving.keep_warm
    subjects = ["deferrals"] * deferrals.is_on + ["rates"] * keep_warm.is_on
    while subjects:
        deferrals.scan_begins()
        try:
            learnt = json.decode(await _scan(serving.folders, subjects), type=_Learnt)
        except (OSError, DecodeError):
            learnt = _Learnt(why_no_deferral="your history could not be read; `inrun sessions` may say why")
        deferrals.adopt(learnt.deferrals, learnt.why_no_deferral)
        if deferrals.is_on:
            with suppress(OSError, InrunError):
                disk.write_own(serving.folders.deferrals, json.encode(learnt.deferrals))
        keep_warm.rates.update(learnt.rates)
        await asyncio.sleep(_SECONDS_BETWEEN_SCANS)


async def _scan(folders: Folders, subjects: list[str]) -> bytes:
    import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    with (
        TemporaryFile() as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folders.data, folders.config, *subjects],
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


def _learn(folders: Folders, subjects: list[str]) -> _Learnt:
    from inrun.history import catalog
    from inrun.history.deferrals import deferral_now
    from inrun.history.pauses import return_rates
    from inrun.hosts import all_hosts

    learnt, now = _Learnt(), time.time()
    try:
        entries = catalog(folders)
        for host in all_hosts():
            if "rates" in subjects:
                learnt.rates[host.name] = return_rates(entries, host.name, now)
            if "deferrals" in subjects and (deferral := deferral_now(folders, host, entries, now)):
                learnt.deferrals[host.name] = deferral
    except InrunError as error:
        return _Learnt(why_no_deferral=str(error).rstrip("."), rates=learnt.rates)
    return learnt


if __name__ == "__main__":
    os.nice(10)
    sys.stdout.buffer.write(json.encode(_learn(Folders(*map(Path, sys.argv[1:3])), sys.argv[3:])))
