"""Where OpenCode is installed and configured."""

import os
from pathlib import Path

from inrun.hosts.memory_files import repository_of
from inrun.hosts.opencode import HOST

_AGENTS = "AGENTS.md"


def config_folder() -> Path:
    # OpenCode follows XDG on macOS too, where platformdirs would not.
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute() / "opencode"


def plugins_folder() -> Path:
    """Every `.js` and `.ts` file here is loaded when OpenCode starts, in any project."""
    return config_folder() / "plugins"


def is_present() -> bool:
    return HOST.binary() is not None or config_folder().is_dir()


def data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share").absolute() / "opencode"


def long_outputs_folder() -> Path:
    return data_folder() / "tool-output"


def memory_file(project: Path) -> Path:
    """Version 1 loads one kind of file, also from the folders above, so a new one must be of that kind.

    Version 2 loads only AGENTS.md, which would hide the other kinds from version 1.
    """
    top = repository_of(project)
    folders = [each for each in (project, *project.parents) if top is None or each.is_relative_to(top)]
    found = (name for name in HOST.memory_names if any((each / name).is_file() for each in folders))
    name = next(found, _AGENTS)
    return project / (_AGENTS if name == _AGENTS or _has_only_version_2() else name)


def _has_only_version_2() -> bool:
    # Listing sessions imports this module, and does without these.
    from inrun.hosts.executables import installed_version, parse_version
    from inrun.settings import Folders

    versions = [parse_version(installed_version(Folders.of_user(), each) or "") for each in HOST.binaries()]
    return bool(versions) and all(version and version[0] >= 2 for version in versions)
