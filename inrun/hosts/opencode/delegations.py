"""Pairs each of OpenCode's tasks with its real result.

A task in the background answers its call with a receipt. Its result comes later, as a synthetic prompt.
"""

import re
from collections.abc import Mapping

from inrun.hosts.fields import string
from inrun.trace import Agent, Delegation, Prompt, ToolCall
from inrun.trace.session import RunState

_OF_A_CALL: dict[str, RunState] = {"ok": "completed", "failed": "failed", "stopped": "stopped"}
_OF_A_REPORT: dict[str, RunState] = {"error": "failed", "cancelled": "stopped"}
_HEAD = re.compile(r'<(?:task id|(?P<v2>subagent) sessionID)="(?P<agent>[^"]*+)" state="(?P<state>\w++)"')
_RECEIPT_V2 = "The subagent is working in the background"
_SAID_NOTHING_V2 = "Subagent completed without a text response."
_OPENING = re.compile(r"<task_(result|error)>")


def delegations_of(parent: Agent, agent_of_call: Mapping[str, str]) -> list[Delegation]:
    runs = []
    in_background: dict[str | None, Delegation] = {}
    for moment in parent.about_subagents():
        if isinstance(moment, ToolCall) and moment.kind == "delegate":
            run = _run(moment, parent.id, agent_of_call.get(moment.id) or None)
            adds_work = "<summary>Background task updated<" in moment.result or _is_v2_receipt(moment)
            if run.agent in in_background and adds_work:
                # More to do for a task that is still at work, which answers once.
                in_background[run.agent].prompt += f"\n\n{run.prompt}"
                continue
            runs.append(run)
            if run.background:
                in_background[run.agent] = run
        elif isinstance(moment, Prompt) and not moment.typed:
            head = _HEAD.match(moment.text)
            if head and (ended := in_background.pop(head["agent"], None)):
                _end(ended, "completed", moment.text, moment.at)
    return runs


def _run(call: ToolCall, parent: str, agent: str | None) -> Delegation:
    head = _HEAD.match(call.result)
    run = Delegation(
        id=call.id,
        parent=parent,
        agent=agent or (head["agent"] if head else None),
        description=call.target,
        type=string(call.input, "subagent_type") or string(call.input, "agent"),
        prompt=string(call.input, "prompt"),
        at=call.at,
        background=_is_v2_receipt(call) or (head is not None and head["state"] == "running"),
    )
    if not run.background and call.state != "running":
        _end(run, _OF_A_CALL[call.state], call.result, call.ended)
    return run


def _is_v2_receipt(call: ToolCall) -> bool:
    return call.result.startswith(_RECEIPT_V2)


def _end(run: Delegation, state: RunState, text: str, at: float | None) -> None:
    run.state, run.ended, run.result = state, at, text.partition("<task_metadata>")[0].strip()
    if (head := _HEAD.match(text)) and head["v2"]:
        run.result = text.partition(">\n")[2].rsplit("</subagent>", 1)[0].strip()
        run.result = "" if run.result == _SAID_NOTHING_V2 else run.result
        run.state = _OF_A_REPORT.get(head["state"], state)
    elif opening := _OPENING.search(text):
        run.result = text[opening.end() :].rsplit(f"</task_{opening[1]}>", 1)[0].strip()
        run.state = "failed" if opening[1] == "error" else state
