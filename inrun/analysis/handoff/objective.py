"""Finds what the user wanted, behind slash commands, pasted plans and summaries of earlier sessions."""

import re
from typing import Literal

from msgspec import Struct

from inrun.analysis.handoff.excerpts import both_ends, excerpt, mostly_the_end
from inrun.analysis.handoff.words import closing_messages, loose_end_in
from inrun.redact import redact
from inrun.trace import Agent, Prompt, Removal, Request, Session, ToolCall

_LONGEST = 520
_LONGEST_LATER = 170
_LONGEST_LATEST = 340
_LONGEST_ANSWERED = 280
_LONGEST_REPLY = 100
_MOST_LATER = 4
_MOST_ANSWERED = 2
_MOST_OPENING = 2

_PLAN = "Implement the following plan:"
_CONTINUED = "This session is being continued from"
_INTENT = re.compile(r"Primary Request and Intent\W*(.*?)(?:\n\W*2\. \W*Key Tech|\Z)", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/[\w:.-]+(?:\s|\Z)")
_SKILL_FOLDER = re.compile(r"\ABase directory for this skill:.*")
_HEADING = re.compile(r"^#+ .*$", re.MULTILINE)
_SMALL_TALK = re.compile(
    r"(?>(?:(?:hi|hey|hello|ok|okay|yes|yep|yeah|y|sure|please|thanks|thank you|continue|resume|proceed"
    r"|go on|go ahead|do it|warmup|\d)\b|\W++)*)",
    re.IGNORECASE,
)
_ONCE_MORE = re.compile(
    r"(?:please )?(?:(?:do )?(?:an? )?(?:2nd|second|3rd|third|another|one more) (?:pass|try|round|time)"
    r"|(?:try )?again|retry|keep going)(?:,? please)?\W*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w./:-])\d{1,2}(?![\w/:%-]|\.\d)")
_NUMBERED = re.compile(r"^[#*| ]{0,8}(?:Option )?(\d{1,2})(?:[.):]| \|)[* ].*", re.MULTILINE)
_REFERS_BACK = re.compile(
    r"\A(?:y|yes|yep|yeah|sure|no|nope|agreed|sounds good|go ahead|ok(?:ay)?\W*\Z)\b|\b(?:option \w|both"
    r"|all (?:two|three|four|five|of th\w+)|the (?:former|latter)"
    r"|the (?:first|second|third|last)(?: (?:one|two|three|option)|\W*\Z)"
    r"|(?:do|fix|apply|try|implement) (?:it|that|this|them|those|these|all))\b",
    re.IGNORECASE,
)


class Objective(Struct, frozen=True):
    """`later` are the last few of the user's `later_count` further requests.

    `answers`, and each of `later_answers`, is what the agent had said, if the request says little without it.
    Where the record begins with such a request, `taken_as` is the agent's first reply.
    `detail` is an early request that spells out a brief first one, and is too old to be among `later`.
    """

    text: str
    source: Literal["prompt", "command", "plan", "summary", "subagent", "none"]
    later: tuple[str, ...] = ()
    later_count: int = 0
    answers: str = ""
    later_answers: tuple[str, ...] = ()
    taken_as: str = ""
    detail: str = ""


def objective_of(session: Session) -> Objective:
    main = session.agents[0] if session.agents else Agent(id="")
    prompts = _standing_prompts(main)
    typed = [i for i, prompt in enumerate(prompts) if prompt.typed]
    said_before = {id(prompt): said for said, prompt in closing_messages(main)}
    answered = {i: _answered(prompts[i].text, said_before.get(id(prompts[i]), "")) for i in typed}
    # A bare "yes" or "2" counts when it set the first task or the last.
    real = [i for i in typed if not _SMALL_TALK.fullmatch(prompts[i].text)]
    replies = [i for i in typed if answered[i]]
    ends = [i for i in replies[-1:] if not real or i > real[-1]] + ([] if real else replies[:1])
    asks = sorted({*real, *ends}) or typed[:1]
    answers = taken_as = ""
    before_any_ask = prompts[: asks[0]] if asks else prompts
    if summary := next((p.text for p in before_any_ask if p.text.startswith(_CONTINUED)), None):
        intent = _INTENT.search(summary)
        first = Objective(excerpt(intent[1] if intent else summary.partition("\n")[2], _LONGEST), "summary")
    elif asks:
        index = asks.pop(0)
        first, answers = _asked(prompts, index, _LONGEST), answered[index]
        if index == typed[0] and not answers and _is_a_reply(prompts[index].text):
            said = (each.text for each in main.each(Request) if each.text.strip() and not each.side)
            taken_as = excerpt(next(said, ""), _LONGEST_ANSWERED)
    elif brief := next(session.each(Prompt), None) if not prompts else None:
        first = Objective(excerpt(brief.text, _LONGEST), "subagent")
    else:
        first = Objective("", "none")
    asks = [i for i in asks if answered[i] or not _SMALL_TALK.fullmatch(prompts[i].text)]
    shown = [i for i in asks if i == asks[-1] or not _ONCE_MORE.fullmatch(prompts[i].text)][-_MOST_LATER:]
    fullest = max(asks[:_MOST_OPENING], key=lambda i: len(prompts[i].text), default=None)
    detail = ""
    if fullest is not None and fullest not in shown and _spells_out(prompts[fullest].text, first.text):
        detail = _asked(prompts, fullest, _LONGEST).text
    later = tuple(
        _asked(prompts, i, _LONGEST_LATEST if i == shown[-1] else _LONGEST_LATER).text for i in shown
    )
    explained = [i for i in shown if answered[i]][-_MOST_ANSWERED:]
    later_answers = tuple(answered[i] if i in explained else "" for i in shown)
    return Objective(first.text, first.source, later, len(asks), answers, later_answers, taken_as, detail)


def _spells_out(request: str, first: str) -> bool:
    return len(first) < _LONGEST_LATER < len(request)


def _is_a_reply(request: str) -> bool:
    if len(request) > _LONGEST_REPLY:
        return len(request) <= _LONGEST_LATEST and bool(_REFERS_BACK.match(request) or _NUMBER.match(request))
    return bool(_REFERS_BACK.search(request) or _NUMBER.search(request))


def _answered(request: str, said: str) -> str:
    """The items of the agent's message that the request picks by number, else the message's end."""
    if not said or not _is_a_reply(request):
        return ""
    said, numbers = redact(said), set(_NUMBER.findall(request))
    items = [found for found in _NUMBERED.finditer(said) if found[1] in numbers]
    # With two lists in the message, it is not known which one is meant.
    if items and sorted(found[1] for found in items) == sorted(numbers):
        return " … ".join(excerpt(found[0], _LONGEST_ANSWERED // len(items)) for found in items)
    if not items and not _REFERS_BACK.search(request) and not loose_end_in(said):
        return ""
    return mostly_the_end(said, _LONGEST_ANSWERED)


def _standing_prompts(agent: Agent) -> list[Prompt]:
    """Those that the user has not taken back, with a rewind or by sending another in their place."""
    prompts: list[Prompt] = []
    turn_start = 0
    turn_of_call = {}
    for moment in agent.moments:
        if isinstance(moment, Prompt):
            turn_start = len(prompts) if moment.typed else turn_start
            prompts.append(moment)
        elif isinstance(moment, ToolCall):
            turn_of_call[moment.id] = turn_start
        elif isinstance(moment, Removal) and moment.cause == "rewind" and moment.calls:
            del prompts[turn_of_call.get(moment.calls[0], len(prompts)) :]
    return [prompt for prompt in prompts if not prompt.withdrawn]


def _asked(prompts: list[Prompt], index: int, longest: int) -> Objective:
    text = prompts[index].text.strip()
    if text.startswith(_PLAN):
        return Objective(excerpt(_gist(text.removeprefix(_PLAN)), longest), "plan")
    if _SLASH_COMMAND.match(text):
        expansion = next((p.text for p in prompts[index + 1 : index + 2] if not p.typed), "")
        is_template = len(text) < longest / 2 and expansion and not expansion.startswith(("<", _CONTINUED))
        meaning = excerpt(_gist(_SKILL_FOLDER.sub("", expansion), paragraphs=1), 160) if is_template else ""
        return Objective(excerpt(f"{text} ({meaning})" if meaning else text, longest), "command")
    if text.startswith("# ") and len(text) > longest:
        # A pasted document, or a command that the host expanded, with its arguments at the end.
        text = _gist(text, paragraphs=1) + " …\n\n" + text.rpartition("\n\n")[2]
    return Objective(both_ends(text, longest), "prompt")


def _gist(document: str, paragraphs: int | None = None) -> str:
    """The title and the first section of a Markdown document."""
    document = document.strip()
    title = document.partition("\n")[0].lstrip("# ") if document.startswith("#") else ""
    section = next(filter(str.strip, _HEADING.split(document)), "")
    body = [each.strip() for each in section.split("\n\n") if each.strip()]
    return ". ".join(filter(None, [title.rstrip("."), " ".join(body[:paragraphs])]))
