"""`inrun savings`."""

from typing import Any

from inrun.cli.options import Json

_SHORTEST_ID = 12


def savings(as_json: Json = False) -> None:
    """Show what inrun took off the bill, less what it cost: what is measured, and what is estimated."""
    from contextlib import closing

    from inrun.advice.total import savings_in_all
    from inrun.cli.output import print_json, say
    from inrun.cli.price_sources import say_price_sources
    from inrun.cli.total_text import print_estimates, say_total
    from inrun.history.repositories import repositories_of
    from inrun.hosts import all_hosts
    from inrun.hosts.quoting import fresh_quotes, learn_prices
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
    report = savings_in_all(folders)
    repositories = repositories_of({row["project"]: {} for row in report["sessions"]})
    for row in report["sessions"]:
        row["repository"] = repositories[row["project"]]
    if as_json:
        print_json(report)
        return
    overall = report["overall"]
    if report["sessions"]:
        _print(report["sessions"], report["totals"])
        say_price_sources(report["price_sources"])
        _print_models(report["models"])
        if report["deferring_backed_off"]:
            say("inrun has backed off: new sessions defer no tools, as searches for them cost more.")
        say()
    if settings := overall["estimated"]["settings"]:
        print_estimates(settings)
    say_total(overall)
    if not (report["sessions"] or settings):
        say("If you have not set inrun up, run `inrun setup`.")


def _print(sessions: list[dict[str, Any]], totals: dict[str, Any]) -> None:
    from inrun.cli.output import PINGS_ON_A_PLAN, print_table, say
    from inrun.history import repository_names

    headings = ["Session", "Project", "Folds", "Trims", "Characters", "Refetches", "Billed tokens", "Saved"]
    names = _short_names([row["session"] for row in sessions])
    projects = repository_names(row["repository"] for row in sessions)
    observed = [{**session, **session["would_have"]} for session in sessions]
    for title, rows, total in (
        ("Measured, on the requests that inrun saw", sessions, totals),
        ("Observed only: what folding would have saved, had it been on", observed, totals["would_have"]),
    ):
        rows = [row for row in rows if row["folds"] or any(row["parts"].values())]
        if not rows:
            continue
        say(title, "bold")
        named = [[names[row["session"]], projects[row["repository"]], *_figures(row)] for row in rows]
        minor = ["Characters", "Refetches", "Trims", "Project", "Folds"]
        print_table(headings, [*named, ["In all", "", *_figures(total)]], numbers_from=2, minor=minor)
        unused = () if total["pings"] else ("kept_warm", "pings")
        parts = ((name, tokens) for name, tokens in total["parts"].items() if name not in unused)
        listed = ", ".join(f"{name.replace('_', ' ')} {tokens:+,}" for name, tokens in parts)
        say(f"In billed tokens: {listed}\n")
    say(
        f"inrun saw {len(sessions):,} session(s), billed for {totals['billed_input_tokens']:,} input tokens."
        "\nA fold is a short note in place of lines already seen; a trim removes old text.\n"
        "A refetch is the agent asking for such text again. The notes and refetches are charged.\n"
        "Billed tokens are weighted by price: a cached one counts about a tenth."
    )
    if totals["pings"]:
        say(f"That includes {totals['pings']:,} ping(s), whether or not you came back. {PINGS_ON_A_PLAN}")
    if totals["unpriced_models"]:
        say(f"No price is known for {', '.join(totals['unpriced_models'])}; money leaves those requests out.")


def _short_names(sessions: list[str]) -> dict[str, str]:
    """The start of each id, as other commands take it, long enough to tell them apart."""

    def short(session: str, length: int) -> str:
        return "/".join(part[:length] for part in session.split("/"))

    lengths = range(_SHORTEST_ID, max(map(len, sessions)))
    enough = next((n for n in lengths if len({short(each, n) for each in sessions}) == len(sessions)), None)
    return {each: short(each, enough) if enough else each for each in sessions}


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
