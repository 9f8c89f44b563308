"""Tools, MCP servers and skills: what rides in every request, used or not. Each is named `kind:name`."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Literal

Kind = Literal["tool", "mcp", "skill"]


def extra(kind: Kind, name: str) -> str:
    return f"{kind}:{name}"


def kind_of(extra: str) -> str:
    return extra.partition(":")[0]


def name_of(extra: str) -> str:
    return extra.partition(":")[2]


@dataclass(frozen=True)
class Deferrable:
    """A host's tools, as far as deferring them goes. `extra_of` takes a tool's name as the model calls it."""

    # Of the built-in tools in a main agent's request.
    tokens: Mapping[str, int]
    # For reading, editing, running, delegating and asking the user.
    essential: Set[str]
    # Those of `tokens` that a subagent is given too.
    of_subagents: Set[str]
    extra_of: Callable[[str], str]
