"""How the user starts Claude Code: all of theirs that a proof takes into its scratch home."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from inrun.errors import InrunError
from inrun.hosts.claude import HOST
from inrun.hosts.claude.config import read_settings
from inrun.hosts.claude.processes import is_on
from inrun.hosts.claude.summaries import SWITCH, loads_preload, obeys_switch
from inrun.hosts.claude.summaries.preload import PRELOAD_VARIABLE
from inrun.hosts.executables import Version, ask_version, parse_version
from inrun.probe.scratch import scratch_sandbox

MODE = "CC_AGENT_SUMMARY_MODE"
_SHELL_VARIABLES = ("BUN_OPTIONS", PRELOAD_VARIABLE, MODE, SWITCH, "INRUN_DISABLE")


@dataclass(frozen=True)
class Setup:
    binary: Path  # behind inrun's wrapper
    version: Version
    launcher: Path  # what `claude` means in the user's shell
    search_path: str  # on which a wrapper finds the binary
    shell_env: Mapping[str, str]
    settings_env: Mapping[str, object]
    settings_fault: str = ""

    @property
    def version_text(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def switch_value(self) -> object | None:
        """Settings beat the shell."""
        return self.settings_env.get(SWITCH, self.shell_env.get(SWITCH))

    @property
    def switch_is_set(self) -> bool:
        return is_on(self.switch_value)

    @property
    def relies_on_preload(self) -> bool:
        return loads_preload(self.version) and not (obeys_switch(self.version) and self.switch_is_set)

    def __str__(self) -> str:
        return f"Claude Code {self.version_text}"


def find_setup() -> Setup | None:
    binary = HOST.binary()
    if binary is None:
        return None
    # Absolute, since the proof runs in another folder.
    search_path = os.pathsep.join(str(Path(folder).absolute()) for folder in os.get_exec_path())
    launcher = Path(shutil.which("claude", path=search_path) or binary)
    # A wrapper may fall back on a folder under the home, which a scratch home hides.
    search_path += os.pathsep + str(binary.parent)
    shell_env = {name: os.environ[name] for name in _SHELL_VARIABLES if name in os.environ}
    version = _version(binary, search_path)
    return Setup(binary, version, launcher, search_path, shell_env, *switch_in_settings())


def _version(binary: Path, search_path: str) -> Version:
    with scratch_sandbox() as sandbox:
        version = parse_version(ask_version(binary, sandbox.env | {"PATH": search_path}) or "")
    if version is None:
        raise InrunError(f"{binary} did not tell its version.")
    return version


def switch_in_settings() -> tuple[dict[str, object], str]:
    """The switch alone, since `env` may hold keys; and why the file is unreadable, if it is."""
    try:
        env = read_settings().get("env")
    except InrunError as fault:
        return {}, str(fault)
    return {SWITCH: env[SWITCH]} if isinstance(env, dict) and SWITCH in env else {}, ""
