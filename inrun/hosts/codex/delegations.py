"""Pairs each task given to a subagent with its end. All run in the background, and answer with a receipt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from inrun.hosts.codex.calls import title_of_task
from inrun.hosts.codex.records import object_in
from inrun.hosts.fields import field, string
from inrun.trace import Agent, Delegation, Prompt, ToolCall
from inrun.trace.session import RunState

_MORE_WORK = ("send_input", "followup_task")
_NOTIFICATION = "<subagent_notification>"
_FINAL_ANSWER = "Message Type: FINAL_ANSWER\n"


class Ending(NamedTuple):
    at: float
    state: RunState
    text: str


def delegations_of(
    parent: Agent, agent_of: Mapping[str, str], own_endings: Mapping[str, Sequence[Ending]]
) -> list[Delegation]:
    """`agent_of` takes a call's id or an agent's path. `own_endings` are from the subagents' own files."""
    reported: dict[str, list[Ending]] = {}
    moments = parent.about_subagents()
    for name, ending in _reports(moments):
        reported.setdefault(agent_of.get(name, name), []).append(ending)
    runs: list[Delegation] = []
    latest: dict[str | None, Delegation] = {}
    for call in (moment for moment in moments if isinstance(moment, ToolCall)):
        agent, prompt = agent_of.get(call.id), string(call.input, "message")
        if call.tool in _MORE_WORK and call.state == "ok":
            agent = agent or string(call.input, "target") or string(call.input, "id")
            if not (earlier := latest.get(agent)):
                continue
            if earlier.ended is None or earlier.ended > call.at:
                # More to do for one that is still at work, which answers once.
                earlier.prompt += f"\n\n{prompt}"
                continue
            description = title_of_task(call.input) if call.tool == "send_input" else earlier.description
            kind = earlier.type
        elif call.kind == "delegate":
            description, kind = call.target, string(call.input, "agent_type") or "default"
        else:
            continue
        run = Delegation(
            id=call.id,
            parent=parent.id,
            agent=agent,
            description=description,
            type=kind,
            prompt=prompt,
            at=call.at,
        )
        if agent:
            run.background = True
            endings = [*own_endings.get(agent, ()), *reported.get(agent, ())]
            if first := next((each for each in endings if each.at >= call.at), None):
                run.ended, run.state, run.result = first
        elif call.state == "stopped":
            run.state, run.ended = "stopped", call.ended
        runs.append(run)
        latest[agent] = run
    return runs


def _reports(moments: Sequence[Prompt | ToolCall]) -> Iterator[tuple[str, Ending]]:
    """What the parent was told, by the subagent's id or path."""
    for moment in moments:
        if isinstance(moment, Prompt) and moment.text.startswith(_NOTIFICATION):
            told = object_in(moment.text.removeprefix(_NOTIFICATION).rpartition("</")[0].strip())
            name = string(told, "agent_path") or string(told, "agent_id")
            yield from _ending(name, field(told, "status"), moment.at)
        elif isinstance(moment, Prompt) and moment.text.startswith(_FINAL_ANSWER):
            header, _, answer = moment.text.partition("\nPayload:\n")
            yield header.partition("\nSender: ")[2], Ending(moment.at, "completed", answer)
        elif isinstance(moment, ToolCall) and moment.tool in ("wait_agent", "close_agent") and moment.ended:
            told = object_in(moment.result)
            statuses = field(told, "status")
            for name, status in statuses.items() if isinstance(statuses, dict) else ():
                yield from _ending(name, status, moment.ended)
            if before := field(told, "previous_status"):
                status = before if isinstance(before, dict) else "shutdown"
                yield from _ending(string(moment.input, "target"), status, moment.ended)


def _ending(name: str, status: Any, at: float) -> Iterator[tuple[str, Ending]]:
    if status in ("shutdown", "interrupted"):
        yield name, Ending(at, "stopped", "")
    elif isinstance(status, dict) and "completed" in status:
        yield name, Ending(at, "completed", string(status, "completed"))
    elif isinstance(status, dict) and "errored" in status:
        yield name, Ending(at, "failed", string(status, "errored"))
