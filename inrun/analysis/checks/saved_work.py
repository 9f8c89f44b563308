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


def used_files(session: Session, run: Delegation) -> list[str]:
    """The saved files that another agent then read, built on or committed, and did not replace or undo."""
    saved = saved_files(session, run)
    if not saved:
        return []
    others = (call for agent in session.agents if agent.id != run.agent for call in agent.each(ToolCall))
    since = run.at if run.ended is None else run.ended
    later = sorted((c for c in others if c.at >= since and c.state == "ok"), key=lambda call: call.at)
    return [path for path in saved if _is_used(path, later)]


def _is_used(path: str, later: list[ToolCall]) -> bool:
    name = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w-])")
    used = False
    for call in later:
        if call.kind == "command" and _COMMIT.search(call.target):
            return True
        if call.kind == "command" and name.search(call.target):
            if _DISCARDS.search(call.target):
                return False
            used = True
        elif call.kind == "write" and call.target == path:
            return False
        elif call.kind in ("read", "edit"):
            used |= path in (call.target, *call.changed_paths)
    return used
