"""A period's report, as a chart and tables."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from math import ceil
from typing import Any

from inrun.billing import Cost
from inrun.billing.gaps import marked
from inrun.cli.output import print_table, say, table_width
from inrun.cli.price_sources import say_price_sources
from inrun.cli.report_parts import Scale, print_parts, say_how_to_read, say_wrapped
from inrun.hosts import all_hosts

Json = dict[str, Any]

_BLOCKS = " ▁▂▃▄▅▆▇█"
_CHART_LINES, _STEPS_IN_A_LINE, _WIDEST_BAR = 5, len(_BLOCKS) - 1, 4
_MOST_ROWS = 6


def print_period(report: Json, short_ids: Mapping[str, str]) -> None:
    _print_heading(report)
    _print_chart(report["chart"])
    parts = {name: _cost(part) for name, part in report["parts"].items() if name != "host_only"}
    total = sum(parts.values(), Cost())
    scale = Scale(total, report["in_dollars"])
    say()
    print_parts(parts, scale, report["lower_bound"])
    titles = {host.name: host.title for host in all_hosts()}
    _print_groups("Project", report["projects"], report, lambda name: name or "(unknown)")
    _print_groups("Model", report["models"], report, str)
    _print_groups("Coding agent", report["hosts"], report, lambda name: titles.get(name, name))
    _print_dearest(report["dearest_sessions"], short_ids)
    _print_changes(report["changes"])
    say_how_to_read(scale)
    _print_gaps(report)


def _cost(amount: Json) -> Cost:
    return Cost(amount["billed_tokens"], amount["cost_usd"] or 0, amount["unpriced_tokens"])


def _dollars(usd: float | None, lower_bound: bool = False) -> str:
    if usd is None:
        return "unpriced"
    return marked(f"${usd:,.{4 if 0 < usd < 1 else 2}f}", lower_bound)


def _day(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d}"


def _print_heading(report: Json) -> None:
    days, usage, before = report["days"], report["usage"], report["before"]
    span = " to ".join(dict.fromkeys([days[0]["day"], days[-1]["day"]]))
    say(f"{span}: {_dollars(report['recorded_usd'], report['lower_bound'])}", "bold")
    prompt = usage["input"] + usage["cache_read"] + usage["cache_write"]
    where = f" in projects that match {report['project']}" if report["project"] else ""
    say_wrapped(
        f"{report['sessions']:,} session(s){where}, {report['requests']:,} request(s), "
        f"{usage['cache_read'] / max(1, prompt):.0%} of input from the cache."
    )
    if not before:
        reason = "nothing was billed in the period before" if report["since"] else "it takes --since"
        say(f"There is nothing to compare with: {reason}.")
        return
    change = before["change_pct"]
    cost = _dollars(before["cost_usd"], before["lower_bound"])
    words = f"The period before, from {_day(before['since'])}: {cost}."
    if change is not None:
        words += f" This one is {abs(change):,.0f}% {'lower' if change < 0 else 'higher'}."
    if before["history_starts"]:
        words += f" History starts only on {_day(before['history_starts'])}."
    say_wrapped(words)


def _print_chart(chart: Json) -> None:
    bars = chart["bars"]
    top = max(bars, key=lambda bar: bar["cost_usd"])
    if len(bars) < 2 or not top["cost_usd"]:
        return
    labels = [_dollars(top["cost_usd"]), *[""] * (_CHART_LINES - 1), "$0"]
    margin = len(labels[0])
    width = max(1, min(_WIDEST_BAR, (table_width() - margin - 2) // len(bars)))
    # Rounded up, so that only an empty day looks empty.
    heights = [ceil(bar["cost_usd"] / top["cost_usd"] * _CHART_LINES * _STEPS_IN_A_LINE) for bar in bars]
    say(f"\nCost by {chart['unit']}, highest {'on' if chart['unit'] == 'day' else 'from'} {top['first_day']}")
    for label, line in zip(labels, reversed(range(_CHART_LINES)), strict=False):
        blocks = (_BLOCKS[max(0, min(_STEPS_IN_A_LINE, each - line * _STEPS_IN_A_LINE))] for each in heights)
        drawn = "".join((block * max(1, width - 1)).ljust(width) for block in blocks)
        say(f"{label:>{margin}} │{drawn}".rstrip())
    say(f"{labels[-1]:>{margin}} └{'─' * width * len(bars)}")
    first, last = bars[0]["first_day"], bars[-1]["last_day"]
    say(" " * (margin + 2) + f"{first} ".ljust(width * len(bars) - len(last)) + last)


def _print_groups(title: str, groups: Sequence[Json], report: Json, name_of: Callable[[str], str]) -> None:
    def figures(of: Sequence[Json]) -> list[str]:
        priced = [group["cost_usd"] for group in of if group["cost_usd"] is not None]
        share = f"{sum(priced) / report['recorded_usd']:.0%}" if priced and report["recorded_usd"] else ""
        cost = _dollars(sum(priced) if priced else None, any(group["lower_bound"] for group in of))
        return [f"{sum(group['requests'] for group in of):,}", cost, share]

    shown = _MOST_ROWS if len(groups) > _MOST_ROWS + 1 else len(groups)
    rows = [[name_of(group["name"]), f"{group['sessions']:,}", *figures([group])] for group in groups[:shown]]
    if others := groups[shown:]:
        rows.append([f"{len(others):,} others", "", *figures(others)])
    say()
    headings = [title, "Sessions", "Requests", "Cost", "Share"]
    print_table(headings, rows, numbers_from=1, minor=["Requests", "Sessions"])


def _print_dearest(sessions: Sequence[Json], short_ids: Mapping[str, str]) -> None:
    rows = [
        [
            short_ids[each["id"]],
            _day(each["started"]),
            _dollars(each["cost_usd"], each["lower_bound"]),
            each["first_prompt"],
        ]
        for each in sessions
    ]
    say()
    print_table(["Dearest sessions", "Started", "Cost", "First prompt"], rows, numbers=["Cost"], cut=[3])


def _print_changes(changes: Sequence[Json]) -> None:
    say()
    if not changes:
        say("No change that inrun knows of would have saved much more in this period.")
        return
    say("What would have saved most", "bold")
    indent = " " * 3
    for number, change in enumerate(changes, 1):
        pct, usd = f"{change['saved_pct']:.0f}%", change["usd_saved"]
        worth = f"~{pct} of billed tokens" if usd is None else f"~{_dollars(usd)} ({pct})"
        say_wrapped(f"{worth}{'*' * change['sampled']}  {change['title']}", f"{number}. ", indent)
        context = "Loses context" if change["loses_context"] else "Loses no context"
        say_wrapped(f"{context}. The catch: {change['gives_up']}.", indent, indent)
        _print_command(change["command"], indent)
    if len(changes) > 1:
        say_wrapped(
            "Each figure is for that change alone. They overlap, so they do not add up; "
            "`inrun setup --dry-run` replays whole levels, and changes nothing."
        )
    if any(change["sampled"] for change in changes):
        say("* Rough: scaled up from a sample of the sessions.")


def _print_command(command: str, indent: str) -> None:
    """On as many lines as it takes, which can still be pasted into a shell."""
    first, *words = map(shlex.quote, shlex.split(command))
    lines = [indent + first]
    for word in words:
        if len(f"{lines[-1]} {word} \\") > table_width():
            lines.append(indent * 2 + word)
        else:
            lines[-1] += f" {word}"
    say(" \\\n".join(lines))


def _print_gaps(report: Json) -> None:
    if models := report["unpriced_models"]:
        say_wrapped(
            f"Dollars leave out {', '.join(models)}: no price is known. The settings file can give one."
        )
    if runs := report["unkept_subagent_runs"]:
        say_wrapped(f"The usage of {runs:,} subagent run(s) was not all recorded, so ≥ marks a lower bound.")
    if gone := report["sessions_without_text"]:
        say_wrapped(
            f"The text of {gone:,} session(s) is gone, so what they carried counts as unrecorded input."
        )
    if (more := report["parts"]["host_only"]["cost_usd"] or 0) >= 0.01:
        say_wrapped(f"The agents' own totals add ~{_dollars(more)}, for requests that they do not record.")
    say_price_sources(report["price_sources"])
