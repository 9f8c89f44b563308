"""Runs driver.mjs in OpenCode's own JavaScript runtime, on the plugin that a sandbox's server installed."""

import json
import uuid
from pathlib import Path
from typing import Any

from inrun.hosts import opencode
from inrun.probe import Process, Sandbox
from inrun.probe.sandbox import Command
from inrun.proof import FOLDING_HOSTS, find_hosts

_SECONDS_FOR_A_JOB = 900


class Driver:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        [host] = find_hosts([kind for kind in FOLDING_HOSTS if kind.name == opencode.NAME])
        self._binary = host.binary

    def run(self, job: str, **arguments: object) -> Any:
        return result_of(self.start(job, **arguments))

    def start(self, job: str, **arguments: object) -> Process:
        plugin = self._sandbox.home / ".config/opencode/plugins/inrun.js"
        return self.start_script("driver.mjs", job, plugin=str(plugin), **arguments)

    def start_script(self, script: str, *words: str, **arguments: object) -> Process:
        sandbox = self._sandbox
        settings = {"directory": str(sandbox.project), **arguments}
        file = sandbox.write(sandbox.root / f"job-{uuid.uuid4()}.json", json.dumps(settings))
        command: Command = [self._binary, Path(__file__).with_name(script), *words, file]
        return sandbox.start(command, {"BUN_BE_BUN": "1"})


def result_of(job: Process) -> Any:
    if job.wait(_SECONDS_FOR_A_JOB):
        raise job.failure("failed at its job")
    return json.loads(job.stdout)
