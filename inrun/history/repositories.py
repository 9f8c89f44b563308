"""Tells which repository each project folder belongs to, so that its worktrees count as one project.

Git's files decide where they exist. For a folder that is gone, it is what the host recorded of the
repository, and last the way that people and tools name their folders of worktrees.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from inrun.history.checkouts import Checkouts, listed_worktrees

# By host, its ids for the repository. Those of two hosts cannot be compared.
Ids = Mapping[str, Collection[str]]

_LONGEST_PATH = 1024
_DEEPEST_NAMED = 10
_HOME = re.compile(r"/root|/(?:Users|home)/[^/]+")
# shop/.worktrees/fix, shop/.tool/worktrees/fix
_INSIDE = re.compile(r"(.+?)/\.(?:[^/]+/)??(?:[\w-]+-)?worktrees/[^/]")
# worktrees/shop/fix, worktrees/3f9a/shop, shop-worktrees/fix
_COLLECTED = re.compile(
    r"(?P<parent>.*?)/(?P<folder>(?:(?P<owner>[^/]*)[-._])?worktrees|worktree|wt)/"
    r"(?P<id>(?:[0-9a-f]{4}|[0-9a-f-]{36})/)?(?P<name>[^/]+)"
)


class _Guess(NamedTuple):
    """What a path suggests: a `folder` for the repository, and the `names` that it may have elsewhere."""

    folder: str
    names: tuple[str, ...] = ()
    parent: str = ""


def repositories_of(projects: Mapping[str, Ids]) -> dict[str, str]:
    """Each project folder's repository, which is the folder itself where nothing says otherwise."""
    checkouts, known = Checkouts(), _Known()
    found = {project: project for project in projects if len(project) > _LONGEST_PATH}
    for project in projects.keys() - found.keys():
        if repository := checkouts.repository_around(project):
            found[project] = known.add(repository, projects[project])
    if not (others := projects.keys() - found.keys()):
        return found
    listed = {worktree: each for each in set(found.values()) for worktree in listed_worktrees(each)}
    guesses = {project: _guess(project) for project in others}

    def main_checkouts_first(project: str) -> tuple[bool, bool, int, str]:
        guess, ending = guesses[project], f"/{_name(project)}"
        has_its_name = any(each.endswith(ending) for ids in projects[project].values() for each in ids)
        return bool(guess.names), not has_its_name, len(guess.folder), project

    for project in sorted(others, key=main_checkouts_first):
        ids, guess = projects[project], guesses[project]
        repository = (
            next((listed[folder] for folder in _upwards(project) if folder in listed), None)
            or known.with_id(ids, near=project)
            or known.guessed(guess, ids)
            or project
        )
        found[project] = known.add(repository, ids)
    return found


def repository_names(repositories: Iterable[str]) -> dict[str, str]:
    """For a table. Those with one name get the nearest folder that tells them apart: `work/…/shop`."""
    names = {each: _name(each) or each for each in repositories}
    for depth in range(2, _DEEPEST_NAMED):
        uses = Counter(names.values())
        for path, name in names.items():
            if uses[name] > 1 and len(parts := path.split("/")) > depth:
                names[path] = f"{parts[-depth]}/{'…/' * (depth > 2)}{_name(path)}"
    uses = Counter(names.values())
    return {path: name if uses[name] == 1 else path for path, name in names.items()}


class _Known:
    """The repositories met so far."""

    def __init__(self) -> None:
        self._hosts: dict[str, set[str]] = defaultdict(set)
        self._by_id: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)

    def add(self, repository: str, ids: Ids) -> str:
        self._by_name[_name(repository)].add(repository)
        for host, of_the_host in ids.items():
            self._hosts[repository].add(host)
            for each in of_the_host:
                self._by_id[each].add(repository)
        return repository

    def with_id(self, ids: Ids, near: str) -> str | None:
        clones = {clone for of_a_host in ids.values() for each in of_a_host for clone in self._by_id[each]}
        above = set(_upwards(near))
        return max(sorted(clones), key=lambda clone: len(above.intersection(_upwards(clone))), default=None)

    def guessed(self, guess: _Guess, ids: Ids) -> str | None:
        """Never one that a host knows by another id, nor one of several with the same name."""
        if not guess.names:
            return guess.folder
        for name in guess.names:
            named = {each for each in self._by_name[name] if self._hosts[each].isdisjoint(ids)}
            if (beside := f"{guess.parent}/{name}") in named:
                return beside
            if len(named) == 1:
                return named.pop()
        return guess.folder if self._hosts[guess.folder].isdisjoint(ids) else None


def _guess(project: str) -> _Guess:
    if "worktree" not in project and "/wt/" not in project:
        return _Guess(project)
    inside = _INSIDE.match(project)
    if inside and not _HOME.fullmatch(inside[1]) and inside[1] != str(Path.home()):
        return _Guess(inside[1])
    if not (match := _COLLECTED.match(project)):
        return _Guess(project)
    parent, owner, name = match["parent"], match["owner"], match["name"]
    if owner and not owner.startswith(".") and owner != "git" and not match["id"]:
        return _Guess(f"{parent}/{owner}", (owner, name), parent)
    return _Guess(f"{parent}/{match['folder']}/{name}", (name,), parent)


def _name(repository: str) -> str:
    return repository.rpartition("/")[2].removesuffix(".git")


def _upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
