"""OpenCode's sessions as version 1 stores and exports them. Times are in milliseconds.

`stored_v2` puts version 2's into the same form.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from inrun.hosts.decoding import Dollars, TokenCount
from inrun.limits import TOKENS
from inrun.trace import Usage

# Up to the year 2286.
LATEST_TIME = 10**13
Time = Annotated[float, Meta(ge=0, lt=LATEST_TIME)]
# The host subtracts cached and reasoning tokens, which some providers have left out already.
SignedCount = Annotated[int, Meta(ge=-TOKENS, le=TOKENS)]
ABORTED = "MessageAbortedError"
DELEGATING_TOOLS = ("task", "subagent")
# Their arguments or metadata name a subagent, a skill or the MCP tools that a script ran.
TOOLS_KEPT_IN_A_SKIM = (*DELEGATING_TOOLS, "skill", "execute")


class Times(Struct, frozen=True):
    created: Time
    completed: Time = 0


class CacheTokens(Struct, frozen=True):
    read: TokenCount = 0
    write: TokenCount = 0


class Tokens(Struct, frozen=True):
    input: SignedCount = 0
    output: SignedCount = 0
    reasoning: TokenCount = 0
    cache: CacheTokens = CacheTokens()
    total: int | None = None

    @property
    def usage(self) -> Usage:
        read, write = self.cache.read, self.cache.write
        # Older versions count reasoning inside output too, as their total shows.
        apart = 0 if self.total == self.input + self.output + read + write else self.reasoning
        return Usage(self.input, self.output, read, write, reasoning=apart)


class SessionInfo(Struct):
    id: str
    directory: str = ""
    title: str = ""
    version: str = ""
    parent: str | None = field(default=None, name="parentID")
    time: Times = Times(0)
    project: Any = field(default=None, name="projectID")
    # Only a database has it.
    main_checkout: Any = None


class Part(Struct):
    type: str
    id: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    auto: bool = True
    tool: str = ""
    call: str = field(default="", name="callID")
    state: Any = None
    # The skill whose text this is, where the user called for it.
    skill: str = ""


class MessageInfo(Struct):
    """`summary` is True on a compaction's answer; on a user's message it is something else.

    The role `idle` is version 2's end of a turn that failed or was interrupted.
    """

    role: str
    time: Times
    id: str = ""
    provider: str = field(default="", name="providerID")
    model: str = field(default="", name="modelID")
    tokens: Tokens = Tokens()
    summary: Any = None
    error: Any = None
    v2: bool = False

    @property
    def request_id(self) -> str:
        """The same in a fork, which copies messages under new ids."""
        usage = self.tokens.usage
        return f"{self.time.created:.0f}-{self.time.completed:.0f}-{usage.prompt}-{usage.output}"


class Message(Struct):
    """`directory` is set where the session has moved since. `place` is what a database orders it by."""

    info: MessageInfo
    parts: list[Part] = []
    directory: str = ""
    place: Any = None


class StoredSession(Struct):
    """What `opencode export` prints, and what inrun adds as it reads.

    `unknown` are types of message whose usage could not be read. `reverted` is the id of the first
    message that the user has taken back, and when.
    """

    info: SessionInfo
    messages: list[Message]
    bad_rows: int = 0
    unknown: set[str] = set()
    host_cost: Dollars | None = None
    reverted: tuple[str, Time] | None = None
    has_moved: bool = False

    def take_in(self, other: "StoredSession") -> None:
        """Adds what only another copy of this session holds. Copies differ in all but their times."""
        times = {message.info.time.created for message in self.messages}
        self.messages += [message for message in other.messages if message.info.time.created not in times]
        self.messages.sort(key=lambda message: message.info.time.created)
        costs = [cost for cost in (self.host_cost, other.host_cost) if cost is not None]
        self.host_cost = max(costs, default=None)
