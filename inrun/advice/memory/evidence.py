"""What one run shows about a project. Only names that are fit for a memory file get through. Pure."""

import posixpath
import re
from collections import Counter
from typing import Literal, NamedTuple

from msgspec import Struct

from inrun.advice.viewers import viewers_in
from inrun.analysis.check_runs import CheckRun, check_runs
from inrun.analysis.score import MetricName, Score
from inrun.analysis.working_set import project_check, project_file
from inrun.billing import Cost
from inrun.redact import REDACTED, redact
from inrun.trace import Session, ToolCall

_TARGETED: tuple[MetricName, ...] = ("redundant_rereads", "read_amplification", "large_injections")
# These are meant to be read whole.
_INSTRUCTIONS = frozenset({"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "CONTEXT.md", "SKILL.md"})
# Nothing that could end a code span or a comment, or quote a sentence.
_PLAIN = re.compile(r"[^`<>\"'\\$]+")
_FILE_NAME = re.compile(r"\.\w+$")


class Topic(NamedTuple):
    """A file, relative to the project, or a command whose output was large."""

    kind: Literal["file", "output"]
    name: str


class CheckHistory(Struct, frozen=True):
    """`passed` is of its last run that had a clear outcome."""

    kind: str
    is_whole: bool
    passed: bool
    runs: int


class Evidence(Struct, frozen=True):
    """`waste` is in tokens, which no change of price or model moves, and `costs` is what it was billed.

    `uses` counts the reads or runs of each topic.
    """

    waste: Counter[Topic]
    uses: Counter[Topic]
    checks: dict[str, CheckHistory]
    costs: dict[Topic, Cost] = {}
    bill: Cost = Cost()


def evidence_of(project: str, session: Session, score: Score) -> Evidence:
    evidence = Evidence(Counter(), Counter(), {}, {}, score.total)
    topics: dict[str, Topic] = {}
    for call in sorted(session.calls(copied=False), key=lambda call: call.at):
        runs = check_runs(call)
        if topic := _topic(project, call, runs):
            evidence.uses[topic] += 1
            topics[redact(call.target)] = topic
        for run in runs:
            if run.outcome != "unknown" and (command := _repeatable(project, run)):
                count = earlier.runs + 1 if (earlier := evidence.checks.get(command)) else 1
                evidence.checks[command] = CheckHistory(
                    run.kind, run.is_whole, run.outcome == "passed", count
                )
    metrics = score.metrics
    for offender in (each for name in _TARGETED if name in metrics for each in metrics[name].offenders):
        if topic := topics.get(offender.name):
            evidence.waste[topic] += offender.tokens
            evidence.costs[topic] = evidence.costs.get(topic, Cost()) + offender.win_back
    return evidence


def _topic(project: str, call: ToolCall, runs: list[CheckRun]) -> Topic | None:
    if call.kind == "read" and call.state == "ok":
        path = _plain(project_file(project, call.target))
        return Topic("file", path) if path and posixpath.basename(path) not in _INSTRUCTIONS else None
    if call.kind != "command":
        return None
    names = [_repeatable(project, run) for run in runs] or viewers_in(call.target)
    # Of several, there is no telling which one printed so much.
    return Topic("output", names[0]) if len(set(names)) == 1 and names[0] else None


def _repeatable(project: str, run: CheckRun) -> str | None:
    """One that names a test or a file belongs to one task."""
    if run.is_filtered or any(map(_FILE_NAME.search, run.paths)) or "node_modules" in run.folder:
        return None
    return _plain(project_check(project, run.command, run.folder))


def _plain(name: str | None) -> str | None:
    return name if name and REDACTED not in name and _PLAIN.fullmatch(name) else None
