"""The tools whose results another hook may replace, in one agent's session. inrun leaves those alone."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from inrun.hosts.claude import reads
from inrun.hosts.claude.config import config_folder
from inrun.hosts.claude.hooks import Hook
from inrun.hosts.claude.other_hooks import PLUGIN_DIRS, OtherHook, OtherHooks
from inrun.hosts.claude.outputs import replaceable

# The host cuts a longer line of a read short.
_COMPARED_CHARS = 2000


class Rivals:
    def __init__(self, hook: Hook, project: str) -> None:
        self._folder, self._project = hook.config_folder or config_folder(), Path(project)
        # Of the host, as its hook tells it.
        self.pid = ""
        # A session may keep a hook that has left its file, so none is forgotten.
        self._listed: set[OtherHook] = set()
        self._replaced: set[str] = set()
        # Reads that reached the model as the tool gave them.
        self.untouched: set[str] = set()

    def may_replace(self, tool: str) -> bool:
        self._listed.update(self._other_hooks.now())
        return tool in self._replaced or any(hook.covers(tool) for hook in self._listed)

    def compare(self, ran: Hook, delivered: str) -> None:
        """Takes a result that inrun did not fold. A skill's or an SDK's hook shows only in what it does."""
        if file := reads.file_result(ran.tool_response):
            numbered = reads.numbered_lines(delivered)
            if numbered and _comparable(numbered[1]) == _comparable(file.content.split("\n")):
                self.untouched.add(ran.tool_use_id)
            elif numbered:
                self._replaced.add(ran.tool_name)
        elif ran.tool_name == "Bash" and (output := replaceable(ran.tool_name, ran.tool_response)):
            is_preview = delivered.startswith("<persisted-output>")
            if not is_preview and output.text not in delivered:
                self._replaced.add(ran.tool_name)

    @cached_property
    def _other_hooks(self) -> OtherHooks:
        arguments: list[str] = []
        with suppress(ValueError, psutil.Error):
            host = psutil.Process(int(self.pid))
            arguments += host.cmdline()
            folders = host.environ().get(PLUGIN_DIRS, "").split(os.pathsep)
            arguments += [f"--plugin-dir={folder}" for folder in folders if folder]
        return OtherHooks(self._folder, self._project, arguments)


def _comparable(lines: list[str]) -> str:
    return "\n".join(line[:_COMPARED_CHARS].rstrip() for line in lines).rstrip()
