"""`inrun service`."""

from typing import TYPE_CHECKING, Annotated

import typer

from inrun.cli.options import Json
from inrun.cli.serve_flags import Flags, as_arguments, with_serve_flags
from inrun.errors import InrunError
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.install.service.manager import Manager

app = typer.Typer(no_args_is_help=True, help="Start, stop or look at the server that runs in the background.")


@app.command()
@with_serve_flags
def install(flags: Flags) -> None:
    """Start the server now and at each login, with these flags."""
    from inrun.cli.output import say
    from inrun.install import service
    from inrun.settings.loading import load_options

    load_options(flags)  # A bad setting is better told here than in the service's log.
    manager, arguments = service.usable_manager(), as_arguments(flags)
    if manager is None:
        raise InrunError(service.how_to_run_by_hand(arguments))
    changed = service.install(manager, Folders.of_user(), arguments)
    say(f"Wrote {manager.file}" if changed else "Already installed; no file changed.")
    _start(manager)
    say("Restart any agent that was running before inrun's hooks were installed.")


@app.command()
def start() -> None:
    """Start the service, or restart it after an upgrade."""
    from inrun.cli.output import tell
    from inrun.install.service import stale_file

    manager = _manager()
    if stale := stale_file(manager):
        if not stale.can_start:
            raise InrunError(stale.message)
        tell(f"Warning: {stale.message}")
    _start(manager)


@app.command()
def stop() -> None:
    """Stop the service until the next start, or login under systemd or launchd."""
    from inrun.cli.output import say

    _manager().stop()
    say("Stopped the service.")


@app.command()
def status(as_json: Json = False) -> None:
    """Show whether the service is installed and running."""
    from inrun.cli.output import print_json, say
    from inrun.cli.server_version import another_version
    from inrun.install import service
    from inrun.server_client import ask

    installed, usable = service.installed_manager(), service.usable_manager()
    pid = installed.pid() if installed else None
    server = ask(Folders.of_user(), "GET", "/status")
    stale = service.stale_file(installed) if installed else None
    problems = [stale.message] if stale else []
    if server and (differs := another_version(server)):
        if server["pid"] != pid:
            problems.append(f"{differs} Stop it, and start it again.")
        elif not stale:
            problems.append(f"{differs} Run `inrun service start` to restart it.")
    if as_json:
        print_json(
            {
                "manager": usable.name if usable else None,
                "installed": installed is not None,
                "file": str(installed.file) if installed else None,
                "running": pid is not None,
                "pid": pid,
                "server": server and {name: server[name] for name in ("pid", "version", "optimize")},
                "problems": problems,
            }
        )
        return
    if installed is service.SCRIPT:
        if service.SCRIPT.is_stopped():
            say("Stopped until `inrun service start`.")
        else:
            state = f"Running (pid {pid})" if pid else "Not running; see `inrun service logs`"
            say(f"{state}. An agent's next session starts a dead server, with {installed.file}.")
    elif usable is None:
        say(service.how_to_run_by_hand())
    elif installed is None:
        say("Not installed. Run `inrun setup`.")
    else:
        state = f"Running (pid {pid})" if pid else "Not running; see `inrun service logs`"
        say(f"{state}. Its {installed.name} file is {installed.file}.")
    if server and server["pid"] != pid:
        say(f"A server that the service did not start is running (pid {server['pid']}).")
    for problem in problems:
        say(problem, "yellow")


@app.command()
def logs(
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, help="How many lines to show.")] = 50,
) -> None:
    """Show the end of inrun's log, and what the service manager kept."""
    from inrun.cli.output import say
    from inrun.install.service import installed_manager
    from inrun.logs import last_lines
    from inrun.redact import redact

    folders, manager = Folders.of_user(), installed_manager()
    say("\n".join(last_lines(folders.log, lines)) or f"Nothing is logged yet in {folders.log}.")
    if manager and (errors := manager.errors(folders, lines)):
        say(f"\nFrom {manager.name}:", "bold")
        say(redact("\n".join(errors)))


def _manager() -> "Manager":
    from inrun.install import service

    manager = service.installed_manager()
    if manager is not service.SCRIPT and service.usable_manager() is None:
        raise InrunError(service.how_to_run_by_hand())
    if manager is None:
        raise InrunError("The service is not installed. Run `inrun setup`.")
    return manager


def _start(manager: "Manager") -> None:
    from inrun.cli.output import say
    from inrun.cli.server_version import another_version
    from inrun.install import service
    from inrun.server_client import ask

    folders = Folders.of_user()
    server = ask(folders, "GET", "/status")
    if server and server["pid"] == manager.pid() and (differs := another_version(server)):
        say(f"{differs} Restarting it.")
    server = service.start(manager, folders)
    mode = "folding re-reads" if server["optimize"] else "observing only"
    say(f"The service is running (pid {server['pid']}), {mode}.")
