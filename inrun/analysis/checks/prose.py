"""An agent's own sentences, without the code and the quotations among them."""

import re
from collections.abc import Iterable, Iterator

from inrun.redact import redact, start_of

_QUOTE_CHARS = 240
_MOST_NAMED = 3
_LONGEST_SENTENCE = 1000
# Redacted before it is cut, since half a secret has no known shape.
_REDACTED_CHARS = 4000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s++(?=[A-Z*`])")
_LIST_MARK = re.compile(r"\A(?:[-*+•#]++|\d{1,3}[.)])\s++")
_QUOTED = re.compile(r'"[^"]{0,300}+"|“[^”]{0,300}+”|(?<!\w)\'[^\']{0,300}+\'(?!\w)|`[^`]*+`')


def lines_of(text: str) -> Iterator[str]:
    in_code = False
    for line in map(str.strip, text.replace("\u2019", "'").split("\n")):
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif line and not in_code and not line.startswith(">"):
            yield line.replace("**", "")


def sentences_in(line: str) -> list[str]:
    return [start_of(each, _LONGEST_SENTENCE) for each in _SENTENCE_END.split(_LIST_MARK.sub("", line))]


def own_words(sentence: str) -> str:
    """In lower case, with `_` for each quotation or piece of code."""
    return _QUOTED.sub("_", sentence).lower()


def excerpt(text: str, chars: int = _QUOTE_CHARS) -> str:
    """Redacted, on one line, and short."""
    line = " ".join(redact(start_of(text, _REDACTED_CHARS)).split())
    return line if len(line) <= chars else f"{line[: chars - 1]}…"


def some_of(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(excerpt, names[:_MOST_NAMED])) + more


def quote(text: str) -> str:
    return f"“{excerpt(text)}”"
