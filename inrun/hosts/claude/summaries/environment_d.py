"""Adds to BUN_OPTIONS in the environment of the user's systemd services and desktop session."""

import sys
from pathlib import Path

import platformdirs

from inrun.edits import OwnedFile
from inrun.errors import InrunError

_HEADING = "# Loads inrun's preload into Claude Code. `inrun uninstall` removes this file."


def environment_path() -> Path:
    # Files are read in the order of their names, and this one adds to what the others have set.
    return platformdirs.user_config_path("environment.d") / "99-inrun.conf"


def environment_file(bun_option: str) -> OwnedFile:
    """Not PATH: a service names its program in full, and so passes by the wrapper."""
    if sys.platform != "linux":
        raise InrunError("--systemd is for Linux. Use --shell.")
    line = f'BUN_OPTIONS="${{BUN_OPTIONS:+$BUN_OPTIONS }}{bun_option}"'
    return OwnedFile(environment_path(), f"{_HEADING}\n{line}\n", signature=_HEADING)
