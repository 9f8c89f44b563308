"""What each level of `inrun setup` saves on a folder of real sessions, and how long a set-up takes."""

import json
import re
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.figure import Figure
from bench.large_history import large_history, size_of
from bench.pinned import pinned_hosts
from inrun.advice.setup.forecast import Forecast
from inrun.advice.setup.published import PUBLISHED
from inrun.advice.tune.trials import Choice
from inrun.history import catalog
from inrun.history.replaying import replay_report
from inrun.hosts import host_named
from inrun.probe import Sandbox
from inrun.proof import scratch_sandbox
from inrun.settings import Folders, Level, Options

_SCRIPTS = Path(__file__).parents[1]
_TARGETS = ("nothing fetched again", False, 24), ("a fifth fetched again", True, 20)
_TARGET_SECONDS = 60
_DATE = re.compile(rb'(?<="timestamp":")\d{4}-\d\d-\d\d')


def measure(folder: Path | None) -> Iterator[Figure]:
    if folder is None:
        yield Figure("levels", "not run", detail="it needs --sessions")
        return
    # In a scratch home, since a level is sized against the hosts' settings.
    with scratch_sandbox() as sandbox:
        _put_hosts_on_path(sandbox)
        command = [sys.executable, "-P", "-m", "bench.levels", str(folder.resolve())]
        process = sandbox.run(command, {"PYTHONPATH": str(_SCRIPTS)}, timeout=600)
        if process.exit_code:
            raise process.failure("failed")
        yield from (Figure(**json.loads(line)) for line in process.stdout.splitlines())


def measure_time(transcripts: Path | None) -> Iterator[Figure]:
    if transcripts is None:
        yield Figure("`inrun setup`", "not run", detail="it needs real transcripts: give --transcripts")
        return
    with scratch_sandbox() as sandbox:
        _put_hosts_on_path(sandbox)
        history = shutil.copytree(
            large_history(transcripts), sandbox.home / ".claude", copy_function=_copy_as_new
        )
        started = time.perf_counter()
        try:
            process = sandbox.run(["inrun", "setup", "--yes", "--level", "max", "--json"], timeout=600)
            seconds = time.perf_counter() - started
        finally:
            sandbox.run(["inrun", "uninstall"])
        if process.exit_code:
            raise process.failure("failed")
        report = json.loads(process.stdout)
        detail = (
            f"{size_of(history) / 1e6:.0f} MB, {report['history']['sessions']} sessions; {report['result']}"
        )
    yield Figure(
        "`inrun setup`", f"{seconds:.1f} s", f"under {_TARGET_SECONDS} s", seconds < _TARGET_SECONDS, detail
    )


def _copy_as_new(source: str, target: str) -> None:
    """Moves a transcript by whole days, to end two days ago, so that all of them are replayed."""
    text = Path(source).read_bytes()
    days = {day: datetime.fromisoformat(day.decode()).date() for day in set(_DATE.findall(text))}
    last = datetime.now(UTC).date() - timedelta(2)
    shift = last - max(days.values(), default=last)
    Path(target).write_bytes(_DATE.sub(lambda day: (days[day[0]] + shift).isoformat().encode(), text))


def _put_hosts_on_path(sandbox: Sandbox) -> None:
    for name in PUBLISHED:
        newest = max(
            pinned_hosts([host_named(name)]), key=lambda host: list(map(int, host.version.split(".")))
        )
        sandbox.put_on_path(newest.binary)


def _figures(folder: Path) -> Iterator[Figure]:
    folders = Folders.of_user()
    entries = catalog(folders, folder)
    for name, published in PUBLISHED.items():
        forecast = Forecast(folders, [host_named(name)], entries, entries, Options(), lambda _: None)
        if not forecast.hosts:
            continue
        for level in Level:
            offer = forecast.offer(level, False)
            assert offer.cautious and offer.at_best
            shares = round(offer.cautious.pct, 1), round(offer.at_best.pct, 1)
            settings = ", ".join(f"{each.setting} {each.value}" for each, _ in offer.settings)
            yield Figure(
                f"{name}: the bill at {level}",
                "{}% to {}%".format(*shares),
                "as published",
                shares == published[level],
                f"cautious: the median session {offer.cautious.median_pct:.1f}%, the worst "
                f"{offer.cautious.least_pct:.1f}%, {offer.cautious.more_compactions} more compactions; "
                f"{settings}",
            )
        if name == "claude-code":
            yield from _of_billed_input(folders, forecast)


def _of_billed_input(folders: Folders, forecast: Forecast) -> Iterator[Figure]:
    """As `inrun replay` counts: against the requests as they were recorded, and without the output."""
    (host,) = forecast.hosts
    billed_input = replay_report(folders, host.entries, Options())["totals"]["billed_input_tokens"]
    recorded = sum(bill.cost.billed_tokens for bill in host.plain.as_recorded().values())
    choice = host.at(Level.MAX, False).choice
    for name, refetched, target in _TARGETS:
        # A compaction costs what the cheaper quarter of the sessions' own did.
        case, _ = host.plain.cases(choice | Choice(cautious=refetched))
        pct = 100 * (recorded - sum(bill.cost.billed_tokens for bill in case.then.values())) / billed_input
        yield Figure(
            f"claude-code: billed input at max, {name}", f"{pct:.2f}%", f"at least {target}%", pct >= target
        )


if __name__ == "__main__":
    for figure in _figures(Path(sys.argv[1])):
        print(json.dumps(asdict(figure)))
