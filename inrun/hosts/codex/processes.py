"""What can be told of a Codex process from outside."""

from itertools import pairwise
from pathlib import PurePath

from inrun.hosts.executables import running_version
from inrun.hosts.running import Inspection
from inrun.settings import Folders
from inrun.trace.process import HostProcess

VARIABLES = ()

_ROLES = {
    "exec": "headless",
    "e": "headless",
    "review": "headless",
    "app-server": "service",
    "mcp-server": "service",
}
_WITHOUT_AGENTS = ("login", "logout", "mcp", "sandbox", "completion", "apply", "features", "debug")
_FLAGS_WITH_VALUE = (
    *("-a", "-c", "-C", "-i", "-m", "-p", "-s", "--add-dir", "--ask-for-approval", "--cd", "--config"),
    *("--disable", "--enable", "--image", "--model", "--profile", "--sandbox"),
)


def is_host(arguments: list[str]) -> bool:
    """The executable itself, and not npm's launcher, which is a `node` process."""
    return PurePath(arguments[0]).name == "codex" and _command(arguments) not in _WITHOUT_AGENTS


def inspect(process: HostProcess, folders: Folders) -> Inspection:
    role = _ROLES.get(_command(process.arguments), "interactive")
    return Inspection(role, running_version(folders, process))


def _command(arguments: list[str]) -> str:
    words = pairwise(arguments)
    return next((word for before, word in words if word[:1] != "-" and before not in _FLAGS_WITH_VALUE), "")
