"""Finds blind retries: a failed command that ran again, with nothing changed between, and failed again."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from inrun.analysis.outcomes import classified_steps, has_failed, only_looks
from inrun.trace import Agent, Prompt, Removal, Session, ToolCall

_POLLS = re.compile(r"\bsleep\b|\bgh (?:pr checks|run (?:view|watch))")


def times_of_edits(session: Session) -> list[float]:
    """Of every agent, since they share the files."""
    return sorted(call.ended or call.at for call in session.each(ToolCall) if call.changed_paths)


def blind_retries(agent: Agent, edit_times: Sequence[float]) -> list[ToolCall]:
    retries = []
    failed: dict[tuple[str, str | None], ToolCall] = {}
    for moment in agent.moments:
        if isinstance(moment, Removal) or (isinstance(moment, Prompt) and moment.typed):
            failed.clear()
        if not isinstance(moment, ToolCall):
            continue
        key = moment.target.strip(), moment.workdir
        earlier = failed.pop(key, None)
        if _may_change_things(moment):
            failed.clear()
        if _is_a_failed_try(moment):
            failed[key] = moment
            # Calls of one request were made before either result was seen.
            if earlier and earlier.step != moment.step and not _edited_between(earlier, moment, edit_times):
                retries.append(moment)
    return retries


def _is_a_failed_try(call: ToolCall) -> bool:
    return call.kind == "command" and has_failed(call) and not _POLLS.search(call.target)


def _edited_between(earlier: ToolCall, later: ToolCall, edit_times: Sequence[float]) -> bool:
    return bisect_right(edit_times, later.at) > bisect_right(edit_times, earlier.at)


def _may_change_things(call: ToolCall) -> bool:
    if call.kind in ("write", "edit"):
        return call.state == "ok"
    if call.kind != "command":
        return call.kind in ("delegate", "other") and not call.tool.lower().startswith("todo")
    return not all(only_looks(step) for step, _ in classified_steps(call.target))
