"""Checks the parts of the installation one by one, to say why summaries are on or could come back."""

import os
from collections.abc import Iterator, Sequence

from inrun.hosts import claude
from inrun.hosts.checks import Check, State
from inrun.hosts.claude.config import settings_file
from inrun.hosts.claude.summaries import SWITCH, obeys_switch
from inrun.hosts.claude.summaries.arms import Observation
from inrun.hosts.claude.summaries.preload import installed_files, wrapper_path
from inrun.hosts.claude.summaries.setup import MODE, Setup
from inrun.hosts.running import Coverage
from inrun.settings import Folders

_INSTALL = "Run `inrun setup`."


def switch(setup: Setup) -> Iterator[Check]:
    """Never a failure: the run itself shows whether summaries are on."""
    if not obeys_switch(setup.version):
        return
    in_settings = SWITCH in setup.settings_env
    where = f"in {settings_file()}" if in_settings else "in this shell only"
    if setup.settings_fault:
        state, evidence, fix = State.WARN, setup.settings_fault, f"Correct the file. {_INSTALL}"
    elif setup.switch_value is None:
        state, evidence, fix = State.WARN, f"{SWITCH} is not set.", _INSTALL
    else:
        evidence = f"{SWITCH} is {setup.switch_value} {where}."
        state, fix = (State.PASS, "") if in_settings and setup.switch_is_set else (State.WARN, _INSTALL)
    yield Check(claude.NAME, "switch", state, evidence, fix)


def files(setup: Setup, folders: Folders) -> Iterator[Check]:
    """As with `path_order`, a fault is not worth a word where the preload is not the method."""
    preload, wrapper = installed_files(folders)
    faults = [f"{file} is missing." for file in (preload, wrapper) if not file.is_file()]
    if wrapper.is_file() and not os.access(wrapper, os.X_OK):
        faults.append(f"{wrapper} is not executable.")
    if not faults:
        yield Check(claude.NAME, "files", State.PASS, f"{preload} and {wrapper} are in place.")
    elif setup.relies_on_preload:
        yield Check(claude.NAME, "files", State.FAIL, " ".join(faults), _INSTALL)


def path_order(setup: Setup, folders: Folders) -> Iterator[Check]:
    wrapper = wrapper_path(folders)
    # The first release kept it beside the data, and the user's own PATH line may still lead there.
    if setup.launcher.resolve() in (wrapper.resolve(), (folders.data / "bin" / wrapper.name).resolve()):
        yield Check(claude.NAME, "path", State.PASS, "`claude` is inrun's wrapper.")
    elif setup.relies_on_preload:
        evidence = f"`claude` is {setup.launcher}, not inrun's wrapper."
        fix = f"Put {wrapper.parent} first on PATH: run `inrun setup` and open a new shell."
        yield Check(claude.NAME, "path", State.FAIL, evidence, fix)


def marker_log(setup: Setup, run: Observation) -> Iterator[Check]:
    """What the preload wrote during the run with the user's set-up."""
    if not setup.relies_on_preload or not run.result:
        return
    log = run.preload_log
    state = State.FAIL if run.summarised else State.WARN
    if setup.shell_env.get("INRUN_DISABLE") == "1":
        evidence, fix = "INRUN_DISABLE=1 keeps the preload from loading.", "Unset INRUN_DISABLE."
    elif "preload active" not in log:
        evidence, fix = (
            "The preload did not load.",
            "Run `inrun setup` and open a new shell.",
        )
    elif "preload active mode=pass" in log:
        evidence, fix = "The preload loaded in `pass` mode, which only logs.", f"Unset {MODE}."
    elif "summary timer #1 suppressed" not in log:
        evidence = "The preload loaded, but did not recognise the summary timer."
        fix = "Run `inrun setup` to restore it, or update Claude Code to get the official switch."
    else:
        state, evidence, fix = State.PASS, "The preload loaded and suppressed the summary timer.", ""
    yield Check(claude.NAME, "marker log", state, evidence, fix)


def processes(running: Sequence[Coverage]) -> Iterator[Check]:
    """Stale by their summaries alone: an idle session has not called its hooks, and is none the worse."""
    rows = [row for row in running if row.summaries != "n/a"]
    stale = [row for row in rows if row.summaries != "off"]
    for row in stale:
        evidence = f"Process {row.pid} ({row.role}): summaries {row.summaries}; {row.evidence}"
        yield Check(claude.NAME, "processes", State.WARN, evidence, row.fix, {"pid": row.pid})
    if not stale:
        evidence = f"Summaries are off in all {len(rows)} running." if rows else "None is running."
        yield Check(claude.NAME, "processes", State.PASS, evidence)
