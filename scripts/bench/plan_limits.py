"""`inrun limits` on a large history that is already indexed."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.large_history import large_history, size_of
from inrun.probe.sandbox import Command
from inrun.proof import scratch_sandbox
from inrun.store import Store
from inrun.store.limit_readings import MOST_READINGS
from inrun.trace.limit_reading import LimitReading

_LIMITS: Command = [Path(sys.executable).with_name("inrun"), "limits"]
_ROUNDS = 7
_TARGET_SECONDS = 0.5
_TEN_YEARS = 3650 * 86_400


def measure(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure("`inrun limits`", "not run", detail="it needs real transcripts: give --transcripts")
        return
    history = large_history(transcripts)
    with scratch_sandbox() as sandbox:
        env = {**sandbox.env, "CLAUDE_CONFIG_DIR": str(history)}
        subprocess.run(_LIMITS, env=env, capture_output=True, check=True)
        [database] = sandbox.home.rglob("inrun.db")
        _fill_with_readings(database)
        rounds = []
        for _ in range(_ROUNDS):
            started = time.perf_counter()
            subprocess.run(_LIMITS, env=env, capture_output=True, check=True)
            rounds.append(time.perf_counter() - started)
        output = subprocess.run([*_LIMITS, "--json"], env=env, capture_output=True, check=True).stdout
    spent, seconds = json.loads(output)["windows"][-1]["spent"], median(rounds)
    detail = (
        f"{size_of(history) / 1e6:.0f} MB, {MOST_READINGS:,} readings, and a window that holds "
        f"{spent['requests']:,} requests of {spent['session_count']} sessions"
    )
    yield Figure(
        "`inrun limits`", f"{seconds:.2f} s", f"under {_TARGET_SECONDS} s", seconds < _TARGET_SECONDS, detail
    )


def _fill_with_readings(database: Path) -> None:
    """The worst case: a full store, and a window so long that the whole history counts."""
    now = time.time()
    with closing(Store(database)) as store, store.transaction():
        for ago in range(MOST_READINGS // 2):
            for name, seconds in (("five_hour", 5 * 3600), ("long", _TEN_YEARS)):
                store.limit_readings.add(
                    LimitReading("claude-code", name, 50, now + 3600, now - 300 * ago, seconds)
                )
