"""Where Claude Code is installed and configured."""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from inrun.errors import UnreadableSettingsError
from inrun.hosts import opencode
from inrun.hosts.claude import HOST
from inrun.hosts.memory_files import repository_of
from inrun.limits import cannot_read, read_within

# Settings with their files, the strongest first.
Layers = Iterable[tuple[Path, dict[str, object]]]

MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_AGENTS, _CLAUDE = "AGENTS.md", "CLAUDE.md"
_CLAUDES_OWN = (_CLAUDE, ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORTS_AGENTS = re.compile(rb"^(?:\xef\xbb\xbf)?@(?:\./)?AGENTS\.md[ \t\r]*$", re.MULTILINE)


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def settings_file() -> Path:
    return config_folder() / "settings.json"


def managed_files() -> list[Path]:
    """An administrator's settings, the strongest first."""
    parts = sorted(MANAGED_FOLDER.glob("managed-settings.d/*.json"), reverse=True)
    return [file for file in (*parts, MANAGED_FOLDER / "managed-settings.json") if os.access(file, os.R_OK)]


def read_settings(file: Path | None = None) -> dict[str, object]:
    """The user's own, unless another file is given."""
    file = file or settings_file()
    try:
        # The host also obeys a file in UTF-16, or with a stray byte.
        data = read_within(file)
        settings = json.loads(data.decode(json.detect_encoding(data), errors="replace").strip() or "{}")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as fault:
        raise UnreadableSettingsError(cannot_read(file, fault)) from fault
    return settings if isinstance(settings, dict) else {}


def stronger_settings(project: Path, users: Path) -> Layers:
    """Those that beat the user's own file in a session that was started in this folder."""
    files = managed_files()
    if project.is_absolute():
        with suppress(OSError, ValueError):
            files += [
                each / ".claude/settings.local.json" for each in (repository_of(project) or project, project)
            ]
        files.append(project / ".claude/settings.json")
    return readable(file for file in files if file != users)


def settings_in_force(project: Path, users: Path) -> Layers:
    return [*stronger_settings(project, users), *readable([users])]


def readable(files: Iterable[Path]) -> Layers:
    """The host skips a file that it cannot read, too."""
    for file in files:
        with suppress(UnreadableSettingsError):
            yield file, read_settings(file)


def is_present() -> bool:
    return HOST.binary() is not None or config_folder().is_dir()


def memory_file(project: Path) -> Path:
    """It ignores AGENTS.md beside any CLAUDE.md, also one in a folder above."""
    own = next((project / name for name in _CLAUDES_OWN if (project / name).is_file()), None)
    if own:
        imports_agents = own.parent == project and _IMPORTS_AGENTS.search(read_within(own))
        return project / _AGENTS if imports_agents and (project / _AGENTS).is_file() else own
    above = {folder / name for folder in project.parents for name in _CLAUDES_OWN}
    # The user's own memory is loaded beside either kind.
    name = _CLAUDE if any(map(Path.is_file, above - {config_folder() / _CLAUDE})) else _AGENTS
    # OpenCode does not look in this folder, so a file there cannot hide its CONTEXT.md.
    return (
        project / ".claude" / name
        if opencode.HOST.memory_file(project).name == "CONTEXT.md"
        else project / name
    )
