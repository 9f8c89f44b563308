"""Folds a result as the mod is about to append it, which is the only time that it can be."""

from dataclasses import replace

from msgspec import structs

from inrun.fold import Arrival, Cut, Fold, Output, Read, apply_cuts, events_of, inline_cuts
from inrun.hosts.claude import reads
from inrun.hosts.claude.calls import file_of, started_call
from inrun.hosts.claude.context import Result
from inrun.hosts.claude.mod.agent import ModAgent, call_of
from inrun.hosts.claude.mod.payloads import NewCall, NewResult
from inrun.live import working_set
from inrun.live.set_aside import set_aside
from inrun.store import Decision, Form, Store
from inrun.trace import ToolCall


def fold_result(agent: ModAgent, new: NewResult, store: Store, may_fold: bool) -> str | None:
    """The text to send in the result's place, if any."""
    seen = agent.in_own_steps(new.result)
    call = call_of(seen)
    result = Result.of(call)
    working_set.observe(store, agent.project, result.activity)
    event = result.event
    if isinstance(event, Output) and not seen.failed:
        # The host passes some failures, such as that of `diff`, as successes, and does not give the code.
        event = replace(event, exit_code=None)
    arrival = Arrival(call.id, [event] if event else [], call)
    if key := agent.conversation.count_refetch(arrival):
        agent.folds.refetched(key, call.id)
    agent.trims.count_refetch(call)
    fold = agent.conversation.fold_for(arrival) if may_fold and not result.cleared else None
    if fold and _may_lose_a_name(fold, call, new):
        fold = None
    if fold and isinstance(event, Output) and agent.folds.new_form is Form.FOLDED:
        folder = agent.long_outputs_folder
        path = folder and set_aside(store, folder, event.key, seen.text)
        fold = structs.replace(fold, whole_at=path) if path else None
    if fold and isinstance(event, Read | Output):
        text = _with_notes(seen.text, event, fold)
        # Against what the host would have sent, which may be its own stub.
        chars = (seen.stub_chars or len(seen.text)) - len(text)
        decision = Decision(call.id, agent.folds.new_form, event.subject, fold, [], chars, event.text)
        if store.decisions.add(agent.name, decision):
            is_sent = decision.form is Form.FOLDED
            if is_sent:
                result.label, result.chars = fold.label, len(text)
            agent.add(arrival, result, fold, chars)
            return text if is_sent else None
    if seen.stub_chars:
        _count_as_refetch(agent, call.target, result, seen.stub_chars)
    agent.add(arrival, result)
    return None


def stub_hides_text(agent: ModAgent, stubbed: NewCall) -> bool:
    """A stub points at the file's last read, which may be shortened, or out of date despite the mtime."""
    path = file_of(stubbed.input, stubbed.cwd)
    if agent.conversation.chars_trimmed_of(path):
        return True
    last = _last_read(agent, path)
    if last and agent.folded_views([last]):
        return True
    if not (last and isinstance(last.event, Read) and agent.folds.new_form is Form.FOLDED):
        return False
    now = reads.read_again(path, last.event.text, stubbed.input)
    return now is not None and now.text.exact != last.event.text.exact


def unchanged_range(agent: ModAgent, refused: NewCall) -> dict[str, int] | None:
    """As a Read's arguments, if the agent's last sight of a file was folded and is still true."""
    path = file_of(refused.input, refused.cwd)
    last = _last_read(agent, path, unless_changed=True)
    for event, _ in agent.folded_views([last] if last else []):
        text, now = event.text, reads.read_again(path, event.text, None)
        if now and (now.text.exact, now.total_lines) == (text.exact, text.total):
            if text.start == 1 and text.reaches_the_end:
                return {}
            # A write would also replace lines that may have changed unseen.
            return {"offset": text.start, "limit": len(text)} if refused.tool == "Edit" else None
    return None


def _may_lose_a_name(fold: Fold, call: ToolCall, new: NewResult) -> bool:
    """To another call of the same answer: two searches in different folders have one name."""
    others = (
        started_call("", each.tool, each.input, "", 0) for each in new.to_come if each.input != call.input
    )
    names = {event.subject for other in others for event in events_of(other) if isinstance(event, Output)}
    return (new.is_answering and call.kind == "search") or any(s.source.subject in names for s in fold.spans)


def _last_read(agent: ModAgent, path: str, unless_changed: bool = False) -> Result | None:
    for result in reversed(agent.results.values()):
        event = planned[0] if (planned := agent.folds.as_planned(result)) else result.event
        if isinstance(event, Read) and event.path == path:
            return result
        if unless_changed and event and not isinstance(event, Output) and event.path == path:
            return None
    return None


def _count_as_refetch(agent: ModAgent, path: str, result: Result, stub_chars: int) -> None:
    """The plain host would have sent only its stub, so the rest is inrun's cost."""
    result.chars -= stub_chars
    agent.folds.refetching.add(result.id)
    if (last := _last_read(agent, path)) and agent.folded_views([last]):
        agent.folds.refetched(last.id, result.id)


def _with_notes(text: str, event: Read | Output, fold: Fold) -> str:
    """What the host has put above and below a file's lines stays."""
    shift = reads.lines_above(text) + 1 - event.text.start if isinstance(event, Read) else 0
    return apply_cuts(text, [Cut(cut.first + shift, cut.count, cut.note) for cut in inline_cuts(fold, event)])
