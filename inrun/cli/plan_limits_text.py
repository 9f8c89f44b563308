"""The text of `inrun limits`."""

from datetime import date, datetime
from itertools import groupby
from typing import Any

from inrun.billing.gaps import marked
from inrun.cli.output import print_table, say
from inrun.cli.sessions import short_ids
from inrun.history import repository_names
from inrun.hosts import host_named

_HOUR, _DAY = 3600, 86_400
_OUTLOOKS = {
    "reset": "reset since",
    "reached": "limit reached",
    "lasts": "enough",
    "unknown": "too soon to say",
}


def print_limits(report: dict[str, Any]) -> None:
    windows, recent = report["windows"], report["last_five_hours"]
    for host, of_the_host in groupby(windows, key=lambda window: window["host"]):
        say(f"Your plan's limits, as {host_named(host).title} last reported them:\n")
        headings = ["Limit", "Used", "As of", "Resets", "Pace", "At that pace"]
        print_table(headings, map(_window_row, of_the_host), numbers=["Used"], minor=["Pace"])
        say()
    if all(window["outlook"] == "reset" for window in windows):
        say("How near your plan's limit you are is unknown: there is no current reading.")
        say("On a subscription, Claude Code gives them once you have run `inrun setup`.")
        say("Codex records them with each request.\n")
    used = [window for window in windows if window["spent"] and window["spent"]["sessions"]]
    has_several_hosts = len({window["host"] for window in windows}) > 1
    for window in used:
        spent = window["spent"]
        whose = f"{host_named(window['host']).title}'s" if has_several_hosts else "the"
        say(f"What used {whose} {window['name']} limit, since {_time(spent['since'])}: {_summary(spent)}.\n")
        _print_sessions(spent)
    if not used and not recent["sessions"]:
        say("No request was recorded in the last five hours.")
        return
    if not used:
        pace = recent["usd_per_hour"]
        say(f"The last five hours: {_summary(recent)}{f', at ${pace:,.2f} an hour' if pace else ''}.\n")
        _print_sessions(recent)
    say("Cost is an estimate at API prices, of the sessions on this machine.")
    if used:
        say("A plan may weigh them differently, and also counts what you use elsewhere.")


def _window_row(window: dict[str, Any]) -> list[str]:
    used = f"{int(window['percent_used'])}%"  # Rounded down, so that 100% means full.
    return [
        window["name"],
        f"was {used}" if window["outlook"] == "reset" else used,
        _age(window["age_seconds"]),
        _time(window["resets_at"]) if window["resets_at"] else "",
        _pace(window),
        _OUTLOOKS.get(window["outlook"]) or f"full {_time(window['reaches_limit_at'])}",
    ]


def _pace(window: dict[str, Any]) -> str:
    if (hourly := window["percent_per_hour"]) is None:
        return ""
    return f"{24 * hourly:.0f}% a day" if (window["window_seconds"] or 0) > _DAY else f"{hourly:.0f}% an hour"


def _age(seconds: int) -> str:
    for size, unit, from_count in ((_DAY, "days", 2), (_HOUR, "h", 2), (60, "min", 1)):
        if seconds >= size * from_count:
            return f"{seconds // size} {unit} ago"
    return "just now"


def _time(iso: str) -> str:
    at = datetime.fromisoformat(iso).astimezone()
    return f"{at:%H:%M}" if at.date() == date.today() else f"{at:%b} {at.day} {at:%H:%M}"


def _summary(spent: dict[str, Any]) -> str:
    count = spent["session_count"]
    return f"{_cost(spent)} in {count:,} session{'s' * (count != 1)}"


def _cost(row: dict[str, Any]) -> str:
    return "unpriced" if row["cost_usd"] is None else marked(f"${row['cost_usd']:,.2f}", row["lower_bound"])


def _print_sessions(spent: dict[str, Any]) -> None:
    short = short_ids([session["id"] for session in spent["sessions"]])
    names = repository_names(session["repository"] for session in spent["sessions"])
    rows = [
        [
            short[session["id"]],
            names[session["repository"]],
            _cost(session),
            "" if session["cost_pct"] is None else f"{session['cost_pct']:.0f}%",
            session["first_prompt"],
        ]
        for session in spent["sessions"]
    ]
    headings = ["Session", "Project", "Cost", "Share", "First prompt"]
    print_table(headings, rows, numbers=["Cost", "Share"], minor=["First prompt"], cut=["First prompt"])
    say()
