"""A server keeps running the code that it started with, whatever has been installed since."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from inrun import __version__
from inrun.errors import InrunError
from inrun.server_client import ask
from inrun.settings import Folders


def another_version(server: Mapping[str, Any]) -> str | None:
    """`server` is its answer to `/status`."""
    if server["version"] == __version__:
        return None
    return f"The running server is inrun {server['version']}, but this is {__version__}."


@contextmanager
def naming_another_version(folders: Folders) -> Iterator[None]:
    """Adds to an error, if a server of another version is running."""
    try:
        yield
    except InrunError as error:
        server = None
        with suppress(InrunError):
            server = ask(folders, "GET", "/status")
        if server and (differs := another_version(server)):
            fix = "Stop it and run this again; if it is the service, run `inrun service start`."
            raise InrunError(f"{error} {differs} {fix}") from error
        raise
