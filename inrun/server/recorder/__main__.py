"""The recorder's start and end. Its argument is a listening socket, and its settings come on stdin."""

import gc
import os
import socket
import sys
import threading
from pathlib import Path

# Any lower, and on a machine that is busy with builds the page falls seconds behind.
_NICENESS = 4
# Sessions are many small objects without cycles.
_ALLOCATIONS_PER_COLLECTION = 200_000
# A new event waits this long for slow work to give way, after each system call that it takes.
_TURN_SECONDS = 0.0001


def main() -> None:
    os.nice(_NICENESS)  # Before the imports, which are work too.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    sys.setswitchinterval(_TURN_SECONDS)
    settings = sys.stdin.buffer.readline()
    threading.Thread(target=_leave_with_the_server, daemon=True).start()

    from aiohttp import web
    from msgspec import json

    from inrun.history.parallel import ON_ONE_CORE
    from inrun.hosts.executables import HOSTS_STAY_OFF
    from inrun.logs import log_to_file
    from inrun.server.recorder.routes import recorder_app
    from inrun.settings import Folders, Options

    data, config, options = json.decode(settings, type=tuple[str, str, Options])
    folders = Folders(Path(data), Path(config))
    log_to_file(folders)
    ON_ONE_CORE.set()
    HOSTS_STAY_OFF.set()
    listener = socket.socket(fileno=int(sys.argv[1]))
    app = recorder_app(folders, options)
    web.run_app(app, sock=listener, access_log=None, print=None, handle_signals=False, auto_decompress=False)


def _leave_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # Nothing is lost: each write is a transaction.


main()
