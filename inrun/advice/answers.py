"""Reads a model's answer, and keeps only what the digest bears out."""

import re

from inrun.redact import redact

_SHORTEST, _LONGEST = 20, 500
_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_ITEM = re.compile(r"^[#* \t]*+(?:Problem )?(\d{1,2})[.):][* \t]++(.+(?:\n[ \t]++\S.*)*)", re.MULTILINE)
# With its unit, so that "5,000" does not vouch for "$5,000", nor "12" for "12%" or "12k".
_NUMBER = re.compile(r"\$?\d++(?>(?:,\d{3})*)(?:\.\d++)?(?:%|[kKmMx](?![A-Za-z]))?")
_NUMBER_WORD = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half|halve[sd]?|twice|percent)\b"
)
_WORD = re.compile(r"[\w~@./\\-]++")
_LIKE_A_FILE = re.compile(r"[/\\]|\.[A-Za-z]|^(?:[A-Z][a-z]+file|README|CHANGELOG|LICENSE)$")
_PROSE = frozenset({"e.g", "i.e", "and/or"})
_QUOTED = re.compile(r"`([^`]+)`")


def actions_in(answer: str, digest: str) -> dict[int, str]:
    """By the problem's number. One that names anything which the digest does not is left out."""
    actions: dict[int, str] = {}
    for number, text in _ITEM.findall(_THINKING.sub("", answer)):
        actions.setdefault(int(number), " ".join(text.replace("**", "").split()))
    return {number: text for number, text in actions.items() if _is_usable(text, digest)}


def _is_usable(text: str, digest: str) -> bool:
    is_plain = _SHORTEST <= len(text) <= _LONGEST and text.isprintable() and redact(text) == text
    # A small model often copies the problem back, or is cut off.
    is_new = text.rstrip(".") not in digest and text.endswith((".", "`", "!", ")"))
    return (
        is_plain
        and is_new
        and _numbers(text) <= _numbers(digest)
        and _files(text) <= _known_files(digest)
        and all(quoted in digest for quoted in _QUOTED.findall(text))
    )


def _numbers(text: str) -> set[str]:
    return {each.replace(",", "") for each in _NUMBER.findall(text)} | {*_NUMBER_WORD.findall(text.lower())}


def _files(text: str) -> set[str]:
    words = (word.rstrip("./") for word in _WORD.findall(text))
    return {word for word in words if _LIKE_A_FILE.search(word) and word.lower() not in _PROSE}


def _known_files(digest: str) -> set[str]:
    """A path may be shortened from either end, to a folder or to the file's name."""
    paths = [path.split("/") for path in _files(digest)]
    return {"/".join(part) for path in paths for i in range(len(path)) for part in (path[i:], path[: i + 1])}
