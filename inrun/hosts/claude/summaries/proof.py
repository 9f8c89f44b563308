"""Proves on the user's own Claude Code that agent summaries are off."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from inrun.errors import InrunError
from inrun.hosts.checks import Check, Findings
from inrun.hosts.claude import HOST
from inrun.hosts.claude.summaries import SWITCH, installation, verdict
from inrun.hosts.claude.summaries.arms import choose_method, start_arms
from inrun.hosts.claude.summaries.preload import installed_files
from inrun.hosts.claude.summaries.seen import check_telemetry
from inrun.hosts.claude.summaries.setup import find_setup, switch_in_settings
from inrun.hosts.protocol import InstalledHost
from inrun.hosts.running import Coverage
from inrun.settings import Folders


def is_set_up(folders: Folders) -> bool:
    """Whether any part is there, by inrun's hand or the user's, working or not."""
    has_files = any(file.exists() for file in installed_files(folders))
    return has_files or SWITCH in os.environ or SWITCH in switch_in_settings()[0]


def left_out(folders: Folders, full: bool) -> Check | None:
    """One who came only for folding is not failed over summaries."""
    if not HOST.binary():
        return verdict.not_checked("Found no Claude Code.")
    if full or is_set_up(folders):
        return None
    return verdict.not_checked("inrun has not turned them off.", "If you want them off, run `inrun setup`.")


def start_check(
    folders: Folders,
    full: bool,
    running: Callable[[], Sequence[Coverage]],
    progress: Callable[[str], None],
    stack: ExitStack,
) -> Callable[[], Findings]:
    """Its agents mostly wait, so other checks can run before what is returned is called to judge them."""
    try:
        setup = find_setup()
    except InrunError as failure:
        fix = "If `claude` is a version manager's shim, put the folder of the real executable on PATH."
        evidence = f"Claude Code does not start in a scratch home: {failure}"
        return lambda: Findings([verdict.cannot_tell(evidence, fix)])
    if setup is None:
        fix = f"Install it with `{HOST.install_command}`, or put its folder on PATH."
        return lambda: Findings([verdict.cannot_tell("Found no Claude Code.", fix)])

    method = choose_method(setup.version, full)
    progress(f"{setup}: running a scripted agent with your set-up and without it, {method.duration}...")
    observe = start_arms(setup, method, stack)

    def judge() -> Findings:
        control, installed = observe()
        checks = [
            verdict.judge(setup, method, control, installed),
            *installation.switch(setup),
            *installation.files(setup, folders),
            *installation.path_order(setup, folders),
            *installation.marker_log(setup, installed),
            *installation.processes(running()),
            *check_telemetry(folders),
        ]
        return Findings(checks, InstalledHost(HOST, setup.binary, setup.version_text))

    return judge
