"""What git's own files say of a folder's repository. They are read directly: a process for each is slow."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inrun.limits import read_within

_WORK_TREE = re.compile(r'^\s*worktree\s*=\s*"?(.*?)"?\s*$', re.MULTILINE)


class Checkouts:
    """A repository is known by its main checkout's folder, or by its own if it is bare."""

    def __init__(self) -> None:
        self._home = os.path.expanduser("~")
        self._found: dict[str, str | None] = {}

    def repository_around(self, folder: str) -> str | None:
        """`folder` may be gone. A home that is kept in git does not claim all that is in it."""
        if folder not in self._found:
            parent = os.path.dirname(folder)
            found = repository_at(folder) if os.path.isabs(folder) else None
            if not found and parent not in (folder, self._home, "/"):
                found = self.repository_around(parent)
            self._found[folder] = found
        return self._found[folder]


def repository_at(folder: str) -> str | None:
    """If `folder` is the top of a checkout. A submodule is a repository of its own."""
    marker = f"{folder}/.git"
    if not os.path.exists(marker):
        return None
    if not (link := _text(marker)).startswith("gitdir: "):
        return os.path.realpath(folder)
    own = os.path.realpath(os.path.join(folder, link.removeprefix("gitdir: ")))
    if common := _text(f"{own}/commondir"):
        return _checkout_of(os.path.realpath(os.path.join(own, common)))
    if not os.path.exists(own) and os.path.basename(os.path.dirname(own)) == "worktrees":
        return _checkout_of(os.path.dirname(os.path.dirname(own)))  # Git has forgotten this worktree.
    return os.path.realpath(folder)


def listed_worktrees(repository: str) -> Iterator[str]:
    """Git lists a deleted one until it is pruned."""
    for listing in (f"{repository}/{name}worktrees" for name in (".git/", ".bare/", "")):
        with suppress(OSError):
            for name in os.listdir(listing):
                if marker := _text(f"{listing}/{name}/gitdir"):
                    yield os.path.dirname(os.path.normpath(os.path.join(listing, name, marker)))


def _checkout_of(git_folder: str) -> str:
    parent, name = os.path.split(git_folder)
    if name in (".git", ".bare"):
        return parent
    of_a_submodule = _WORK_TREE.search(_text(f"{git_folder}/config"))
    return os.path.normpath(os.path.join(git_folder, of_a_submodule[1])) if of_a_submodule else git_folder


def _text(path: str) -> str:
    try:
        return read_within(Path(path)).decode(errors="replace").replace("\0", "").strip()
    except OSError:
        return ""
