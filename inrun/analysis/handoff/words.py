"""What the agent said when it gave the turn back, and what it left open in it."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from inrun.analysis.handoff.excerpts import excerpt, mostly_the_end
from inrun.redact import redact
from inrun.trace import Agent, Prompt, Request, ToolCall

_LONGEST = 1100
_LONGEST_EARLIER = 650
_LONGEST_LOOSE_END = 320
_BRIEF = 400
_MOST_LOOKED_BACK = 3
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE_START = re.compile(r"(?<=[a-z`)][.!]) +(?=[A-Z*`])")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)]|\*\*\w[.)]|\|)\s")
_LEFT_OPEN = re.compile(
    r"\b(?:(?<!no )(?:next steps?|remaining (?:work|steps?|tasks?|items?|issues?)|open (?:questions?|items?))"
    r"|still (?:needs?|fails?|failing|open|pending|missing|broken|to)|not yet|(?:left|yet) to (?:do|be)"
    r"|what(?:'s| is) (?:left|next)|known (?:issues?|limitations?)|follow-ups?|pick (?:it|this) up"
    r"|you(?:'ll| will| may| might)? (?:need|want|have) to|you (?:should|can now)"
    r"|please (?:run|test|verify|try)"
    r"|manual (?:verification|testing|steps?)|I (?:could not|couldn't|haven't|was unable|wasn't able))\b",
    re.IGNORECASE,
)
_OFFER = re.compile(r"\b(?:let me know|say the word|if you(?:'d| would) (?:like|prefer)|if you want)\b", re.I)


class LooseEnd(Struct, frozen=True):
    kind: Literal["question", "remark", "offer"]
    text: str


class Words(Struct, frozen=True):
    """`last` is of the last turn only. If it is brief, `earlier` is the fuller account before it."""

    last: str
    earlier: str
    loose_end: LooseEnd | None


def words_of(agent: Agent) -> Words:
    last = _last_message(agent)
    before = [text for text, _ in closing_messages(agent) if text != last][-_MOST_LOOKED_BACK:]
    earlier = next((text for text in reversed(before) if len(text) >= _BRIEF > len(last)), "")
    return Words(
        mostly_the_end(last, _LONGEST), mostly_the_end(earlier, _LONGEST_EARLIER), loose_end_in(last)
    )


def closing_messages(agent: Agent) -> Iterator[tuple[str, Prompt]]:
    """Each message with which the agent stopped, and the prompt that came next."""
    said = ""
    for moment in agent.moments:
        if isinstance(moment, Request) and not moment.side:
            said = moment.text.strip()
        elif isinstance(moment, ToolCall):
            said = ""
        elif isinstance(moment, Prompt) and said:
            yield said, moment
            said = "" if moment.typed else said


def loose_end_in(message: str) -> LooseEnd | None:
    """A closing question, else the last passage that speaks of work to come, else an offer."""
    lines = [line for line in _CODE_BLOCK.sub("[…]", redact(message)).split("\n") if line.strip()]
    for index in reversed(range(len(lines))):
        is_item = _LIST_ITEM.match(lines[index])
        if lines[index].rstrip("*_ ").endswith("?"):
            question = next(each for each in _SENTENCE_START.split(lines[index]) if "?" in each)
            return LooseEnd("question", _passage(lines, index, question))
        if not is_item:
            break
    if remark := _last_passage(lines, _LEFT_OPEN):
        return LooseEnd("remark", remark)
    offer = _last_passage(lines[-2:], _OFFER)
    return LooseEnd("offer", offer) if offer else None


def _last_passage(lines: list[str], pattern: re.Pattern[str]) -> str:
    """An item of a list mostly describes finished work, so only the line that opens a list counts."""
    for index in reversed(range(len(lines))):
        if pattern.search(lines[index]) and not _LIST_ITEM.match(lines[index]):
            sentences = _SENTENCE_START.split(lines[index])
            return _passage(lines, index, next(filter(pattern.search, sentences), ""))
    return ""


def _passage(lines: list[str], index: int, sentence: str) -> str:
    """From the sentence on, with the lines that it introduces."""
    line = lines[index]
    introduces = line.startswith("#") or line.rstrip("*_ ").endswith((":", "?"))
    start = line.find(sentence) if len(line) > _LONGEST_LOOSE_END else 0
    return excerpt(" ".join([line[start:], *(lines[index + 1 :] if introduces else ())]), _LONGEST_LOOSE_END)


def _last_message(agent: Agent) -> str:
    for moment in reversed(agent.moments):
        if isinstance(moment, Request) and not moment.side and moment.text.strip():
            return moment.text.strip()
        if isinstance(moment, Prompt) and moment.typed:
            break
    return ""
