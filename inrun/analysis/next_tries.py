"""Tells whether a call is another try at what an earlier one failed to do."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from inrun.analysis.check_runs import is_commit
from inrun.analysis.outcomes import SELDOM_FAILS, classified_steps, only_looks, own_words
from inrun.analysis.shell import ShellCommand
from inrun.analysis.verdicts import cause_in
from inrun.trace import ToolCall

# In requests. A later call that is merely of the same sort is about something else.
NEXT_TRY_WITHIN = 4
_SAME_CHANGE_SECONDS = 900
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
_SHELLS = frozenset({"bash", "sh", "zsh"})
_FILTERS = frozenset({"grep", "rg", "head", "tail", "sed", "awk", "jq"})
_SITE = re.compile(r"\w++://(?:www\.)?([^/?#]*+)([^?#]*+)")
_ON_ANY_SITE = frozenset({"api", "docs", "en", "index.html", "latest", "main", "master", "README.md"})
_INSTALLS = frozenset({"add", "install", "i"})
_INSTALLED = re.compile(r"^ ?\+ (@?[\w./-]++)", re.MULTILINE)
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
    if call.kind == "fetch" and (url := _SITE.match(call.target)):
        return call.tool, url[1]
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


def is_same_elsewhere(failed: ToolCall, later: ToolCall) -> bool:
    """Whether it is the same change in another folder, or a page on the same thing at another site."""
    if failed.kind != later.kind or not 0 < later.step - failed.step <= NEXT_TRY_WITHIN:
        return False
    if failed.kind == "fetch":
        return not _ON_ANY_SITE.issuperset(set(_url_parts(failed)) & set(_url_parts(later)[-1:]))
    return (
        failed.kind in ("write", "edit")
        and posixpath.basename(failed.target) == posixpath.basename(later.target)
        and _texts(failed) == _texts(later) != set()
    )


def is_another_way(failed: ToolCall, command: ToolCall, written_by: Mapping[str, tuple[str, ...]]) -> bool:
    """Whether a command that went well did the work of a failed call, though it is of another sort."""
    steps = _steps(command)
    if failed.kind in ("write", "edit"):
        name = posixpath.basename(failed.target)
        # Git stages, moves and restores a file. It does not put the agent's text there.
        edits = any(own_words(step)[:1] != ("git",) for step in _changing_steps(command))
        return bool(name) and name in command.target and edits and is_same_change(failed, command)
    if failed.kind == "instructions":
        return any(failed.target in act for act in _acts(command))
    if not 0 < command.step - failed.step <= NEXT_TRY_WITHIN:
        return False
    if failed.kind == "read":
        has_source = written_by.get(failed.target) in _acts(command)
        return any(step.program in _FILTERS and (has_source or failed.target in step.words) for step in steps)
    if not (acts := _acts(failed)):
        return False
    if set(acts) <= set(_acts(command)):
        return True
    if failed.exit_code in _EXITS_OF_NO_PROGRAM and acts[:1] == _acts(command)[:1]:
        return True
    scripts = (step.words[-1] for step in steps if step.program in _SHELLS and "-c" in step.words)
    return any(set(acts[-1]) <= set(re.findall(r"[\w./:-]+", script)) for script in scripts)


def may_mend(call: ToolCall) -> bool:
    if call.kind != "command":
        return call.kind in ("write", "edit") and call.state == "ok"
    return any(_changing_steps(call))


def installs_what_failed(failed: ToolCall, command: ToolCall) -> bool:
    """An install that passes shows nothing, unless it lists a package that the failure named."""
    if not all(any(_INSTALLS.intersection(act[1:]) for act in _acts(call)) for call in (failed, command)):
        return False
    named = re.findall(r"@?[\w./-]++", cause_in(failed.result))
    return not set(named).isdisjoint(_INSTALLED.findall(command.result))


def _url_parts(call: ToolCall) -> list[str]:
    url = _SITE.match(call.target)
    return list(filter(None, url[2].split("/"))) if url else []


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
