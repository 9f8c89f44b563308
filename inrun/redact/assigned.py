"""Values that a file, a command or code gives to a secret's name. They go unless they are plainly none."""

import re

from inrun.redact.names import NAME, names_a_password, names_a_secret, names_a_signature
from inrun.redact.shapes import GAP, LINE_NUMBER, REDACTED
from inrun.redact.values import is_code, is_placeholder, looks_like_a_password, starts_a_sentence

_NAME_BEFORE_VALUE = re.compile(
    rf"""{NAME}
        (?: ["']?,? {GAP} ["']?value["']? [:=] [ \t]*+    # a name and a value, each in a field
          | \\?["'] [ \t]*+ : (?:{GAP}(?="[^"])|[ \t]*+)  # JSON, also inside a string
          | : [ ] (?:&?str|[Ss]tring|SecretStr|bytes) [ ]=[ ]
          | (?:["']\]?)? [ \t]*+ (?::=|=>|\??=(?!=)) [ \t]*+
          | (?P<label> (?:\*\*|`)? : (?:\*\*)? [ \t]++ )  # YAML, headers and Markdown, but not file:line
          | > (?=[^<>\s]++</)                             # XML
          | (?P<after_a_flag> ["'],[ ]?(?=["']) | [ \t]++ (?:\\(?=\r?\n){GAP})? (?!-) )
        )""",
    re.ASCII | re.VERBOSE,
)
_VALUE = re.compile(
    rf"""\\"(?P<escaped>[^"\\\r\n]*+)
      | (?:"{{3}}|'{{3}})(?P<triple>[^"']*+)
      | [bfr]?"(?P<double>(?>(?:[^"\\\r\n]++|\\.)*))
      | [bfr]?'(?P<single>[^'\r\n]*+)
      | (?<=:[ ])(?<![ \t]is:[ ]) [|>][+-]?\r?\n{LINE_NUMBER}
        (?P<indent>[ ]++) (?P<block>.*+(?>(?:\n{LINE_NUMBER}(?P=indent).*+)*))
      # `&` and quotes end a value, unless more of it follows.
      | (?P<bare>[^\s"'&;|<>{{\[(](?>(?:[^\s"'&<]++|<(?!/)|(?<=\w)["'](?=\w)|&(?=\w)(?![\w.%\[\]-]++=))*))""",
    re.VERBOSE,
)
_REST_OF_QUOTE = re.compile(r"(?P<rest>[^'\"\r\n\[][^'\"\r\n]*+)(?=['\"](?!\w))")
# A longer value always goes, so that no text is looked at again and again.
_LONGEST_HARMLESS = 200


def redact_assigned(text: str) -> str:
    pieces = []
    copied = 0
    for named in _NAME_BEFORE_VALUE.finditer(text):
        name = named["name"]
        if named.start() < copied or (named["after_a_flag"] and name[0] != "-") or not names_a_secret(name):
            continue
        value = _value_after(named)
        if value and value.lastgroup and not _is_harmless(value, value.lastgroup, named):
            pieces += [text[copied : value.start(value.lastgroup)], REDACTED]
            copied = value.end()
    return "".join([*pieces, text[copied:]])


def _value_after(named: re.Match[str]) -> re.Match[str] | None:
    text = named.string
    # A shell word that is quoted whole, 'NAME=two words', ends at its quote.
    is_quoted_whole = named[0] == f"{named['name']}=" and text.endswith(("'", '"'), 0, named.start())
    return (is_quoted_whole and _REST_OF_QUOTE.match(text, named.end())) or _VALUE.match(text, named.end())


def _is_harmless(value: re.Match[str], form: str, named: re.Match[str]) -> bool:
    if len(value[form]) > _LONGEST_HARMLESS:
        return False
    if is_placeholder(value[form]):
        return True
    if names_a_signature(named["name"]) and not named[0].endswith("="):
        return not looks_like_a_password(value[form])
    if form != "bare":
        return False
    ahead = value.string[value.start() : value.start() + _LONGEST_HARMLESS]
    is_a_password = names_a_password(named["name"])
    may_be_prose = named["label"] or named["after_a_flag"]
    return is_code(ahead) or bool(may_be_prose and starts_a_sentence(ahead, is_a_password))
