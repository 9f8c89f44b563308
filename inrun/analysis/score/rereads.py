"""Redundant re-reads: lines read again, unchanged, while the same agent still had them."""

from collections import defaultdict
from collections.abc import Iterator

from inrun.analysis.score.bill import AgentBill, Tally
from inrun.fold import Edit, Event, Forget, Read, Write, events_of
from inrun.fold.knowledge import Knowledge
from inrun.trace import Agent, Removal, ToolCall

# A shorter run is the overlap of two ranges, or what a reader needs to find its place.
_SHORTEST_RUN = 8

# By call, the numbers of the lines that it repeated.
Repeats = dict[str, tuple[int, ...]]


def repeated_lines(agent: Agent) -> Repeats:
    repeats: Repeats = {}
    has_removals = any(removal.cause != "compaction" for removal in agent.each(Removal))
    seen = _Seen(has_removals)
    for moment in agent.moments:
        if isinstance(moment, Removal) and moment.cause == "compaction":
            seen = _Seen(has_removals)
        elif isinstance(moment, Removal):
            seen.remove({*moment.calls, *moment.inputs})
        elif isinstance(moment, ToolCall) and moment.kind in ("read", "write", "edit"):
            for event in events_of(moment):
                if isinstance(event, Read):
                    repeats[moment.id] = tuple(seen.repeated_in(event))
                seen.add(moment.id, event)
    return repeats


def claim_rereads(bill: AgentBill, repeats: Repeats, tally: Tally) -> None:
    for call in bill.agent.each(ToolCall):
        if call.id in repeats:
            tokens, cost = bill.claim_result(call, share_of_lines(call, set(repeats[call.id])))
            tally.blame_call(call, tokens, cost)
            tally.part += tokens
            tally.whole += bill.tokens_of(call)


def share_of_lines(read: ToolCall, numbers: set[int]) -> float:
    """How much of a read's text those lines are."""
    if not read.lines or not numbers:
        return 0
    sizes = {n: len(line) + len(str(n)) + 2 for n, line in enumerate(read.lines.lines, read.lines.start)}
    return sum(sizes[number] for number in numbers) / sum(sizes.values())


class _Seen:
    """The lines of each file that are in an agent's context. To `remove`, it must keep every event."""

    def __init__(self, can_remove: bool) -> None:
        self._can_remove = can_remove
        self._knowledge: defaultdict[str, Knowledge] = defaultdict(Knowledge)
        self._events: defaultdict[str, list[tuple[str, Event]]] = defaultdict(list)
        self._paths: defaultdict[str, list[str]] = defaultdict(list)

    def repeated_in(self, read: Read) -> Iterator[int]:
        for match in self._knowledge[read.path].compare(read.text).matches:
            if match.count >= _SHORTEST_RUN:
                yield from range(read.text.start + match.new, read.text.start + match.new + match.count)

    def add(self, call_id: str, event: Event) -> None:
        if not isinstance(event, Read | Write | Edit | Forget):
            return
        if self._can_remove:
            self._events[event.path].append((call_id, event))
            self._paths[call_id].append(event.path)
        if isinstance(event, Write | Forget):
            self._knowledge.pop(event.path, None)
        if isinstance(event, Read | Write):
            self._knowledge[event.path].learn(event.text)
        elif isinstance(event, Edit):
            # Bottom up, so that one hunk does not move the next. One that does not fit is left to alignment.
            for hunk in reversed(event.hunks):
                self._knowledge[event.path].apply(hunk)

    def remove(self, call_ids: set[str]) -> None:
        for path in {path for call_id in call_ids for path in self._paths.pop(call_id, ())}:
            self._knowledge.pop(path, None)
            for call_id, event in self._events.pop(path, ()):
                if call_id not in call_ids:
                    self.add(call_id, event)
