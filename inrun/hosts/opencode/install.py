"""Deploys the OpenCode plugin."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from inrun.edits import Change, Outcome, OwnedFile, disk, unrecorded
from inrun.fold.model import SET_ASIDE_PREFIX
from inrun.hosts.deployed import DeployedHooks, following_the_home, hook_source, server_paths_file
from inrun.hosts.opencode import HOST
from inrun.hosts.opencode.config import config_folder, is_present, long_outputs_folder, plugins_folder
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.probe import Sandbox


# What ties the modules together, which one file does without.
_LINKS = re.compile(r'^(?:import \{[^}]*\} from "\./\w+\.js"|export \{[^}]*\});\n', re.MULTILINE)
_SIGNATURE = "// inrun's OpenCode plugin."
# The first release wrote these two paths into the file. The digest is of the rest.
_RELEASED_PATHS = re.compile(r'^const (?:SOCKET|OUTBOX) = ".*";\n', re.MULTILINE)
_RELEASED_DIGEST = "cc6a87427a0ebf90b7bfa110ce6f047b"


def _joined_source() -> str:
    """OpenCode takes every file in its folder for a plugin, and every export for a hook."""
    return "\n".join(_LINKS.sub("", hook_source(f"opencode/{name}.js")) for name in ("shared", "v1", "v2"))


def plugin_path() -> Path:
    return plugins_folder() / "inrun.js"


def _plugin() -> OwnedFile:
    return OwnedFile(plugin_path(), _joined_source(), signature=_SIGNATURE, is_earlier_version=_is_released)


def _notice() -> list[OwnedFile]:
    """A folder, which only OpenCode 2 loads."""
    folder = plugins_folder() / "inrun-notice"
    return [
        OwnedFile(folder / name, hook_source(f"opencode/notice-{name}"), signature=_SIGNATURE)
        for name in ("index.js", "tui.js")
    ]


def _is_released(text: str) -> bool:
    return disk.digest(_RELEASED_PATHS.sub("", text)) == _RELEASED_DIGEST


class OpenCodePlugin(DeployedHooks):
    kind = HOST
    feature = "opencode-plugin"

    @property
    def file(self) -> Path:
        return plugin_path()

    def is_host_present(self) -> bool:
        return is_present()

    def wanted(self) -> list[Change]:
        return [server_paths_file(self.folders), _plugin(), *_notice()]

    def copy_into(self, sandbox: "Sandbox", scratch: Folders) -> None:
        text = following_the_home(self._deployed_text(), self.file)
        sandbox.write(sandbox.home / ".config/opencode/plugins" / self.file.name, text)

    def remove_unrecorded(self) -> list[Outcome]:
        outcomes = unrecorded.remove_files([_plugin(), *_notice()], up_to=config_folder())
        # OpenCode clears only its own files there.
        for copy in sorted(long_outputs_folder().glob(f"{SET_ASIDE_PREFIX}*")):
            outcomes += unrecorded.remove_part(copy, lambda _: "")
        return outcomes
