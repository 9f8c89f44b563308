"""Agent summaries that telemetry reported although they had been turned off."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict

from inrun.errors import InrunError
from inrun.hosts import claude
from inrun.hosts.checks import Check, State
from inrun.hosts.claude.summaries.preload import installed_files
from inrun.hosts.claude.telemetry import SUMMARY_SOURCE
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace.reported import SummariesSeen

FIX = "Restart any Claude Code that is older than the install, and see `inrun status` for those it misses."


def summaries_seen(folders: Folders) -> SummariesSeen | None:
    """None without an install, or without any telemetry since: silence proves nothing."""
    preload, _ = installed_files(folders)
    if not (preload.exists() and folders.database.exists()):
        return None
    # Every install writes the preload, and neither a repeated one nor a refresh changes its time.
    since = preload.stat().st_mtime
    with closing(Store(folders.database)) as store:
        totals = {total.source: total for total in store.telemetry.by_source(since)}
    if not totals:
        return None
    reported = sum(total.requests for total in totals.values())
    if found := totals.get(SUMMARY_SOURCE):
        return SummariesSeen(since, reported, found.requests, found.cost_usd, found.last_at)
    return SummariesSeen(since, reported, 0, 0, None)


def check_telemetry(folders: Folders) -> Iterator[Check]:
    """Never a failure: the session that sent them may have ended long ago."""
    try:
        seen = summaries_seen(folders)
    except InrunError as fault:
        yield Check(claude.NAME, "telemetry", State.WARN, str(fault))
        return
    if seen:
        state, fix = (State.WARN, FIX) if seen.requests else (State.PASS, "")
        yield Check(claude.NAME, "telemetry", state, str(seen), fix, asdict(seen))
