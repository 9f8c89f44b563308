"""A period's report on a large history: with an empty index, and again."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.agents import Timing, timed
from bench.figure import Figure
from bench.large_history import large_history, size_of
from bench.sessions import memory_figure, peak_megabytes
from inrun.probe.sandbox import Command
from inrun.proof import scratch_sandbox

_CHECKOUT = Path(__file__).parents[2]
_HOST = "claude-2.1.358"
_INRUN = Path(sys.executable).with_name("inrun")
# All of the history is in the period.
_PERIOD = ["--since", "2000-01-01", "--json"]
_REPORT: Command = [_INRUN, "report", *_PERIOD]
_ROUNDS = 3
_FIRST_SECONDS, _AGAIN_SECONDS = 5, 1
_ROUNDING_USD = 1e-4


def measure(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure("A period's report", "not run", detail="it needs real transcripts: give --transcripts")
        return
    history = large_history(transcripts)
    subprocess.run([_CHECKOUT / "scripts/install-hosts", _HOST], check=True)
    rounds, found = [], {"CLAUDE_CONFIG_DIR": str(history)}
    for _ in range(_ROUNDS):
        with scratch_sandbox() as sandbox:
            sandbox.put_on_path(_CHECKOUT / ".hosts" / _HOST / "bin/claude")
            rounds.append([timed(_REPORT, {**sandbox.env, **found}) for _ in range(2)])
    first, again = (Timing(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True))
    size = f"{size_of(history) / 1e6:.0f} MB"
    for name, took, most in (
        ("A period's first report", first, _FIRST_SECONDS),
        ("Again", again, _AGAIN_SECONDS),
    ):
        yield Figure(
            name, f"{took.seconds:.2f} s", f"under {most} s", took.seconds < most, f"{took} on {size}"
        )
    with scratch_sandbox() as sandbox:
        yield memory_figure(peak_megabytes(sandbox, _REPORT, found))
        parts = json.loads(sandbox.run(_REPORT, found).stdout)["parts"]
        total = json.loads(sandbox.run([_INRUN, "sessions", *_PERIOD], found).stdout)["totals"]["cost_usd"]
    ours = sum(part["cost_usd"] or 0 for name, part in parts.items() if name != "host_only")
    yield Figure(
        "Its parts", f"${ours:,.4f}", f"${total:,.4f}", abs(ours - total) < _ROUNDING_USD, "as `sessions`"
    )
