"""Turns off Claude Code's agent summaries: the switch, the preload and the wrapper that loads it."""

import base64
import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from inrun.edits import Change, Editor, Outcome, OwnedFile, Setting, unrecorded
from inrun.errors import InrunError
from inrun.hosts.claude import HOST
from inrun.hosts.claude.config import settings_file
from inrun.hosts.claude.summaries import SWITCH, loads_preload, obeys_switch
from inrun.hosts.deployed import hook_source
from inrun.hosts.executables import Version, installed_version, parse_version
from inrun.hosts.protocol import WRAPPER_SIGNATURE, SummariesMethod
from inrun.settings import FIXED_FOLDER, Folders

FEATURE = "agent-summaries"

_PRELOAD_SIGNATURE = "inrun's preload for Claude Code"
_WRAPPER_SIGNATURE = f"{WRAPPER_SIGNATURE} Claude Code"
_HEADING = "# Loads inrun's preload into Claude Code. `inrun uninstall` removes this file."
_RELEASED_LINE = re.compile(r'BUN_OPTIONS="\$\{BUN_OPTIONS:\+\$BUN_OPTIONS \}--preload=data:[\w/;,+=]+"\n')
_PRELOAD = "claude-preload.cjs"
# Holds the preload's path for systemd, which expands the home in a variable, but not inside base64.
PRELOAD_VARIABLE = "INRUN_PRELOAD"


def preload_path(folders: Folders) -> Path:
    """Give it to Bun through `preload_option`, which works whatever this path holds."""
    return folders.fixed / _PRELOAD


def preload_option(folders: Folders) -> str:
    """The word in BUN_OPTIONS that loads the preload.

    With `--preload=PATH`, Bun exits if the path has a space or the file is gone, and running processes
    hand BUN_OPTIONS on long after an uninstall. So the word holds a one-line loader, which cannot fail.
    """
    return _option_that_requires(json.dumps(str(preload_path(folders))))


def _option_that_requires(expression: str) -> str:
    loader = f"try{{require({expression})}}catch{{}}"
    # Claude Code's Bun skips a data URL in plain text.
    return f"--preload=data:text/javascript;base64,{base64.b64encode(loader.encode()).decode()}"


def wrapper_path(folders: Folders) -> Path:
    return folders.bin / "claude"


def installed_files(folders: Folders) -> tuple[Path, Path]:
    """The preload and the wrapper. Those of the first release are beside the data until `serve` runs."""
    is_released = not preload_path(folders).exists() and (folders.data / _PRELOAD).exists()
    place = folders.data if is_released else folders.fixed
    return place / _PRELOAD, place / "bin" / HOST.command


def changes(folders: Folders, for_systemd: bool = False) -> list[Change]:
    """Both methods, whatever the version: the host updates itself."""
    switch = Setting(settings_file(), ("env", SWITCH), "1")
    for_services = [environment_file()] if for_systemd else []
    return [_preload(folders), _wrapper(folders), switch, *for_services]


def version_of(claude: Path) -> Version | None:
    return parse_version(installed_version(Folders.of_user(), claude) or "")


def method_in_use() -> SummariesMethod:
    claude = HOST.binary()
    version = version_of(claude) if claude else None
    if version is None:
        problem = f"{claude} did not tell its version" if claude else "Claude Code was not found on PATH"
        return SummariesMethod(
            f"{problem}. Newer versions obey the switch in the settings; older ones need the preload."
        )
    name = f"Claude Code {'.'.join(map(str, version))}"
    if not obeys_switch(version):
        return SummariesMethod(
            f"{name} is served by the preload, so it must start through the wrapper. It has no switch yet."
        )
    return SummariesMethod(
        f"{name} is served by the official switch, {SWITCH}: it turns agent summaries and their status "
        "lines off, and nothing else is needed.",
        needs_preload=False,
        loads_preload=loads_preload(version),
    )


def refresh(folders: Folders, earlier_bins: Sequence[Path] = ()) -> list[Path]:
    """Updates an installed preload and wrapper, and installs nothing. Returns the files that changed.

    The first release kept both beside its data. Those stay, as the user's own PATH line may lead to them.
    """
    places = [folders.fixed, folders.data, *(folder.parent for folder in earlier_bins)]
    place = next((each for each in places if _PRELOAD_SIGNATURE in unrecorded.text_of(each / _PRELOAD)), None)
    files = []
    if _is_released_environment(unrecorded.text_of(environment_path())):
        files.append(_environment_file())
    if place is None:
        return Editor(folders.journal).apply(FEATURE, files) if files else []
    files.append(_preload(folders))
    if (place / "bin" / HOST.command).exists():
        files.append(_wrapper(folders))
    installed = (place / _PRELOAD).stat()
    changed = Editor(folders.journal).apply(FEATURE, files)
    if preload_path(folders) in changed:
        # `summaries_seen` counts from this time, and an upgrade must not hide what it has seen.
        os.utime(preload_path(folders), ns=(installed.st_atime_ns, installed.st_mtime_ns))
    return changed


def remove_unrecorded(folders: Folders) -> list[Outcome]:
    """Not the switch, which is Claude Code's own and may be the user's choice."""
    files = [_environment_file()]
    for place in dict.fromkeys([folders.fixed, folders.data]):
        files.append(unrecorded.signed_file(place / "bin" / HOST.command, _WRAPPER_SIGNATURE))
        files.append(unrecorded.signed_file(place / _PRELOAD, _PRELOAD_SIGNATURE))
    return unrecorded.remove_files(files)


def _preload(folders: Folders) -> OwnedFile:
    source = hook_source(_PRELOAD)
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


def environment_file() -> OwnedFile:
    """Not PATH: a service names its program in full, and so passes by the wrapper."""
    if sys.platform != "linux":
        raise InrunError("--systemd is for Linux. Use --shell.")
    return _environment_file()


def _environment_file() -> OwnedFile:
    option = _option_that_requires(f"process.env.{PRELOAD_VARIABLE}")
    lines = [
        _HEADING,
        f'{PRELOAD_VARIABLE}="${{HOME}}/{FIXED_FOLDER}/{_PRELOAD}"',
        f'BUN_OPTIONS="${{BUN_OPTIONS:+$BUN_OPTIONS }}{option}"',
    ]
    return OwnedFile(
        environment_path(),
        "\n".join(lines) + "\n",
        signature=_HEADING,
        is_earlier_version=_is_released_environment,
    )


def _is_released_environment(text: str) -> bool:
    heading, _, line = text.partition("\n")
    return heading == _HEADING and bool(_RELEASED_LINE.fullmatch(line))
