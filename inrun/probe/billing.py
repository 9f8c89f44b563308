"""What a provider's prompt cache would charge. Pure: the caller says what time it is.

Tokens are an estimate: four characters each, of the text as the model sees it.

Anthropic's rules (https://platform.claude.com/docs/en/build-with-claude/prompt-caching):
- A request writes one entry per cache mark, for the whole prompt up to that mark, and no others.
- It reads the longest live entry within 20 positions of one of its marks, counting the mark itself.
  A run of tool calls is one position, and so is a run of results.
- An entry lives for five minutes or an hour from its last use.
- A short prefix is not cached. The least length depends on the model, as does the price of a read.

The terms by model are written out here, and not taken from `inrun.prices`, which they are a check on.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field

import xxhash

from inrun.probe.prompt import Block, Prompt

CHARACTERS_PER_TOKEN = 4
_READ_PRICE = 0.1
_WRITE_PRICE = 1.25
_HOUR_WRITE_PRICE = 2.0
_LOOKBACK_POSITIONS = 20
_AUTOMATIC_STEP_TOKENS = 128
_LIFE_SECONDS = {"5m": 300, "1h": 3600}


@dataclass(frozen=True)
class _Terms:
    read_price: float = _READ_PRICE
    shortest_tokens: int = 1024
    # These two are for the automatic cache.
    life: int = _LIFE_SECONDS["5m"]
    charges_writes: bool = False


# By family: the first version that each holds for, newest first.
_TERMS = {
    "opus": {
        (5, 5): _Terms(0.05, 512),
        (5, 0): _Terms(shortest_tokens=512),
        (4, 8): _Terms(),
        (4, 7): _Terms(shortest_tokens=2048),
        (4, 5): _Terms(shortest_tokens=4096),
    },
    "sonnet": {(5, 5): _Terms(0.05, 512)},
    "haiku": {(5, 5): _Terms(shortest_tokens=512), (4, 5): _Terms(shortest_tokens=4096)},
    "fable": {(5, 1): _Terms(0.025, 512), (5, 0): _Terms(shortest_tokens=512)},
    "gpt": {
        (6, 1): _Terms(0.05, life=30 * 60, charges_writes=True),
        (5, 6): _Terms(life=30 * 60, charges_writes=True),
    },
}


def _terms_of(model: str) -> _Terms:
    if not (found := re.search(rf"({'|'.join(_TERMS)})-(\d)(?:[-.](\d\d?))?\b", model)):
        return _Terms()
    version = int(found[2]), int(found[3] or 0)
    return next((terms for first, terms in _TERMS[found[1]].items() if version >= first), _Terms())


@dataclass(frozen=True)
class Usage:
    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0
    # Billed tokens by which the reads cost less than a tenth. Unlike a price, it adds up across models.
    read_discount: float = field(default=0, compare=False)

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.cache_write_1h

    @property
    def billed_input(self) -> float:
        """The input's cost, in tokens at the full price."""
        return (
            self.uncached
            + self.cache_read * _READ_PRICE
            - self.read_discount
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
        terms = _terms_of(model)
        prefixes = [p for p in _prefixes(model, prompt.blocks) if p.tokens >= terms.shortest_tokens]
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
            read_discount=read_end * (_READ_PRICE - terms.read_price),
        )

    def _look_back(self, mark: _Prefix, prefixes: Sequence[_Prefix]) -> _Prefix | None:
        for prefix in reversed(prefixes):
            in_reach = prefix.tokens <= mark.tokens and mark.position - prefix.position < _LOOKBACK_POSITIONS
            if in_reach and prefix.digest in self._entries:
                return prefix
        return None


class AutomaticCache:
    """OpenAI's cache: any recent prefix is read, in steps of 128 tokens.

    From GPT-5.6 on it lasts for 30 minutes, and what is new in a prompt is charged as a write.
    From GPT-6.1 on a read costs half as much.
    """

    def __init__(self) -> None:
        self._expires: dict[int, float] = {}

    def bill(self, model: str, prompt: Prompt, now: float) -> Usage:
        self._expires = {digest: end for digest, end in self._expires.items() if now < end}
        terms = _terms_of(model)
        text = "".join(block.text for block in prompt.blocks)
        step = _AUTOMATIC_STEP_TOKENS * CHARACTERS_PER_TOKEN
        hasher = xxhash.xxh3_128(model.encode())
        read = kept = 0
        for end in range(step, len(text) + 1, step):
            hasher.update(text[end - step : end].encode(errors="surrogatepass"))
            digest = hasher.intdigest()
            if estimate_tokens(end) >= terms.shortest_tokens:
                kept = estimate_tokens(end)
                read = kept if digest in self._expires else read
                self._expires[digest] = now + terms.life
        written = kept - read if terms.charges_writes else 0
        return Usage(
            uncached=prompt_tokens(prompt) - read - written,
            cache_read=read,
            cache_write=written,
            read_discount=read * (_READ_PRICE - terms.read_price),
        )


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
