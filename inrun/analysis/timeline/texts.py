"""The whole texts of an event, where the event itself holds only excerpts."""

import json
from collections.abc import Iterator
from typing import Any

from inrun.analysis.timeline.excerpts import showable
from inrun.analysis.timeline.order import Placed, in_order
from inrun.limits import RESULT_CHARS
from inrun.trace import Delegation, Failure, Moment, Prompt, Request, Session, ToolCall

Texts = dict[str, dict[str, Any]]

_EXPORTED_CHARS = 50_000


def texts_of(session: Session, placed: Placed) -> Texts:
    """By name: `prompt`, `answer`, `input` or `output`."""
    run = (
        _runs(session).get((placed.agent, placed.moment.id)) if isinstance(placed.moment, ToolCall) else None
    )
    return _shown(run or placed.moment, RESULT_CHARS)


def texts_of_runs(session: Session) -> dict[str, Texts]:
    """Each subagent's prompt and answer, by the id of the event that started it, for an exported page."""
    runs = _runs(session)
    return {
        each.id: _shown(run, _EXPORTED_CHARS)
        for each in in_order(session)
        if isinstance(each.moment, ToolCall) and (run := runs.get((each.agent, each.moment.id)))
    }


def _runs(session: Session) -> dict[tuple[str, str], Delegation]:
    return {(run.parent, run.id): run for run in session.delegations}


def _shown(subject: Moment | Delegation, most_chars: int) -> Texts:
    shown = {}
    for name, text in _unredacted(subject).items():
        # Redacted whole, since half a secret has no known shape. What is too long for that is left out.
        redacted = showable(text) if len(text) <= RESULT_CHARS else ""
        is_cut = len(text) > RESULT_CHARS or len(redacted) > most_chars
        shown[name] = {"text": redacted[:most_chars], "chars": len(text), "cut": is_cut}
    return shown


def _unredacted(subject: Moment | Delegation) -> dict[str, str]:
    match subject:
        case Delegation():
            return {"prompt": subject.prompt, "answer": subject.result}
        case ToolCall():
            return {"input": "\n".join(_arguments(subject.input)), "output": subject.result}
        case Prompt():
            return {"prompt": subject.text}
        case Request():
            return {"answer": subject.text}
        case Failure():
            return {"output": subject.text}
    return {}


def _arguments(value: Any, name: str = "") -> Iterator[str]:
    """Each as `name: value`. Not as JSON, whose escapes are hard to read and can hide a secret."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _arguments(part, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for part in value:
            yield from _arguments(part, name)
    elif value is not None:
        text = value if isinstance(value, str) else json.dumps(value)
        gap = "\n" if "\n" in text.rstrip() else " "
        yield f"{name}:{gap}{text}" if name else text
