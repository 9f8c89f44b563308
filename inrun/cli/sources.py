"""`inrun sources`."""

from typing import Any

from inrun.cli.options import Json, Since
from inrun.settings import Folders


def sources(
    since: Since = None,
    as_json: Json = False,
) -> None:
    """Show Claude Code's requests and cost by the part of it that made them, hidden calls included."""
    from contextlib import closing

    from inrun.analysis.telemetry_shares import sources_report
    from inrun.cli.output import print_json, say, say_hint
    from inrun.history import Filters
    from inrun.store import Store

    folders, filters = Folders.of_user(), Filters.parse(since, None, None)
    with closing(Store(folders.database)) as store:
        report = sources_report(store.telemetry.by_source(filters.since or 0))
    if not report["sources"]:
        say_hint(filters.hint, as_json)
    if as_json:
        print_json(report)
        return
    obstacle = _obstacle(folders)
    if report["sources"]:
        _print(report)
        if obstacle:
            say(obstacle)
    else:
        say(f"No requests were reported{f' since {since}' if since else ' yet'}.")
        say(obstacle or "Telemetry is on. Claude Code reports from its next start, every few seconds.")


def _obstacle(folders: Folders) -> str | None:
    """What keeps new reports from arriving."""
    from inrun.errors import InrunError
    from inrun.hosts import telemetry
    from inrun.server_client import ask

    try:
        port, server = telemetry().exporting_port(), ask(folders, "GET", "/status")
    except InrunError as error:
        return str(error)
    if port is None:
        return "Telemetry is off. After `inrun setup`, run `inrun telemetry on` and restart Claude Code."
    if server is None:
        return "The server is not running, so reports are lost. Start it with `inrun setup`."
    if server.get("port") == port:
        return None
    return server.get("port_error") or (
        f"Telemetry goes to port {port}, but the server has {server.get('port')}. Run `inrun telemetry on`."
    )


def _print(report: dict[str, Any]) -> None:
    from inrun.cli.output import print_table, say
    from inrun.hosts import telemetry

    headings = ["Source", "Requests", "Share", "Tokens", "Share", "Cost", "Share"]
    rows = [_cells(row["query_source"], row) for row in report["sources"]]
    print_table(headings, [*rows, _cells("In all", report["totals"])], 1, minor=[2, 4, "Tokens"])
    say("\nTokens include cached ones. Cost is Claude Code's own estimate at API prices.")
    if any(row["query_source"] == telemetry().summary_source for row in report["sources"]):
        say("`inrun setup` turns agent summaries off.")


def _cells(name: str, row: dict[str, Any]) -> list[str]:
    from inrun.cli.output import dollars

    figures = {
        "requests": f"{row['requests']:,}",
        "tokens": f"{row['tokens']:,}",
        "cost": dollars(row["cost_usd"]),
    }
    cells = [name]
    for kind, figure in figures.items():
        share = row.get(f"{kind}_pct")
        cells += [figure, "" if share is None else f"{share:.1f}%"]
    return cells
