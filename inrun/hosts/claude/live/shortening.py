"""Shortens a Claude Code result as it arrives, which is the only time that it can be."""

from dataclasses import dataclass, replace

from msgspec import structs

from inrun.fold import (
    Arrival,
    Fold,
    Output,
    Read,
    apply_cuts,
    aside_note,
    events_of,
    inline_cuts,
    shown_range,
)
from inrun.hosts.claude import reads
from inrun.hosts.claude.calls import file_of, finish_call, started_call
from inrun.hosts.claude.context import Result
from inrun.hosts.claude.hooks import Answer, Hook
from inrun.hosts.claude.live.agent import ClaudeAgent
from inrun.hosts.claude.live.same_answer import is_upset_by_its_answer
from inrun.hosts.claude.outputs import Replaceable, replaceable
from inrun.live.set_aside import set_aside
from inrun.store import Form, Store


@dataclass(frozen=True, slots=True)
class _Shown:
    """`restored`: the host sent a stub, and `result` is the text behind it."""

    event: Read | Output
    result: reads.FileResult | Replaceable
    restored: bool = False


def can_be_shortened(agent: ClaudeAgent, hook: Hook) -> bool:
    return _shown_by(agent, hook) is not None


def has_a_fold(agent: ClaudeAgent, hook: Hook) -> bool:
    shown = _shown_by(agent, hook)
    fold = shown and agent.conversation.fold_for(Arrival(hook.tool_use_id, [shown.event]))
    return bool(fold) and not agent.rivals.may_replace(hook.tool_name)


def shortened(agent: ClaudeAgent, hook: Hook, store: Store, may_fold: bool) -> Answer | None:
    """Without `may_fold`, it only counts a refetch and restores what a stub hides."""
    shown = _shown_by(agent, hook)
    if shown is None:
        return None
    event, result = shown.event, shown.result
    fold = None if agent.transcript.unread else _plan(agent, event, may_fold)
    if not (fold or shown.restored) or agent.rivals.may_replace(hook.tool_name):
        return None
    if fold and is_upset_by_its_answer(agent, hook, event, fold):
        fold = None
    if isinstance(event, Read) and isinstance(result, reads.FileResult):
        if fold and agent.folds.decide(event, fold):
            return hook.answer(
                aside_note(fold, event), result.only(*shown_range(event.text, fold)).as_output()
            )
        return hook.answer(output=shown.restored and result.as_output())
    if not (fold and isinstance(result, Replaceable)):
        return None
    if agent.folds.new_form is Form.FOLDED:
        if not (path := set_aside(store, hook.long_outputs_folder, event.key, result.text)):
            return None
        fold = structs.replace(fold, whole_at=path)
    if not agent.folds.decide(event, fold):
        return None
    return hook.answer(output=result.with_text(apply_cuts(result.text, inline_cuts(fold, event))))


def _plan(agent: ClaudeAgent, event: Read | Output, may_fold: bool) -> Fold | None:
    arrival = Arrival(event.key, [event])
    if key := agent.conversation.count_refetch(arrival):
        agent.folds.refetched(key, event.key)
    return agent.conversation.fold_for(arrival) if may_fold else None


def _shown_by(agent: ClaudeAgent, hook: Hook) -> _Shown | None:
    step = agent.step_of(hook.tool_use_id)
    if hook.tool_name == "Read":
        path = file_of(hook.tool_input, hook.cwd)
        restored = _behind_the_stub(agent, hook, path) if reads.is_stub(hook.tool_response) else None
        file = restored or reads.file_result(hook.tool_response)
        return _Shown(Read(hook.tool_use_id, path, step, file.text), file, bool(restored)) if file else None
    if output := replaceable(hook.tool_name, hook.tool_response):
        call = started_call(hook.tool_use_id, hook.tool_name, hook.tool_input, hook.cwd, step)
        event = events_of(finish_call(call, output.text, hook.tool_response, failed=False))[0]
        # The host passes some failures, such as that of `diff`, as successes, and does not give the code.
        return _Shown(replace(event, exit_code=None), output) if isinstance(event, Output) else None
    return None


def _behind_the_stub(agent: ClaudeAgent, hook: Hook, path: str) -> reads.FileResult | None:
    """A stub points at the file's last read, which may be folded, or out of date despite the mtime."""
    # Within one answer, that read may not be among the items yet.
    for ran in reversed(agent.ran.values()):
        if file_of(ran.tool_input, ran.cwd) == path and (file := reads.file_result(ran.tool_response)):
            now = reads.read_again(path, file.text, hook.tool_input)
            is_needed = now and (ran.tool_use_id in agent.folds.in_this_batch or now.content != file.content)
            return now if is_needed and agent.folds.new_form is Form.FOLDED else None
    for item in reversed(agent.items()):
        if isinstance(item, Result) and isinstance(item.event, Read) and item.event.path == path:
            decision = agent.folds.of(item)
            if decision and decision.form is Form.FOLDED and decision.text:
                return reads.read_again(path, decision.text, hook.tool_input)
            # Of a read that this server did not see arrive, a difference may be a hook's work.
            known = item.event.text
            may_change = agent.folds.new_form is Form.FOLDED and item.id in agent.rivals.untouched
            now = reads.read_again(path, known, hook.tool_input) if may_change else None
            return now if now and now.text.exact != known.exact else None
    return None
