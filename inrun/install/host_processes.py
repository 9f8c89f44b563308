"""Finds this user's running hosts."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from inrun.hosts import all_hosts
from inrun.trace.process import HostProcess

# Narrows the search to one process's descendants, so that a test never looks at anyone else's agent.
ONLY_BELOW = "INRUN_ONLY_BELOW_PID"

_HOSTS = {host.name: host.processes() for host in all_hosts() if host.processes}


def host_processes() -> Iterator[HostProcess]:
    """Those with another home are left out: nothing installed in this one reaches them."""
    root = os.environ.get(ONLY_BELOW)
    candidates = psutil.Process(int(root)).children(recursive=True) if root else psutil.process_iter()
    for candidate in sorted(candidates, key=lambda process: process.pid):
        try:
            process = _host_process(candidate)
        except (psutil.Error, OSError):
            continue  # It exited meanwhile, or is not ours to read.
        if process and Path(process.environment.get("HOME") or Path.home()) == Path.home():
            yield process


def _host_process(process: psutil.Process) -> HostProcess | None:
    arguments = process.cmdline() if process.uids().real == os.getuid() else []
    host = next((name for name, known in _HOSTS.items() if arguments and known.is_host(arguments)), None)
    if host is None:
        return None
    kept = ("HOME", "INRUN_DISABLE", *_HOSTS[host].VARIABLES)
    environment = {name: value for name, value in process.environ().items() if name in kept}
    started, executable = process.create_time(), Path(process.exe())
    return HostProcess(host, process.pid, started, executable, arguments, process.cwd(), environment)
