"""`inrun open`."""

from typing import Annotated

import typer

from inrun.errors import InrunError

_AT_WORK_SECONDS = 120


def open_page(
    only_print: Annotated[bool, typer.Option("--print", help="Print the address, and open nothing.")] = False,
) -> None:
    """Open the running server's page: the run that is at work, or else the overview."""
    import time
    import webbrowser

    from inrun.cli.output import say, tell
    from inrun.history.following import last_written
    from inrun.server.address import page_address, single_use_address
    from inrun.server_client import ask
    from inrun.settings import Folders

    folders = Folders.of_user()
    server = ask(folders, "GET", "/status")
    if server is None:
        raise InrunError("The server is not running. Start it with `inrun setup`.")
    if server["port"] is None:
        raise InrunError(f"The server has no page. {server['port_error']}")
    say(page_address(folders, server["port"]))
    if only_print:
        return
    address = single_use_address(folders, server["port"])
    if address is None:
        tell("The running server is an older inrun. Restart it, or open that address yourself.")
    elif not webbrowser.open(
        address if time.time() - last_written() < _AT_WORK_SECONDS else f"{address}#overview"
    ):
        tell("Found no browser. Open that address yourself.")
