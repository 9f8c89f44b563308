"""A recorded session. Times are seconds since the epoch; text is as the host stored it, unredacted."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, TypeVar

from msgspec import Struct, structs

from inrun.trace.calls import CallState, ToolCall
from inrun.trace.usage import Charges, Usage

MAIN = "main"

RunState = Literal["completed", "failed", "stopped", "running", "lost"]
_AS_A_CALL: dict[RunState, CallState] = {
    "completed": "ok",
    "failed": "failed",
    "stopped": "stopped",
    "running": "running",
    "lost": "stopped",
}


class Prompt(Struct):
    """Text that entered the context on the user's side. Unless `typed`, the host or a hook put it there.

    The user went back to before a `withdrawn` one. One that `exits` is the host's note that it was closed.
    """

    at: float
    text: str
    typed: bool = True
    withdrawn: bool = False
    exits: bool = False


class Request(Struct, kw_only=True, gc=False):
    """One answer of a model, with the words that it said.

    A `side` request, such as a summary's or an advisor's, did not carry the agent's context onward.
    An `inherited` one was copied from the session that this one was forked from, and billed there.
    """

    id: str
    at: float
    model: str
    provider: str
    usage: Usage
    text: str = ""
    side: bool = False
    inherited: bool = False
    charges: Charges | None = None
    # As recorded, which may be a summary. At least 1 if the answer had any thinking.
    thinking_chars: int = 0
    # It has no time of its own, and `at` is a guess.
    untimed: bool = False
    # The git branch that the host noted with it, if the host notes any.
    branch: str = ""
    # As in its `Billed`, from which loading takes them.
    calls_tools: bool = False
    headless: bool = False


class Removal(Struct, frozen=True):
    """Results left the context: after a compaction all of them, else those of `calls`.

    A trim also shortens the long `inputs` of some calls, and may take all thinking.
    """

    at: float
    cause: Literal["compaction", "rewind", "clearing", "trim"]
    calls: tuple[str, ...] = ()
    automatic: bool = True
    inputs: tuple[str, ...] = ()


class Failure(Struct, frozen=True):
    """An error of the provider or the host, or the user's interruption."""

    at: float
    text: str
    by_user: bool = False


Moment = Prompt | Request | ToolCall | Removal | Failure
T = TypeVar("T", bound=Moment)


class Agent(Struct, kw_only=True):
    """`moments` are in the order of the context: a call follows the request that made it.

    A `partial` agent is known only from its parent's progress notes, which leave things out.
    """

    id: str
    moments: list[Moment] = []
    partial: bool = False

    def each(self, kind: type[T]) -> list[T]:
        # Three times as fast as `isinstance`, and a running session is asked at each step.
        return [moment for moment in self.moments if type(moment) is kind]

    def about_subagents(self) -> list[Prompt | ToolCall]:
        """The moments that may start one or tell of one. Tools that resume or poll are of no special kind."""
        return [
            each
            for each in self.moments
            if type(each) is Prompt or (type(each) is ToolCall and each.kind in ("delegate", "other"))
        ]


class Delegation(Struct, kw_only=True):
    """One run of a subagent. `id` is the delegating call's; `agent` may have no transcript."""

    id: str
    parent: str
    agent: str | None
    description: str
    type: str
    prompt: str
    at: float
    ended: float | None = None
    background: bool = False
    state: RunState = "running"
    result: str = ""

    def as_call(self, call: ToolCall) -> ToolCall:
        """The delegating call with the run's own end and answer, in place of what the host wrote."""
        # A result that is the answer already keeps its padding, which stands for its size.
        result = call.result if call.result.rstrip() == self.result.rstrip() else self.result
        return structs.replace(call, state=_AS_A_CALL[self.state], ended=self.ended, result=result)


class Session(Struct, kw_only=True):
    """The main agent comes first. `host_cost_usd` is the host's own total, with calls that leave no line."""

    id: str
    host: str
    project: str = ""
    version: str = ""
    title: str = ""
    agents: list[Agent] = []
    delegations: list[Delegation] = []
    host_cost_usd: float | None = None
    bad_lines: int = 0

    def each(self, kind: type[T]) -> Iterator[T]:
        return (moment for agent in self.agents for moment in agent.each(kind))

    def calls(self, *, copied: bool) -> Iterator[ToolCall]:
        """Those that a fork was given as history, or else those that were really made here."""
        for agent in self.agents:
            inherited = False
            for moment in agent.moments:
                if isinstance(moment, Request):
                    inherited = moment.inherited
                elif isinstance(moment, ToolCall) and inherited == copied:
                    yield moment

    def agent(self, agent_id: str | None) -> Agent | None:
        return next((agent for agent in self.agents if agent.id == agent_id), None)

    @property
    def agent_count(self) -> int:
        """The main agent and each subagent, with a transcript or without, but none from a fork's past."""
        copied = {call.id for call in self.calls(copied=True)}
        started = (run.agent for run in self.delegations if run.agent and run.id not in copied)
        return len({MAIN, *(agent.id for agent in self.agents), *started})

    @property
    def started(self) -> float:
        return min((m.at for agent in self.agents for m in agent.moments if m.at), default=0)

    @property
    def ended(self) -> float:
        return max((m.at for agent in self.agents for m in agent.moments), default=0)


def iso(seconds: float) -> str:
    """A time as every report's JSON gives it."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
