"""Lists sessions, and finds the one that a user means."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from inrun.errors import InrunError
from inrun.history.entries import Entry, entries_of
from inrun.history.filters import Filters
from inrun.history.index import Index, Reading
from inrun.history.scanning import scan
from inrun.history.unknown_records import unknown_records_warning
from inrun.hosts import any_of_the_hosts
from inrun.hosts.sources import Warn
from inrun.settings import Folders

_MOST_NAMED = 5


def _keep_quiet(_: str) -> None:
    pass


def catalog(
    folders: Folders,
    path: Path | None = None,
    filters: Filters | None = None,
    tell: Warn = _keep_quiet,
    *,
    all_folders: bool = False,
) -> list[Entry]:
    """Scans what is new, then lists sessions, oldest first. `tell` gets progress and warnings.

    A session that crosses an edge of the period keeps only the requests inside it.
    `all_folders` adds what earlier scans found under other settings of the hosts' folders.
    """
    with closing(Index(folders.history)) as index:
        readings = scan(index, path, tell, all_folders)
    entries = entries_of(readings)
    if path and path.is_file() and not entries:
        raise InrunError(f"{path} holds no session of {any_of_the_hosts()}. They write UTF-8 JSON.")
    _report_bad_lines(readings, tell)
    if warning := unknown_records_warning(readings):
        tell(warning)
    return [entry for entry in entries if not filters or narrow(entry, filters)]


def has_other_folders(folders: Folders) -> bool:
    """Whether `all_folders` would add anything."""
    with closing(Index(folders.history)) as index:
        return bool(index.split()[1])


def find_session(folders: Folders, spec: str | None = None, tell: Warn = _keep_quiet) -> Entry:
    """By the start of its id, or the latest in a file or folder, or else this project's latest."""
    if not spec:
        return _latest_here(catalog(folders, tell=tell))
    if "/" in spec or spec.endswith((".jsonl", ".json", ".db")) or Path(spec).exists():
        if entries := catalog(folders, Path(spec), tell=tell):
            return _latest(entries)
        raise InrunError(f"{spec} holds no session of {any_of_the_hosts()}.")
    matches = (
        _with_id(spec, catalog(folders, tell=tell))
        or _with_id(spec, catalog(folders, all_folders=True))
        or _with_id(spec, _seen_under_paths(folders))
    )
    if not matches:
        raise InrunError(f"No session's id starts with {spec!r}. `inrun sessions` lists them.")
    if len(matches) > 1:
        named = ", ".join(entry.id for entry in matches[-_MOST_NAMED:])
        raise InrunError(
            f"{len(matches)} sessions start with {spec!r}, such as {named}. Give more of the id."
        )
    return matches[0]


def narrow(entry: Entry, filters: Filters) -> bool:
    """Drops the requests outside the period, and says whether the session is still to be listed."""
    if filters.since is not None or filters.until is not None:
        entry.requests = [request for request in entry.requests if filters.holds_time(request.at)]
        entry.compactions = [each for each in entry.compactions if filters.holds_time(each.at)]
    is_in_the_period = bool(entry.requests or filters.holds_time(entry.started))
    return is_in_the_period and filters.holds_project(entry.project, entry.repository)


def _report_bad_lines(readings: Sequence[Reading], tell: Warn) -> None:
    damaged = sorted((r for r in readings if r.digest.bad_lines), key=lambda r: -r.digest.bad_lines)
    if damaged:
        where = f"{'most of them ' if len(damaged) > 1 else ''}in {damaged[0].source.path}"
        tell(f"Skipped {sum(r.digest.bad_lines for r in damaged):,} unreadable line(s), {where}.")


def _with_id(start: str, entries: Sequence[Entry]) -> list[Entry]:
    exact = [entry for entry in entries if entry.id == start]
    return exact or [entry for entry in entries if entry.id.startswith(start)]


def _seen_under_paths(folders: Folders) -> list[Entry]:
    """So that an id from `inrun sessions PATH` can be used too."""
    with closing(Index(folders.history)) as index:
        return entries_of(filter(None, map(index.get, index.sources(of_a_host=False))))


def _latest(entries: Sequence[Entry]) -> Entry:
    return max(entries, key=lambda entry: entry.ended)


def _latest_here(entries: Sequence[Entry]) -> Entry:
    here = Path.cwd()
    upwards = [here, *here.parents]
    top = next((depth for depth, folder in enumerate(upwards) if (folder / ".git").exists()), 0)
    for folder in upwards[: top + 1]:
        if found := [entry for entry in entries if entry.project == str(folder)]:
            return _latest(found)
    raise InrunError(f"No session was recorded in {here}. Name one by its id; `inrun sessions` lists them.")
