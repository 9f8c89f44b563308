"""Reads Codex's layers of config.toml."""

import os
import tomllib
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from inrun.errors import UnreadableSettingsError
from inrun.hosts.fields import field
from inrun.limits import cannot_read, read_within, require_utf8

SYSTEM_FOLDER = Path("/etc/codex")


def config_file() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute() / "config.toml"


def profile_files() -> list[Path]:
    """Each beats the user's file, in runs that name it with `--profile`."""
    return sorted(config_file().parent.glob("*.config.toml"))


def read_config_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(require_utf8(file, read_within(file)).decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as fault:
        raise UnreadableSettingsError(cannot_read(file, fault)) from fault


def value_in(config: object, keys: tuple[str, ...]) -> Any:
    return reduce(field, keys, config)


class Config:
    """What holds outside any project."""

    def __init__(self) -> None:
        self._layers = list(map(read_config_file, (config_file(), SYSTEM_FOLDER / "config.toml")))

    def at(self, *keys: str) -> Any:
        return next((value for each in self._layers if (value := value_in(each, keys)) is not None), None)

    def tokens(self, key: str) -> int | None:
        return value if isinstance(value := self.at(key), int) and value > 0 else None

    def stronger_files(self, project: str) -> Iterator[Path]:
        """The administrator's, then those of trusted folders from `project` up to its repository's root."""
        yield SYSTEM_FOLDER / "managed_config.toml"
        if not (start := Path(project)).is_absolute():
            return
        folders, markers = [start, *start.parents], self.at("project_root_markers")
        names = list(map(str, markers)) if isinstance(markers, list) else [".git"]
        root = next((each for each in folders if any(os.path.lexists(each / name) for name in names)), start)
        for folder in folders[: folders.index(root) + 1]:
            trust = self._trust_in(folder) or self._trust_in(root)
            if trust == "trusted" and (file := folder / ".codex" / "config.toml") != config_file():
                yield file

    def _trust_in(self, folder: Path) -> object:
        return self.at("projects", str(folder), "trust_level")
