"""One host's hooks in the user's files: putting them there, and checking what stands there."""

import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from inrun.edits import Change, Editor, Outcome, OwnedFile
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.checks import Check, State
from inrun.hosts.protocol import Host
from inrun.hosts.running import HooksOff
from inrun.settings import FIXED_FOLDER, Folders, HostChoice

if TYPE_CHECKING:
    from inrun.probe import Sandbox

DISABLE = "INRUN_DISABLE"

_MOST_FAULTS_NAMED = 2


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
    def remove_unrecorded(self) -> list[Outcome]:
        """Takes out what is recognisably these hooks, and no journal knows."""

    @abstractmethod
    def is_host_present(self) -> bool:
        """Whether the user seems to have the host, also where it is not on this PATH."""

    def install(self) -> list[Path]:
        """Returns the files that changed."""
        return Editor(self.folders.journal).apply(self.feature, self.wanted())

    def is_installed(self) -> bool:
        return self.file.exists() or self.feature in Editor(self.folders.journal).features()

    def check_files(self) -> Check:
        try:
            stale = Editor(self.folders.journal).plan(self.feature, self.wanted())
        except InrunError as fault:
            return Check(self.kind.name, "hooks", State.FAIL, str(fault))
        faults = [
            f"{each.path} is missing." if each.before is None else f"{each.path} is out of date or changed."
            for each in stale
        ]
        if len(faults) > _MOST_FAULTS_NAMED:
            faults[1:] = [f"{len(faults) - 1} more files are missing or out of date."]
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

    def off_here(self) -> HooksOff | None:
        """For a session that is started in the current folder."""
        return None

    def remedy(self) -> str:
        """For hooks that did not fold."""
        if os.environ.get(DISABLE) == "1":
            return f"Unset {DISABLE}."
        if off := self.off_here():
            return off.fix
        if self.check_files().state is State.PASS:
            return f"This version of {self.kind.title} may not be supported. Try a newer inrun."
        return "Fix `hooks` first."

    @property
    def _reinstall(self) -> str:
        return f"Run `inrun setup`, then restart {self.kind.title}."

    def _deployed_text(self) -> str:
        try:
            return self.file.read_text(encoding="utf-8", errors="replace")
        except OSError as fault:
            raise UnmovableError(f"{self.file} cannot be read ({fault.strerror})") from fault


def hosts_to_serve(folders: Folders, choice: HostChoice | None) -> list[Host]:
    """Those chosen, or else those that the user seems to have."""
    if choice:
        return [host for host in all_hosts() if choice in (host.name, HostChoice.ALL)]
    return [h for h in all_hosts() if (h.hooks(folders).is_host_present() if h.hooks else h.binary())]


def server_paths_file(folders: Folders) -> OwnedFile:
    """On one line, for the mod."""
    paths = {"socket": str(folders.socket), "outbox": str(folders.outbox)}
    return OwnedFile(
        folders.server_paths, json.dumps(paths) + "\n", is_earlier_version=lambda text: '"socket"' in text
    )


def following_the_home(text: str, what: object) -> str:
    """The text of a hook, which in a scratch home must reach the scratch server."""
    if not any(f"{start}{FIXED_FOLDER}/" in text for start in ('"', '"$HOME/')):
        raise UnmovableError(f"{what} does not look for inrun in the home folder")
    return text


def hooks_folder() -> Path:
    """`hooks/` is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"


def hook_source(name: str) -> str:
    return (hooks_folder() / name).read_text(encoding="utf-8")
