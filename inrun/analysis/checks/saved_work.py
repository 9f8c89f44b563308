"""What a run that failed had already saved, and whether the session went on to use it."""

import posixpath
import re

from inrun.trace import Delegation, Session, ToolCall

_COMMIT = re.compile(r"\bgit (?:-C \S+ )?commit\b")
_DISCARDS = re.compile(r"(?<![\w-])(?:rm|git (?:checkout|restore)) ")


def saved_files(session: Session, run: Delegation) -> list[str]:
    """Progress notes leave calls out, but those that they hold were made."""
    agent = session.agent(run.agent)
    end = float("inf") if run.ended is None else run.ended
    calls = [call for call in agent.each(ToolCall) if run.at <= call.at <= end] if agent else []
    return list(dict.fromkeys(path for call in calls if call.state == "ok" for path in call.changed_paths))


def used_files(session: Session, run: Delegation) -> dict[str, ToolCall]:
    """The saved files that another agent then used, and did not replace or undo, each with its first use."""
    saved = saved_files(session, run)
    if not saved:
        return {}
    others = (call for agent in session.agents if agent.id != run.agent for call in agent.each(ToolCall))
    since = run.at if run.ended is None else run.ended
    later = sorted((c for c in others if c.at >= since and c.state == "ok"), key=lambda call: call.at)
    return {path: call for path in saved if (call := _first_use(path, later))}


def _first_use(path: str, later: list[ToolCall]) -> ToolCall | None:
    name = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w-])")
    used = None
    for call in later:
        if call.kind == "command" and _COMMIT.search(call.target):
            return used or call
        if call.kind == "command" and name.search(call.target):
            if _DISCARDS.search(call.target):
                return None
            used = used or call
        elif call.kind == "write" and call.target == path:
            return None
        elif call.kind in ("read", "edit") and path in (call.target, *call.changed_paths):
            used = used or call
    return used
