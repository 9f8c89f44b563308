"""Finds the user's own hooks that may replace a tool's result.

All hooks of an event get the original and the last to finish wins, so a shortened result from inrun
could undo another's work, such as the masking of a secret.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inrun.errors import InrunError
from inrun.hosts.claude import config
from inrun.hosts.claude.hooks import SCRIPT
from inrun.hosts.claude.outputs import REPLACEABLE_TOOLS
from inrun.hosts.fields import field, items, string
from inrun.limits import read_within

# Any other character makes a matcher a regular expression.
_LIST_OF_NAMES = re.compile(r"[\w\-, |]+")
# The server must not try a project's pattern that could take it minutes.
_SIMPLE_PATTERN = re.compile(r"(?:[\w\-|^$]|\.[*+]?|\((?:\?:)?|\)(?![*+{]))*")
_MOST_WILDCARDS, _LONGEST_PATTERN = 3, 500
_MANIFEST = ".claude-plugin/plugin.json"
PLUGIN_DIRS = "CLAUDE_CODE_PLUGIN_DIRS"

_Stamp = tuple[int, int, int] | None


@dataclass(frozen=True, slots=True)
class OtherHook:
    """A PostToolUse hook. Without a `matcher`, its file cannot be read and may hold any."""

    file: Path
    matcher: str | None

    @property
    def costs_folds(self) -> bool:
        return "mcp" in (self.matcher or "") or any(map(self.covers, ("Read", *REPLACEABLE_TOOLS)))

    @property
    def caveat(self) -> str:
        tools = "any tool" if self.matcher in (None, "", "*") else json.dumps(self.matcher)
        cause = "cannot be read, and may hold" if self.matcher is None else "holds"
        return (
            f"without the mod, no result of {tools} is folded: {self.file} {cause} a PostToolUse hook "
            "whose changes a fold could undo."
        )

    def covers(self, tool: str) -> bool:
        matcher = self.matcher
        if not matcher or matcher == "*":
            return True
        if _LIST_OF_NAMES.fullmatch(matcher):
            return tool in map(str.strip, re.split("[|,]", matcher))
        wildcards = max(part.count("*") + part.count("+") for part in re.split(r"\|(?![^(]*\))", matcher))
        if (
            len(matcher) <= _LONGEST_PATTERN
            and wildcards <= _MOST_WILDCARDS
            and _SIMPLE_PATTERN.fullmatch(matcher)
        ):
            with suppress(re.error):
                return re.search(matcher, tool) is not None
        return True


class OtherHooks:
    """Those of one session. Files are read again only when one of them has changed, come or gone."""

    def __init__(self, folder: Path, project: Path, arguments: Sequence[str] = ()) -> None:
        """`folder` is the host's configuration, and `arguments` its command line."""
        self._folder, self._project, self._arguments = folder, project, arguments
        self._stamps: dict[str, _Stamp] = {}
        self._found: list[OtherHook] = []

    def now(self) -> list[OtherHook]:
        if not self._stamps or any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            self._stamps, self._found = {}, []
            self._search()
        return self._found

    def _search(self) -> None:
        settings = [(file, self._read(file)) for file in self._settings_files()]
        for value in _values_of("--settings", self._arguments):
            if value.lstrip().startswith("{"):
                # Without a file, there is only the word to go by.
                if "PostToolUse" in value or "enabledPlugins" in value:
                    self._found.append(OtherHook(Path("--settings"), None))
            else:
                settings.append((file := self._from_the_project(value), self._read(file)))
        enabled: dict[str, Any] = {}
        folders = list(_values_of("--plugin-dir", self._arguments))
        for file, each in settings:
            self._take(file, each.get("hooks"))
            # On in any file counts: which of a project's files the host obeys depends on trust and flags.
            if isinstance(plugins := each.get("enabledPlugins"), dict):
                enabled |= {name: on for name, on in plugins.items() if on}
            folders += filter(None, string(each.get("env"), PLUGIN_DIRS).split(os.pathsep))
        roots = [*map(self._from_the_project, folders), *self._installed(enabled), *self._among_skills()]
        for root in dict.fromkeys(roots):
            self._take_plugin(root)

    def _settings_files(self) -> Iterable[Path]:
        parts = config.MANAGED_FOLDER / "managed-settings.d"
        self._watch(parts)
        files = [self._folder / "settings.json", self._folder / "remote-settings.json"]
        files += [config.MANAGED_FOLDER / "managed-settings.json", *sorted(parts.glob("*.json"))]
        files.append(self._project / ".claude/settings.json")
        files += [folder / ".claude/settings.local.json" for folder in _with_checkouts(self._project)]
        return dict.fromkeys(files)

    def _installed(self, names: Iterable[str]) -> Iterator[Path]:
        """The folders of these plugins. A marketplace's entry for one can hold hooks too."""
        plugins = self._folder / "plugins"
        for name in names:
            installs = field(self._read(plugins / "installed_plugins.json").get("plugins"), name)
            paths = [
                string(each, "installPath")
                for each in (installs if isinstance(installs, list) else [installs])
            ]
            roots = [Path(path) for path in paths if path]
            plugin, _, market = name.rpartition("@")
            if place := string(
                self._read(plugins / "known_marketplaces.json").get(market), "installLocation"
            ):
                file = (
                    Path(place) if place.endswith(".json") else Path(place, ".claude-plugin/marketplace.json")
                )
                for entry in items(self._read(file), "plugins"):
                    if string(entry, "name") == plugin:
                        # One from a local marketplace runs where it stands.
                        roots += [Path(place, source)] if (source := string(entry, "source")) else []
                        for root in roots:
                            self._take_declared(file, root, field(entry, "hooks"))
            yield from roots

    def _among_skills(self) -> Iterator[Path]:
        """A plugin there loads with no setting."""
        for folder in (self._folder, self._project / ".claude"):
            self._watch(folder / "skills")
            for root in sorted(folder.glob("skills/*")):
                if self._watch(root / _MANIFEST):
                    yield root

    def _take_plugin(self, root: Path) -> None:
        manifest = root / _MANIFEST
        self._take_declared(manifest, root, "hooks/hooks.json")
        self._take_declared(manifest, root, self._read(manifest).get("hooks"))

    def _take_declared(self, file: Path, root: Path, declared: Any) -> None:
        """A plugin gives its hooks in place, or as paths, or as a list of either."""
        for each in declared if isinstance(declared, list) else [declared]:
            holder, hooks = (root / each, self._read(root / each)) if isinstance(each, str) else (file, each)
            self._take(holder, field(hooks, "hooks") or hooks)

    def _take(self, file: Path, hooks: Any) -> None:
        for entry in items(hooks, "PostToolUse"):
            # The host does not wait for an `async` hook.
            if any(
                SCRIPT not in string(hook, "command") and field(hook, "async") is not True
                for hook in items(entry, "hooks")
            ):
                self._add(OtherHook(file, string(entry, "matcher")))

    def _read(self, file: Path) -> dict[str, Any]:
        if self._watch(file) is None:
            return {}
        try:
            return config.read_settings(file)
        except InrunError:
            self._add(OtherHook(file, None))
            return {}

    def _add(self, hook: OtherHook) -> None:
        if hook not in self._found:
            self._found.append(hook)

    def _watch(self, path: Path) -> _Stamp:
        return self._stamps.setdefault(str(path), _stamp(str(path)))

    def _from_the_project(self, path: str) -> Path:
        return self._project / os.path.expanduser(path)  # noqa: PTH111


def _stamp(path: str) -> _Stamp:
    """None for a file that is not there, which is not the same as out of reach."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError:
        return 0, 0, 0
    return status.st_ino, status.st_size, status.st_ctime_ns


def _with_checkouts(project: Path) -> Iterator[Path]:
    """Local settings may stand at the repository's root, and for a worktree in its main checkout."""
    yield project
    if root := next((each for each in (project, *project.parents) if os.path.exists(each / ".git")), None):  # noqa: PTH110
        yield root
        with suppress(OSError, ValueError):
            if linked := re.match(r"gitdir: (.*)/\.git/worktrees/", read_within(root / ".git").decode()):
                yield root / linked[1]


def _values_of(flag: str, arguments: Sequence[str]) -> Iterator[str]:
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before == flag or argument.startswith(f"{flag}="):
            yield argument.removeprefix(f"{flag}=")
