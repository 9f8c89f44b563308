"""Hooks while history is first indexed and five pages are open; and long sessions of each host."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psutil

from bench.browser import page_address
from bench.figure import Figure
from bench.hook_calls import HookCalls, after
from bench.large_history import large_history, size_of
from bench.long_sessions import OF_HOSTS, LongSession, Posted, Transcript
from inrun.errors import InrunError
from inrun.probe import Process, Sandbox
from inrun.proof import scratch_sandbox, serving

_ROUNDS = 3
_PAGES = 5
_TARGET_TIMES_IDLE = 3
_DEADLINE_MS = 1000
_MARK_TARGET_SECONDS = 1
_IDLE_SECONDS = 3
_SHORT_EVENTS, _LONG_EVENTS, _LONGEST_EVENTS = 200, 20_000, 100_000
_TARGET_TIMES_SHORT = 3
_OPENING_TARGET_SECONDS = 3
_TARGET_MEGABYTES = 300


def measure(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure("Hooks beside the recorder", "not run", detail="give --transcripts")
    else:
        yield from _while_indexing(large_history(transcripts))
    yield from _growing_sessions()
    for kind in (*OF_HOSTS, Posted):
        with scratch_sandbox() as sandbox, serving(sandbox) as server:
            marks = _marks_of(_open_pages(sandbox, server, kind, _LONGEST_EVENTS))
            name, took = f"{_LONGEST_EVENTS:,} events, {kind.title}", marks["opening"]
            detail = f"once listed, until a client has every mark; text and panels at {marks['whole']:.0f} s"
            yield Figure(
                f"{name}: sent", f"{took:.1f} s", "under 3 s", took < _OPENING_TARGET_SECONDS, detail
            )
            yield _memory_figure(f"{name}: the recorder", server)


def _growing_sessions() -> Iterator[Figure]:
    """One after another on one server, each while a page asks for its panels again and again."""
    with scratch_sandbox() as sandbox, serving(sandbox) as server:
        for kind in (*OF_HOSTS, Posted):
            short, long = (
                _marks_of(_open_pages(sandbox, server, kind, events))["delays"]
                for events in (_SHORT_EVENTS, _LONG_EVENTS)
            )
            name, times = f"A mark at {_LONG_EVENTS:,} events, {kind.title}", median(long) / median(short)
            yield _mark_figure(name, long)
            detail = f"medians {median(long):.3f} and {median(short):.3f} s"
            yield Figure(
                f"{name}, to {_SHORT_EVENTS}",
                f"{times:.1f} times",
                "at most 3",
                times <= _TARGET_TIMES_SHORT,
                detail,
            )
        yield _memory_figure("The recorder after all of those", server)


def _memory_figure(name: str, server: Process) -> Figure:
    [recorder] = (
        each for each in psutil.Process(server.pid).children() if "recorder" in " ".join(each.cmdline())
    )
    status = Path(f"/proc/{recorder.pid}/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    megabytes = (int(peak[1]) * 1024 if peak else recorder.memory_info().rss) / 1e6
    detail = "its peak" if peak else "at the end"
    return Figure(name, f"{megabytes:.0f} MB", "under 300 MB", megabytes < _TARGET_MEGABYTES, detail)


def _while_indexing(history: Path) -> Iterator[Figure]:
    idle: list[float] = []
    busy: list[float] = []
    delays: list[float] = []
    indexing = []
    for _ in range(_ROUNDS):
        with scratch_sandbox() as sandbox, serving(sandbox, "--optimize", "--host", "opencode") as server:
            # History arrives only after the idle time, so that no recorder runs during it.
            hooks = HookCalls(sandbox)
            hooks.play_until(after(1))
            idle += hooks.play_until(after(_IDLE_SECONDS))
            shutil.copytree(history, sandbox.home / ".claude", copy_function=os.symlink, dirs_exist_ok=True)
            pages = _open_pages(sandbox, server, Transcript, _SHORT_EVENTS, _PAGES)
            started = time.monotonic()
            busy += hooks.play_until(partial(_has_printed, pages, "indexed"))
            indexing.append(time.monotonic() - started)
            delays += _marks_of(pages)["delays"]
            if not hooks.folds:
                raise InrunError("No hook folded anything, so their times would mean nothing.")
    before, during = (quantiles(times, n=100)[-1] for times in (idle, busy))
    yield Figure(
        "Hooks at p99 while indexing, to idle",
        f"{during / before:.2f} times",
        f"at most {_TARGET_TIMES_IDLE}",
        during / before <= _TARGET_TIMES_IDLE,
        f"{during:.1f} ms of {len(busy):,} against {before:.1f} ms of {len(idle):,}; "
        f"medians {median(busy):.1f} and {median(idle):.1f} ms; "
        f"{size_of(history) / 1e6:.0f} MB in {median(indexing):.0f} s",
    )
    missed = sum(milliseconds >= _DEADLINE_MS for milliseconds in busy)
    yield Figure("Deadlines missed", str(missed), "0", not missed, f"the slowest took {max(busy):.0f} ms")
    yield _mark_figure("A mark meanwhile", delays)


def _mark_figure(name: str, delays: list[float]) -> Figure:
    detail = f"the slowest of {len(delays)}; median {median(delays):.2f} s"
    return Figure(name, f"{max(delays):.2f} s", "under 1 s", max(delays) < _MARK_TARGET_SECONDS, detail)


def _open_pages(
    sandbox: Sandbox, server: Process, kind: type[LongSession], events: int, count: int = 1
) -> Process:
    arguments = page_address(server), kind.title, str(events), str(count)
    scripts = str(Path(__file__).parents[1])
    return sandbox.start([sys.executable, "-P", "-m", "bench.pages", *arguments], env={"PYTHONPATH": scripts})


def _has_printed(pages: Process, word: str) -> bool:
    if pages.exit_code:
        raise pages.failure("failed")
    return word in pages.stdout


def _marks_of(pages: Process) -> Any:
    while not _has_printed(pages, "}\n"):
        time.sleep(0.1)
    return json.loads(next(line for line in pages.stdout.splitlines() if line.startswith("{")))
