"""The total of all that inrun changed, as text."""

from datetime import datetime
from typing import Any

from inrun.cli.output import dollars, print_table, say
from inrun.hosts import host_named

_Json = dict[str, Any]
_KINDS = {
    "window": "compaction window",
    "lifetime": "cache life",
    "warming": "cache warming",
    "output": "output limit",
    "tool": "tools off",
    "mcp": "MCP servers off",
    "skill": "skills off",
}


def is_a_loss(amount: _Json) -> bool:
    return bool((amount["billed_tokens_saved"] if amount["usd_saved"] is None else amount["usd_saved"]) < 0)


def say_total(total: _Json | None) -> None:
    if total is None:
        say("The total is not worked out yet: run `inrun savings`.")
        return
    measured, estimated = total["measured"], total["estimated"]
    if not (measured["sessions"] or any(each["sessions"] for each in estimated["settings"])):
        say("Nothing recorded yet. The total starts with your agent's next session.")
    else:
        figure = _figure(total).replace("-", "")
        say(
            f"{'Lost' if is_a_loss(total) else 'Saved'} in all: {figure}{', at API prices' * ('$' in figure)}"
        )
        say(f"  {_figure(measured)} measured, on the requests that inrun saw")
        if estimated["settings"]:
            say(f"  {_figure(estimated)} estimated on the low side, against your agent's old settings")
    if total["unpriced_models"] and total["usd_saved"] is not None:
        say(f"  Left out for want of a price: {', '.join(total['unpriced_models'])}.")
    for gap in total["not_estimated"]:
        say(f"  Not counted: {gap['what']}, as {gap['why']}.")
    if since := total["outdated_since"]:
        say(f"  That is as of {_local(since):%Y-%m-%d %H:%M}; `inrun savings` brings it up to date.")


def print_estimates(settings: list[_Json]) -> None:
    say("Estimated: your sessions since each change, replayed with the old setting", "bold")
    rows = [
        [
            host_named(each["host"]).title,
            _KINDS[each["kind"]],
            f"{_local(each['since']):%Y-%m-%d}",
            f"{_local(each['until']):%Y-%m-%d}" if each["until"] else "now",
            f"{each['sessions']:,}",
            f"{each['billed_tokens_saved']:,}",
            "unpriced" if each["usd_saved"] is None else dollars(each["usd_saved"]),
        ]
        for each in settings
    ]
    headings = ["Agent", "Setting", "From", "Until", "Sessions", "Billed tokens", "Saved"]
    has_prices = all(each["usd_saved"] is not None for each in settings)
    print_table(
        headings, rows, 4, minor=["Billed tokens", "Sessions"] if has_prices else ["Sessions", "From"]
    )
    say()


def _figure(amount: _Json) -> str:
    usd = amount["usd_saved"]
    return f"{amount['billed_tokens_saved']:,} billed tokens" if usd is None else dollars(usd)


def _local(time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone()
