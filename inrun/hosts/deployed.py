"""One host's hooks in the user's files: putting them there, and checking what stands there."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from inrun.edits import Change, Editor
from inrun.errors import InrunError
from inrun.hosts.checks import Check, State
from inrun.hosts.protocol import Host
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.probe import Sandbox

DISABLE = "INRUN_DISABLE"


class UnmovableError(InrunError):
    """A hook cannot be pointed at the scratch server, so running it might write to a real store."""


class DeployedHooks(ABC):
    kind: Host
    feature: str

    def __init__(self, folders: Folders) -> None:
        self.folders = folders

    @property
    @abstractmethod
    def file(self) -> Path:
        """The plugin or the hook script."""

    @abstractmethod
    def wanted(self) -> list[Change]:
        """What `inrun serve` would install now."""

    @abstractmethod
    def copy_into(self, sandbox: "Sandbox", scratch: Folders) -> None:
        """Puts the user's hooks in the place of the fresh ones there, changing only their paths."""

    @abstractmethod
    def is_host_present(self) -> bool:
        """Whether the user seems to have the host, also where it is not on this PATH."""

    def install(self) -> list[Path]:
        """Returns the files that changed."""
        return Editor(self.folders.data).apply(self.feature, self.wanted())

    def is_installed(self) -> bool:
        return self.file.exists() or self.feature in Editor(self.folders.data).features()

    def check_files(self) -> Check:
        try:
            stale = Editor(self.folders.data).plan(self.feature, self.wanted())
        except InrunError as fault:
            return Check(self.kind.name, "hooks", State.FAIL, str(fault))
        faults = [
            f"{each.path} is missing." if each.before is None else f"{each.path} is out of date or changed."
            for each in stale
        ]
        if faults:
            return Check(self.kind.name, "hooks", State.FAIL, " ".join(faults), self._reinstall)
        return Check(self.kind.name, "hooks", State.PASS, f"{self.file} is in place and current.")

    def caller_of(self, route: str) -> str:
        """Which kind of hooks calls this route, on a host that has several."""
        return ""

    def author_of(self, folded_read: str) -> str:
        """Which kind of hooks sends a read in this form, on a host that has several."""
        return ""

    def caveats(self) -> list[str]:
        """What in the user's set-up keeps some results from being folded."""
        return []

    def remedy(self) -> str:
        """For hooks that did not fold."""
        if os.environ.get(DISABLE) == "1":
            return f"Unset {DISABLE}."
        if self.check_files().state is State.PASS:
            return f"This version of {self.kind.title} may not be supported. Try a newer inrun."
        return "Fix `hooks` first."

    @property
    def _reinstall(self) -> str:
        return f"Start `inrun serve --optimize` anew, then restart {self.kind.title}."

    def _text_for_scratch(self, paths: dict[str, str]) -> str:
        try:
            text = self.file.read_text(encoding="utf-8", errors="replace")
        except OSError as fault:
            raise UnmovableError(f"{self.file} cannot be read ({fault.strerror})") from fault
        return repointed(text, paths, str(self.file))


def repointed(text: str, paths: dict[str, str], what: str) -> str:
    """`paths` maps each of the user's to the scratch one, both quoted as in the text."""
    for users, scratch in paths.items():
        if users not in text:
            raise UnmovableError(f"{what} does not name {users}")
        text = text.replace(users, scratch)
    return text


def hooks_folder() -> Path:
    """`hooks/` is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"


def hook_source(name: str) -> str:
    return (hooks_folder() / name).read_text(encoding="utf-8")
