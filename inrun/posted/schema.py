"""What a harness may post."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from inrun.trace import MAIN, CallKind, CallState

MOST_EVENTS = 20_000

Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.:@/-]{1,200}\Z")]
# The years 2001 to 2286, which catches milliseconds.
Time = Annotated[float, Meta(ge=1e9, lt=1e10)]
Count = Annotated[int, Meta(ge=0, le=10**10)]


class PostedTokens(Struct, forbid_unknown_fields=True):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = 0
    reasoning: Count = 0

    def __post_init__(self) -> None:
        if self.cache_write_1h > self.cache_write:
            raise ValueError("`cache_write_1h` is a part of `cache_write`, so it cannot be larger")


class _Event(Struct, kw_only=True, forbid_unknown_fields=True):
    id: Id
    at: Time
    agent: Id = MAIN


class PostedPrompt(_Event, tag="prompt"):
    text: str
    typed: bool = True


class PostedRequest(_Event, tag="request"):
    model: str
    provider: str = ""
    usage: PostedTokens | None = None
    text: str = ""
    side: bool = False


class PostedCall(_Event, tag="call"):
    tool: str
    kind: CallKind = "other"
    target: str = ""
    state: CallState | None = None
    exit_code: Annotated[int, Meta(ge=-(2**32), le=2**32)] | None = None
    ended: Time | None = None
    result: str = ""
    chars: Count | None = None
    paths: Annotated[list[str], Meta(max_length=1000)] = []
    child: Id | None = None

    def __post_init__(self) -> None:
        if self.child in (MAIN, self.agent):
            raise ValueError("`child` cannot be the main agent, or the call's own")


class PostedRemoval(_Event, tag="removal"):
    cause: Literal["compaction", "rewind", "clearing"]


class PostedFailure(_Event, tag="failure"):
    text: str
    by_user: bool = False


Posted = PostedPrompt | PostedRequest | PostedCall | PostedRemoval | PostedFailure


class Post(Struct, forbid_unknown_fields=True):
    session: Id
    events: Annotated[list[Posted], Meta(min_length=1, max_length=MOST_EVENTS)]
    host: Id = "other"
    project: Annotated[str, Meta(max_length=1000, pattern=r"^(/[^\x00]*)?\Z")] = ""
