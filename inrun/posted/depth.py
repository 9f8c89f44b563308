"""How deeply a posted session's agents delegate."""

from collections.abc import Iterable

from inrun.limits import DELEGATION_DEPTH
from inrun.posted.schema import Posted, PostedCall


def agent_too_deep(events: Iterable[Posted]) -> str | None:
    """One with more ancestors than the limit. Its parent is the first agent that delegated to it."""
    parents: dict[str, str] = {}
    for event in events:
        if isinstance(event, PostedCall) and event.child:
            parents.setdefault(event.child, event.agent)
    for agent in parents:
        line, eldest = {agent}, agent
        while eldest in parents and (eldest := parents[eldest]) not in line:
            if len(line) > DELEGATION_DEPTH:
                return agent
            line.add(eldest)
    return None
