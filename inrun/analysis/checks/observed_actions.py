"""What an agent, and those that it delegated to, had really done by the time of a report."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from inrun.analysis.commands import Kind
from inrun.analysis.outcomes import classified_steps, is_test_run
from inrun.analysis.shell import ShellCommand
from inrun.analysis.verdicts import verdict_in
from inrun.limits import DELEGATION_DEPTH
from inrun.trace import Agent, Delegation, Prompt, Session, ToolCall

# These run no tests, and change only the files that they name.
_PLAIN = re.compile(
    r"cd|pwd|ls|cat|head|tail|wc|grep|rg|echo|printf|true|false|test|\[|sleep|sort|uniq|cut|tr|diff|stat|file"
    r"|tree|which|date|jq|mkdir|export|set|find|sed|awk|rm|mv|cp|touch|tee|chmod|curl|wget|gh"
)
_WRITERS = frozenset({"rm", "mv", "cp", "touch", "tee", "chmod", "curl", "wget"})
_GIT_READERS = frozenset(
    {"status", "diff", "log", "show", "branch", "blame", "grep", "ls-files", "rev-parse", "add"}
)
_NEVER_TEST = frozenset({"git", "ruff", "biome"})
# Tasks of these names often include the tests.
_ALL_CHECKS = frozenset({"check", "verify", "ci", "precommit"})
_ACTING_FLAGS = frozenset({"-exec", "-execdir", "-delete"})


@dataclass
class ObservedActions:
    """`unseen` are nested runs that have no transcript or lie too deep: they may have done anything."""

    project: str
    calls: list[ToolCall] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    unseen: list[Delegation] = field(default_factory=list)

    @property
    def commands(self) -> list[ToolCall]:
        return [call for call in self.calls if call.kind == "command" and call.state != "stopped"]

    def last_test_run(self) -> ToolCall | None:
        return next((call for call in reversed(self.commands) if is_test_run(call.target)), None)

    def after(self, call: ToolCall | None) -> "ObservedActions":
        if call is None:
            return self
        index = next(index for index, each in enumerate(self.calls) if each is call)
        unseen = [run for run in self.unseen if run.ended is None or run.ended > call.at]
        return ObservedActions(self.project, self.calls[index + 1 :], self.told, unseen)

    def may_have_tested(self) -> bool:
        """By a way that inrun does not know as a test run: a script, a git hook, CI, another tool."""
        return bool(self.unseen) or any(map(_may_test, self.calls))

    def may_have_changed(self, file: str) -> bool:
        """An empty `file` stands for any."""
        name = posixpath.basename(file)
        return bool(self.unseen) or any(_may_change(call, name) for call in self.calls)

    def texts(self) -> Iterator[str]:
        """All that the agent was told, or that went into or came out of a tool."""
        yield from self.told
        for call in self.calls:
            yield from (call.target, str(call.input), call.result)


def observed_actions_of(
    session: Session, agent_id: str | None, until: float | None
) -> ObservedActions | None:
    """None without the agent's whole transcript. A resumed agent remembers, so its earlier runs count."""
    agent = session.agent(agent_id)
    if agent is None or agent.partial:
        return None
    end = float("inf") if until is None else until
    actions, met = ObservedActions(session.project), {agent.id}
    whole: dict[str | None, Agent] = {each.id: each for each in session.agents if not each.partial}
    runs_by = defaultdict(list)
    for run in session.delegations:
        runs_by[run.parent].append(run)

    def gather(agent: Agent, depth: int) -> None:
        actions.calls += [call for call in agent.each(ToolCall) if call.at <= end]
        actions.told += [prompt.text for prompt in agent.each(Prompt) if prompt.at <= end]
        for run in runs_by[agent.id]:
            if run.at > end or run.agent in met:
                continue
            if (child := whole.get(run.agent)) and depth < DELEGATION_DEPTH:
                met.add(child.id)
                gather(child, depth + 1)
            else:
                actions.unseen.append(run)

    gather(agent, 0)
    actions.calls.sort(key=lambda call: call.at)
    return actions


def _is_plain(step: ShellCommand) -> bool:
    if step.program == "git":
        return not _GIT_READERS.isdisjoint(step.words[1:4])
    return not step.program or (bool(_PLAIN.fullmatch(step.program)) and _ACTING_FLAGS.isdisjoint(step.words))


def _may_test(call: ToolCall) -> bool:
    if call.kind == "other":
        return "test" in call.tool.lower() or verdict_in(call.result) != "unknown"
    if call.kind != "command":
        return False
    steps = classified_steps(call.target)
    return any(_step_may_test(step, kind) for step, kind in steps) or verdict_in(call.result) != "unknown"


def _step_may_test(step: ShellCommand, kind: Kind | None) -> bool:
    if step.program == "gh":
        return not {"checks", "run"}.isdisjoint(step.words)
    if _is_plain(step) or step.program in _NEVER_TEST:
        return False
    words = " ".join(step.words).lower()
    is_script = step.program in ("make", "just") or ".sh" in words or words.startswith("./")
    return is_script or (kind is None and "test" in words) or not _ALL_CHECKS.isdisjoint(step.words)


def _may_change(call: ToolCall, name: str) -> bool:
    if call.kind == "command":
        return any(_step_may_change(step, name) for step, kind in classified_steps(call.target) if not kind)
    if call.kind == "other":
        return bool(name) and name in str(call.input)
    return any(path.endswith(name) for path in call.changed_paths)


def _step_may_change(step: ShellCommand, name: str) -> bool:
    if not _is_plain(step):
        return step.program != "git" or {"commit", "push", "fetch"}.isdisjoint(step.words)
    in_place = step.program in ("sed", "awk") and any(
        word.startswith(("-i", "--in-place")) for word in step.words
    )
    operands = step.words[1:] if in_place or step.program in _WRITERS else ()
    written = [path for path in (*operands, *step.outputs) if path != "/dev/null"]
    whole_folder = step.program in ("rm", "mv", "cp") and not all("." in path[1:] for path in operands)
    return whole_folder or any(name in path or "*" in path or "$" in path for path in written)
