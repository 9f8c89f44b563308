"""Commands reach a running server through this, without the cost of importing aiohttp."""

import json
import shlex
import socket
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

from inrun.errors import InrunError
from inrun.settings import Folders

_DEADLINE_SECONDS = 3


def ask(folders: Folders, method: str, route: str) -> Any:
    """The server's answer, or None when no server is running."""
    with closing(HTTPConnection("inrun")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(_DEADLINE_SECONDS)
        try:
            connection.sock.connect(str(folders.socket))
            connection.request(method, route)
            return json.load(connection.getresponse())
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(error, ConnectionRefusedError) or not folders.socket.is_socket():
                return None
            raise InrunError(
                f"The inrun server does not answer ({error}). "
                f"End it with `kill -9 $(cat {shlex.quote(str(folders.server_lock))})`."
            ) from error


def stop_server(folders: Folders) -> bool:
    """False if none was running."""
    if ask(folders, "POST", "/stop") is None:
        return False
    deadline = time.monotonic() + _DEADLINE_SECONDS
    while folders.socket.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return True
