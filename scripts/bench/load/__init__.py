"""Fifty agents at once for ten minutes, while the server is killed twice."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median, quantiles

import psutil

from bench.driver import Driver, result_of
from bench.figure import Figure
from bench.load import claude, opencode
from bench.load.work import Outcome, Shift, Work
from inrun.cli.output import tell
from inrun.errors import InrunError
from inrun.probe import Process, Sandbox
from inrun.proof import scratch_sandbox
from inrun.proof.server import start_server

_AGENTS, _CALLS = 50, 600
# Agents in one host process, or in one Claude Code session.
_TEAM = 5
# As shares of the run. The second half is left whole, to show whether memory levels off.
_KILLS = (0.2, 0.5)
_SECONDS_TO_GET_READY = 5
_TARGET_MS, _TARGET_MB, _TARGET_GROWTH = 100, 250, 1.05


@dataclass(frozen=True)
class Run:
    """`megabytes` has one reading for each step, of the server with its child processes."""

    outcomes: dict[str, list[Outcome]]
    megabytes: list[float]


def measure() -> Iterator[Figure]:
    tell(f"Playing {_AGENTS} agents for {_CALLS // 60} minutes...")
    with scratch_sandbox() as sandbox:
        run = play(sandbox, _AGENTS, _CALLS, pace=1)
    everyone = [outcome for outcomes in run.outcomes.values() for outcome in outcomes]
    last_kill = _KILLS[-1] * _CALLS
    if not all(outcome.folded_steps and outcome.folded_steps[-1] > last_kill for outcome in everyone):
        raise InrunError("An agent got no fold after the last kill, so the server did not do its work.")
    wrong, changed = sum(each.wrong for each in everyone), sum(each.changed for each in everyone)
    folds = sum(len(each.folded_steps) for each in everyone)
    yield Figure("Load: wrong folds", str(wrong), "0", not wrong, f"of {folds:,}")
    yield Figure("Load: results that changed their form", str(changed), "0", not changed, "on OpenCode")
    for name, outcomes in {"all": everyone, **run.outcomes}.items():
        yield _latency(name, [ms for outcome in outcomes for ms in outcome.milliseconds])
    yield from _memory(run.megabytes)


def play(sandbox: Sandbox, agents: int, calls: int, pace: float) -> Run:
    """Half of the agents are on each host. Each makes a call every `pace` seconds."""
    server = _start(sandbox)
    work, driver = Work(str(sandbox.project)), Driver(sandbox)
    start = time.time() + _SECONDS_TO_GET_READY * pace
    shifts = [Shift(number, start + pace * number / agents, pace, calls) for number in range(agents)]
    teams = {opencode: _teams(shifts[::2]), claude: _teams(shifts[1::2])}
    processes = {
        opencode: [opencode.start_process(driver, work, team) for team in teams[opencode]],
        claude: [claude.start_process(driver, sandbox, work, team) for team in teams[claude]],
    }
    megabytes = []
    for step in range(calls):
        time.sleep(max(0.0, start + step * pace - time.time()))
        megabytes.append(_resident_megabytes(server))
        if step in (round(share * calls) for share in _KILLS):
            server.send_signal(signal.SIGKILL)
            server.wait()
            server = _start(sandbox)
    outcomes = {
        name: [
            host.outcome_of(work, shift, played)
            for team, process in zip(teams[host], processes[host], strict=True)
            for shift, played in zip(team, result_of(process), strict=True)
        ]
        for name, host in {"OpenCode": opencode, "Claude Code": claude}.items()
    }
    return Run(outcomes, megabytes)


def _start(sandbox: Sandbox) -> Process:
    return start_server(sandbox, "--optimize", "--host", "all")


def _teams(shifts: Sequence[Shift]) -> list[Sequence[Shift]]:
    return [shifts[first : first + _TEAM] for first in range(0, len(shifts), _TEAM)]


def _resident_megabytes(server: Process) -> float:
    process = psutil.Process(server.pid)
    total = process.memory_info().rss
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total / 1e6


def _latency(name: str, milliseconds: list[float]) -> Figure:
    p99 = quantiles(milliseconds, n=100)[-1]
    detail = (
        f"median {median(milliseconds):.1f}, slowest {max(milliseconds):.0f}; {len(milliseconds):,} calls"
    )
    return Figure(f"Load: p99, {name}", f"{p99:.0f} ms", f"under {_TARGET_MS} ms", p99 < _TARGET_MS, detail)


def _memory(megabytes: list[float]) -> Iterator[Figure]:
    minutes = [max(megabytes[first : first + 60]) for first in range(0, len(megabytes), 60)]
    peak, growth = max(minutes), minutes[-1] / minutes[-3]
    by_minute = f"by minute: {', '.join(f'{each:.0f}' for each in minutes)}"
    yield Figure(
        "Load: most memory", f"{peak:.0f} MB", f"under {_TARGET_MB} MB", peak < _TARGET_MB, by_minute
    )
    target = f"at most {_TARGET_GROWTH}"
    yield Figure("Load: growth in the last two minutes", f"{growth:.3f}", target, growth <= _TARGET_GROWTH)
