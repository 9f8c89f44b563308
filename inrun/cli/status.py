"""`inrun status`."""

from typing import Annotated, Any

import typer

from inrun.cli.options import Json

_WATCH_SECONDS = 2
# The detail of a failure or a limit names its own fix.
_FIXES = {"other protocol": "Restart the server, then the host.", "failure": "", "past a limit": ""}


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Refresh until Ctrl-C.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 unless every process is covered.")] = False,
    as_json: Json = False,
) -> None:
    """Show each running coding agent, and whether inrun reaches it."""
    import time
    from contextlib import suppress

    from inrun.cli.output import clear_screen, print_json

    report = _report()
    with suppress(KeyboardInterrupt):
        while True:
            if watch and not as_json:
                clear_screen()
            (print_json if as_json else _print)(report)
            if not watch:
                break
            time.sleep(_WATCH_SECONDS)
            report = _report()
    if strict and not report["covered"]:
        raise typer.Exit(1)


def _report() -> dict[str, Any]:
    from dataclasses import asdict

    from inrun.errors import InrunError
    from inrun.hosts import all_hosts
    from inrun.install.coverage import hooks_off_here, scan, untried_hosts
    from inrun.install.verified import last_verified
    from inrun.server.client import ask
    from inrun.settings import Folders

    folders = Folders.of_user()
    try:
        server = ask(folders, "GET", "/status")
        callers = server and {int(pid): at for pid, at in server.pop("callers").items()}
        routes = server and {int(pid): route for pid, route in server.pop("routes", {}).items()}
    except InrunError as error:
        server, callers, routes = {"error": str(error)}, None, None
    rows = scan(folders, callers, routes)
    return {
        "server": {"running": callers is not None, **(server or {})},
        "verified": {
            host: {"version": v.version, "passed": v.passed, "at": v.at, "updated_since": v.is_outdated}
            for host, v in last_verified(folders).items()
        },
        "untried": untried_hosts(folders, all_hosts()),
        "not_folded": {
            host.name: host.not_folded for host in all_hosts() if host.not_folded and host.binary()
        },
        "hooks_off": {host: asdict(off) for host, off in hooks_off_here(folders, all_hosts()).items()},
        "summaries_seen": _summaries_seen(),
        "processes": [asdict(row) for row in rows],
        "covered": all(row.covered for row in rows),
    }


def _summaries_seen() -> dict[str, Any] | None:
    from dataclasses import asdict

    from inrun.errors import InrunError
    from inrun.hosts import telemetry
    from inrun.settings import Folders

    try:
        seen = telemetry().summaries_seen(Folders.of_user())
    except InrunError as error:
        return {"evidence": str(error)}
    return {**asdict(seen), "evidence": str(seen)} if seen else None


def _print(report: dict[str, Any]) -> None:
    from inrun.cli.output import print_table, say
    from inrun.hosts import any_of_the_hosts

    server, rows = report["server"], report["processes"]
    if server["running"]:
        but = f", but not known to work on {' or '.join(report['untried'])}" if report["untried"] else ""
        mode = f"folding{but}" if server["optimize"] else "observing only"
        say(f"Server: running (pid {server['pid']}), {mode}.")
    else:
        say(f"Server: {server.get('error', 'not running. Start it with `inrun serve --optimize`.')}")
    if deferring := server.get("deferring"):
        say(_deferring_words(deferring))
    if keep_warm := server.get("keep_warm"):
        _say_pings(keep_warm)
    for words in report["not_folded"].values():
        say(f"{words}, and only reads its history.")
    for warning in report["untried"].values():
        say(f"Warning: {warning}", "yellow")
    for host, off in report["hooks_off"].items():
        say(f"Warning: nothing is folded on {host} here: {off['evidence']}. {off['fix']}", "yellow")
    if server.get("port_error"):
        say(f"No telemetry arrives: {server['port_error']}", "yellow")
    for passed in server.get("passed_through", ()):
        say(_passed_words(passed), "yellow")
    if seen := report["summaries_seen"]:
        say(f"Telemetry: {seen['evidence']}", "yellow" if seen.get("requests") else "")
    for host, last in report["verified"].items():
        since = "updated since; run `inrun verify` again" if last["updated_since"] else "not updated since"
        result = "passed" if last["passed"] else "failed"
        say(f"Last verify of {host}: {result} on {last['version']}, {since}.")
    if not report["verified"]:
        say("Not verified yet: run `inrun verify`.")
    say()
    if not rows:
        say(f"No {any_of_the_hosts()} process is running.")
        return
    columns = ("pid", "host", "role", "version", "folder", "summaries", "hooks", "evidence")
    cells = [["unknown" if row[name] is None else str(row[name]) for name in columns] for row in rows]
    print_table([name.capitalize() for name in columns], cells, wrap=["Evidence"])
    for fix in dict.fromkeys(row["fix"] for row in rows if row["fix"]):
        say(f"{', '.join(str(row['pid']) for row in rows if row['fix'] == fix)}: {fix}")


def _deferring_words(deferring: dict[str, Any]) -> str:
    from inrun.trace.extras import kind_of, name_of

    names = [name_of(each) + " (MCP)" * (kind_of(each) == "mcp") for each in deferring["deferred"]]
    if not names:
        return f"No tool is deferred: {deferring['why_none']}."
    return f"Deferred in new sessions: {', '.join(names)}."


def _say_pings(keep_warm: dict[str, Any]) -> None:
    from inrun.cli.output import PINGS_ON_A_PLAN, dollars, say

    spent = f"{dollars(keep_warm['usd'])} of {dollars(keep_warm['cap_usd'])}"
    say(f"Keeping caches warm: {keep_warm['pings']:,} ping(s) today, for {spent}. {PINGS_ON_A_PLAN}")
    for stopped in keep_warm["stopped"]:
        say(f"No more pings in session {stopped['session']}: {stopped['reason']}.", "yellow")


def _passed_words(passed: dict[str, Any]) -> str:
    from datetime import datetime

    last = f"{datetime.fromtimestamp(passed['last_at']):%Y-%m-%d %H:%M}"
    fix = _FIXES.get(passed["cause"], "The host or another plugin may have changed; run `inrun verify`.")
    return (
        f"Passed through unfolded on {passed['host']}: {passed['cause']}, {passed['count']:,} time(s), "
        f"the last at {last}. {passed['detail'].rstrip('.')}. {fix}"
    ).rstrip()
