"""Turns off Claude Code's agent summaries: the switch, the preload and the wrapper that loads it."""

import base64
import json
import os
import shlex
import sys
from pathlib import Path

import platformdirs

from inrun.edits import Change, Editor, OwnedFile, Setting
from inrun.errors import InrunError
from inrun.hosts.claude import HOST
from inrun.hosts.claude.config import settings_file
from inrun.hosts.claude.summaries import SWITCH, loads_preload, obeys_switch
from inrun.hosts.deployed import hook_source
from inrun.hosts.executables import Version, installed_version, parse_version
from inrun.hosts.protocol import WRAPPER_SIGNATURE
from inrun.settings import Folders

FEATURE = "agent-summaries"

_PRELOAD_SIGNATURE = "inrun's preload for Claude Code"
_WRAPPER_SIGNATURE = f"{WRAPPER_SIGNATURE} Claude Code"
_HEADING = "# Loads inrun's preload into Claude Code. `inrun uninstall` removes this file."


def preload_path(folders: Folders) -> Path:
    """Give it to Bun through `preload_option`, which works whatever this path holds."""
    return folders.data / "claude-preload.cjs"


def preload_option(folders: Folders) -> str:
    """The word in BUN_OPTIONS that loads the preload.

    With `--preload=PATH`, Bun exits if the path has a space or the file is gone, and running processes
    hand BUN_OPTIONS on long after an uninstall. So the word holds a one-line loader, which cannot fail.
    """
    loader = f"try{{require({json.dumps(str(preload_path(folders)))})}}catch{{}}"
    # Claude Code's Bun skips a data URL in plain text.
    return f"--preload=data:text/javascript;base64,{base64.b64encode(loader.encode()).decode()}"


def wrapper_path(folders: Folders) -> Path:
    return folders.bin / "claude"


def changes(folders: Folders, for_systemd: bool = False) -> list[Change]:
    """Both methods, whatever the version: the host updates itself."""
    switch = Setting(settings_file(), ("env", SWITCH), "1")
    for_services = [environment_file(preload_option(folders))] if for_systemd else []
    return [_preload(folders), _wrapper(folders), switch, *for_services]


def version_of(claude: Path) -> Version | None:
    return parse_version(installed_version(Folders.of_user(), claude) or "")


def method_in_use() -> str:
    claude = HOST.binary()
    version = version_of(claude) if claude else None
    if version is None:
        problem = f"{claude} did not tell its version" if claude else "Claude Code was not found on PATH"
        return f"{problem}. Newer versions obey the switch in the settings; older ones need the preload."
    name = f"Claude Code {'.'.join(map(str, version))}"
    if not obeys_switch(version):
        return f"{name} is served by the preload, so it must start through the wrapper. It has no switch yet."
    wrapper = "does not need the wrapper" if loads_preload(version) else "ignores the preload"
    return f"{name} is served by the official switch, {SWITCH}. It {wrapper}."


def refresh(folders: Folders) -> list[Path]:
    """Updates an installed preload and wrapper, and installs nothing. Returns the files that changed."""
    editor, preload = Editor(folders.data), preload_path(folders)
    if FEATURE not in editor.features() or not preload.exists():
        return []
    installed = preload.stat()
    changed = editor.apply(
        FEATURE, [file for file in (_preload(folders), _wrapper(folders)) if file.path.exists()]
    )
    if preload in changed:
        # `summaries_seen` counts from this time, and an upgrade must not hide what it has seen.
        os.utime(preload, ns=(installed.st_atime_ns, installed.st_mtime_ns))
    return changed


def _preload(folders: Folders) -> OwnedFile:
    source = hook_source("claude-preload.cjs")
    source = source.replace('"__INRUN_MARKERS__"', json.dumps(str(folders.markers)))
    return OwnedFile(preload_path(folders), source, signature=_PRELOAD_SIGNATURE)


def _wrapper(folders: Folders) -> OwnedFile:
    source = (
        hook_source("claude-wrapper.sh")
        .replace("__INRUN_USUAL_FOLDER__", HOST.usual_folder)
        .replace("__INRUN_OPTION__", shlex.quote(preload_option(folders)))
        .replace("__INRUN_PRELOAD__", shlex.quote(str(preload_path(folders))))
    )
    return OwnedFile(wrapper_path(folders), source, mode=0o755, signature=_WRAPPER_SIGNATURE)


def environment_path() -> Path:
    # Files are read in the order of their names, and this one adds to what the others have set.
    return platformdirs.user_config_path("environment.d") / "99-inrun.conf"


def environment_file(bun_option: str) -> OwnedFile:
    """Not PATH: a service names its program in full, and so passes by the wrapper."""
    if sys.platform != "linux":
        raise InrunError("--systemd is for Linux. Use --shell.")
    line = f'BUN_OPTIONS="${{BUN_OPTIONS:+$BUN_OPTIONS }}{bun_option}"'
    return OwnedFile(environment_path(), f"{_HEADING}\n{line}\n", signature=_HEADING)
