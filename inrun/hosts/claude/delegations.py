"""Pairs each of Claude Code's delegations with its real result.

An agent in the background answers its call with a receipt. Its result comes later, as a notification.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, json

from inrun.hosts.claude.notices import NOTIFICATION, Notice, ending, notifications_in, polled, unframed
from inrun.hosts.claude.records import text_of
from inrun.hosts.claude.timeline import Timeline
from inrun.hosts.decoding import decode_json
from inrun.hosts.fields import field, string
from inrun.limits import read_within
from inrun.trace import MAIN, Delegation, Prompt, ToolCall
from inrun.trace.session import RunState

_OF_A_CALL: dict[str, RunState] = {"ok": "completed", "failed": "failed", "stopped": "stopped"}
_RECEIPT = "Async agent launched"
_ANY = json.Decoder()


def delegations_of(timelines: Sequence[Timeline], agent_of_call: Mapping[str, str]) -> list[Delegation]:
    calls = [
        (call, each)
        for each in timelines
        for call in each.agent.about_subagents()
        if isinstance(call, ToolCall)
    ]
    runs = [
        _run(call, timeline.agent.id, timeline.details.get(call.id), agent_of_call.get(call.id))
        for call, timeline in calls
        if call.kind == "delegate"
    ]
    _pair_by_prompt(runs, timelines)
    for call, timeline in calls:
        if call.tool == "SendMessage":
            runs += _resumed(call, timeline.agent.id, timeline.details.get(call.id), runs)
    runs.sort(key=lambda run: run.at)
    notices = [*_notifications(timelines), *(notice for call, _ in calls for notice in _asked_for(call))]
    for notice in sorted(notices, key=lambda notice: notice.at):
        _settle(runs, notice)
    for run in runs:
        # The time at which a loss was noticed is not that of the run's end.
        run.ended = None if run.state == "lost" else run.ended
    return runs


def _run(call: ToolCall, parent: str, details: Any, agent: str | None) -> Delegation:
    words, named = unframed(call.result)
    run = Delegation(
        id=call.id,
        parent=parent,
        agent=string(details, "agentId") or agent or named or string(call.input, "resume") or None,
        description=call.target,
        type=string(call.input, "subagent_type") or "general-purpose",
        prompt=string(call.input, "prompt"),
        at=call.at,
        background=string(details, "status") == "async_launched" or call.result.startswith(_RECEIPT),
    )
    if not run.background and call.state != "running":
        content = field(details, "content")
        run.state, run.result = ending(_OF_A_CALL[call.state], words if content is None else text_of(content))
        run.ended = call.ended
    return run


def _resumed(call: ToolCall, parent: str, details: Any, runs: Sequence[Delegation]) -> list[Delegation]:
    """A message to an agent that has ended starts another run of it, in the background."""
    with suppress(DecodeError):
        details = details or decode_json(_ANY, call.result.encode())
    agent = string(details, "resumedAgentId")
    if not agent:
        return []
    first = next((run for run in runs if run.agent == agent), None)
    run = Delegation(
        id=call.id,
        parent=parent,
        agent=agent,
        description=string(call.input, "summary") or (first.description if first else ""),
        type=first.type if first else "general-purpose",
        prompt=string(call.input, "message"),
        at=call.at,
        background=True,
    )
    return [run]


def _notifications(timelines: Sequence[Timeline]) -> Iterator[Notice]:
    for timeline in timelines:
        for prompt in (*timeline.queued, *timeline.agent.each(Prompt)):
            if not prompt.typed and NOTIFICATION in prompt.text:
                yield from notifications_in(prompt.text, prompt.at)


def _asked_for(call: ToolCall) -> Iterator[Notice]:
    at = call.ended or call.at
    if call.tool == "TaskOutput":
        yield from polled(call.result, at)
    elif call.tool == "TaskStop" and call.state == "ok":
        yield Notice(at, string(call.input, "task_id"), "", "stopped", "")


def _settle(runs: Sequence[Delegation], notice: Notice) -> None:
    """A background command notifies in the same form, and matches no run."""
    of_the_agent = [run for run in runs if run.agent == notice.agent and run.at <= notice.at]
    by_call = [run for run in runs if run.id == notice.call and run.agent in (notice.agent, None)]
    # A queued notification is repeated at its delivery, by when the agent may have been resumed.
    if any((run.state, run.result) == (notice.state, notice.result) for run in by_call or of_the_agent):
        return
    for run in by_call or of_the_agent[-1:]:
        if run.state == "running" or notice.result:
            run.state, run.result, run.ended = notice.state, notice.result, notice.at


def _pair_by_prompt(runs: Sequence[Delegation], timelines: Sequence[Timeline]) -> None:
    """For layouts that do not say which call started an agent."""
    taken = {MAIN, *(run.agent for run in runs)}
    for timeline in timelines:
        prompts = timeline.agent.each(Prompt) if timeline.agent.id not in taken else []
        unpaired = (
            run for run in runs if prompts and not run.agent and run.prompt.strip() == prompts[0].text
        )
        if run := next(unpaired, None):
            run.agent = timeline.agent.id


def call_that_started(transcript: Path) -> str:
    """As the meta file beside a subagent's transcript tells, if there is one."""
    with suppress(OSError, DecodeError):
        return string(decode_json(_ANY, read_within(transcript.with_suffix(".meta.json"))), "toolUseId")
    return ""
