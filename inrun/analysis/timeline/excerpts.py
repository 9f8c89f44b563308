"""Short, redacted pieces of a session's text."""

import re
from functools import lru_cache

from inrun.redact import redact, start_of

EXCERPT_CHARS = 400
_FIRST_WORD = re.compile(r"\A\S+")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Longer than a private key, so that the line which announces one is seen.
_REDACTED_TAIL_CHARS = 8000
_GAP = "\n…\n"


def excerpt(text: str, chars: int = EXCERPT_CHARS) -> str:
    """The start. Its last word is redacted whole and then cut, since half a secret has no known shape."""
    if len(text) <= chars:
        return _cleaned(text)[:chars]
    return f"{_cleaned(start_of(text, chars))[: chars - 1]}…"


def both_ends(text: str) -> str:
    """For a command that failed, which tends to say why last."""
    if len(text) <= EXCERPT_CHARS:
        return excerpt(text)
    head = excerpt(text, EXCERPT_CHARS // 4).removesuffix("…") + _GAP
    # A word that the cut runs through may be the end of a secret.
    tail = _FIRST_WORD.sub("", text[-_REDACTED_TAIL_CHARS:]) if len(text) > _REDACTED_TAIL_CHARS else text
    return head + _cleaned(tail)[len(head) - EXCERPT_CHARS :]


def showable(text: str) -> str:
    """Redacted, and fit for UTF-8."""
    return redact(_SURROGATE.sub("\ufffd", text))


# Results repeat, and the causes of a running session's failures are asked for again at each change.
_cleaned = lru_cache(maxsize=1 << 12)(showable)
