"""The mod's files. Claude Code loads any plugin in the user's `skills` folder, so no setting names it."""

import json
from contextlib import suppress
from pathlib import Path

from inrun import __version__
from inrun.edits import OwnedFile
from inrun.errors import InrunError
from inrun.hosts.claude import HOST
from inrun.hosts.claude.config import config_folder, read_settings
from inrun.hosts.deployed import hooks_folder
from inrun.hosts.executables import installed_version, parse_version
from inrun.hosts.fields import field
from inrun.settings import Folders

# Its name in `enabledPlugins`, where the user can switch it off.
PLUGIN = "inrun@skills-dir"
ROUTES = "/claude/mod/"
# The oldest that has all that the mod uses, as in server.js.
_OLDEST_HOST = (2, 1, 312)
_HEADING = "// inrun's Claude Code mod. `inrun serve` writes this folder and `inrun uninstall` removes it."
_DESCRIPTION = "Keeps repeated text out of the context. Installed by `inrun serve`."


def mod_folder(config: Path | None = None) -> Path:
    return (config or config_folder()) / "skills" / "inrun"


def is_switched_off(settings: dict[str, object]) -> bool:
    return field(settings.get("enabledPlugins"), PLUGIN) is False


def would_run(folders: Folders) -> bool:
    """In the installed host. With none, it is assumed."""
    if (binary := HOST.binary()) is None:
        return True
    with suppress(InrunError):
        if is_switched_off(read_settings()):
            return False
    version = parse_version(installed_version(folders, binary) or "")
    return version is None or version >= _OLDEST_HOST


def mod_files() -> list[OwnedFile]:
    """The manifest comes last, so that a host never loads a part of the mod."""
    folder, files = mod_folder(), []
    for module in sorted((hooks_folder() / "claude-mod").glob("*.js")):
        source = f"{_HEADING}\n{module.read_text(encoding='utf-8')}"
        files.append(OwnedFile(folder / "hooks" / module.name, source, signature=_HEADING))
    manifest = {"name": "inrun", "version": __version__, "description": _DESCRIPTION}
    return [
        *files,
        OwnedFile(folder / "hooks/hooks.json", json.dumps({"modules": ["./register.js"]}) + "\n"),
        OwnedFile(
            folder / ".claude-plugin/plugin.json",
            json.dumps(manifest, indent=2) + "\n",
            signature=_DESCRIPTION,
        ),
    ]
