"""The server as `inrun setup` runs it without a service manager. The sandbox's fixture stops it."""

import os
import signal

from inrun.install import service
from inrun.settings import Folders
from tests.support.waiting import eventually


def start_by_script(*flags):
    """Returns the server's status."""
    service.install(service.SCRIPT, Folders.of_user(), flags)
    return service.start(service.SCRIPT, Folders.of_user())


def kill_the_server():
    os.kill(service.SCRIPT.pid(), signal.SIGKILL)
    eventually(lambda: service.SCRIPT.pid() is None)
