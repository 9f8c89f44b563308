"""The tools, MCP servers and skills that a host sends now, and could be told not to."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from inrun.advice.tune.installed import Installed
from inrun.edits import ListItem, Setting
from inrun.history import Entry
from inrun.hosts import host_named
from inrun.hosts.tool_sizes import built_in_tools
from inrun.settings import Folders
from inrun.trace.extras import kind_of


@dataclass(frozen=True)
class Extra:
    """`tokens` is None if unknown. One that is not `everywhere` counts in the sessions that recorded it.

    `kept_on` has the projects in which the switch would have no effect, each with the file that beats it.
    """

    name: str
    tokens: int | None
    everywhere: bool
    used: bool
    switch: Setting | ListItem
    kept_on: Mapping[str, str]

    def tokens_in(self, entry: Entry) -> int:
        if entry.project in self.kept_on:
            return 0
        return self.tokens or 0 if self.everywhere else entry.offered.get(self.name, 0)


def tool_sizes(folders: Folders, host: Installed, tell: Callable[[str], None] | None) -> dict[str, int]:
    """Of those that are built in. Without `tell`, only if they were sized before."""
    if not (host.binary and host.version):
        return {}
    kind = host_named(host.tuning.name)
    if kind.feature_sizes:
        return kind.feature_sizes(folders, host.binary, tell)
    return built_in_tools(folders, kind, host.binary, tell)


def extras_of(
    folders: Folders,
    host: Installed,
    entries: Sequence[Entry],
    used: Set[str],
    tell: Callable[[str], None] | None,
) -> list[Extra]:
    """The largest first. `entries` are oldest first."""
    recorded: dict[str, int] = {}
    # What a project's latest listing lacks has been removed since.
    latest = {entry.project: entry for entry in entries if entry.offered}
    for entry in sorted(latest.values(), key=lambda entry: entry.ended):
        recorded |= entry.offered
    tools = {name: tokens for name, tokens in recorded.items() if kind_of(name) == "tool"}
    tools = tools or tool_sizes(folders, host, tell)
    everywhere: Mapping[str, int | None] = {**tools, **host.tuning.configured_extras()}
    projects = {entry.project for entry in entries}

    def kept_on(switch: Setting | ListItem) -> dict[str, str]:
        return {each: file for each in projects if (file := host.tuning.overridden_by(switch, each))}

    extras = [
        Extra(name, tokens, name in everywhere, host.tuning.is_used(name, used), switch, kept_on(switch))
        for name, tokens in {**recorded, **everywhere}.items()
        if (switch := host.tuning.switch(name))
    ]
    return sorted(extras, key=lambda extra: -(extra.tokens or 0))
