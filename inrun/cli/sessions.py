"""`inrun sessions`."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Any

import typer

from inrun.cli.options import HistoryPath, Json, Project, Since, Until
from inrun.hosts import any_of_the_hosts

_FIGURES = ["Input", "Output", "Cache read", "Cache write", "Cost"]
_MINOR_FIGURES = ["Cache write", "Input", "Cache read", "Output"]
_ID_CHARS = 8
_HEADINGS = {
    "session": "Session",
    "day": "Day",
    "week": "Week of",
    "month": "Month",
    "project": "Project",
    "repository": "Project",
    "model": "Model",
    "host": "Agent",
}
_PERIODS = {"day", "week", "month"}
_ALIASES = {
    "date": "day",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "agent": "host",
    "repo": "repository",
}


class Order(StrEnum):
    COST = "cost"
    TOKENS = "tokens"
    INPUT = "input"
    OUTPUT = "output"
    REQUESTS = "requests"
    SESSIONS = "sessions"
    DATE = "date"
    NAME = "name"


def sessions(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="What each row adds up: session, day, week, month, project, model or agent. "
            "Give several to combine them: --by month,model.",
            show_default="session",
            autocompletion=lambda: list(_HEADINGS),
        ),
    ] = None,
    sort: Annotated[
        Order | None,
        typer.Option(
            metavar="KEY",
            case_sensitive=False,
            help="Largest first by cost, tokens, input, output, requests or sessions; or by date or name.",
        ),
    ] = None,
    all_folders: Annotated[
        bool,
        typer.Option("--all-folders", help="Also what was listed from your agents' other config folders."),
    ] = False,
    as_json: Json = False,
) -> None:
    """List recorded sessions, with their tokens and cost."""
    from inrun.cli.output import print_json, say, say_hint, tell
    from inrun.cli.price_sources import say_price_sources
    from inrun.history import Filters, catalog
    from inrun.history.listing import has_other_folders
    from inrun.history.overview import overview
    from inrun.history.pricing import price_sources
    from inrun.settings import Folders

    if path and all_folders:
        raise typer.BadParameter("Give a PATH or --all-folders, not both.")
    groupings = _groupings(by or [])
    if not as_json:  # JSON has a group for each folder, and the table one for each repository.
        groupings = list(dict.fromkeys("repository" if each == "project" else each for each in groupings))
    if groupings and sort is Order.DATE and _PERIODS.isdisjoint(groupings):
        raise typer.BadParameter("These rows have no date. Add --by day, week or month.", param_hint="--sort")
    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    entries = catalog(folders, path, filters, tell, all_folders=all_folders)
    report = overview(entries, groupings, sort)
    report["price_sources"] = price_sources(request for entry in entries for request in entry.requests)
    report["other_folders"] = not (path or all_folders) and has_other_folders(folders)
    if as_json:
        print_json(report)
    elif report["sessions"]:
        _print(report, groupings, sort)
        say_price_sources(report["price_sources"])
    elif filters != Filters():
        say(filters.nothing_matches())
    else:
        where = f"under {path}" if path else "in their usual folders. If they are elsewhere, give the path"
        say(f"Found no sessions of {any_of_the_hosts()} {where}.")
    if as_json and not entries:
        say_hint(filters.hint, as_json)
    if report["other_folders"] and not as_json:
        say("Sessions of other config folders are left out. `inrun sessions --all-folders` adds them.")


def _groupings(given: Sequence[str]) -> list[str]:
    """Empty for the plain list of sessions."""
    groupings = []
    for word in ",".join(given).replace(",", " ").split():
        name = word.lower().removesuffix("s")
        if (name := _ALIASES.get(name, name)) not in _HEADINGS:
            raise typer.BadParameter(f"{word!r} is not one of {', '.join(_HEADINGS)}.", param_hint="--by")
        groupings.append(name)
    return [] if set(groupings) == {"session"} else list(dict.fromkeys(groupings))


def _print(report: dict[str, Any], by: Sequence[str], sort: Order | None) -> None:
    from inrun.cli.output import MORE_WHEN_WIDER, say

    listed, totals = report["sessions"], report["totals"]
    left_out = _print_groups(report, by, sort) if by else _print_sessions(report, sort)
    say(
        f"\n{len(listed):,} session(s), {totals['requests']:,} requests."
        f"{f' {MORE_WHEN_WIDER}' if left_out else ''}"
    )
    say("Cost is an estimate at API prices; a subscription is billed differently.")
    if totals["unpriced_models"]:
        say(f"No price is known for {', '.join(totals['unpriced_models'])}; cost leaves those requests out.")
    if unkept := totals["unkept_subagent_runs"]:
        say(f"Not all the usage of {unkept:,} subagent run(s) was recorded, so ≥ marks a lower bound.")


def _print_sessions(report: dict[str, Any], sort: Order | None) -> list[str]:
    from inrun.cli.output import print_table

    names = _names(report["sessions"])
    rows = [
        [
            names["session"][session["id"]],
            names["repository"][session["repository"]],
            *f"{datetime.fromisoformat(session['started']).astimezone():%Y-%m-%d %H:%M}".split(),
            str(session["agents"]),
            *_figures(session, sort),
            session["first_prompt"],
        ]
        for session in report["sessions"]
    ]
    headings = ["Session", "Project", "Started", "At", "Agents", *_figure_headings(sort), "First prompt"]
    rows.append(["In all", "", "", "", "", *_figures(report["totals"], sort), ""])
    minor = _unless_sorted_by(sort, ["Agents", *_MINOR_FIGURES, "At", "First prompt"])
    return print_table(headings, rows, 4, minor=minor, cut=["First prompt"])


def _print_groups(report: dict[str, Any], by: Sequence[str], sort: Order | None) -> list[str]:
    from inrun.cli.output import print_table

    names = _names(report["sessions"])
    rows = [
        [
            *(names[key][group[key]] if key in names else group[key] for key in by),
            f"{group['sessions']:,}",
            *_figures(group, sort),
            *(group[key] for key in by if key == "repository"),
        ]
        for group in report["groups"]
    ]
    folder = ["Folder"] if "repository" in by else []
    headings = [*(_HEADINGS[key] for key in by), "Sessions", *_figure_headings(sort), *folder]
    figures = [f"{len(report['sessions']):,}", *_figures(report["totals"], sort)]
    rows.append(["In all", *[""] * (len(by) - 1), *figures, *[""] * len(folder)])
    minor = _unless_sorted_by(sort, [*folder, *_MINOR_FIGURES, "Sessions"])
    return print_table(headings, rows, numbers=range(len(by), len(by) + len(figures)), minor=minor)


def _names(listed: Sequence[dict[str, Any]]) -> dict[str, dict[str, str]]:
    """What a table shows for each id and folder."""
    from inrun.history import repository_names

    return {
        "session": short_ids([session["id"] for session in listed]),
        "repository": repository_names(session["repository"] for session in listed),
    }


def _unless_sorted_by(sort: Order | None, minor: Sequence[str]) -> list[str]:
    return [heading for heading in minor if heading.lower() != sort]


def _figure_headings(sort: Order | None) -> list[str]:
    """The figure that orders the rows is always shown."""
    return [sort.title(), *_FIGURES] if sort in (Order.TOKENS, Order.REQUESTS) else _FIGURES


def _figures(row: dict[str, Any], sort: Order | None) -> list[str]:
    from inrun.billing.gaps import marked

    counts = row["input"], row["output"] + row["reasoning"], row["cache_read"], row["cache_write"]
    cost = "unpriced" if row["cost_usd"] is None else marked(f"${row['cost_usd']:,.2f}", row["lower_bound"])
    ordering = {"tokens": [_rounded(sum(counts))], "requests": [f"{row['requests']:,}"]}.get(sort or "", [])
    return [*ordering, *map(_rounded, counts), cost]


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
