"""Deploys the OpenCode plugin."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

from inrun.edits import Change, OwnedFile
from inrun.hosts.deployed import DeployedHooks, hook_source
from inrun.hosts.opencode import HOST
from inrun.hosts.opencode.config import is_present, plugins_folder
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.probe import Sandbox


# What ties the modules together, which one file does without.
_LINKS = re.compile(r'^(?:import \{[^}]*\} from "\./\w+\.js"|export \{[^}]*\});\n', re.MULTILINE)


def _joined_source() -> str:
    """OpenCode takes every file in its folder for a plugin, and every export for a hook."""
    return "\n".join(_LINKS.sub("", hook_source(f"opencode/{name}.js")) for name in ("shared", "v1", "v2"))


def plugin_path() -> Path:
    return plugins_folder() / "inrun.js"


class OpenCodePlugin(DeployedHooks):
    kind = HOST
    feature = "opencode-plugin"

    @property
    def file(self) -> Path:
        return plugin_path()

    def is_host_present(self) -> bool:
        return is_present()

    def wanted(self) -> list[Change]:
        socket, outbox = json.dumps(str(self.folders.socket)), json.dumps(str(self.folders.outbox))
        source = _joined_source()
        source = source.replace('"__INRUN_SOCKET__"', socket).replace('"__INRUN_OUTBOX__"', outbox)
        return [OwnedFile(self.file, source, signature=socket)]

    def copy_into(self, sandbox: "Sandbox", scratch: Folders) -> None:
        pairs = ((self.folders.socket, scratch.socket), (self.folders.outbox, scratch.outbox))
        text = self._text_for_scratch({json.dumps(str(old)): json.dumps(str(new)) for old, new in pairs})
        sandbox.write(sandbox.home / ".config/opencode/plugins" / self.file.name, text)
