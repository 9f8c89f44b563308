"""What a provider's prompt cache would charge. Pure: the caller says what time it is.

Tokens are an estimate: four characters each, of the text as the model sees it.

Anthropic's rules (https://platform.claude.com/docs/en/build-with-claude/prompt-caching):
- A request writes one entry per cache mark, for the whole prompt up to that mark, and no others.
- It reads the longest live entry within 20 positions of one of its marks, counting the mark itself.
  A run of tool calls is one position, and so is a run of results.
- An entry lives for five minutes or an hour from its last use.
- A short prefix is not cached. The least length depends on the model; this uses Sonnet's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import xxhash

from inrun.probe.prompt import Block, Prompt

CHARACTERS_PER_TOKEN = 4
_READ_PRICE = 0.1
_WRITE_PRICE = 1.25
_HOUR_WRITE_PRICE = 2.0
_SHORTEST_CACHED_TOKENS = 1024
_LOOKBACK_POSITIONS = 20
_AUTOMATIC_STEP_TOKENS = 128
_LIFE_SECONDS = {"5m": 300, "1h": 3600}


@dataclass(frozen=True)
class Usage:
    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.cache_write_1h

    @property
    def billed_input(self) -> float:
        """The input's cost, in tokens at the full price."""
        return (
            self.uncached
            + self.cache_read * _READ_PRICE
            + self.cache_write * _WRITE_PRICE
            + self.cache_write_1h * _HOUR_WRITE_PRICE
        )

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def prompt_tokens(prompt: Prompt) -> int:
    return estimate_tokens(sum(len(block.text) for block in prompt.blocks))


@dataclass(frozen=True)
class _Prefix:
    digest: int
    tokens: int
    position: int
    life: int | None


@dataclass
class _Entry:
    life: int
    last_used: float


class MarkedCache:
    """Anthropic's cache: the client says where entries end, and pays extra to write them."""

    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}

    def bill(self, model: str, prompt: Prompt, now: float) -> Usage:
        self._entries = {
            digest: entry for digest, entry in self._entries.items() if now - entry.last_used < entry.life
        }
        prefixes = [p for p in _prefixes(model, prompt.blocks) if p.tokens >= _SHORTEST_CACHED_TOKENS]
        marks = [prefix for prefix in prefixes if prefix.life]
        hits = [hit for mark in marks if (hit := self._look_back(mark, prefixes))]

        read_end = max((hit.tokens for hit in hits), default=0)
        hour_end = max([read_end, *(mark.tokens for mark in marks if mark.life == _LIFE_SECONDS["1h"])])
        write_end = max([hour_end, *(mark.tokens for mark in marks)])

        for hit in hits:
            self._entries[hit.digest].last_used = now
        for prefix in prefixes:
            if prefix.life:
                self._entries.setdefault(prefix.digest, _Entry(prefix.life, now))
        return Usage(
            uncached=prompt_tokens(prompt) - write_end,
            cache_read=read_end,
            cache_write=write_end - hour_end,
            cache_write_1h=hour_end - read_end,
        )

    def _look_back(self, mark: _Prefix, prefixes: Sequence[_Prefix]) -> _Prefix | None:
        for prefix in reversed(prefixes):
            in_reach = prefix.tokens <= mark.tokens and mark.position - prefix.position < _LOOKBACK_POSITIONS
            if in_reach and prefix.digest in self._entries:
                return prefix
        return None


class AutomaticCache:
    """OpenAI's cache: any recent prefix is read, in steps of 128 tokens, and writing costs nothing extra."""

    def __init__(self) -> None:
        self._last_used: dict[int, float] = {}

    def bill(self, model: str, prompt: Prompt, now: float) -> Usage:
        self._last_used = {
            digest: used for digest, used in self._last_used.items() if now - used < _LIFE_SECONDS["5m"]
        }
        text = "".join(block.text for block in prompt.blocks)
        step = _AUTOMATIC_STEP_TOKENS * CHARACTERS_PER_TOKEN
        hasher = xxhash.xxh3_128(model.encode())
        read = 0
        for end in range(step, len(text) + 1, step):
            hasher.update(text[end - step : end].encode(errors="surrogatepass"))
            digest = hasher.intdigest()
            if digest in self._last_used and estimate_tokens(end) >= _SHORTEST_CACHED_TOKENS:
                read = estimate_tokens(end)
            self._last_used[digest] = now
        return Usage(uncached=prompt_tokens(prompt) - read, cache_read=read)


def hash_block(hasher: xxhash.xxh3_128, block: Block) -> None:
    heading = (block.role, block.kind, block.call_id, block.tool, block.is_error, len(block.text))
    hasher.update(f"{heading}{block.text}".encode(errors="surrogatepass"))


def _prefixes(model: str, blocks: Sequence[Block]) -> Iterator[_Prefix]:
    hasher = xxhash.xxh3_128(model.encode())
    characters = position = 0
    previous_kind = None
    for block in blocks:
        hash_block(hasher, block)
        characters += len(block.text)
        if block.kind != previous_kind or block.kind not in ("tool_use", "tool_result"):
            position += 1
        previous_kind = block.kind
        life = _LIFE_SECONDS[block.cache_mark] if block.cache_mark else None
        yield _Prefix(hasher.intdigest(), estimate_tokens(characters), position, life)
