"""What the other calls of one answer mean for a fold.

Their hooks come in any order, and the conversation gets their results only when the transcript or the batch
hook has them. So a fold must not depend on any of them, whether the conversation has it or not.
"""

from collections.abc import Iterator

from inrun.fold import Fold, Output, Read, Source, events_of
from inrun.hosts.claude import reads
from inrun.hosts.claude.calls import file_of, finish_call, started_call
from inrun.hosts.claude.hooks import Hook
from inrun.hosts.claude.live.agent import ClaudeAgent
from inrun.hosts.claude.outputs import replaceable
from inrun.hosts.fields import string

# Two results with this many lines in common may be two looks at one thing.
_LINES_OF_ONE_THING = 4


def awaits_its_answer(agent: ClaudeAgent, hook: Hook) -> bool:
    """Searches run side by side, and differ in more than their names say. Only the transcript lists them."""
    return hook.tool_name in ("Grep", "Glob") and agent.context.calls_beside(hook.tool_use_id) is None


def is_upset_by_its_answer(agent: ClaudeAgent, hook: Hook, event: Read | Output, fold: Fold) -> bool:
    """Whether another call is a source, may take a source's name, or may have shown a change."""
    if awaits_its_answer(agent, hook):
        return True
    sources = {span.source for span in fold.spans} | {gone.source for gone in fold.deletions if gone.source}
    finished = [each for key, each in (agent.ran | agent.failed).items() if key != hook.tool_use_id]
    return any(_upsets(other, event, sources) for other in finished) or any(
        source.subject == subject for subject in _subjects_to_come(agent, hook) for source in sources
    )


def _upsets(other: Hook, event: Read | Output, sources: set[Source]) -> bool:
    if any(source.key == other.tool_use_id for source in sources):
        return True
    path = file_of(other.tool_input, other.cwd)
    if other.tool_name in ("Edit", "Write"):
        # A command may print any file.
        return isinstance(event, Output) or path in (event.path, *(source.subject for source in sources))
    if other.tool_name == "Read":
        if (file := reads.file_result(other.tool_response)) is None:
            return path == event.subject
        text = file.text
        if any((each.subject, each.first, each.last) == (path, text.start, text.last) for each in sources):
            return True
        if isinstance(event, Read):
            return path == event.path and text.start <= event.text.last and event.text.start <= text.last
        return _share_lines(event, frozenset(text.exact))
    replaced = replaceable(other.tool_name, other.tool_response)
    streams = (string(other.tool_response, name) for name in ("stdout", "stderr"))
    output = _output_of(other, replaced.text if replaced else other.error or "\n".join(streams))
    return output is not None and (
        output.subject in (event.subject, *(source.subject for source in sources))
        or (bool(output.command) and _share_lines(event, output.printed))
    )


def _subjects_to_come(agent: ClaudeAgent, hook: Hook) -> Iterator[str]:
    for use in agent.context.calls_beside(hook.tool_use_id) or ():
        call = started_call(use.id, use.name, use.input, hook.cwd, 0)
        # A later run of the same call is no rival for the name: the note stands before it.
        if call.kind != "read" and use.input != hook.tool_input:
            yield from (each.subject for each in events_of(call) if isinstance(each, Output))


def _output_of(hook: Hook, text: str) -> Output | None:
    call = started_call(hook.tool_use_id, hook.tool_name, hook.tool_input, hook.cwd, 0)
    return next((e for e in events_of(finish_call(call, text, None, False)) if isinstance(e, Output)), None)


def _share_lines(event: Read | Output, lines: frozenset[int]) -> bool:
    own = event.printed if isinstance(event, Output) and event.printed else frozenset(event.text.exact)
    return len(own & lines) >= _LINES_OF_ONE_THING
