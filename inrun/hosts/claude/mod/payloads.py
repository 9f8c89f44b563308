"""What the mod sends."""

import time
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from inrun.hosts.claude.layout import subagents_folder
from inrun.hosts.claude.rate_limits import RateLimit
from inrun.hosts.claude.records import TokenUsage
from inrun.hosts.decoding import TokenCount
from inrun.trace import Usage

Step = Annotated[int, Meta(ge=-(2**31), le=2**31)]


class SeenCall(Struct, rename="camel"):
    """A finished call, with its result as the model gets it. `details` is the host's own object for it.

    `plain` says that `text` is the whole result. `stub_chars` is the size of the "unchanged" stub
    that the host would have sent in its place.
    """

    id: str
    tool: str
    step: Step
    text: str
    input: Any = None
    details: Any = None
    cwd: str = ""
    plain: bool = True
    failed: bool = False
    stub_chars: int = 0


class View(Struct):
    """All that an agent can see. `said` has texts in which inrun's own words may stand.

    Its steps count from the first answer in it, and the mod's own are behind by `shift`.
    """

    calls: list[SeenCall] = []
    said: list[str] = []
    shift: Step = 0


class StepUsage(TokenUsage):
    # 2.1.312 does not tell it.
    ephemeral_1h_input_tokens: TokenCount | None = None

    @property
    def usage(self) -> Usage:
        told = super().usage
        for_an_hour = min(told.cache_write, self.ephemeral_1h_input_tokens or 0)
        return Usage(told.input, told.output, told.cache_read, told.cache_write, for_an_hour)


class Answered(Struct, rename="camel"):
    """`id` is that of the answer's first row in the transcript, and `at` the time of its request."""

    id: str
    step: Step
    at: float
    usage: StepUsage
    was_summarized: bool = False
    rate_limits: list[RateLimit] = []


class Pinged(Struct):
    """No usage means that nothing was sent."""

    id: str
    usage: TokenUsage | None = None


class About(Struct, rename="camel", kw_only=True):
    session: str
    project: str
    agent_id: str | None = None

    @property
    def agent(self) -> str:
        """The name that it has under the settings hooks too."""
        return f"{self.session}/{self.agent_id}" if self.agent_id else self.session


class Start(About, kw_only=True):
    source: str


class NewSession(About, kw_only=True):
    can_search: bool


class Asked(About, kw_only=True):
    """What has happened since the call that got `token`, or else a `view`."""

    transcript: str = ""
    token: str | None = None
    view: View | None = None
    answers: list[Answered] = []
    pings: list[Pinged] = []
    is_interactive: bool = False
    said: list[str] = []
    withheld_chars: int = 0
    # The tools that the mod has deferred, each with the length of its description.
    deferred: dict[str, TokenCount] = {}

    @property
    def own_transcript(self) -> Path:
        main = Path(self.transcript)
        return subagents_folder(main) / f"agent-{self.agent_id}.jsonl" if self.agent_id else main

    @property
    def long_outputs_folder(self) -> Path | None:
        return Path(self.transcript.removesuffix(".jsonl"), "tool-results") if self.transcript else None


class AwaitedCall(Struct):
    tool: str
    input: Any = None


class NewResult(Asked, kw_only=True):
    """`to_come` are other calls of its answer. While the model `is_answering`, there may be more."""

    result: SeenCall
    to_come: list[AwaitedCall] = []
    is_answering: bool = False


class NewCall(Asked, kw_only=True):
    tool: str
    input: Any
    cwd: str


class Thought(Struct, rename="camel"):
    """One answer's thinking: its characters, those of the rest, and the answer's tokens if known."""

    step: Step
    chars: TokenCount
    other_chars: TokenCount
    output: TokenCount


class NextRequest(Asked, kw_only=True):
    """`model` is given where it may have changed. `thoughts` are all that are in the context."""

    model: str = ""
    thoughts: list[Thought] = []
    # By the host's clock, as the times of its answers are.
    now: float = field(default_factory=time.time)


class Pause(NextRequest, kw_only=True):
    """No request is under way. `is_in_a_turn` while a tool runs, or waits for the user's permission."""

    context_tokens: TokenCount
    is_in_a_turn: bool = False
    may_ping: bool = False


class TrimAsked(NextRequest, kw_only=True):
    calls: list[SeenCall]


class Trimmed(Asked, kw_only=True):
    last_call: str
    thinking_chars: TokenCount
