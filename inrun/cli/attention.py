"""What keeps inrun from saving, or from knowing that it does, each with its fix."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from inrun.cli.server_version import another_version
from inrun.cli.total_text import is_a_loss
from inrun.errors import InrunError
from inrun.hosts import all_hosts, host_named
from inrun.hosts.checks import State
from inrun.install import service
from inrun.settings import Folders
from inrun.settings.loading import load_options

_Json = dict[str, Any]
_SET_UP = "Run `inrun setup`."
# The detail of a failure or a limit names its own fix.
_FIXES = {"other protocol": "Restart the server, then your agent.", "failure": "", "past a limit": ""}


@dataclass(frozen=True)
class Problem:
    """`fix` is empty where `what` names it."""

    kind: str
    what: str
    fix: str = ""


def problems(folders: Folders, report: _Json) -> list[Problem]:
    """`report` is that of `inrun status`."""
    try:
        own, chosen = [], load_options({}).host
    except InrunError as error:
        chosen = None
        own = [Problem("settings", str(error), "Correct that; until then inrun cannot start its server.")]
    if (error_text := report["overall_error"]) and not own:
        own = [Problem("total", f"The total cannot be worked out. {error_text}")]
    return [
        *own,
        *_of_the_server(folders, report["server"]),
        *_of_the_hooks(folders, report, chosen),
        *_of_the_processes(report["processes"]),
        *_of_the_last_verify(report["verified"]),
        *_of_the_total(report["overall"]),
    ]


def expects_a_server(folders: Folders) -> bool:
    """One who only tuned settings, or turned summaries off, needs none."""
    hooks = (host.hooks(folders) for host in all_hosts() if host.hooks)
    try:
        return bool(service.installed_manager()) or any(each.is_installed() for each in hooks)
    except InrunError:  # A damaged journal, which the check of the hooks names.
        return True


def _of_the_server(folders: Folders, server: _Json) -> Iterator[Problem]:
    if error := server.get("error"):
        yield Problem("server", error, "Then run `inrun setup`.")
    elif not server["running"]:
        if expects_a_server(folders):
            fix = "Run `inrun service start`." if service.installed_manager() else _SET_UP
            yield Problem("server", "The server is not running, so no request is shortened.", fix)
    elif differs := another_version(server):
        yield Problem("server", differs, "Run `inrun setup`, which starts it anew.")
    elif not server["optimize"]:
        yield Problem("server", "The server only watches, and saves nothing.", _SET_UP)
    if server.get("port_error"):
        yield Problem("port", f"No telemetry arrives: {server['port_error']}")
    for passed in server.get("passed_through", ()):
        last = f"{datetime.fromtimestamp(passed['last_at']):%Y-%m-%d %H:%M}"
        what = (
            f"Passed through unfolded on {passed['host']}: {passed['cause']}, {passed['count']:,} time(s), "
            f"the last at {last}. {passed['detail'].rstrip('.')}."
        )
        fix = _FIXES.get(
            passed["cause"], "Your agent or another plugin may have changed; run `inrun verify`."
        )
        yield Problem("passed through", what, fix)


def _of_the_hooks(folders: Folders, report: _Json, chosen: str | None) -> Iterator[Problem]:
    """`chosen` is the host that the settings name."""
    is_served = report["server"]["running"] or expects_a_server(folders)
    for host in all_hosts():
        if not (is_served and host.hooks):
            continue
        hooks, is_chosen = host.hooks(folders), chosen in (None, host.name, "all")
        try:
            if hooks.is_installed():
                if (check := hooks.check_files()).state is not State.PASS:
                    fix = check.fix if is_chosen else "Run `inrun setup --host all`."
                    yield Problem("hooks", f"{host.title}'s hooks: {check.evidence}", fix)
            elif host.binary() and is_chosen:
                yield Problem("hooks", f"{host.title} has no hooks of inrun's.", _SET_UP)
        except InrunError as error:
            yield Problem("hooks", f"{host.title}'s hooks cannot be checked. {error}")
    for name, off in report["hooks_off"].items():
        yield Problem(
            "hooks off", f"Warning: nothing is folded on {name} here: {off['evidence']}.", off["fix"]
        )
    for warning in report["untried"].values():
        yield Problem("untried", f"Warning: {warning}")


def _of_the_processes(rows: list[_Json]) -> Iterator[Problem]:
    for fix in dict.fromkeys(row["fix"] for row in rows if row["fix"]):
        own = [row for row in rows if row["fix"] == fix]
        titles = " and ".join(dict.fromkeys(host_named(row["host"]).title for row in own))
        pids = ", ".join(str(row["pid"]) for row in own)
        yield Problem("process", f"inrun does not fully reach {titles} in process {pids}:", fix)


def _of_the_last_verify(verified: _Json) -> Iterator[Problem]:
    for name, last in verified.items():
        if not last["passed"]:
            what = f"The last verify of {name} failed, on {last['version']}."
            yield Problem("verify", what, "Run `inrun verify`, which names the fix.")
        elif last["updated_since"]:
            what = f"{name} was updated since it was verified on {last['version']}:"
            yield Problem("verify", what, "run `inrun verify` again.")


def _of_the_total(total: _Json | None) -> Iterator[Problem]:
    if total is None:
        return
    for each in total["backed_off"]:
        what = (
            f"{each['model']} gets no new {each['kind']}" if each["model"] else "new sessions defer no tools"
        )
        yield Problem(
            "backed off",
            f"inrun has backed off: {what}, as fetching again cost more than it saved.",
            "It tries again by itself; `inrun savings` has the figures.",
        )
    losing = [each for each in total["estimated"]["settings"] if is_a_loss(each) and not each["until"]]
    if is_a_loss(total):
        fix = "`inrun savings` shows where; `inrun setup` sizes the settings anew, or takes a lower level."
        yield Problem("loss", "inrun has so far cost more than it saved.", fix)
    elif losing:
        names = ", ".join(each["setting"] for each in losing)
        fix = "Run `inrun setup` to size it anew, or `inrun tune --revert`."
        yield Problem("loss", f"By the estimate, this has so far lost money: {names}.", fix)
