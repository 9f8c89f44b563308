"""Keeps the server running under the user's service manager."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inrun.edits import Editor, Outcome, OwnedFile, unrecorded
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.install.service.launchd import Launchd
from inrun.install.service.manager import SIGNATURE, Environment, Manager
from inrun.install.service.systemd import Systemd
from inrun.settings import Folders
from inrun.settings.loading import VARIABLES

FEATURE = "service"

# -P: the manager's working folder may hold something else named inrun.
_SERVE = ("-P", "-m", "inrun", "serve", "--supervised")
_MANAGERS: tuple[Manager, ...] = (Systemd(), Launchd())
# A manager starts the server with none of the shell's variables. These say where inrun and the hosts are.
_HOST_VARIABLES = tuple(host.folder_variable for host in all_hosts() if host.folder_variable)
_FOLDER_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", *_HOST_VARIABLES)
_SEARCH_VARIABLES = ("PATH", "PYTHONPATH", "PYTHONUSERBASE")


def usable_manager() -> Manager | None:
    return next((manager for manager in _MANAGERS if manager.is_usable()), None)


def installed_manager() -> Manager | None:
    return next((manager for manager in _MANAGERS if manager.file.exists()), None)


def how_to_run_by_hand(arguments: Sequence[str] = ()) -> str:
    command = shlex.join(["inrun", "serve", *arguments])
    return (
        "Neither a systemd user session nor launchd can be reached here. "
        f"Run `{command}` in a terminal, or in the background with `nohup {command} >/dev/null 2>&1 &`."
    )


def install(manager: Manager, folders: Folders, arguments: Sequence[str]) -> bool:
    """Whether its file changed. It is left stopped if so."""
    command = [sys.executable, *_SERVE, *arguments]
    definition = manager.definition(command, _environment(), folders)
    changed = Editor(folders.journal).apply(
        FEATURE, [OwnedFile(manager.file, definition, signature=SIGNATURE)]
    )
    manager.register()
    if changed:
        manager.stop()
    return bool(changed)


@dataclass(frozen=True)
class Stale:
    """The service's file does not start this inrun."""

    message: str
    can_start: bool


def stale_file(manager: Manager) -> Stale | None:
    """The fix is left to the user, since an install also takes the variables of the shell that runs it."""
    command = manager.command()
    flags = [word for word in command[1:] if word not in _SERVE]
    fix = f"Run `{shlex.join(['inrun', 'service', 'install', *flags])}`"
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


def retire(folders: Folders) -> list[Outcome]:
    """Stops the service and keeps it from starting again. Its file goes with the other edits."""
    manager = installed_manager()
    if manager is None:
        return []
    is_own = SIGNATURE in unrecorded.text_of(manager.file) or FEATURE in Editor(folders.journal).features()
    if not (is_own and manager.is_usable()):
        return []
    try:
        manager.stop()
        manager.unregister()
    except InrunError as error:
        return [Outcome(manager.file, "failed", f"{error} Run that command by hand.")]
    return []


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
