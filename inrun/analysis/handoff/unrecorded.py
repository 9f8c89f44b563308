"""Runs of subagents whose actions were not kept. Each may have edited, checked, committed or pushed."""

import re

from msgspec import Struct

from inrun.redact import redact
from inrun.trace import Delegation, Session, ToolCall

_HASH = re.compile(r"(?<![\w/.-])(?:(?=[a-f]*\d)(?=\d*[a-f])|(?<=`))[0-9a-f]{7,40}(?![\w/-])")
_ASKED_TO_COMMIT = re.compile(
    r"\Acommit\b(?! (?:history|log|message))|\b(?:create|make) (?:\w+ ){0,2}commits?\b", re.IGNORECASE
)
_SAYS_COMMITTED = re.compile(
    r"(?:^[-*# ]{0,6}|\b(?:I|I've|and|successfully) )(?:committed|(?:created|made) (?:\w+ ){0,2}commits?)\b",
    re.IGNORECASE | re.MULTILINE,
)


class UnrecordedRun(Struct, frozen=True):
    """`commits` are the hashes in its report, if that tells of committing."""

    ended: float
    commits: list[str]


def unrecorded_runs(session: Session) -> list[UnrecordedRun]:
    """In the order in which they ended. One that failed to start did nothing."""
    kept = {agent.id for agent in session.agents if not agent.partial or agent.each(ToolCall)}
    runs = (
        UnrecordedRun(run.ended or run.at, _reported_commits(run))
        for run in session.delegations
        if run.agent not in kept and (run.agent or run.state != "failed")
    )
    return sorted(runs, key=lambda run: run.ended)


def _reported_commits(run: Delegation) -> list[str]:
    if not (_ASKED_TO_COMMIT.search(run.description) or _SAYS_COMMITTED.search(run.result)):
        return []
    return list(dict.fromkeys(found[:7] for found in _HASH.findall(redact(run.result))))
