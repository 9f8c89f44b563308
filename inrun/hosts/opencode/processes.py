"""What can be told of an OpenCode process from outside."""

from pathlib import PurePath

from inrun.hosts.executables import parse_version, running_version
from inrun.hosts.running import Inspection
from inrun.settings import Folders
from inrun.trace.process import HostProcess

VARIABLES = ("OPENCODE_PURE",)

_CLIENT = "a client of another process"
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
    if (parsed := parse_version(version or "")) and parsed[0] > 1:
        return _inspect_version_2(process, role, version)
    if is_only_a_client(process):
        return Inspection(role, version, runs_agents=False, why=_CLIENT)
    return Inspection(role, version, hooks_turned_off=runs_no_hooks(process))


def _inspect_version_2(process: HostProcess, role: str, version: str | None) -> Inspection:
    """Agents and plugins run only in `opencode serve`: the shared service, or one client's own child."""
    if _command(process.arguments) == "serve":
        return Inspection(
            "service" if "--service" in process.arguments else role, version, reloads_hooks=True
        )
    why = _CLIENT
    if process.environment.get("INRUN_DISABLE") == "1" and "--standalone" not in process.arguments:
        why += ", which its INRUN_DISABLE does not reach without --standalone"
    return Inspection(role, version, runs_agents=False, why=why)
