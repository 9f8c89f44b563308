"""`inrun agents check` on a large history, beside a plain `json.loads` of each line."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.figure import Figure
from bench.large_history import large_history, size_of
from inrun.probe.sandbox import Command
from inrun.proof import scratch_sandbox

_CHECK: Command = [Path(sys.executable).with_name("inrun"), "agents", "check", "--json"]
_ROUNDS = 7
_FIRST_TARGET, _REPEAT_TARGET = 1, 0.25
_PLAIN = """
import json, pathlib, sys

for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with file.open("rb") as lines:
        for line in lines:
            try:
                json.loads(line)
            except ValueError:
                pass
"""


class Timing(NamedTuple):
    seconds: float
    processor: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.processor:.2f} s of processor time)"


def measure(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure(
            "`inrun agents check`", "not run", detail="it needs real transcripts: give --transcripts"
        )
        return
    history = large_history(transcripts)
    rounds = []
    for _ in range(_ROUNDS):
        # A new home has an empty index.
        with scratch_sandbox() as sandbox:
            env = {**sandbox.env, "CLAUDE_CONFIG_DIR": str(history)}
            commands: list[Command] = [[sys.executable, "-c", _PLAIN, history], _CHECK, _CHECK]
            rounds.append([timed(command, env) for command in commands])
    plain, first, repeat = (
        Timing(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
    )
    for name, ours, target in (("First", first, _FIRST_TARGET), ("Repeated", repeat, _REPEAT_TARGET)):
        detail = f"{ours} against {plain} for json.loads, on {size_of(history) / 1e6:.0f} MB"
        ratio = ours.seconds / plain.seconds
        yield Figure(
            f"{name} `inrun agents check`", f"{ratio:.2f} times", f"at most {target}", ratio <= target, detail
        )


def timed(command: Command, env: Mapping[str, str]) -> Timing:
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, env=env, capture_output=True, check=True)
    seconds, after = time.perf_counter() - started, os.times()
    return Timing(
        seconds, after.children_user + after.children_system - before.children_user - before.children_system
    )
