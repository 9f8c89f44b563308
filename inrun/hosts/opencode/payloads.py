"""What the plugin and the server say to each other. Times are in milliseconds, as the host keeps them."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from inrun.fold import Cut
from inrun.hosts.opencode.stored import Times, Tokens
from inrun.trace import Carried

_MOST_OUTPUT_RESERVED = 32_000


class ResultInRequest(Struct, frozen=True, rename="camel"):
    """One result in a request.

    `fresh`: it is about to be sent for the first time. `folded`: how this host process first sent
    it, or None if it has not. `input` and `metadata` stay loose, since any tool may fill them.
    """

    key: str
    step: int
    tool: str
    status: str = "completed"
    input: Any = None
    output: Any = None
    metadata: dict[str, Any] = {}
    cleared: bool = False
    fresh: bool = False
    folded: bool | None = None
    trimmed: bool = False
    input_trimmed: bool = False

    @property
    def state(self) -> dict[str, Any]:
        return {"status": self.status, "input": self.input, "output": self.output, "metadata": self.metadata}


class Thought(Struct, frozen=True, rename="camel"):
    """The thinking of one answer in a request. `trimmed` is None if this host process has not sent it.

    `tokens` are the whole answer's, and `other_chars` those of its words and calls.
    """

    key: str
    step: int
    chars: int
    other_chars: int = 0
    tokens: Tokens | None = None
    in_this_turn: bool = False
    trimmed: bool | None = None


class Model(Struct, frozen=True, rename={"provider": "providerID", "id": "modelID"}):
    provider: str = ""
    id: str = ""


class PendingRequest(Struct, frozen=True, rename="camel"):
    """A request that the host is about to make.

    With a `token`, `calls` and `thoughts` continue the request that was answered with it. `epoch` is the
    time of the latest summary or else of the first message, which a fork keeps. `last_request` is the
    latest one of this epoch, and `block` the working set that this host process last sent.
    A plugin that does not say its host's `major` version can trim only results.
    """

    session: str
    directory: str
    epoch: float
    calls: list[ResultInRequest]
    model: Model = Model()
    last_request: Times | None = None
    block: str | None = None
    token: str | None = None
    beside_a_pruner: bool = False
    thoughts: list[Thought] = []
    major: int = 0


class Rewrite(Struct, frozen=True):
    """A fold as the plugin applies it: the cuts count the lines of the output, from zero."""

    cuts: list[Cut]
    needs: dict[str, bool]


class PluginReply(Struct, frozen=True):
    """A key that maps to None goes out whole from now on. `tally` comes back in the report.

    `trims` has notes by the keys of the `trims` table. Without a tally, the plugin keeps its last one.
    """

    token: str
    folds: dict[str, Rewrite | None]
    block: str
    tally: Carried | UnsetType = UNSET
    trims: dict[str, str] = {}


class AnswerInfo(
    Struct, frozen=True, rename={"session": "sessionID", "provider": "providerID", "model": "modelID"}
):
    id: str
    session: str
    provider: str
    model: str
    time: Times
    tokens: Tokens = Tokens()


class Limit(Struct, frozen=True):
    context: int = 0
    input: int = 0
    output: int = 0
    # What OpenCode 2 keeps free. OpenCode 1 keeps room for the output.
    reserved: int = 0

    @property
    def compacts_at(self) -> int:
        reserved = self.reserved or min(self.output, _MOST_OUTPUT_RESERVED)
        return max(0, (self.input or self.context) - reserved)


class SentReport(Struct, frozen=True):
    """What a finished request really held. `whole` went out without the server's answer."""

    directory: str
    epoch: float
    info: AnswerInfo
    folded: list[str]
    whole: list[str]
    trimmed: list[str] = []
    limit: Limit = Limit()
    block: str = ""
    tally: Carried = Carried()
    major: int = 0

    @property
    def is_of_v2(self) -> bool:
        """An older plugin shows its host's version only by its limit."""
        return self.major >= 2 if self.major else self.limit.reserved > 0
