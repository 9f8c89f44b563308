"""The mod's files. Claude Code loads any plugin in the user's `skills` folder, so no setting names it."""

import json
from pathlib import Path

from inrun import __version__
from inrun.edits import OwnedFile
from inrun.hosts.claude.config import config_folder
from inrun.hosts.deployed import hooks_folder

# Its name in `enabledPlugins`, where the user can switch it off.
PLUGIN = "inrun@skills-dir"
_DESCRIPTION = "Keeps repeated text out of the context. Installed by `inrun serve`."


def mod_folder(config: Path | None = None) -> Path:
    return (config or config_folder()) / "skills" / "inrun"


def mod_files(socket: Path) -> list[OwnedFile]:
    """The manifest comes last, so that a host never loads a part of the mod."""
    folder, files = mod_folder(), []
    for module in sorted((hooks_folder() / "claude-mod").glob("*.js")):
        source = module.read_text(encoding="utf-8").replace('"__INRUN_SOCKET__"', json.dumps(str(socket)))
        files.append(OwnedFile(folder / "hooks" / module.name, source))
    manifest = {"name": "inrun", "version": __version__, "description": _DESCRIPTION}
    return [
        *files,
        OwnedFile(folder / "hooks/hooks.json", json.dumps({"modules": ["./register.js"]}) + "\n"),
        OwnedFile(folder / ".claude-plugin/plugin.json", json.dumps(manifest, indent=2) + "\n"),
    ]
