"""Chooses the checks of `inrun verify` by what the user has set up, runs them, and records the results."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from inrun import __version__
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.checks import Check, Findings, State, result_of
from inrun.install.coverage import Callers, scan
from inrun.install.verified import record_verify
from inrun.probe.prompt import Json
from inrun.proof.folding import check_folding
from inrun.proof.trial import Progress
from inrun.settings import Folders

# The server's status, or None when it is not running.
AskStatus = Callable[[], Json | None]


def run_checks(folders: Folders, full: bool, ask_status: AskStatus, progress: Progress) -> list[Check]:
    server, callers = check_server(ask_status)
    hosts = sorted(all_hosts(), key=lambda host: host.name)
    deployed = [host.hooks(folders) for host in hosts if host.hooks]
    uses_hooks = any(hooks.is_installed() and hooks.kind.binary() for hooks in deployed)
    with ExitStack() as stack:
        judges: list[Callable[[], Findings]] = []
        for proof in (host.summaries_proof() for host in hosts if host.summaries_proof):
            # With no hooks there is nothing else to verify, so summaries are judged even if never set up.
            if uses_hooks and (left_out := proof.left_out(folders, full)):
                judges.append(partial(Findings, [left_out]))
            else:
                judges.append(
                    proof.start_check(folders, full, partial(scan, folders, callers), progress, stack)
                )
        folding = [check_folding(hooks, progress) for hooks in deployed]
        groups = [*(judge() for judge in judges), *folding]
    checks = [check for group in groups for check in group.checks]
    for name, host in {group.ran.kind.name: group.ran for group in groups if group.ran}.items():
        result = result_of(check for check in checks if check.host == name)
        if result is not State.UNKNOWN:
            record_verify(folders, name, host.binary, host.version, result is State.PASS)
    return [*checks, server] if uses_hooks else checks


def check_server(ask_status: AskStatus) -> tuple[Check, Callers]:
    """Whether the user's own server would fold. Never a failure: hooks without one change nothing."""
    try:
        status = ask_status()
    except InrunError as fault:
        return _check(State.WARN, str(fault)), None
    if status is None:
        return _check(State.WARN, "Not running, so nothing is folded.", "Run `inrun setup`."), None
    callers = {int(pid): at for pid, at in status["callers"].items()}
    running = f"Running (pid {status['pid']})"
    if not status["optimize"]:
        return _check(State.WARN, f"{running}, but only observing.", "Run `inrun setup`."), callers
    if status["version"] != __version__:
        evidence = f"{running} as version {status['version']}, while this is {__version__}."
        return _check(State.WARN, evidence, "Restart it."), callers
    return _check(State.PASS, f"{running} and folding."), callers


def _check(state: State, evidence: str, fix: str = "") -> Check:
    return Check("inrun", "server", state, evidence, fix)
