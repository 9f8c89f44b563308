"""The little of a recorded session that totals need."""

from msgspec import Struct

from inrun.trace.limit_reading import LimitReading
from inrun.trace.usage import Charges, Usage


class Billed(Struct, array_like=True, gc=False):
    """A `Request` without its words. `cost_usd` is None where the model has no known price."""

    id: str
    agent: str
    at: float
    model: str
    provider: str
    usage: Usage
    side: bool = False
    cost_usd: float | None = None
    charges: Charges | None = None
    # It has no time of its own, and `at` is a guess.
    untimed: bool = False
    # Of the subagents that it started, those whose usage the host did not keep. Set by a listing.
    unkept_runs: int = 0
    # Its answer called a tool, so the turn went on.
    calls_tools: bool = False
    # The host says that a script ran it, with nobody there to come back to the session.
    headless: bool = False


class Run(Struct, array_like=True):
    """A call that started a subagent. `agent` is empty unless the history names it."""

    request: str
    call: str
    agent: str = ""


class Turns(Struct, array_like=True):
    """When an agent last got a prompt, and when anything at all.

    `unanswered_compaction` is the time of one that no request has followed, and that may be a trim.
    """

    prompted: float = 0
    heard: float = 0
    unanswered_compaction: float = 0


class Compaction(Struct, frozen=True, array_like=True):
    agent: str
    at: float
    automatic: bool


class Digest(Struct):
    """Of one transcript, or of one of OpenCode's sessions.

    A fork keeps the times of what it copied, so `opened` tells it from its original and `started`
    does not. A `subagent`'s digest is a part of the session `parent`, or else of `session`.
    """

    host: str
    session: str = ""
    parent: str | None = None
    subagent: bool = False
    project: str = ""
    opened: float = 0
    started: float = 0
    ended: float = 0
    first_prompt: str = ""
    delegates: bool = False
    requests: list[Billed] = []
    compactions: list[Compaction] = []
    bad_lines: int = 0
    # See `extras`. Those offered come with their tokens, where the host records them.
    used: set[str] = set()
    offered: dict[str, int] = {}
    # Types of record that carry usage which inrun cannot read, so that `requests` are too few.
    unknown: set[str] = set()
    runs: list[Run] = []
    # Agents that this file knows only from progress notes, which leave requests out.
    only_noted: set[str] = set()
    # Not agents, though recorded as such: the host's own requests, such as for a summary.
    chores: set[str] = set()
    # By agent, for the next skim of a file that grows.
    turns: dict[str, Turns] = {}
    # Whatever else its host needs for that skim, in a form of its own.
    skim_state: bytes = b""
    # Where the host records what the provider said of the plan's limits.
    limits: list[LimitReading] = []
    # Where the host records them: an id that a repository's worktrees share, which may end in `/NAME`,
    # and the folder of its main checkout.
    repository_id: str = ""
    main_checkout: str = ""
    # The name that the host or its user gave the session.
    title: str = ""
