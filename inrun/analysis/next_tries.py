"""Tells whether a call is another try at what an earlier one failed to do."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from inrun.analysis.check_runs import is_commit
from inrun.analysis.outcomes import SELDOM_FAILS, classified_steps, only_looks, own_words
from inrun.analysis.shell import ShellCommand
from inrun.trace import ToolCall

# In requests. A later call that is merely of the same sort is about something else.
NEXT_TRY_WITHIN = 4
_SAME_CHANGE_SECONDS = 900
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
_SHELLS = frozenset({"bash", "sh", "zsh"})
_FILTERS = frozenset({"grep", "rg", "head", "tail", "sed", "awk", "jq"})
_EXITS_OF_NO_PROGRAM = (126, 127)


def same_call(agent: str, call: ToolCall) -> tuple[str, ...]:
    """Shared by calls that set out to do the very same, however much later."""
    if call.kind in ("write", "edit"):
        return "change", call.target
    if is_commit(call):
        return ("commit",)
    return agent, call.tool, call.workdir or "", call.target or str(call.input)


def sort_of(call: ToolCall) -> tuple[str, ...]:
    """Shared by a call and another way of trying it."""
    if call.kind in ("read", "search"):
        return ("look",)
    if call.kind in ("write", "edit", "delegate"):
        return call.kind, call.target
    if call.kind != "command":
        return (call.tool,)
    return (_acts(call) or [("look",)])[-1]


def is_same_change(failed: ToolCall, later: ToolCall) -> bool:
    """Of two changes to one file. Much later, only the same text shows that they belong together."""
    return later.at - failed.at <= _SAME_CHANGE_SECONDS or not _texts(failed).isdisjoint(_texts(later))


def files_written(call: ToolCall) -> dict[str, tuple[str, ...]]:
    """The files that a command sent its output to, each with the command's sort."""
    steps = _steps(call)
    paths = [path for step in steps for path in (step.words[1:] if step.program == "tee" else step.outputs)]
    return dict.fromkeys(paths, acts[0]) if paths and (acts := _acts(call)) else {}


def is_another_way(failed: ToolCall, command: ToolCall, written_by: Mapping[str, tuple[str, ...]]) -> bool:
    """Whether a command that went well did the work of a failed call, though it is of another sort."""
    steps = _steps(command)
    if failed.kind in ("write", "edit"):
        name = posixpath.basename(failed.target)
        # Git stages, moves and restores a file. It does not put the agent's text there.
        edits = any(own_words(step)[:1] != ("git",) for step in _changing_steps(command))
        return bool(name) and name in command.target and edits and is_same_change(failed, command)
    if not 0 < command.step - failed.step <= NEXT_TRY_WITHIN:
        return False
    if failed.kind == "read":
        has_source = written_by.get(failed.target) in _acts(command)
        return any(step.program in _FILTERS and (has_source or failed.target in step.words) for step in steps)
    if not (acts := _acts(failed)):
        return False
    if failed.exit_code in _EXITS_OF_NO_PROGRAM and acts[:1] == _acts(command)[:1]:
        return True
    scripts = (step.words[-1] for step in steps if step.program in _SHELLS and "-c" in step.words)
    return any(set(acts[-1]) <= set(re.findall(r"[\w./:-]+", script)) for script in scripts)


def may_mend(call: ToolCall) -> bool:
    if call.kind != "command":
        return call.kind in ("write", "edit") and call.state == "ok"
    return any(_changing_steps(call))


def _changing_steps(command: ToolCall) -> Iterator[ShellCommand]:
    for step, kind in classified_steps(command.target):
        if (
            not kind
            and not only_looks(step)
            and own_words(step)[:2] not in (("git", "add"), ("git", "commit"))
        ):
            yield step


def _steps(call: ToolCall) -> list[ShellCommand]:
    return [step for step, _ in classified_steps(call.target)] if call.kind == "command" else []


def _acts(call: ToolCall) -> list[tuple[str, ...]]:
    """The program and subcommand of each step that does more than look."""
    acts = (
        own_words(step) for step in _steps(call) if not only_looks(step) and step.program not in SELDOM_FAILS
    )
    return [(*words[:1], *islice(filter(_SUBCOMMAND.fullmatch, words[1:4]), 1)) for words in acts]


def _texts(call: ToolCall) -> set[str]:
    values = call.input.values() if isinstance(call.input, dict) else ()
    return {value for value in values if isinstance(value, str) and not call.target.endswith(value)}
