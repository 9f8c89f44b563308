"""How much of what an agent wrote into files was new, and stayed."""

from collections import defaultdict
from collections.abc import Iterable

from inrun.analysis.score.bill import AgentBill, Tally
from inrun.trace import CHARS_PER_TOKEN, FileChange, ToolCall

# Shorter lines are braces and keywords, which recur by chance.
_SHORTEST_LINE = 8


def claim_rework(bill: AgentBill, tally: Tally) -> None:
    files: defaultdict[str, _File] = defaultdict(_File)
    calls = bill.agent.each(ToolCall)
    # Only a write asks what was known of its file.
    written = {call.target for call in calls if call.kind == "write"}
    for call in calls:
        if call.lines and call.kind == "read":
            files[call.target].known.update(_telling(call.lines.lines) if call.target in written else ())
        elif call.lines and call.kind == "write":
            files[call.target].write(call, _telling(call.lines.lines))
        else:
            for change in call.changes:
                files[change.path].edit(call, change)
    for path, file in files.items():
        tally.whole += sum(chars for call, chars in file.typed if bill.is_own(call)) / CHARS_PER_TOKEN
        # Taking lines out again is part of the work. Typing a file out again to change a part of it is not.
        for lost, avoidable in ((file.retyped, True), (file.removed.values(), False)):
            for call, chars in lost:
                tokens, cost = bill.claim_output(call, chars / CHARS_PER_TOKEN)
                tally.blame("file", path, tokens, cost, avoidable=avoidable)
                tally.part += tokens


class _File:
    def __init__(self) -> None:
        self.known: set[str] = set()
        self.typed: list[tuple[ToolCall, int]] = []
        self.retyped: list[tuple[ToolCall, int]] = []
        # By call, the characters of its lines that were taken out later.
        self.removed: dict[str, tuple[ToolCall, int]] = {}
        self._authors: dict[str, ToolCall] = {}

    def write(self, call: ToolCall, lines: set[str]) -> None:
        self._discard(self._authors.keys() - lines)
        retyped = lines & self.known
        self.typed.append((call, sum(map(len, retyped))))
        self.retyped.append(self.typed[-1])
        self._add(call, lines - retyped)
        self.known = lines

    def edit(self, call: ToolCall, change: FileChange) -> None:
        added, removed = (
            _telling(line[1:] for hunk in change.hunks for line in hunk.lines if line.startswith(sign))
            for sign in "+-"
        )
        self._discard(removed - added)
        self.known -= removed - added
        self._add(call, added - removed)

    def _add(self, call: ToolCall, lines: set[str]) -> None:
        self.typed.append((call, sum(map(len, lines))))
        self.known |= lines
        self._authors.update(dict.fromkeys(lines, call))

    def _discard(self, lines: set[str]) -> None:
        for line in sorted(lines):
            if author := self._authors.pop(line, None):
                self.removed[author.id] = author, self.removed.get(author.id, (author, 0))[1] + len(line)


def _telling(lines: Iterable[str]) -> set[str]:
    return {line for line in map(str.strip, lines) if len(line) >= _SHORTEST_LINE}
