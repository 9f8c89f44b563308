"""Values that stand near a secret's name, as people type them. Prose does too, so they must look secret."""

import re
from collections.abc import Iterator

from inrun.redact.names import NAME, may_name_a_secret, names_a_secret
from inrun.redact.shapes import LINE_NUMBER, REDACTED
from inrun.redact.values import is_placeholder, looks_like_a_password, looks_random

_NAME = re.compile(NAME, re.ASCII)
_WORD_BEFORE = re.compile(r"[A-Za-z]++ \Z")
_MARKS = r"""(?>(?:\\?["']|[*`\u2018\u2019\u201c\u201d]){0,4})"""
_SPACE = r"[ \t\u00a0]{0,40}+"
_NEXT_LINE = rf"(?:(?:\r?\n|\\n){LINE_NUMBER}{_SPACE}(?:```\w{{0,10}}+(?=\r?\n))?){{1,4}}"
_SIGN = r"(?:[-=]>|:(?!:)|=(?!=)|%3[AD]|[|\uff1a\u2013\u2014\u2192]|-(?=[ ]))"
_VERB = r"(?:is|was|are|be|to|as|now|here|still|[\u2019']?s|(?:should|will|set|changed|reset)(?=[ ]))"
_OPENING = rf"{_SPACE}(?:[->][ ])?{_MARKS}"
_CHARACTER = r"""[^\s"'`&<>|\\()\[\]{}\u2018\u2019\u201c\u201d]"""
_VALUE = rf"(?P<value>(?![-:=/]){_CHARACTER}{{1,200}}+)"
# In the order in which they are tried.
_VALUE_AFTER = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        rf"{_MARKS} {_SPACE} (?P<sign>{_SIGN}) {_MARKS} {_OPENING} {_VALUE}",
        rf"""{_MARKS} (?: [ ]\([^()\n]{{1,40}}+\)                                  # key (staging): X
                        | [ ](?:for|of|to|on|in|at|from|I|we|you|that)(?:[ ][\w.@'-]{{1,40}}+){{1,5}}?
                        | [ ](?:value|[Ii][Dd]) )??
             (?: (?>(?:[ ]?{_VERB}(?!\w)){{1,3}}) (?:{_SPACE}{_SIGN})? | {_SPACE}{_SIGN} )
             {_MARKS} {_SPACE} (?:{_NEXT_LINE})? {_OPENING} {_VALUE}""",
        rf"""(?: ["'],[ ]?(?=["']) | {_MARKS}[ \t]{_SPACE}(?:\\{_NEXT_LINE})? ) {_MARKS} {_VALUE}""",
        rf"{_MARKS} {_NEXT_LINE} {_MARKS} (?P<alone>) {_VALUE} {_MARKS} (?=\r?\n|\Z)",
    )
)
_VALUE_BEFORE = re.compile(
    rf"(?<!{_CHARACTER}){_VALUE}{_MARKS} (?:is|as) (?:the|my|our|your|an?) (?:[A-Za-z]{{1,20}}+ ){{0,2}}\Z"
)
_ENDS_A_CLAIM = re.compile(r" (?:is|as) (?:the|my|our|your|an?) (?:[A-Za-z]{1,20}+ ){0,2}\Z")
_REST_OF_VALUE = re.compile(rf"(?>(?:{_CHARACTER}++|[&(](?=\w)(?![\w.%-]{{1,80}}+=))*)")
_PUNCTUATION = ".,;:?*"


def redact_mentioned(text: str) -> str:
    pieces = []
    copied = 0
    for named in _NAME.finditer(text):
        if named.start() < copied:
            continue
        for found in _secrets_near(named):
            if (start := found.start("value")) >= copied:
                rest = _REST_OF_VALUE.match(text, start)
                pieces += [text[copied:start], REDACTED]
                copied = start + len(rest[0].rstrip(_PUNCTUATION) if rest else "")
                break
    return "".join([*pieces, text[copied:]])


def _secrets_near(named: re.Match[str]) -> Iterator[re.Match[str]]:
    text, name, start = named.string, named["name"], named.start()
    # `API key` is one name.
    if name.lower() == "key" and (before := _WORD_BEFORE.search(text, max(0, start - 20), start)):
        name = before[0] + name
    # In a URL, the `3F` of an escaped `?` seems a part of the name.
    is_in_a_query = name.lower() in ("key", "3fkey", "26key") and text.endswith(("?", "&", "%"), 0, start)
    is_sure = names_a_secret(name)
    if not (is_sure or is_in_a_query or may_name_a_secret(name)):
        return
    for pattern in _VALUE_AFTER:
        if (found := pattern.match(text, named.end())) and _is_secret(found, is_sure, is_in_a_query):
            yield found
    if _ENDS_A_CLAIM.search(text, max(0, start - 60), start):
        found = _VALUE_BEFORE.search(text, max(0, start - 260), start)
        if found and looks_random(found["value"]):
            yield found


def _is_secret(found: re.Match[str], is_sure: bool, is_in_a_query: bool) -> bool:
    value = found["value"].rstrip(_PUNCTUATION)
    if is_placeholder(value):
        return False
    if looks_random(value, oddities=2 if is_in_a_query else 3):
        return True
    return is_sure and "alone" not in found.groupdict() and looks_like_a_password(value)
