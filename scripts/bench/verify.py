"""How long `inrun verify` takes with everything installed, on each pair of pinned hosts."""

import json
import os
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.pinned import pinned_hosts
from inrun.errors import InrunError
from inrun.hosts.claude import HOST as CLAUDE_CODE
from inrun.hosts.opencode import HOST as OPENCODE
from inrun.proof import InstalledHost, scratch_sandbox, serving

_TARGET_SECONDS = 30
_RUNS = 3


def measure() -> Iterator[Figure]:
    for opencode, claude in product(pinned_hosts([OPENCODE]), pinned_hosts([CLAUDE_CODE])):
        yield _time_verify(claude.binary, opencode)


def _time_verify(binary: Path, opencode: InstalledHost) -> Figure:
    with scratch_sandbox() as sandbox, serving(sandbox, "--optimize", "--host", "all"):
        sandbox.put_on_path(binary)
        sandbox.put_on_path(opencode.binary)
        install = sandbox.run(["inrun", "install-preload"])
        if install.exit_code:
            raise install.failure("could not install")
        [wrapper] = sandbox.home.rglob("inrun/bin/claude")
        env = {"PATH": f"{wrapper.parent}{os.pathsep}{sandbox.env['PATH']}"}
        seconds = []
        for _ in range(_RUNS):
            start = time.perf_counter()
            process = sandbox.run(["inrun", "verify", "--json"], env)
            seconds.append(time.perf_counter() - start)
            if process.exit_code:
                raise InrunError(f"verify did not pass on {binary}: {process.stdout or process.stderr}")
        details = json.loads(process.stdout)["checks"][0]["details"]
    return Figure(
        f"`inrun verify` on {opencode} and Claude Code {details['version']}",
        f"{max(seconds):.1f} s",
        f"under {_TARGET_SECONDS} s",
        max(seconds) < _TARGET_SECONDS,
        f"by the {details['method']}; the slowest of {_RUNS}, median {median(seconds):.1f} s",
    )
