"""Removes secrets from text that inrun stores, shows or sends.

The text is untrusted, so every pattern is linear: it starts only at the edge of a word, and it
either looks a bounded way ahead, cannot backtrack, or consumes all that it has looked at.
A repeated group is atomic, since Python before 3.11.5 matches a possessive one wrongly.
"""

import re
from functools import lru_cache

from inrun.redact.assigned import redact_assigned
from inrun.redact.mentioned import redact_mentioned
from inrun.redact.shapes import REDACTED, redact_shapes

__all__ = ["REDACTED", "holds_a_secret", "redact", "redact_cut", "start_of"]

_COLOUR = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")
_REST_OF_WORD = re.compile(r"\S{0,4000}")
_REST_OF_A_SECRET = "x7Q" * 8


def redact(text: str) -> str:
    """Replaces each secret by `[redacted]`. One with neither a known shape nor a telling name is missed."""
    return (_redact_remembered if len(text) <= _LONGEST_REMEMBERED else _redact)(text)


def _redact(text: str) -> str:
    # A colour can stand between a name and its value. Text without a secret keeps its colours.
    plain = _COLOUR.sub("", text)
    redacted = redact_mentioned(redact_assigned(redact_shapes(plain)))
    return text if redacted == plain else redacted


# The same paths and names come with every hook.
_LONGEST_REMEMBERED = 200
_redact_remembered = lru_cache(maxsize=4096)(_redact)


def holds_a_secret(text: str) -> bool:
    return redact(text) != text


def start_of(text: str, chars: int) -> str:
    """About that much of a long text, to redact. It ends with a whole word: half a secret has no shape."""
    rest = _REST_OF_WORD.match(text, chars)
    return text[: rest.end() if rest else chars]


def redact_cut(text: str) -> str:
    """For a text whose end is already cut off, perhaps inside a secret."""
    completed = redact(text + _REST_OF_A_SECRET)
    return completed if text[-1:].isalnum() and completed.endswith(REDACTED) else redact(text)
