"""The time that all of inrun's hooks together add to a Read on Claude Code."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from bench.figure import Figure
from bench.listed_hooks import ListedHooks, timed
from bench.pinned import pinned_hosts
from bench.recording import Recording, as_line, recorded_session
from inrun.errors import InrunError
from inrun.hosts.claude import HOST as CLAUDE_CODE
from inrun.probe import Sandbox
from inrun.probe.prompt import Json
from inrun.probe.sandbox import Command
from inrun.proof import InstalledHost, scratch_sandbox, serving

_TARGET_TIMES_CURL = 2.5
_HISTORIES = {"small transcript": 0, "50 MB transcript": 50_000_000}
_SESSIONS = 5
_IDLE_SECONDS = 0.2


@dataclass(frozen=True)
class _Milliseconds:
    hooks: float
    curl: float


def measure() -> Iterator[Figure]:
    for host in pinned_hosts([CLAUDE_CODE]):
        with recorded_session(host) as recording:
            yield from _figures(host, recording)


def _figures(host: InstalledHost, recording: Recording) -> Iterator[Figure]:
    for name, size in _HISTORIES.items():
        history, records = recording.after_history(size)
        sessions = [_replay(recording, history, records) for _ in range(_SESSIONS)]
        ratio, detail = _compare([read for reads, _ in sessions for read in reads[1:]])
        target = f"at most {_TARGET_TIMES_CURL}"
        yield Figure(f"{host}: a Read, {name}", f"{ratio:.2f}", target, ratio <= _TARGET_TIMES_CURL, detail)
        ratio, detail = _compare([reads[0] for reads, _ in sessions])
        if size:
            detail += f"; caught up after {median(seconds for _, seconds in sessions):.1f} s"
        yield Figure(f"{host}: first Read after a server start, {name}", f"{ratio:.2f}", detail=detail)


def _compare(reads: list[_Milliseconds]) -> tuple[float, str]:
    hooks, curl = median(read.hooks for read in reads), median(read.curl for read in reads)
    return hooks / curl, f"{hooks:.1f} ms against {curl:.1f} ms; medians of {len(reads)}"


def _replay(recording: Recording, history: str, records: list[Json]) -> tuple[list[_Milliseconds], float]:
    """Each Read on a new server, and the seconds that the server took to catch up with the history."""
    reads: list[_Milliseconds] = []
    catching_up = 0.0
    with scratch_sandbox() as sandbox, serving(sandbox, "--optimize", "--host", CLAUDE_CODE.name) as server:
        host = _HookRunner(sandbox, history)
        for record in records:
            host.append(record)
            for call in _calls_in(record):
                payloads = recording.hooks_of(call["id"])
                hooks = sum(map(host.run_hooks, payloads))
                if call["name"] != "Read":
                    continue
                if not reads:
                    # Before the yardstick, which a busy server would slow down.
                    catching_up = _seconds_until_idle(server.pid)
                [result] = (each for each in payloads if each["hook_event_name"] == "PostToolUse")
                reads.append(_Milliseconds(hooks, host.curl_the_empty_handler(result)))
    if not 0 < recording.folds == host.folds:
        raise InrunError(
            f"The replay had {host.folds} of {recording.folds} folds. Its times would mean nothing."
        )
    return reads, catching_up


class _HookRunner:
    """Stands in for the host: writes the transcript, and runs the hooks that the settings list."""

    def __init__(self, sandbox: Sandbox, history: str) -> None:
        self.folds = 0
        self._env = sandbox.env
        self._hooks = ListedHooks(sandbox)
        self._transcript = sandbox.write(sandbox.root / "session.jsonl", history)
        self._empty_socket = sandbox.root / "empty"
        handler = Path(__file__).with_name("empty_handler.py")
        sandbox.start([sys.executable, "-P", handler, self._empty_socket]).wait_for_output("ready")

    def append(self, record: Json) -> None:
        with self._transcript.open("a") as file:
            file.write(as_line(record))

    def run_hooks(self, payload: Json) -> float:
        milliseconds, printed = self._hooks.run(payload | {"transcript_path": str(self._transcript)})
        self.folds += b"[inrun view" in printed
        return milliseconds

    def curl_the_empty_handler(self, payload: Json) -> float:
        options = ["-q", "--silent", "--fail", "--header", "Expect:", "--data-binary", "@-"]
        command: Command = ["curl", *options, "--unix-socket", self._empty_socket, "http://empty/"]
        return timed(command, payload, self._env)[0]


def _calls_in(record: Json) -> list[Json]:
    content = record["message"]["content"] if record.get("type") == "assistant" else []
    return [block for block in content if block["type"] == "tool_use"]


def _seconds_until_idle(pid: int) -> float:
    process, started = psutil.Process(pid), time.perf_counter()
    while process.cpu_percent(_IDLE_SECONDS) > 10:
        pass
    return time.perf_counter() - started - _IDLE_SECONDS
