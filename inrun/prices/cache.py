"""How long a provider keeps a prompt cached."""

import re
from dataclasses import dataclass

from inrun.prices.names import LOCAL_PROVIDERS, is_gpt_5_6_or_later

_OPENAI_MODEL = re.compile(r"gpt-\d|o\d|codex")


@dataclass(frozen=True)
class CacheLife:
    """Idle seconds that a cached prompt can be expected to last, and after which it is surely gone."""

    usual: int
    longest: int


def cache_life(provider: str, model: str) -> CacheLife | None:
    """None where no limit is documented, which includes Gemini's and DeepSeek's implicit caches."""
    provider, model = provider.lower(), model.lower()
    if provider in LOCAL_PROVIDERS:
        return None
    if "claude" in model:
        # A cache mark asks for five minutes or an hour, on Bedrock and through gateways too.
        return CacheLife(usual=5 * 60, longest=60 * 60)
    if is_gpt_5_6_or_later(model):
        # OpenAI promises 30 minutes, or 12 hours on request, and may keep it longer. A day is the most
        # that it names for any model.
        return CacheLife(usual=30 * 60, longest=24 * 60 * 60)
    if provider in ("openai", "azure") and _OPENAI_MODEL.match(model):
        # Five to ten minutes in memory; up to a day with extended retention, which inrun cannot see.
        return CacheLife(usual=5 * 60, longest=24 * 60 * 60)
    return None
