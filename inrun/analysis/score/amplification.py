"""Read amplification: long reads of a file that the agent went on to change in a few places."""

from collections import defaultdict

from inrun.analysis.score.bill import AgentBill, Tally
from inrun.analysis.score.rereads import Repeats, share_of_lines
from inrun.trace import ToolCall

# A read up to this length is not worth a search first.
LONG_READ = 300
# Lines on either side of an edit that it is taken to need.
NEAR = 100
# Places are kept in blocks of lines, so that a read costs no more for many edits.
_BLOCK = 10


def claim_amplification(bill: AgentBill, repeats: Repeats, tally: Tally) -> None:
    # By path, the blocks near a later edit. None when any line may have been needed.
    needed: defaultdict[str, set[int] | None] = defaultdict(set)
    for call in reversed(bill.agent.each(ToolCall)):
        for change in call.changes:
            blocks = needed[change.path]
            if blocks is None or call.kind == "write" or not change.hunks:
                needed[change.path] = None
                continue
            for hunk in change.hunks:
                first, last = hunk.old_start - NEAR, hunk.old_start + len(hunk.lines) + NEAR
                blocks.update(range(first // _BLOCK, last // _BLOCK + 1))
        if call.kind == "read" and call.lines and (blocks := needed.get(call.target)):
            numbers = range(call.lines.start, call.lines.last + 1)
            far = {n for n in numbers if n // _BLOCK not in blocks} if len(numbers) > LONG_READ else set()
            tokens, cost = bill.claim_result(call, share_of_lines(call, far.union(repeats.get(call.id, ()))))
            tally.blame_call(call, tokens, cost)
            tally.part += bill.tokens_of(call)
            tally.whole += bill.tokens_of(call) - tokens
