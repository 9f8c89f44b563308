"""What can be told of a Claude Code process from outside."""

from pathlib import Path, PurePath

from msgspec import DecodeError, Struct, json

from inrun.hosts.claude.config import Layers, managed_files, readable, settings_in_force
from inrun.hosts.claude.hooks_off import hooks_off
from inrun.hosts.claude.summaries import SWITCH
from inrun.hosts.executables import running_version
from inrun.hosts.fields import field
from inrun.hosts.running import Inspection
from inrun.limits import read_within
from inrun.settings import Folders
from inrun.trace.process import HostProcess

VARIABLES = ("BUN_OPTIONS", "CLAUDE_CONFIG_DIR", SWITCH)

_HEADLESS = frozenset({"-p", "--print", "--output-format", "--sdk-url"})
_OTHER_SETTINGS = frozenset({"--settings", "--setting-sources", "--bare", "--safe-mode"})
_NO_HOOKS = frozenset({"--bare", "--safe-mode"})


class SessionFile(Struct, rename="camel"):
    version: str
    cwd: str
    started_at: float


def is_host(arguments: list[str]) -> bool:
    """By its arguments, since the same executable also runs as the host's own search tools."""
    program = PurePath(arguments[0])
    return (
        program.name in ("claude", "claude.exe")
        or arguments[0].startswith("claude bg-")
        or program.parts[-3:-1] == ("claude", "versions")
    )


def role_of(arguments: list[str]) -> str:
    if arguments[0] == "claude bg-pty-host":
        return "pty host"
    if arguments[0] == "claude bg-spare":
        return "spare"
    if arguments[1:3] == ["daemon", "run"]:
        return "daemon"
    return "headless" if _flags(arguments) & _HEADLESS else "interactive"


def session_of(process: HostProcess) -> SessionFile | None:
    """The host's own note on the session in this process. A daemon or an unclaimed spare has none."""
    try:
        file = _config_folder(process) / "sessions" / f"{process.pid}.json"
        session = json.decode(read_within(file), type=SessionFile)
    except (OSError, DecodeError, RecursionError):
        return None
    # An older one was left by an earlier process with this pid.
    return session if session.started_at / 1000 >= process.started - 2 else None


def has_other_settings(process: HostProcess) -> bool:
    return bool(_flags(process.arguments) & _OTHER_SETTINGS)


def runs_no_hooks(process: HostProcess) -> bool:
    return bool(_flags(process.arguments) & _NO_HOOKS)


def switch_in_settings(process: HostProcess) -> tuple[bool, Path] | None:
    """The switch's value and the file that decides it. An edit reaches sessions that are running."""
    for file, settings in _settings_of(process):
        if (value := field(settings.get("env"), SWITCH)) is not None:
            return is_on(value), file
    return None


def is_on(value: object) -> bool:
    return str(value).strip().lower() in ("1", "true", "yes", "on")


def _settings_of(process: HostProcess) -> Layers:
    """With flags that choose other settings, only an administrator's are sure to hold."""
    if has_other_settings(process):
        return readable(managed_files())
    return settings_in_force(Path(process.folder), _config_folder(process) / "settings.json")


def _config_folder(process: HostProcess) -> Path:
    return Path(process.environment.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _flags(arguments: list[str]) -> set[str]:
    return {argument.partition("=")[0] for argument in arguments[1:]}


def inspect(process: HostProcess, folders: Folders) -> Inspection:
    from inrun.hosts.claude.summaries.evidence import summaries_in  # It builds on this module.

    session = session_of(process)
    version = session.version if session else running_version(folders, process)
    return Inspection(
        role_of(process.arguments),
        version,
        runs_agents=session is not None,
        hooks_turned_off=runs_no_hooks(process),
        summaries=summaries_in(process, version, folders),
        off_by_settings=hooks_off(_settings_of(process), Path(process.folder)),
    )
