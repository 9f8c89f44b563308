"""What the runners of all hosts have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Json
from inrun.probe.sandbox import Process, Sandbox
from inrun.probe.script import Script

DUMMY_KEY = "dummy"


@dataclass(frozen=True)
class Run:
    session: str
    text: str  # the agent's last words
    process: Process


class Runner(ABC):
    """A real host binary, in a sandbox, talking to the scripted model."""

    def __init__(self, binary: Path, sandbox: Sandbox, model: ScriptedModel, env: Mapping[str, str]) -> None:
        self.binary = binary
        self.sandbox = sandbox
        self.model = model
        self.env = dict(env)

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> Process:
        return self.sandbox.start([self.binary, *args], {**self.env, **(env or {})})

    def run(
        self,
        task: Script | str,
        *,
        resume: str | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        timeout: float = 120,
        check: bool = True,
    ) -> Run:
        """Runs one prompt to its end in a new process, in a new session or in the one to `resume`."""
        process = self.start(*self._run_arguments(prompt_of(task), resume), *args, env=env)
        return self._finish(process, timeout, check)

    def _finish(self, process: Process, timeout: float = 120, check: bool = True) -> Run:
        exit_code = process.wait(timeout)
        self.model.raise_step_failure()
        if check and exit_code != 0:
            raise process.failure(f"exited with status {exit_code}")
        events = [json.loads(line) for line in process.stdout.split("\n") if line.startswith("{")]
        return self._read_run(events, process)

    @abstractmethod
    def _run_arguments(self, prompt: str, resume: str | None) -> list[str]: ...

    @abstractmethod
    def _read_run(self, events: list[Json], process: Process) -> Run: ...


def prompt_of(task: Script | str) -> str:
    return task if isinstance(task, str) else task.prompt


def merge_into_file(path: Path, *layers: Json) -> None:
    """Adds to a JSON file, keeping what is there already, such as inrun's own hooks."""
    content = json.loads(path.read_bytes()) if path.exists() else {}
    for layer in layers:
        content = _merged(content, layer)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2) + "\n")


def _merged(base: Json, extra: Json) -> Json:
    merged = dict(base)
    for key, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_objects else value
    return merged
