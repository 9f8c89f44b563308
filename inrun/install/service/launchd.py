"""The server as a launchd agent."""

import os
import plistlib
import re
import time
from collections.abc import Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

from inrun.install.service.manager import RESTART_SECONDS, SIGNATURE, Environment, answer_to, call
from inrun.logs import last_lines
from inrun.settings import Folders

_LABEL = "inrun.server"
_SECONDS_TO_UNLOAD = 10
# launchd holds back a start that comes soon after the last.
_SECONDS_TO_SPAWN = RESTART_SECONDS + 2


class Launchd:
    name = "launchd"

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._service = f"{self._domain}/{_LABEL}"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"

    def is_usable(self) -> bool:
        # The domain exists only while the user is logged in at the screen.
        return answer_to("launchctl", "print", self._domain) is not None

    def definition(self, command: Sequence[str], environment: Environment, folders: Folders) -> str:
        agent = {
            "Label": _LABEL,
            "ProgramArguments": list(command),
            "EnvironmentVariables": {name: value for name, value in environment.items() if value is not None},
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            # Else launchd throttles it, and every hook waits on it.
            "ProcessType": "Interactive",
            "StandardErrorPath": str(folders.service_errors),
        }
        return plistlib.dumps(agent).decode().replace("<plist", f"<!-- {SIGNATURE} -->\n<plist", 1)

    def command(self) -> list[str]:
        try:
            return list(plistlib.loads(self.file.read_bytes())["ProgramArguments"])
        except (ValueError, KeyError, ExpatError):
            return []

    def register(self) -> None:
        """launchd loads the folder at each login. This only lifts an earlier `launchctl disable`."""
        call("launchctl", "enable", self._service)

    def unregister(self) -> None:
        """Removing the file is all that it takes."""

    def start(self) -> None:
        if self._description() is None:
            call("launchctl", "bootstrap", self._domain, str(self.file))
        else:
            call("launchctl", "kickstart", self._service)
        # Both can return before the process is there.
        deadline = time.monotonic() + _SECONDS_TO_SPAWN
        while self.pid() is None and time.monotonic() < deadline:
            time.sleep(0.1)

    def stop(self) -> None:
        """Unloads it, so that the next start reads the file again."""
        if self._description() is None:
            return
        call("launchctl", "bootout", self._service)
        # `bootout` can return before the service is gone.
        deadline = time.monotonic() + _SECONDS_TO_UNLOAD
        while self._description() is not None and time.monotonic() < deadline:
            time.sleep(0.1)

    def pid(self) -> int | None:
        found = re.search(r"^\s*pid = (\d+)$", self._description() or "", re.MULTILINE)
        return int(found[1]) if found else None

    def errors(self, folders: Folders, count: int) -> list[str]:
        return last_lines(folders.service_errors, count)

    def _description(self) -> str | None:
        """None when it is not loaded."""
        return answer_to("launchctl", "print", self._service)
