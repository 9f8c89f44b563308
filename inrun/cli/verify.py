"""`inrun verify`."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from inrun.cli.options import Json

_STYLES = {"pass": "green", "warn": "yellow", "fail": "red", "unknown": "yellow", "skip": "dim"}
_CONCLUSIONS = {"pass": "Verified.", "fail": "Not verified: a check failed.", "unknown": "Cannot tell."}


def verify(
    full: Annotated[
        bool, typer.Option("--full", help="Count real summary requests at the real interval (about 45 s).")
    ] = False,
    as_json: Json = False,
) -> None:
    """Prove on your own coding agents that re-reads are folded and agent summaries are off.

    It checks what you have installed, needs no key or network, and works in a scratch home.
    Exits with 0 if all of that works, 1 if a check fails, and 2 if it cannot tell.
    """
    from dataclasses import asdict

    from inrun.cli.output import print_json, say, tell
    from inrun.hosts.checks import EXIT_CODES, State, result_of
    from inrun.proof.verify import run_checks
    from inrun.server_client import ask
    from inrun.settings import Folders

    folders = Folders.of_user()
    checks = run_checks(folders, full, lambda: ask(folders, "GET", "/status"), tell)
    result = result_of(checks)
    if as_json:
        print_json({"result": result, "checks": [asdict(check) for check in checks]})
    else:
        print_checks(map(asdict, checks))
        say(f"\n{_CONCLUSIONS[result]}", "bold")
        if skipped := [f"{check.host} {check.name}" for check in checks if check.state is State.SKIP]:
            say(f"Not checked: {', '.join(skipped)}.")
    raise typer.Exit(EXIT_CODES[result])


def print_checks(checks: Iterable[dict[str, Any]]) -> None:
    from inrun.cli.output import say

    for check in checks:
        state = check["state"]
        say(f"{state.upper():8}{check['host']} {check['name']}: {check['evidence']}", _STYLES[state])
        if check["fix"]:
            say(f"{'':8}Fix: {check['fix']}")
