"""Where the text stands in the result object of each Claude Code tool whose result a hook can replace."""

import copy
from dataclasses import dataclass
from typing import Any

from inrun.hosts.fields import field
from inrun.limits import is_oversized

# The first path that leads to text counts. A list of strings is shown one to a line.
_PATHS: dict[str, tuple[tuple[str | int, ...], ...]] = {
    "Bash": (("stdout",),),
    "Grep": (("content",), ("filenames",)),
    "Glob": (("filenames",),),
    "WebFetch": (("result",),),
    "TaskOutput": (("task", "output"),),
}
REPLACEABLE_TOOLS = tuple(_PATHS)
_MCP_PATHS: tuple[tuple[str | int, ...], ...] = ((), (0, "text"))
# With these the host shows something other than that text alone.
_SPECIAL = ("stderr", "persistedOutputPath", "isImage", "backgroundTaskId", "interrupted")


@dataclass(frozen=True, slots=True)
class Replaceable:
    text: str
    _response: Any
    _path: tuple[str | int, ...]

    def with_text(self, text: str) -> Any:
        if not self._path:
            return text
        response = copy.deepcopy(self._response)
        holder = _follow(response, self._path[:-1])
        holder[self._path[-1]] = text.split("\n") if isinstance(holder[self._path[-1]], list) else text
        return response


def can_be_replaced(tool: str) -> bool:
    return tool in _PATHS or tool.startswith("mcp__")


def replaceable(tool: str, response: Any) -> Replaceable | None:
    if not can_be_replaced(tool) or any(field(response, name) for name in _SPECIAL):
        return None
    for path in _PATHS.get(tool, _MCP_PATHS):
        value = _follow(response, path)
        if path and isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(value)
        if value and isinstance(value, str):
            if is_oversized(value):
                return None
            # The host trims a command's output.
            return Replaceable(value.lstrip("\n").rstrip() if tool == "Bash" else value, response, path)
    return None


def _follow(value: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        is_only_item = isinstance(value, list) and len(value) == 1
        value = field(value, step) if isinstance(step, str) else value[0] if is_only_item else None
    return value
