"""`inrun savings`."""

from pathlib import PurePath
from typing import Any

from inrun.cli.options import Json


def savings(as_json: Json = False) -> None:
    """Show what folding took off the bill, per session and in all, net of what it cost."""
    from contextlib import closing

    from inrun.cli.output import print_json, say
    from inrun.cli.price_sources import say_price_sources
    from inrun.hosts import all_hosts
    from inrun.hosts.quoting import fresh_quotes, learn_prices
    from inrun.live.savings_report import savings_report
    from inrun.settings import Folders
    from inrun.store import Store

    folders = Folders.of_user()
    with closing(Store(folders.database)) as store:
        for host in all_hosts():
            if host.read_outbox:
                host.read_outbox(store, folders)
        fresh_quotes()
        models = store.requests.models()
        for project in sorted({session.project for session in store.requests.sessions()}):
            learn_prices(models, project=project)
        report = savings_report(store)
    if as_json:
        print_json(report)
    elif report["sessions"]:
        _print(report["sessions"], report["totals"])
        say_price_sources(report["price_sources"])
        _print_models(report["models"])
        if report["deferring_backed_off"]:
            say("inrun has backed off: new sessions defer no tools, as searches for them cost more.")
    else:
        say("Nothing recorded yet. Leave `inrun serve --optimize` running while your agent works.")


def _print(sessions: list[dict[str, Any]], totals: dict[str, Any]) -> None:
    from inrun.cli.output import PINGS_ON_A_PLAN, print_table, say

    headings = ["Session", "Project", "Folds", "Trims", "Characters", "Refetches", "Billed tokens", "Saved"]
    observed = [{**session, **session["would_have"]} for session in sessions]
    for title, rows, total in (
        ("Saved", sessions, totals),
        ("Observed only: what --optimize would have saved", observed, totals["would_have"]),
    ):
        rows = [row for row in rows if row["folds"] or any(row["parts"].values())]
        if not rows:
            continue
        say(title, "bold")
        named = [[row["session"], PurePath(row["project"]).name, *_figures(row)] for row in rows]
        print_table(headings, [*named, ["In all", "", *_figures(total)]], numbers_from=2)
        unused = () if total["pings"] else ("kept_warm", "pings")
        parts = ((name, tokens) for name, tokens in total["parts"].items() if name not in unused)
        say(", ".join(f"{name.replace('_', ' ')} {tokens:+,}" for name, tokens in parts) + "\n")
    say(
        f"inrun saw {len(sessions):,} session(s), billed for {totals['billed_input_tokens']:,} input tokens. "
        "Tokens are weighted by cache price; savings are estimates at API prices, net of notes."
    )
    if totals["pings"]:
        say(f"That includes {totals['pings']:,} ping(s), whether or not you came back. {PINGS_ON_A_PLAN}")
    if totals["unpriced_models"]:
        say(f"No price is known for {', '.join(totals['unpriced_models'])}; money leaves those requests out.")


def _print_models(rows: list[dict[str, Any]]) -> None:
    from inrun.cli.output import print_table, say

    if not rows:
        return
    say()
    cells = [
        [r["model"], r["kind"], f"{r['count']:,}", f"{r['refetches']:,}", f"{r['refetch_rate']:.0%}"]
        for r in rows
    ]
    print_table(["Model", "Kind", "Sent", "Refetched", "Rate"], cells, numbers_from=2)
    for row in rows:
        if row["backed_off"]:
            say(
                f"inrun has backed off: {row['model']} gets no new {row['kind']}, as its refetches cost more."
            )


def _figures(row: dict[str, Any]) -> list[str]:
    from inrun.cli.output import total_dollars

    counts = [
        f"{row[name]:,}" for name in ("folds", "trims", "chars_saved", "refetches", "billed_tokens_saved")
    ]
    return [*counts, total_dollars(row["usd_saved"], row["lower_bound"])]
