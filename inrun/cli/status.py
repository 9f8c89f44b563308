"""`inrun status`."""

from typing import Annotated, Any

import typer

from inrun.cli.options import Json

_WATCH_SECONDS = 2


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Refresh until Ctrl-C.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 unless every process is covered.")] = False,
    as_json: Json = False,
) -> None:
    """Show what is saved, what needs attention, and whether inrun reaches each running coding agent."""
    import time
    from contextlib import suppress

    from inrun.cli.output import clear_screen, print_json

    report = status_report()
    with suppress(KeyboardInterrupt):
        while True:
            if watch and not as_json:
                clear_screen()
            (print_json if as_json else _print)(report)
            if not watch:
                break
            time.sleep(_WATCH_SECONDS)
            report = status_report()
    if strict and not report["covered"]:
        raise typer.Exit(1)


def status_report() -> dict[str, Any]:
    from dataclasses import asdict

    from inrun.advice.total import total
    from inrun.cli.attention import problems
    from inrun.errors import InrunError
    from inrun.hosts import all_hosts
    from inrun.install.coverage import hooks_off_here, scan, untried_hosts
    from inrun.install.verified import last_verified
    from inrun.server_client import ask
    from inrun.settings import Folders

    folders = Folders.of_user()
    try:
        server = ask(folders, "GET", "/status")
        callers = server and {int(pid): at for pid, at in server.pop("callers").items()}
        routes = server and {int(pid): route for pid, route in server.pop("routes", {}).items()}
    except InrunError as error:
        server, callers, routes = {"error": str(error)}, None, None
    rows = scan(folders, callers, routes)
    try:
        overall, overall_error = total(folders), None
    except InrunError as error:
        overall, overall_error = None, str(error)
    report = {
        "level": _level(server if callers is not None else None),
        "overall": overall,
        "overall_error": overall_error,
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
    return {**report, "attention": [asdict(each) for each in problems(folders, report)]}


def _level(server: dict[str, Any] | None) -> str | None:
    from inrun.advice.setup import level_in_force
    from inrun.errors import InrunError
    from inrun.settings import Folders

    try:
        level = level_in_force(Folders.of_user(), server)
    except InrunError:  # A bad settings file, which is among the problems.
        return None
    return level.value if level else None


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


def say_problems(problems: list[dict[str, Any]]) -> None:
    from inrun.cli.output import say

    if problems:
        say("Needs attention:", "yellow")
        for each in problems:
            say(f"- {each['what']} {each['fix']}".rstrip())
        say()


def _print(report: dict[str, Any]) -> None:
    from inrun.cli.output import say
    from inrun.cli.total_text import say_total
    from inrun.hosts import all_hosts

    server, found = report["server"], [host for host in all_hosts() if host.binary()]
    if not report["overall_error"]:
        say_total(report["overall"])
        say()
    level = report["level"]
    say(f"Level: {level}. `inrun setup` changes it." if level else "Level: none. `inrun setup` sets one.")
    if server["running"]:
        but = f", but not known to work on {' or '.join(report['untried'])}" if report["untried"] else ""
        mode = f"folding{but}" if server["optimize"] else "observing only"
        say(f"Server: running (pid {server['pid']}), {mode}.")
    else:
        say(
            "Server: not answering." if "error" in server else "Server: not running. `inrun setup` starts it."
        )
    cannot_defer = found and not any("--defer-tools" in host.switches for host in found)
    if (deferring := server.get("deferring")) and (deferring["deferred"] or not cannot_defer):
        say(_deferring_words(deferring))
    if keep_warm := server.get("keep_warm"):
        _say_pings(keep_warm)
    for words in report["not_folded"].values():
        say(f"{words}, and only reads its history.")
    if seen := report["summaries_seen"]:
        say(f"Telemetry: {seen['evidence']}", "yellow" if seen.get("requests") else "")
    for host, last in report["verified"].items():
        since = "updated since" if last["updated_since"] else "not updated since"
        result = "passed" if last["passed"] else "failed"
        say(f"Last verify of {host}: {result} on {last['version']}, {since}.")
    if not report["verified"] and any(host.hooks for host in found):
        say("Not verified yet: run `inrun verify`.")
    say()
    say_problems(report["attention"])
    _print_processes(report["processes"])


def _print_processes(rows: list[dict[str, Any]]) -> None:
    from inrun.cli.output import print_table, say
    from inrun.hosts import any_of_the_hosts

    if not rows:
        say(f"No {any_of_the_hosts()} process is running.")
        return
    columns = ("pid", "host", "role", "version", "folder", "summaries", "hooks")
    cells = [["unknown" if row[name] is None else str(row[name]) for name in columns] for row in rows]
    headings = ["Process", "Agent", "Role", "Version", "Folder", "Summaries", "Hooks"]
    print_table(headings, cells, minor=["Version", "Folder", "Role"])
    say("\nIt is as it should be with summaries (paid status lines) off, and hooks live.")
    for evidence in dict.fromkeys(row["evidence"] for row in rows if row["evidence"]):
        say(f"{', '.join(str(row['pid']) for row in rows if row['evidence'] == evidence)}: {evidence}")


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
