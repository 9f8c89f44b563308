"""Keeps the server running under the user's service manager, or else from a script that the hooks run."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inrun import __version__
from inrun.edits import Change, Editor, Outcome, OwnedFile, unrecorded
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.install.launcher import SECONDS_TO_START
from inrun.install.service.launchd import Launchd
from inrun.install.service.manager import SIGNATURE, Environment, Manager
from inrun.install.service.script import Script
from inrun.install.service.systemd import Systemd
from inrun.logs import last_lines
from inrun.redact import redact
from inrun.server_client import ask
from inrun.settings import Folders
from inrun.settings.loading import VARIABLES, file_options

Json = dict[str, Any]

FEATURE = "service"
SCRIPT = Script()

# -P: the manager's working folder may hold something else named inrun.
_SERVE = ("-P", "-m", "inrun", "serve", "--supervised")
_SYSTEM_MANAGERS: tuple[Manager, ...] = (Systemd(), Launchd())
_MANAGERS = (*_SYSTEM_MANAGERS, SCRIPT)
_LINES_WITH_A_CAUSE = 5
# A manager starts the server with none of the shell's variables. These say where inrun and the hosts are.
_HOST_VARIABLES = tuple(host.folder_variable for host in all_hosts() if host.folder_variable)
_FOLDER_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", *_HOST_VARIABLES)
_SEARCH_VARIABLES = ("PATH", "PYTHONPATH", "PYTHONUSERBASE")


def usable_manager() -> Manager | None:
    """systemd or launchd."""
    return next((manager for manager in _SYSTEM_MANAGERS if manager.is_usable()), None)


def manager_here() -> Manager:
    return usable_manager() or SCRIPT


def installed_manager() -> Manager | None:
    return next((manager for manager in _MANAGERS if manager.file.exists()), None)


def how_to_run_by_hand(arguments: Sequence[str] = ()) -> str:
    command = shlex.join(["inrun", "serve", *arguments])
    return (
        "Neither a systemd user session nor launchd can be reached here. "
        f"Run `{command}` in a terminal, or `inrun setup`, which keeps the server running without them."
    )


def changes(manager: Manager, folders: Folders, arguments: Sequence[str]) -> list[Change]:
    definition = manager.definition([sys.executable, *_SERVE, *arguments], _environment(), folders)
    return [OwnedFile(manager.file, definition, signature=SIGNATURE)]


def install(manager: Manager, folders: Folders, arguments: Sequence[str]) -> bool:
    """Whether its file changed. It is left stopped if so."""
    for other in _MANAGERS:
        if other.name != manager.name and _is_installed_by_inrun(other, folders):
            for outcome in _take_out(other, folders):
                if outcome.action == "failed":
                    raise InrunError(outcome.detail)
    changed = Editor(folders.journal).apply(FEATURE, changes(manager, folders, arguments))
    manager.register()
    if changed:
        manager.stop()
    SCRIPT.forget_stops_and_failures()
    return bool(changed)


def arguments_of(manager: Manager) -> list[str]:
    """The flags of `inrun serve` in its file, if it has one."""
    return [word for word in manager.command()[1:] if word not in _SERVE] if manager.file.exists() else []


def start(manager: Manager, folders: Folders) -> Json:
    """The server's status, once it answers. One of another version is restarted."""
    file_options()  # A bad setting is better told here than in the log.
    earlier = ask(folders, "GET", "/status")
    if earlier and earlier["pid"] != manager.pid():
        raise InrunError(
            f"Another inrun server is running (pid {earlier['pid']}). "
            "Stop it, then run `inrun service start`."
        )
    if earlier and earlier["version"] != __version__:
        manager.stop()
    logged_before = last_lines(folders.log, _LINES_WITH_A_CAUSE)
    deadline = time.monotonic() + SECONDS_TO_START
    # To a manager, a process that exits at once has started too.
    manager.start()
    while (server := ask(folders, "GET", "/status")) is None:
        if manager.pid() is None:
            cause = _cause_of_exit(manager, folders, logged_before)
            raise InrunError(f"The server did not start{cause}\nSee `inrun service logs`.")
        if time.monotonic() > deadline:
            raise InrunError("The service was started, but no server answers. See `inrun service logs`.")
        time.sleep(0.1)
    return dict(server)


def _cause_of_exit(manager: Manager, folders: Folders, logged_before: list[str]) -> str:
    logged = [line for line in last_lines(folders.log, _LINES_WITH_A_CAUSE) if line not in logged_before]
    refusal = "\n".join(logged).partition("Not started: ")[2]
    cause = refusal or redact("\n".join(manager.errors(folders, _LINES_WITH_A_CAUSE)))
    return f": {cause}" if cause else "."


@dataclass(frozen=True)
class Stale:
    """The service's file does not start this inrun."""

    message: str
    can_start: bool


def stale_file(manager: Manager) -> Stale | None:
    """The fix is left to the user, since an install also takes the variables of the shell that runs it."""
    command = manager.command()
    again = ["setup"] if manager.name == SCRIPT.name else ["service", "install", *arguments_of(manager)]
    fix = f"Run `{shlex.join(['inrun', *again])}`"
    if not command:
        return Stale(f"{manager.file} holds no command. {fix} with your flags.", can_start=False)
    python, own = Path(command[0]), Path(sys.executable)
    if not python.exists():
        return Stale(f"The service starts {python}, which is gone. {fix}.", can_start=False)
    # Environments link to one interpreter, and each has several names for it.
    if (python.parent.resolve(), python.resolve()) != (own.parent.resolve(), own.resolve()):
        return Stale(
            f"The service starts another install, in {python}. {fix} to use this one.", can_start=True
        )
    return None


def end_revival(folders: Folders) -> list[Outcome]:
    """Takes out the script, so that no hook brings back a server that is then stopped."""
    outcomes = _take_out(SCRIPT, folders) if _is_installed_by_inrun(SCRIPT, folders) else []
    if not SCRIPT.file.exists():
        SCRIPT.forget_stops_and_failures()
    return outcomes


def retire(folders: Folders) -> list[Outcome]:
    """Stops the service and keeps it from starting again. Its file goes with the other edits."""
    installed = (manager for manager in _SYSTEM_MANAGERS if _is_installed_by_inrun(manager, folders))
    return [outcome for manager in installed for outcome in _disable(manager)]


def _is_installed_by_inrun(manager: Manager, folders: Folders) -> bool:
    return manager.file.exists() and (
        SIGNATURE in unrecorded.text_of(manager.file) or FEATURE in Editor(folders.journal).features()
    )


def _disable(manager: Manager) -> list[Outcome]:
    try:
        if manager.is_usable():
            manager.stop()
            manager.unregister()
    except InrunError as error:
        return [Outcome(manager.file, "failed", f"{error} Run that command by hand.")]
    return []


def _take_out(manager: Manager, folders: Folders) -> list[Outcome]:
    signed = unrecorded.signed_file(manager.file, SIGNATURE)
    return _disable(manager) or Editor(folders.journal).undo(FEATURE) + unrecorded.remove_files([signed])


def remove_unrecorded() -> list[Outcome]:
    return unrecorded.remove_files(unrecorded.signed_file(each.file, SIGNATURE) for each in _MANAGERS)


def _environment() -> Environment:
    found = {
        name: os.environ.get(name) or None
        for name in (*_FOLDER_VARIABLES, *_SEARCH_VARIABLES, *VARIABLES.values())
    }
    for name in _HOST_VARIABLES:
        if folder := found[name]:
            found[name] = str(Path(folder).absolute())
    return found
