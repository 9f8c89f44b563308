"""The lines of a Claude Code transcript, as far as inrun reads them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import DecodeError, Struct, ValidationError, field, json

from inrun.hosts.decoding import Dollars, TokenCount, decode_json
from inrun.hosts.fields import string
from inrun.limits import YEARS
from inrun.trace import Charges, Usage

# The model's name on what the host says in the model's place.
SYNTHETIC = "<synthetic>"
DELEGATING_TOOLS = ("Agent", "Task")
_TYPES_READ = ("user", "assistant", "system", "progress", "attachment")
# In all but an answer and a subagent's progress, usage is a sum of what other lines hold.
TYPES_WITH_USAGE = ("assistant", "progress", "user", "attachment", "result")


class CacheWrites(Struct):
    ephemeral_1h_input_tokens: TokenCount | None = 0


class ServerToolUse(Struct):
    web_search_requests: TokenCount | None = 0


class TokenUsage(Struct):
    """`type` and `model` are set on the entries of `iterations`."""

    input_tokens: TokenCount | None = 0
    output_tokens: TokenCount | None = 0
    cache_read_input_tokens: TokenCount | None = 0
    cache_creation_input_tokens: TokenCount | None = 0
    cache_creation: CacheWrites | None = None
    iterations: "list[TokenUsage] | None" = None
    type: str | None = None
    model: str | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    server_tool_use: ServerToolUse | None = None

    @property
    def charges(self) -> Charges | None:
        """The priority tier is paid for by commitment, and has no price of its own."""
        mode = "fast" if self.speed == "fast" else "batch" if self.service_tier == "batch" else ""
        searches = (self.server_tool_use and self.server_tool_use.web_search_requests) or 0
        us_only = self.inference_geo == "us"
        return Charges(mode, us_only, searches) if mode or us_only or searches else None

    @property
    def usage(self) -> Usage:
        read, write = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        for_an_hour = (self.cache_creation and self.cache_creation.ephemeral_1h_input_tokens) or 0
        return Usage(self.input_tokens or 0, self.output_tokens or 0, read, write, min(write, for_an_hour))

    def by_request(self, message_id: str, model: str) -> Iterator[tuple[str, str, Usage]]:
        """Id, model and usage of the answer, then of each advisor's, which the answer's leaves out."""
        yield message_id, model, self.usage
        for index, part in enumerate(self.iterations or ()):
            if part.type == "advisor_message":
                yield f"{message_id}/advisor/{index}", part.model or model, part.usage


class ContentBlock(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = False


class TranscriptMessage(Struct):
    id: str = ""
    model: str = ""
    content: str | list[ContentBlock] = ""
    usage: TokenUsage | None = None

    @property
    def text(self) -> str:
        return (
            self.content if isinstance(self.content, str) else "\n".join(b.text for b in self.blocks("text"))
        )

    def usages(self, message_id: str) -> Iterator[tuple[str, str, Usage]]:
        return (self.usage or TokenUsage()).by_request(message_id, self.model)

    def blocks(self, kind: str) -> list[ContentBlock]:
        return [] if isinstance(self.content, str) else [b for b in self.content if b.type == kind]


class Record(Struct, rename="camel"):
    type: str
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: datetime | None = None
    prompt_id: str | None = None
    request_id: str | None = None
    cwd: str = ""
    git_branch: Any = None
    is_sidechain: bool = False
    is_compact_summary: bool = False
    message: TranscriptMessage | None = None
    tool_use_result: Any = None
    attachment: Any = None
    operation: Any = None
    content: Any = None
    compact_metadata: Any = None
    microcompact_metadata: Any = None
    replacements: Any = None
    version: str = ""
    agent_id: str | None = None
    is_meta: bool | None = False
    is_api_error_message: bool = False
    error: Any = None
    data: Any = None
    parent_tool_use_id: str = field(default="", name="parentToolUseID")
    total_cost_usd: Dollars | None = field(default=None, name="totalCostUSD")
    custom_title: str = ""
    ai_title: str = ""

    # Worked out once, as readers ask for it several times. No line has a key of this name.
    time: float = field(default=0, name="inrunTime")

    def __post_init__(self) -> None:
        self.time = seconds_of(self.timestamp) if self.timestamp else 0


class _AnyRecord(Struct):
    type: str


_RECORD, _ANY_RECORD = json.Decoder(Record), json.Decoder(_AnyRecord)


def decode_record(line: bytes) -> Record:
    return decode_json(_RECORD, line)


def seconds_of(timestamp: datetime) -> float:
    if timestamp.year not in YEARS:
        raise ValidationError(f"The year {timestamp.year} is out of range")
    return timestamp.timestamp()


def is_bad(line: bytes) -> bool:
    """Of a line that did not decode. One without its end is still being written."""
    if line.isspace() or not line.endswith(b"\n"):
        return False
    try:
        return decode_json(_ANY_RECORD, line).type in _TYPES_READ
    except DecodeError:
        return True


def unknown_with_usage(line: bytes) -> set[str]:
    """The line's type, if it carries usage and inrun does not know it. Else nothing."""
    if b'"input_tokens"' not in line and b'"output_tokens"' not in line:
        return set()
    try:
        return {decode_json(_ANY_RECORD, line).type}.difference(TYPES_WITH_USAGE)
    except DecodeError:
        return set()


def is_automatic(compaction: Record) -> bool:
    return string(compaction.compact_metadata, "trigger") != "manual"


def text_of(content: Any) -> str:
    """The text of a tool result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(string(block, "text") for block in content)
    return content if isinstance(content, str) else ""
