"""One row for each running host: whether inrun reaches it, and how that is known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inrun.hosts import host_named
from inrun.hosts.executables import installed_version
from inrun.hosts.protocol import Host
from inrun.hosts.running import Coverage, HooksOff, Inspection
from inrun.install.host_processes import host_processes
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.trace.process import HostProcess

State = Literal["live", "no", "unknown", "not installed", "opted out", "n/a"]
# When each pid last called the server; None when no server is running.
Callers = Mapping[int, float] | None


@dataclass(frozen=True, slots=True)
class Hooks:
    state: State
    evidence: str = ""
    fix: str = ""


def hooks_in(process: HostProcess, seen: Inspection, deployed: Path, callers: Callers) -> Hooks:
    """`deployed` is the host's plugin or hook script."""
    if reason := opted_out_by(process.folder):
        return Hooks("opted out", reason)
    if callers and callers.get(process.pid, 0) >= process.started:
        return Hooks("live", "its hooks have called the server")
    if not deployed.exists():
        return Hooks("not installed", fix="Run `inrun setup`.")
    if seen.hooks_turned_off or process.environment.get("INRUN_DISABLE") == "1":
        return Hooks("no", "started with hooks turned off")
    if off := seen.off_by_settings:
        return Hooks("no", off.evidence, off.fix)
    if callers is None:
        return Hooks("no", "the server is not running", "Run `inrun setup`.")
    # The system gives a start time only to about a second.
    if not seen.reloads_hooks and deployed.stat().st_mtime > process.started + 1:
        return Hooks("no", "started before the hooks were installed", "Restart it.")
    return Hooks("unknown", "no hook call since the server started")


def scan(
    folders: Folders, callers: Callers = None, routes: Mapping[int, str] | None = None
) -> list[Coverage]:
    """`routes` has the one that each pid last called."""
    return [
        _coverage(process, folders, callers, (routes or {}).get(process.pid, ""))
        for process in host_processes()
    ]


def _coverage(process: HostProcess, folders: Folders, callers: Callers, route: str) -> Coverage:
    host = host_named(process.host)
    assert host.processes  # It has just found the process.
    seen = host.processes().inspect(process, folders)
    summaries, hooks = seen.summaries, Hooks("n/a", seen.why or host.not_folded)
    at_work = ""
    if seen.runs_agents and host.hooks:
        hooks = hooks_in(process, seen, host.hooks(folders).file, callers)
        if hooks.state == "live" and (at_work := host.hooks(folders).caller_of(route)):
            hooks = Hooks("live", f"inrun's {at_work} called the server")
    # A plugin that loads and calls may still change nothing, and agents may run in other processes.
    if hooks.state != "opted out" and (warning := host.untried(seen.version)):
        hooks = Hooks("unknown", "an untried major version", warning)
    # A user may want only the summaries off, and never run the server.
    hooks_unwanted = hooks.state == "not installed" and summaries.state == "off"
    covered = summaries.state in ("off", "n/a") and (
        hooks.state in ("live", "opted out", "n/a") or hooks_unwanted
    )
    evidence = "; ".join(filter(None, [summaries.evidence, hooks.evidence]))
    fix = "" if covered else summaries.fix or hooks.fix
    states = summaries.state, hooks.state
    return Coverage(
        process.pid,
        host.name,
        seen.role,
        seen.version,
        process.folder,
        *states,
        covered,
        evidence,
        fix,
        at_work,
    )


def hooks_off_here(folders: Folders, hosts: Iterable[Host]) -> dict[str, HooksOff]:
    """By name, for each whose hooks are installed and would not run in this folder."""
    deployed = {host.name: host.hooks(folders) for host in hosts if host.hooks}
    return {
        name: off for name, hooks in deployed.items() if hooks.file.exists() and (off := hooks.off_here())
    }


def untried_hosts(folders: Folders, hosts: Iterable[Host]) -> dict[str, str]:
    """A warning, by name, for each that is installed in a major version that inrun has not been run on."""
    binaries = ((host, binary) for host in hosts if (binary := host.binary()))
    warnings = {host.name: host.untried(installed_version(folders, binary)) for host, binary in binaries}
    return {name: warning for name, warning in warnings.items() if warning}
