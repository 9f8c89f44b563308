"""Projects that inrun leaves alone."""

import os
from functools import lru_cache
from pathlib import Path

from inrun.settings.loading import file_options

MARKER = ".inrun-disable"


def opted_out_by(project: str) -> str | None:
    """What opts this folder out, if anything. A bad settings file raises: it may be meant to exclude it."""
    excluded = [os.path.expanduser(folder) for folder in file_options().exclude]  # noqa: PTH111
    for folder, marker in _upwards(project, os.path.realpath(project)):
        if os.path.lexists(marker):
            return marker
        if any(_is_same(folder, other) for other in excluded):
            return f"{folder} is excluded in the settings"
    return None


@lru_cache(maxsize=256)
def _upwards(*names: str) -> list[tuple[Path, str]]:
    """Each folder with its marker. Remembered, since making paths took most of each hook's check."""
    folders = dict.fromkeys(folder for path in map(Path, names) for folder in (path, *path.parents))
    return [(folder, str(folder / MARKER)) for folder in folders]


def _is_same(folder: Path, other: str) -> bool:
    """By identity where both exist, which sees through links and a file system that ignores case."""
    try:
        return folder.samefile(other)
    except OSError:
        return folder == Path(other)
