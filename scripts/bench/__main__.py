"""Runs the cases and prints each figure beside its target. Exits with 1 if one is missed."""

import argparse
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from bench import (
    agents,
    billed,
    commits,
    export,
    hook_time,
    latency,
    launch,
    levels,
    load,
    memory,
    one_session,
    overview,
    page,
    period,
    plan_limits,
    recorder,
    replayed,
    sessions,
    small_file,
    status,
    trim,
    trim_all,
    tune,
    verify,
)
from bench.figure import Figure
from inrun.cli.output import print_json, print_table, tell
from inrun.errors import InrunError

_CHECKOUT = Path(__file__).parents[2]
_CASES: dict[str, Callable[[argparse.Namespace], Iterable[Figure]]] = {
    "billed": lambda _: billed.measure(),
    "defer": lambda _: billed.measure_deferring(),
    "trim": lambda _: trim.measure(),
    "replay": lambda options: replayed.measure(options.sessions),
    "levels": lambda options: levels.measure(options.sessions),
    "setup": lambda options: levels.measure_time(options.transcripts),
    "trim-all": lambda _: trim_all.measure(),
    "commits": lambda options: commits.measure(options.repo),
    "small-file": lambda _: small_file.measure(),
    "latency": lambda _: latency.measure(),
    "hook-time": lambda _: hook_time.measure(),
    "memory": lambda _: memory.measure(),
    "load": lambda _: load.measure(),
    "export": lambda _: export.measure(),
    "launch": lambda _: launch.measure(),
    "status": lambda _: status.measure(),
    "sessions": lambda options: sessions.measure(options.transcripts),
    "codex-sessions": lambda options: sessions.measure_codex(options.rollouts),
    "recorder": lambda options: recorder.measure(options.transcripts),
    "agents": lambda options: agents.measure(options.transcripts),
    "score": lambda options: one_session.measure("score", options.transcripts),
    "handoff": lambda options: one_session.measure("handoff", options.transcripts),
    "tune": lambda options: tune.measure(options.transcripts),
    "period": lambda options: period.measure(options.transcripts),
    "limits": lambda options: plan_limits.measure(options.transcripts),
    "help": lambda _: sessions.measure_help(),
    "page": lambda _: page.measure(),
    "overview": lambda _: overview.measure(),
    "verify": lambda _: verify.measure(),
}
_VERDICTS = {True: "met", False: "MISSED", None: ""}


def main() -> int:
    options = _options()
    figures: list[Figure] = []
    for case in options.cases or _CASES:
        tell(f"Case: {case}")
        figures += _CASES[case](options)
    if options.json:
        print_json([asdict(figure) for figure in figures])
    else:
        rows = [[f.name, f.value, f.target, _VERDICTS[f.met], f.detail] for f in figures]
        print_table(
            ["Case", "Figure", "Target", "", "Detail"], rows, wrap=["Case", "Figure", "Target", "Detail"]
        )
    return any(figure.met is False for figure in figures)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(_CASES)}; default: all")
    parser.add_argument("--repo", type=Path, default=_CHECKOUT, help="the git history for `commits`")
    parser.add_argument("--transcripts", type=Path, help="a folder of real Claude Code transcripts to copy")
    parser.add_argument("--rollouts", type=Path, help="a folder of real Codex rollouts to copy")
    parser.add_argument("--sessions", type=Path, help="a folder of real sessions, for `replay` and `levels`")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_intermixed_args()
    if unknown := [case for case in options.cases if case not in _CASES]:
        parser.error(f"no case {unknown[0]!r}; choose from {', '.join(_CASES)}")
    return options


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except InrunError as error:
        sys.exit(f"benchmark: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
