"""`inrun sessions`."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from itertools import pairwise
from pathlib import PurePath
from typing import Annotated, Any

import typer

from inrun.cli.options import HistoryPath, Json, Project, Since, Until
from inrun.hosts import any_of_the_hosts

_FIGURES = ["Input", "Output", "Cache read", "Cache write", "Cost"]
_ID_CHARS = 8
_PROJECT_CHARS = 20


class Grouping(StrEnum):
    SESSION = "session"
    DAY = "day"
    PROJECT = "project"
    MODEL = "model"


def sessions(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    by: Annotated[Grouping, typer.Option(help="What each row adds up.")] = Grouping.SESSION,
    all_folders: Annotated[
        bool, typer.Option("--all-folders", help="Also what was listed from the hosts' other config folders.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List recorded sessions of both hosts, with their tokens and cost."""
    from inrun.cli.output import print_json, say, tell
    from inrun.cli.price_sources import say_price_sources
    from inrun.history import Filters, catalog
    from inrun.history.listing import has_other_folders
    from inrun.history.overview import overview
    from inrun.history.pricing import price_sources
    from inrun.settings import Folders

    if path and all_folders:
        raise typer.BadParameter("Give a PATH or --all-folders, not both.")
    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    entries = catalog(folders, path, filters, tell, all_folders=all_folders)
    report = overview(entries, by.value)
    report["price_sources"] = price_sources(request for entry in entries for request in entry.requests)
    report["other_folders"] = not (path or all_folders) and has_other_folders(folders)
    if as_json:
        print_json(report)
    elif report["sessions"]:
        _print(report, by)
        say_price_sources(report["price_sources"])
    elif filters != Filters():
        say("No session matches these filters.")
    else:
        where = f"under {path}" if path else "in their usual folders. If they are elsewhere, give the path"
        say(f"Found no sessions of {any_of_the_hosts()} {where}.")
    if report["other_folders"] and not as_json:
        say("Sessions of other config folders are left out. `inrun sessions --all-folders` adds them.")


def _print(report: dict[str, Any], by: Grouping) -> None:
    from inrun.cli.output import print_table, say

    listed, totals = report["sessions"], report["totals"]
    if by is Grouping.SESSION:
        short = short_ids([session["id"] for session in listed])
        headings = ["Session", "Project", "Started", "Agents", *_FIGURES, "First prompt"]
        rows = [_session_row(session, short[session["id"]]) for session in listed]
        print_table(
            headings,
            [*rows, ["In all", "", "", "", *_figures(totals), ""]],
            3,
            minor=["Cache write", "Input", "Cache read", "Agents", "Output", "First prompt"],
            cut=["First prompt"],
        )
    else:
        rows = [[group[by], f"{group['sessions']:,}", *_figures(group)] for group in report["groups"]]
        in_all = ["In all", f"{len(listed):,}", *_figures(totals)]
        print_table([by.title(), "Sessions", *_FIGURES], [*rows, in_all], 1)
    say(
        f"\n{len(listed):,} session(s), {totals['requests']:,} requests. "
        "Cost is an estimate at API prices; a subscription is billed differently."
    )
    if totals["unpriced_models"]:
        say(f"No price is known for {', '.join(totals['unpriced_models'])}; cost leaves those requests out.")
    if unkept := totals["unkept_subagent_runs"]:
        say(f"The host did not keep all the usage of {unkept:,} subagent run(s), so ≥ marks a lower bound.")


def _session_row(session: dict[str, Any], short_id: str) -> list[str]:
    return [
        short_id,
        PurePath(session["project"]).name[:_PROJECT_CHARS],
        f"{datetime.fromisoformat(session['started']).astimezone():%Y-%m-%d %H:%M}",
        str(session["agents"]),
        *_figures(session),
        session["first_prompt"],
    ]


def _figures(row: dict[str, Any]) -> list[str]:
    from inrun.billing.gaps import marked

    counts = row["input"], row["output"] + row["reasoning"], row["cache_read"], row["cache_write"]
    if row["cost_usd"] is None:
        return [*map(_rounded, counts), "unpriced"]
    return [*map(_rounded, counts), marked(f"${row['cost_usd']:,.2f}", row["lower_bound"])]


def _rounded(tokens: int) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if tokens >= size:
            return f"{tokens / size:.1f}{suffix}"
    return str(tokens)


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each long enough to name its session in another command."""
    length = {each: each.find("_") + 1 + _ID_CHARS for each in ids}
    for before, after in pairwise(sorted(ids)):
        while after.startswith(before[: length[before]]) and length[before] < len(before):
            length[before] += 1
        while before.startswith(after[: length[after]]) and length[after] < len(after):
            length[after] += 1
    return {each: each[: length[each]] for each in ids}
