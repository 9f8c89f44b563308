"""One server to a data folder: its lock, which the system frees however it ends, and its sockets."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.settings import Folders, make_private


@contextmanager
def server_lock(folders: Folders) -> Iterator[None]:
    with disk.explained(folders.server_lock):
        make_private(folders.data)
        file = folders.server_lock.open("a+b", buffering=0)
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            pid = file.read().decode(errors="replace")
            raise InrunError(
                f"Another inrun server is running (pid {pid}). Use it, or end it first."
            ) from None
        with disk.explained(folders.server_lock):
            file.truncate(0)
            file.write(b"%d" % os.getpid())
        yield


def bind(path: Path) -> socket.socket:
    """The caller holds the server lock, so what is already at `path` is no running server's."""
    with disk.explained(path), ExitStack() as on_failure:
        make_private(path.parent)
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif any(path.iterdir()):
            raise InrunError(f"{path} is a folder, where inrun needs its socket. Move it away.")
        else:
            path.rmdir()  # A container's bind mount leaves one where it finds no socket.
        listener = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        on_failure.pop_all()
    return listener
