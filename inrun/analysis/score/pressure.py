"""Context pressure: what compacting at a fixed window would have saved, net of the compactions."""

from inrun.analysis.score.bill import Bill
from inrun.analysis.score.tally import Tally
from inrun.billing import Cost

# A smaller window often costs more in summaries and re-reading than it saves.
WINDOW = 200_000
_SUMMARY_TOKENS = 5000
_REREAD_TOKENS = 40_000


def claim_pressure(bill: Bill, name: str, tally: Tally) -> None:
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


def _compaction(bill: Bill, index: int, context: float) -> Cost:
    rates = bill.rates(index)
    read = rates.read if bill.is_cached else 1
    anew = (_SUMMARY_TOKENS + _REREAD_TOKENS) * (rates.write - read)
    return Cost.of(context * read + _SUMMARY_TOKENS * rates.output + anew, rates)
