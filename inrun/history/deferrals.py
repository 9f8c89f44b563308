"""What `--defer-tools` leaves out, from the sessions that history lists."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from inrun.analysis.deferring import Deferral, ToolHistory
from inrun.history.entries import Entry
from inrun.hosts.protocol import Host
from inrun.hosts.tool_sizes import built_in_tools
from inrun.settings import Folders
from inrun.trace.extras import Deferrable


def deferrable_on(folders: Folders, host: Host, tell: Callable[[str], None] | None) -> Deferrable | None:
    """With the installed version's own tools, where they are known. Without `tell`, no host is started."""
    if not host.folding or not (carried := host.folding(folders).deferrable):
        return None
    binary = host.binary()
    measured = built_in_tools(folders, host, binary, tell) if binary else {}
    return replace(carried, tokens=measured or carried.tokens)


def tool_history(entries: Sequence[Entry], host: Host, deferrable: Deferrable) -> ToolHistory:
    return ToolHistory((entry for entry in entries if entry.host == host.name and entry.requests), deferrable)


def deferral_now(folders: Folders, host: Host, entries: Sequence[Entry], now: float) -> Deferral | None:
    """None if the host cannot defer."""
    deferrable = deferrable_on(folders, host, None)
    return tool_history(entries, host, deferrable).deferral_at(now) if deferrable else None
