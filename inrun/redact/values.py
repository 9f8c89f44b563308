"""What a short value looks like: chance, a stand-in, code or prose."""

import re

from inrun.redact.names import WORD

_RUN = re.compile(r"[A-Za-z0-9]+")
_LETTERS_AND_DIGITS = re.compile(r"(?=\D*+\d)(?=[^A-Za-z]*+[A-Za-z])(?!base64|sha\d|oauth2|utf-?8)\S{6,}+")
_PATH_OR_VERSION = re.compile(r"[^A-Z./]*+[./][^A-Z]*+|.*\.\w{1,5}(?::\S{1,80})?|[~.]*/.*|\w+://.*")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Letters that hardly meet inside an English word, and a word without a vowel.
_UNSPEAKABLE = re.compile(
    r"q[^ul]|[^aeioubdn]j|j[^aeious]|[^aeiounrl]x|x[^aeioupct]|[^aeioutz]z|z[^aeiouyzl]|v[^aeiouy]"
    r"|[^aeiouy]{5}|^[^aeiouy]+$"
)
_SHORTEST_RANDOM = 10

_PLACEHOLDER = re.compile(
    r"""| (?: \$\{?[A-Z_][A-Z0-9_]*(?::?[-?+])?\}? | \$\{[A-Za-z_][\w.]*\} | \$\{\{.* | \$\(.*
            | %[+\#]?[svqw] | %[A-Z_]+% | \{\{?[ ]?[A-Za-z_][\w.]*[ ]?\}\}? | <[A-Za-z _-]+>
            | (?:[A-Za-z]+[_-]){0,3}(?:\.{3}|…|[xX*]{3,})
            | (?i:true|false|null|none|nil|undefined|your[_-][a-z_-]+) | \[redacted\] | \#
          ) [`,;.)}\\]*""",
    re.VERBOSE,
)
_TYPE = re.compile(
    r"(?:&?str|[Ss]tring|SecretStr|bytes|bool(?:ean)?|number|int|any|await|new)(?:[\s,;)}|\[`]|$)"
)
_READ_FROM_ELSEWHERE = re.compile(
    r"!*+(?:process\.env|os\.environ|os\.[Gg]etenv|import\.meta|System\.getenv)\b"
    r"|(?>(?:[A-Za-z]++\.)+)[A-Za-z_]*(?i:token|secret|password|key|auth)\b(?!\S\w)"
    r"|(?:token|password|[a-z]++(?:Token|Key|Auth))(?:,(?!\S)|[ ]?\})"
    r"|(?:self|this|config|cfg|settings|opts|options|args|env|req|request|params|secrets)\.[A-Za-z_]+(?!\w)"
)
# A generated secret can hold a bracket, but hardly after what reads as a function's name.
_CALL = re.compile(
    r"(?:[A-Za-z]{2,}+(?>(?:[._][A-Za-z]{2,}+)+)|[a-z]{2,}+(?>(?:[A-Z][a-z]{2,}+)+)|[a-z]{3,}+(?=\(\)))\("
)

_TWO_WORDS = re.compile(
    r"[*`]*+(?P<first>[A-Za-z][a-z]*+(?:['-][a-z]++)?|[A-Z]{2,5}|\d{1,3})[*`,:]*+"
    r" [(*`]*+(?P<second>[A-Za-z]++)"
)
_FIRST_OF_A_SENTENCE = re.compile(
    r"an?|the|this|that|it|is|was|are|not?|can(?:not|'t)?|could(?:n't)?|must|should|may|will|does|has|to|for|in"
    r"|if|or|and|at|too|you|your|we|please|use|see|add|fix|set|enter|error|invalid|incorrect|unable|unknown"
    r"|wrong|bad|empty|sorry|only|optional|min(?:imum)?|[a-z]{3,}(?:ed|ing|tion)"
)
_SECOND_OF_A_SENTENCE = re.compile("not|denied|failed|refused|required|too|must|cannot")


def looks_random(value: str, oddities: int = 3) -> bool:
    """With fewer `oddities`, some names in code do too."""
    if _PATH_OR_VERSION.fullmatch(value):
        return False
    return bool(_UUID.fullmatch(value)) or any(_oddities_in(run) >= oddities for run in _RUN.findall(value))


def looks_like_a_password(value: str) -> bool:
    """Enough after a name that is surely a secret's."""
    is_mixed = _LETTERS_AND_DIGITS.fullmatch(value) and not _PATH_OR_VERSION.fullmatch(value)
    return bool(is_mixed) or looks_random(value, oddities=2)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def is_code(text: str) -> bool:
    """Whether it starts with a type, or with an expression that gets the secret."""
    return any(pattern.match(text) for pattern in (_TYPE, _READ_FROM_ELSEWHERE, _CALL))


def starts_a_sentence(text: str, may_be_a_word: bool) -> bool:
    """Where the secret `may_be_a_word`, more words after it prove nothing by themselves."""
    words = _TWO_WORDS.match(text)
    if not words or looks_random(words["first"]):
        return False
    return not may_be_a_word or bool(
        _FIRST_OF_A_SENTENCE.fullmatch(words["first"].lower())
        or _SECOND_OF_A_SENTENCE.fullmatch(words["second"])
    )


def _oddities_in(run: str) -> int:
    """One key in twelve of 14 letters and digits has no digit, so letters must tell too."""
    if len(run) < _SHORTEST_RANDOM or run.isdigit():
        return 0
    words = WORD.findall(run)
    odd_words = sum(len(word) < 3 or (word.isupper() and word != run) for word in words)
    odd_letters = sum(len(_UNSPEAKABLE.findall(word.lower())) for word in words)
    lacks_vowels = 4 * len(re.findall("(?i)[aeiouy]", run)) < len(run)
    return odd_words + odd_letters + lacks_vowels + 2 * len(re.findall(r"\d+", run))
