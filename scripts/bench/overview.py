"""How soon the overview of a long history opens while a session is at work, and the memory that it takes."""

import json
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import psutil

from bench.browser import NoBrowserError, chromium, page_address
from bench.figure import Figure
from inrun.probe import Sandbox
from inrun.proof import scratch_sandbox, serving

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

_SESSIONS, _PROJECTS, _DAYS = 5000, 40, 180
_MEAN_REQUESTS = 50
_LOADS = 5
_SECONDS_BETWEEN_STEPS = 2
_TARGET_SECONDS, _TARGET_MEGABYTES = 1, 300
_PATIENCE_MS = 600_000
_IS_OPEN = f"""() => document.querySelector(".sessions [role=status]")?.textContent === "{_SESSIONS:,}"
  && ["tbody tr", ".columns", ".running"].every((part) => document.querySelector(part))"""


def measure() -> Iterator[Figure]:
    try:
        with chromium() as browser, scratch_sandbox() as sandbox:
            yield from _measure(browser, sandbox)
    except NoBrowserError as error:
        yield Figure("The overview", "not measured", detail=str(error))


def _measure(browser: "Browser", sandbox: Sandbox) -> Iterator[Figure]:
    requests, latest = _write_history(sandbox)
    with serving(sandbox) as server, _at_work(latest), _peaks(server.pid) as peaks:
        address = f"{page_address(server)}#overview"
        page, indexing = _opened(browser, address)
        started = time.perf_counter()
        page.wait_for_selector("[aria-label='Where it went'] .portion", timeout=_PATIENCE_MS)
        breakdown = time.perf_counter() - started
        seconds = [_opened(browser, address)[1] for _ in range(_LOADS)]
    yield Figure(
        f"The overview of {_SESSIONS:,} sessions opens",
        f"{max(seconds):.2f} s",
        f"under {_TARGET_SECONDS} s",
        max(seconds) < _TARGET_SECONDS,
        f"list, cost, chart and running sessions; the slowest of {_LOADS}, median {median(seconds):.2f} s; "
        f"{requests:,} requests, indexed in {indexing:.0f} s; parts and changes {breakdown:.0f} s after that",
    )
    for name, peak in zip(("The recorder meanwhile", "Its child for slow reports"), peaks, strict=True):
        yield Figure(name, f"{peak:.0f} MB", f"under {_TARGET_MEGABYTES} MB", peak < _TARGET_MEGABYTES)


def _opened(browser: "Browser", address: str) -> tuple["Page", float]:
    for context in browser.contexts:
        context.close()
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_function(_IS_OPEN, polling=20, timeout=_PATIENCE_MS)
    return page, time.perf_counter() - started


def _write_history(sandbox: Sandbox) -> tuple[int, Path]:
    """How many requests it has, and its latest transcript."""
    dice, now, requests = random.Random(0), time.time(), 0
    for number in range(_SESSIONS):
        session = str(uuid.UUID(int=dice.getrandbits(128)))
        project, steps = (
            f"/work/project-{dice.randrange(_PROJECTS)}",
            1 + int(dice.expovariate(1 / _MEAN_REQUESTS)),
        )
        start = now - _DAYS * 86_400 * (1 - (number + 1) / _SESSIONS) - 10 * steps
        text = _line("user", start, project, {"content": f"Mend fault {number} of the shop"})
        text += "".join(_step(step, start + 10 * step, project) for step in range(steps))
        path = sandbox.write(
            sandbox.home / f".claude/projects/{project.replace('/', '-')}/{session}.jsonl", text
        )
        requests += steps
    return requests, path


def _step(step: int, at: float, project: str) -> str:
    name = uuid.uuid4().hex[:24]
    usage = {
        "cache_read_input_tokens": 20_000 + 900 * step,
        "cache_creation_input_tokens": 900,
        "output_tokens": 300,
    }
    call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": f"make part-{step}"}}
    answer = {"id": f"msg_{name}", "model": "claude-sonnet-4-5", "content": [call], "usage": usage}
    result = {"content": [{"type": "tool_result", "tool_use_id": name, "content": "Done."}]}
    return _line("assistant", at, project, answer) + _line("user", at + 1, project, result)


def _line(kind: str, at: float, project: str, message: object) -> str:
    timestamp = datetime.fromtimestamp(at, UTC).isoformat()
    record = {
        "type": kind,
        "uuid": uuid.uuid4().hex,
        "timestamp": timestamp,
        "cwd": project,
        "message": message,
    }
    return json.dumps(record) + "\n"


@contextmanager
def _at_work(transcript: Path) -> Iterator[None]:
    steps = count()

    def step() -> None:
        with transcript.open("a") as file:
            file.write(_step(next(steps), time.time(), "/work/project-0"))

    with _repeated(step, _SECONDS_BETWEEN_STEPS):
        yield


@contextmanager
def _peaks(server: int) -> Iterator[list[float]]:
    """In megabytes: of the server's children, and of theirs."""
    peaks = [0.0, 0.0]

    def look() -> None:
        with suppress(psutil.Error):
            for child in psutil.Process(server).children():
                peaks[0] = max(peaks[0], child.memory_info().rss / 1e6)
                # Until it has run its own program, a child shows its parent's memory.
                own = (each for each in child.children() if each.cmdline() != child.cmdline())
                peaks[1] = max(peaks[1], sum(each.memory_info().rss for each in own) / 1e6)

    with _repeated(look, 0.2):
        yield peaks


@contextmanager
def _repeated(action: Callable[[], None], seconds: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
