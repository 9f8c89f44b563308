"""`inrun uninstall`."""

from typing import Annotated

import typer


def uninstall(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete inrun's data and settings.")] = False,
) -> None:
    """Stop the server and undo all that inrun installed. Your own later edits stay."""
    from inrun.cli.edit_outcomes import exit_if_any_failed, print_outcomes
    from inrun.cli.output import say
    from inrun.edits.journal import Journal
    from inrun.errors import InrunError
    from inrun.install import service
    from inrun.install.uninstall import uninstall as undo_all
    from inrun.server_client import stop_server
    from inrun.settings import Folders

    folders = Folders.of_user()
    stuck_server, had_journal = None, Journal.path_in(folders.journal).exists()
    was_revivable = service.SCRIPT.file.exists() and service.SCRIPT.pid() is not None
    outcomes = service.end_revival(folders)
    try:
        if stop_server(folders) or was_revivable:
            say("Stopped the server.")
    except InrunError as error:
        stuck_server = error
    # The data folder holds that server's pid and lock.
    outcomes += undo_all(folders, purge and not stuck_server)
    print_outcomes(outcomes)
    if any(outcome.action != "kept" for outcome in outcomes):
        say("Restart any agent that is running.")
    else:
        say("Nothing was removed." if outcomes else "Nothing was installed.")
    if not had_journal and outcomes:
        say("inrun has no record of its edits. `inrun memory --revert` takes a block out of a project.")
    if not purge and folders.database.exists():
        say(f"Your data is still in {folders.data}; --purge deletes it.")
    if stuck_server:
        raise InrunError(f"{stuck_server}{' Then purge again.' if purge else ''}")
    exit_if_any_failed(outcomes)
