"""The time that the wrapper and the preload add to a start of Claude Code."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from unittest import mock

from bench.figure import Figure
from inrun.edits import Editor
from inrun.errors import InrunError
from inrun.hosts.claude.summaries import loads_preload
from inrun.hosts.claude.summaries import preload as summaries
from inrun.probe import Sandbox
from inrun.proof import scratch_sandbox
from inrun.settings import Folders

_ROUNDS = 200
_WRAPPER_TARGET_MS = 5
_PRELOAD_TARGET_MS = 3

# An executable, and its BUN_OPTIONS.
_Launch = tuple[Path, str]


def measure() -> Iterator[Figure]:
    claude = _claude_that_loads_preloads()
    with scratch_sandbox() as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        sandbox.put_on_path(claude)
        folders = Folders.of_user()
        Editor(folders.journal).apply(summaries.FEATURE, summaries.changes(folders))
        option = summaries.preload_option(folders)
        launches = {
            "bare": (claude, ""),
            "empty": (claude, f"--preload={sandbox.write('empty.cjs', '')}"),
            "preload": (claude, option),
            "wrapper": (summaries.wrapper_path(folders), ""),
        }
        times = _median_milliseconds(sandbox, launches)
        if not any(folders.markers.glob("*.json")):
            raise InrunError(f"{claude} did not load the preload. Its times would mean nothing.")
    for name, slower, faster, target in (
        ("Start-up added by the wrapper", "wrapper", "preload", _WRAPPER_TARGET_MS),
        ("Start-up added by the preload, over an empty one", "preload", "empty", _PRELOAD_TARGET_MS),
        ("Start-up added by both", "wrapper", "bare", None),
    ):
        added = times[slower] - times[faster]
        detail = f"{times[slower]:.1f} ms against {times[faster]:.1f} ms; medians of {_ROUNDS}"
        if target is None:
            yield Figure(name, f"{added:.1f} ms", detail=detail)
        else:
            yield Figure(name, f"{added:.1f} ms", f"at most {target} ms", added <= target, detail)


def _claude_that_loads_preloads() -> Path:
    for folder in os.get_exec_path():
        found = shutil.which("claude", path=folder)
        if found and (version := summaries.version_of(Path(found))) and loads_preload(version):
            return Path(found)
    raise InrunError("No Claude Code on PATH loads a preload. Run this through scripts/benchmark.")


def _median_milliseconds(sandbox: Sandbox, launches: Mapping[str, _Launch]) -> dict[str, float]:
    """Interleaved, so that a change in the machine's load falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in launches}
    for _ in range(_ROUNDS):
        for name, (executable, options) in launches.items():
            env = {**sandbox.env, "BUN_OPTIONS": options}
            started = time.perf_counter()
            # Not `sandbox.run`: a wait with a timeout polls, in steps larger than what is measured.
            subprocess.run(
                [executable, "--version"], env=env, cwd=sandbox.project, capture_output=True, check=True
            )
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: median(each) for name, each in times.items()}
