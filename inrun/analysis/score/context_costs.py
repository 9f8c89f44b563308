"""The metrics of a context that costs too much: cache rebuilds, large results, overhead and pressure."""

from inrun.analysis.rebuilds import Cause
from inrun.analysis.score.bill import AgentBill, Tally
from inrun.analysis.score.model import LARGE_RESULT, USUAL_PREFIX, WINDOW
from inrun.billing import Cost
from inrun.trace import CHARS_PER_TOKEN, Agent, ToolCall

# A compaction, trim, rewind or clearing is worth its rebuild, and a provider's own miss is nobody's fault.
_AVOIDABLE: tuple[Cause, ...] = ("idle", "model_switch", "resume", "changed_prefix")
PREFIX = "system prompt, tool schemas and memory"
# A skill or a subagent's report is meant to be read whole, and the host words the receipt of a change.
_CANNOT_BE_NARROWED = ("instructions", "delegate", "write", "edit")
_SUMMARY_TOKENS = 5000
_REREAD_TOKENS = 40_000


def claim_rebuilds(bill: AgentBill, tally: Tally) -> None:
    hits = sum(request.usage.cache_read for request in bill.requests[1:] if not request.inherited)
    tally.part += hits
    tally.whole += hits
    for rebuild in bill.carrying.rebuilds:
        if rebuild.cause in _AVOIDABLE:
            tally.blame("rebuild", rebuild.cause, rebuild.tokens, rebuild.cost)
            tally.whole += rebuild.tokens


def claim_injections(bill: AgentBill, tally: Tally) -> None:
    for call in bill.agent.each(ToolCall):
        size = bill.tokens_of(call)
        tally.whole += size
        # An image has tokens and no text.
        if call.kind in _CANNOT_BE_NARROWED or call.result_chars / CHARS_PER_TOKEN <= LARGE_RESULT:
            continue
        if size > LARGE_RESULT:
            tokens, cost = bill.claim_result(call, 1 - LARGE_RESULT / size)
            tally.blame_call(call, tokens, cost)
            tally.part += tokens


def claim_prefix(bill: AgentBill, main: AgentBill, tally: Tally) -> None:
    # A subagent that starts larger than the main agent was forked from its conversation.
    excess = min(bill.carrying.prefix_tokens, main.carrying.prefix_tokens) - USUAL_PREFIX
    if excess > 0:
        tally.blame("prefix", PREFIX, excess, bill.claim_prefix(excess))


def rejected_calls(agent: Agent) -> list[ToolCall]:
    """Not a failed command, search or fetch: their failure is an answer."""
    return [
        call
        for call in agent.each(ToolCall)
        if call.state == "failed" and call.kind in ("read", "write", "edit")
    ]


def claim_pressure(bill: AgentBill, name: str, tally: Tally) -> None:
    fresh = bill.carrying.prefix_tokens + _SUMMARY_TOKENS + _REREAD_TOKENS
    saved, dropped, before = Cost(), 0.0, 0
    for index, request in enumerate(bill.requests):
        prompt = request.usage.prompt
        # What really left the context is taken to be the oldest text, which the simulation has dropped.
        dropped, before = max(0, dropped - max(0, before - prompt)), prompt
        if request.inherited:
            continue
        if prompt - dropped > max(WINDOW, 2 * fresh):
            saved -= _compaction(bill, index, prompt - dropped)
            dropped = prompt - fresh
        if dropped and not bill.is_needless(index):
            saved += bill.resending(index, dropped)
    prompts = [request.usage.prompt for request in bill.requests if not request.inherited]
    peak = max(prompts, default=0)
    tally.part = max(tally.part, peak)
    if saved.billed_tokens > 0 and saved.usd >= 0:
        tally.blame("agent", name, peak, saved, count=sum(prompt > WINDOW for prompt in prompts))


def _compaction(bill: AgentBill, index: int, context: float) -> Cost:
    rates = bill.rates(index)
    read = rates.read if bill.is_cached else 1
    anew = (_SUMMARY_TOKENS + _REREAD_TOKENS) * (rates.write - read)
    return Cost.of(context * read + _SUMMARY_TOKENS * rates.output + anew, rates)
