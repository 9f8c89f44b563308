"""Names a session's moments, and puts those of all its agents in one order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from inrun.trace import Agent, Moment, Request, Session, ToolCall
from inrun.trace.differences import differing

# The ids that moments already have, by agent and position.
Names = Mapping[str, Sequence[str]]


class Placed(Struct, frozen=True, gc=False):
    """`at` never goes back within an agent, whatever the host's clock did."""

    id: str
    at: float
    agent: str
    moment: Moment


def in_order(session: Session, names: Names | None = None) -> list[Placed]:
    """By time."""
    return Order().update(session, names) or []


class Order:
    """For a session that grows, in which a moment that changes is a new object."""

    def __init__(self) -> None:
        self._agents: dict[str, tuple[Sequence[Moment], list[Placed]]] = {}
        # The agent that has each name.
        self._owners: dict[str, str] = {}

    def update(self, session: Session, names: Names | None = None) -> list[Placed] | None:
        """What is new or has changed, by time. None if a name has gone or moved, which ends this order."""
        if [agent.id for agent in session.agents if agent.id in self._agents] != list(self._agents):
            return None
        changed: list[Placed] = []
        agents: dict[str, tuple[Sequence[Moment], list[Placed]]] = {}
        for agent in session.agents:
            moments, placed = self._agents.get(agent.id, ((), []))
            # Moments without a time may take theirs from any other.
            is_timed = bool(moments and moments[0].at)
            kept = next(differing(agent.moments, moments), min(len(moments), len(agent.moments))) * is_timed
            before = {each.id: each for each in placed[kept:]}
            del placed[kept:]
            for name in before:
                self._owners.pop(name, None)
            agents[agent.id] = agent.moments, placed
            for name, at, moment in _named(session, agent, placed[-1].at if kept else None, kept, names):
                if name in self._owners:  # A forked subagent repeats its parent's calls.
                    if self._owners[name] not in agents:
                        return None
                    name = f"{name}@{agent.id}:{len(placed)}"
                self._owners[name] = agent.id
                each = before.pop(name, None)
                if not (each and each.moment is moment and each.at == at):
                    changed.append(each := Placed(name, at, agent.id, moment))
                placed.append(each)
            if before:
                return None
        self._agents = agents
        return sorted(changed, key=attrgetter("at"))


def _named(
    session: Session, agent: Agent, at: float | None, start: int, names: Names | None
) -> Iterator[tuple[str, float, Moment]]:
    """The moments from `start` on. `at` is the time of the one before them."""
    if at is None:
        at = next((moment.at for moment in agent.moments if moment.at), None) or session.started
    counts: Counter[type] | None = None
    for position, moment in enumerate(agent.moments[start:], start):
        if moment.at > at:
            at = moment.at
        if names:
            name = names[agent.id][position]
        elif isinstance(moment, ToolCall):
            name = moment.id
        elif isinstance(moment, Request):
            # Not its own id, which on OpenCode changes when it ends.
            name = f"{agent.id}:request:{moment.at:.3f}"
        else:
            counts = counts or Counter(map(type, agent.moments[:start]))
            counts[type(moment)] += 1
            name = f"{agent.id}:{type(moment).__name__.lower()}:{counts[type(moment)]}"
        yield name, at, moment
