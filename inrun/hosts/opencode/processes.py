"""What can be told of an OpenCode process from outside."""

from pathlib import PurePath

from inrun.hosts.executables import running_version
from inrun.hosts.running import Inspection
from inrun.settings import Folders
from inrun.trace.process import HostProcess

VARIABLES = ("OPENCODE_PURE",)

_HEADLESS_COMMANDS = frozenset({"run", "serve", "web", "acp", "github"})


def is_host(arguments: list[str]) -> bool:
    # It runs language servers and installers through its own executable, acting as Bun.
    acts_as_bun = any(argument in ("x", "add", "install") for argument in arguments[1:2])
    return PurePath(arguments[0]).name in ("opencode", "opencode.exe", ".opencode") and not acts_as_bun


def role_of(arguments: list[str]) -> str:
    return "headless" if _command(arguments) in _HEADLESS_COMMANDS else "interactive"


def is_only_a_client(process: HostProcess) -> bool:
    return _command(process.arguments) == "attach" or "--attach" in process.arguments


def runs_no_hooks(process: HostProcess) -> bool:
    return "--pure" in process.arguments or process.environment.get("OPENCODE_PURE") in ("1", "true")


def _command(arguments: list[str]) -> str:
    return next((argument for argument in arguments[1:] if not argument.startswith("-")), "")


def inspect(process: HostProcess, folders: Folders) -> Inspection:
    role, version = role_of(process.arguments), running_version(folders, process)
    if is_only_a_client(process):
        return Inspection(role, version, runs_agents=False, why="a client of another process")
    return Inspection(role, version, hooks_turned_off=runs_no_hooks(process))
