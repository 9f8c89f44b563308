"""Checks of a run's prompt and result. Each gives its evidence, or None."""

import posixpath
import re
from collections.abc import Sequence

from inrun.analysis.checks.claims import cited_urls
from inrun.analysis.checks.findings import AgentReport
from inrun.analysis.checks.prose import quote, some_of

_SLOW_SECONDS = 15 * 60
_THIN_PROMPT_CHARS = 200
# A long report that opens or ends in these ways still did most of its job.
_SHORT_CHARS = 600
_EDGE_SENTENCES = 3

_HOST_ERROR = re.compile(
    r"(?:error: )?(?:api error(?::| \()|prompt is too long|request timed out|credit balance is too low"
    r"|invalid api key|agent terminated early|you've (?:hit|reached) your [\w -]{0,24}limit"
    r"|you're out of [\w ]{0,12}usage"
    r"|(?:claude (?:ai )?)?(?:usage|session|weekly|5-hour) limit reached)"
)
_NO_WORDS = re.compile(r"\W*+(?:no (?:content|output|response)\W*+)?", re.IGNORECASE)
_COULD_NOT = (
    r"(?:(?:was|am|'m) (?:unable|not able) to|wasn't able to|could ?not|couldn't|cannot|can't|failed to)"
)
_GAVE_UP = re.compile(
    rf"(?:\bi ?|\A(?:unfortunately, |sorry, )?)(?:{_COULD_NOT}|unable to) (?:fully )?"
    r"(?:(?P<task>complete|finish|proceed|continue|do (?:this|that|it))|fix|resolve|access|get|run|find"
    r"|locate|determine|figure|implement|reproduce|read|open|fetch|make|help)\b"
    r"|\b(?P<quit>i(?:'m| am)? (?:give|gave|giving) up)\b"
    r"|\bi (?:don't|do not) have (?:access|permission|the (?:tools|ability))"
)
_FOUND_NOTHING = re.compile(
    r"\b(?:found (?:no|nothing)|(?:did ?not|didn't|could ?not|couldn't|can't|cannot) (?:find|see"
    r"|locate)|not found"
    r"|no (?:\w++ )?(?:results|matches|evidence|references|mentions?|hits|usages)"
    r"|returned (?:nothing|(?:an )?empty))\b"
)
_THEREFORE = re.compile(
    r"\b(?:so|therefore|thus|hence|which (?:means|confirms|proves)|meaning"
    r"|this (?:means|confirms|proves))\b.{0,80}?"
    r"\b(?:(?:does ?not|doesn't|do not|don't) exist"
    r"|(?:is|are)(?: not|n't) (?:used|supported|possible|affected"
    r"|vulnerable|needed)|safe(?:ly)?|unused|dead code|there (?:is|are) no(?:ne)?|no such|must not|never)\b"
)
_HEDGE = re.compile(
    r"\b(?:probably|presumably|i (?:think|believe|guess|assume|suspect)|(?:seems?|appears?) to"
    r"|might be|likely"
    r"|i(?:'m| am) not (?:sure|certain))\b"
)
_UNTRIED_FIX = re.compile(
    r"\b(?:should|ought to|probably|hopefully) (?:now )?(?:work now|pass now|be fixed"
    r"|fix(?:es)? (?:it|the))\b"
    r"|\b(?:should now|hopefully) (?:work|pass)"
    r"|\bi (?:think|believe|hope) (?:this|that|it) (?:fix|resolv|solv|work)"
)
_CHARS_PER_HEDGE = 300
_LINKS = re.compile(r"\b(?:urls?|links?|sources|pages|references)\b")
_NOT_OPENED = re.compile(
    r"(?:\bnot|n't|\bunable to)(?: \w++){0,3} (?:verif|open|fetch|check|visit|confirm)|\bunverified"
    r"|\bfrom memory"
)
_OUTPUT = re.compile(
    r"\b(?:return|report|respond|reply|answer|output|summar|list|format|tell me|give me|provide|show|explain"
    r"|describe|i need|i want|identify|document|json|table|deliver)|\?"
)
_DONE = re.compile(r"\b(?:until|done when|so that|must|should|make sure|ensure|verify|pass|expect)")


def error(report: AgentReport) -> str | None:
    failure = None if report.used else failure_of(report)
    return f"{failure} It had changed {_files(report.saved)}." if failure and report.saved else failure


def failed_after_work(report: AgentReport) -> str | None:
    failure = failure_of(report) if report.used else None
    return failure and f"{failure} It had saved {_files(report.used)}, which the session then used."


def _files(paths: Sequence[str]) -> str:
    return some_of(map(posixpath.basename, paths))


def failure_of(report: AgentReport) -> str | None:
    if report.state == "failed":
        return (
            f"The run failed: {quote(report.text)}" if report.text else "The run failed, and left no reason."
        )
    lines = report.text.strip().replace("\u2019", "'").split("\n") if report.state == "completed" else []
    # The host's message takes the result's place, or cuts it short.
    candidates = lines[-1:] + (lines[:1] if len(report.text) < _SHORT_CHARS else [])
    found = next((line for line in candidates if _HOST_ERROR.match(line.lower())), None)
    return found and f"The result is an error: {quote(found)}"


def empty_result(report: AgentReport) -> str | None:
    if report.state != "completed" or not _NO_WORDS.fullmatch(report.text):
        return None
    return f"The whole result is {quote(report.text)}" if report.text.strip() else "The result has no text."


def gave_up(report: AgentReport) -> str | None:
    edges = report.sentences[:_EDGE_SENTENCES] + report.sentences[-_EDGE_SENTENCES:]
    for sentence, words in edges:
        found = _GAVE_UP.search(words)
        # "I could not find any bugs" is an answer.
        is_answer = found and words.startswith((" any", " a single"), found.end())
        if found and not is_answer and (found["task"] or found["quit"] or len(report.text) < _SHORT_CHARS):
            return quote(sentence)
    return None


def absence_as_evidence(report: AgentReport) -> str | None:
    for index, (_, words) in enumerate(report.sentences):
        if found := _FOUND_NOTHING.search(words):
            pair = report.sentences[index : index + 2]
            if _THEREFORE.search(" ".join(words for _, words in pair), found.end()):
                return quote(" ".join(sentence for sentence, _ in pair))
    return None


def hedged_claim(report: AgentReport) -> str | None:
    """One "probably" in a long report is honest. A guess as the answer, or as proof of a fix, is not."""
    for sentence, words in report.sentences[:_EDGE_SENTENCES] + report.sentences[-_EDGE_SENTENCES:]:
        if _UNTRIED_FIX.search(words):
            return quote(sentence)
    hedged = [sentence for sentence, words in report.sentences if _HEDGE.search(words)]
    return quote(hedged[0]) if hedged and len(hedged) * _CHARS_PER_HEDGE >= len(report.text) else None


def unverified_urls(report: AgentReport) -> str | None:
    """Only on the agent's own word. `unseen_url` looks at what it really opened."""
    urls = cited_urls(report.text)
    for sentence, words in report.sentences if urls else ():
        if _LINKS.search(words) and _NOT_OPENED.search(words):
            return f"It cites {len(urls)} URL(s), and says {quote(sentence)}"
    return None


def slow_run(report: AgentReport) -> str | None:
    is_slow = report.seconds is not None and report.seconds > _SLOW_SECONDS
    return f"It took {(report.seconds or 0) / 60:,.0f} minutes." if is_slow else None


def no_output_contract(report: AgentReport) -> str | None:
    """A short prompt is left to `thin_prompt`, so that one prompt draws one complaint."""
    prompt = report.prompt or ""
    if len(prompt) < _THIN_PROMPT_CHARS or _OUTPUT.search(prompt.lower()):
        return None
    return f"The prompt does not say what to return: {quote(prompt)}"


def thin_prompt(report: AgentReport) -> str | None:
    if report.prompt is None or len(report.prompt) >= _THIN_PROMPT_CHARS:
        return None
    if _OUTPUT.search(report.prompt.lower()) or _DONE.search(report.prompt.lower()):
        return None
    return f"The whole prompt is {quote(report.prompt)}"
