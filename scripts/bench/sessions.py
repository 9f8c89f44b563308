"""`inrun sessions` on a large history, beside ccusage; and `inrun --help` beside a bare Typer program."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from bench.figure import Figure
from bench.large_history import MEGABYTES, large_codex_history, large_history, size_of
from inrun.errors import InrunError
from inrun.probe import Sandbox
from inrun.probe.sandbox import Command
from inrun.proof import scratch_sandbox

_CHECKOUT = Path(__file__).parents[2]
_CCUSAGE = "ccusage-20.0.24"
_INRUN = Path(sys.executable).with_name("inrun")
_ROUNDS, _LARGE_ROUNDS, _HELP_ROUNDS = 7, 3, 31
_FIRST_TARGET, _SECOND_TARGET, _HELP_TARGET = 1.0, 0.3, 1.3
_GROWTH = 10
_CODEX_MEGABYTES, _CODEX_TARGET = 300, 1.2
_MEMORY_TARGET_MB = 300
_BARE_TYPER = '''
import typer

app = typer.Typer()


@app.command()
def hello(name: str = "you") -> None:
    """Say hello."""


app()
'''


def measure(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure("`inrun sessions`", "not run", detail="it needs real transcripts: give --transcripts")
        return
    history = large_history(transcripts)
    ccusage = _ccusage("claude")
    with scratch_sandbox() as sandbox:
        rounds = [
            (
                _seconds(sandbox, ccusage, _environment(sandbox, history, turn)),
                *_scans(sandbox, history, turn),
            )
            for turn in range(_ROUNDS)
        ]
        theirs, first, second = map(median, zip(*rounds, strict=True))
        for name, seconds, target in (("First", first, _FIRST_TARGET), ("Second", second, _SECOND_TARGET)):
            detail = f"{seconds:.2f} s against ccusage's {theirs:.2f} s on {size_of(history) / 1e6:.0f} MB"
            yield _ratio(f"{name} `inrun sessions`", seconds / theirs, target, detail)
        yield from _ten_times(sandbox, history, large_history(transcripts, MEGABYTES * _GROWTH))


def measure_codex(rollouts: Path | None) -> Iterator[Figure]:
    name = "First `inrun sessions` on Codex"
    if rollouts is None:
        yield Figure(name, "not run", detail="it needs real rollouts: give --rollouts")
        return
    history, ccusage = large_codex_history(rollouts, _CODEX_MEGABYTES), _ccusage("codex")
    commands: list[Command] = [ccusage, [_INRUN, "sessions"]]
    with scratch_sandbox() as sandbox:
        *timed, last = (
            {"CODEX_HOME": str(history), "HOME": str(sandbox.home / str(turn))} for turn in range(_ROUNDS + 1)
        )
        rounds = [[_seconds(sandbox, command, env) for command in commands] for env in timed]
        peak = peak_megabytes(sandbox, [_INRUN, "sessions"], last)
        requests = json.loads(sandbox.run([_INRUN, "sessions", "--json"], last).stdout)["totals"]["requests"]
    theirs, ours = map(median, zip(*rounds, strict=True))
    size = f"{size_of(history) / 1e6:.0f} MB with {requests:,} requests"
    yield _ratio(
        name, ours / theirs, _CODEX_TARGET, f"{ours:.2f} s against ccusage's {theirs:.2f} s on {size}"
    )
    yield memory_figure(peak)


def measure_help() -> Iterator[Figure]:
    with scratch_sandbox() as sandbox:
        commands: list[Command] = [[_INRUN], [sys.executable, sandbox.write("bare.py", _BARE_TYPER)]]
        rounds = [
            [_seconds(sandbox, [*each, "--help"], {}) for each in commands] for _ in range(_HELP_ROUNDS)
        ]
    ours, bare = map(median, zip(*rounds, strict=True))
    detail = f"{ours * 1000:.0f} ms against a bare Typer program's {bare * 1000:.0f} ms"
    yield _ratio("`inrun --help`", ours / bare, _HELP_TARGET, detail)


def _ten_times(sandbox: Sandbox, small: Path, large: Path) -> Iterator[Figure]:
    turns = range(_ROUNDS, _ROUNDS + _LARGE_ROUNDS)
    rounds = [(*_scans(sandbox, small, turn), *_scans(sandbox, large, turn)) for turn in turns]
    first, second, large_first, large_second = map(median, zip(*rounds, strict=True))
    growth = size_of(large) / size_of(small)
    few, many = (_requests(sandbox, history, turns[0]) for history in (small, large))
    if abs(many / few - growth) > 0.01:
        raise InrunError("The copies share requests, so their times would mean nothing.")
    for name, before, after in (("First", first, large_first), ("Second", second, large_second)):
        detail = f"{after:.2f} s against {before:.2f} s; {many:,} requests"
        yield _ratio(f"{name} scan of {growth:.0f} times as much", after / before, round(growth, 1), detail)
    yield memory_figure(
        peak_megabytes(sandbox, [_INRUN, "sessions"], _environment(sandbox, large, turns.stop))
    )


def _ccusage(host: str) -> Command:
    subprocess.run([_CHECKOUT / "scripts/install-hosts", _CCUSAGE], check=True)
    # The native program itself: its npm launcher would add Node's start to its time.
    return [_CHECKOUT / ".hosts" / _CCUSAGE / "bin/ccusage", host, "session", "--offline"]


def memory_figure(peak: float) -> Figure:
    detail = "resident, summed over the command and its workers"
    return Figure("Its memory", f"{peak:.0f} MB", "under 300 MB", peak < _MEMORY_TARGET_MB, detail)


def _ratio(name: str, ratio: float, target: float, detail: str) -> Figure:
    return Figure(name, f"{ratio:.2f} times", f"at most {target:g}", ratio <= target, detail)


def _environment(sandbox: Sandbox, history: Path, turn: int) -> dict[str, str]:
    """An environment that finds `history`, with a home, and so an index, for each turn."""
    return {"CLAUDE_CONFIG_DIR": str(history), "HOME": str(sandbox.home / history.name / str(turn))}


def _scans(sandbox: Sandbox, history: Path, turn: int) -> list[float]:
    return [_seconds(sandbox, [_INRUN, "sessions"], _environment(sandbox, history, turn)) for _ in range(2)]


def _requests(sandbox: Sandbox, history: Path, turn: int) -> int:
    listing = sandbox.run([_INRUN, "sessions", "--json"], _environment(sandbox, history, turn))
    return int(json.loads(listing.stdout)["totals"]["requests"])


def _seconds(sandbox: Sandbox, command: Command, env: Mapping[str, str]) -> float:
    started = time.perf_counter()
    # Not `sandbox.run`: a wait with a timeout polls, in steps too large for this.
    subprocess.run(command, env={**sandbox.env, **env}, cwd=sandbox.project, capture_output=True, check=True)
    return time.perf_counter() - started


def peak_megabytes(sandbox: Sandbox, command: Command, env: Mapping[str, str]) -> float:
    scan = sandbox.start(command, env)
    parent, peak = psutil.Process(scan.pid), 0
    while scan.exit_code is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children())))
        time.sleep(0.01)
    if scan.exit_code:
        raise scan.failure("failed")
    return peak / 1e6
