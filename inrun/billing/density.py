"""How many characters of tool results make a token, as a model's own usage shows it."""

from collections.abc import Iterable
from math import inf
from statistics import median

from inrun.trace import CHARS_PER_TOKEN, Usage

# Beside a result this large, the framing and reminders that history leaves out hardly count.
_LARGE_CHARS = 4000
_FEWEST_SAMPLES = 3
_DENSEST = 2


def density_sample(before: Usage, after: Usage, result_chars: int) -> float | None:
    """From two requests in a row, between which one answer and results of that size arrived."""
    tokens = after.prompt - before.prompt - before.output - before.reasoning
    return result_chars / tokens if result_chars >= _LARGE_CHARS and tokens > 0 else None


def chars_per_token(samples: Iterable[float | None]) -> float:
    """With too few samples, the usual estimate, by which savings err low."""
    known = [sample for sample in samples if sample]
    return (
        min(CHARS_PER_TOKEN, max(_DENSEST, median(known)))
        if len(known) >= _FEWEST_SAMPLES
        else CHARS_PER_TOKEN
    )


def tokens_trimmed(before: Usage, after: Usage, arrived_tokens: float, trimmed_chars: float = inf) -> float:
    """What a trim between two requests in a row took out. The prompt may have shrunk for other causes too."""
    drop = before.prompt + before.output + before.reasoning + arrived_tokens - after.prompt
    return max(0, min(drop, trimmed_chars / _DENSEST))
