"""Recorded requests as they would have been before a setting shrank them. Each errs on the small side."""

from dataclasses import replace
from itertools import pairwise

from inrun.analysis.tuning.chains import Chain, ChainLink, Change, Changes, changed
from inrun.analysis.tuning.compactions import CompactionCost, reread_after
from inrun.analysis.tuning.outputs import Outputs
from inrun.analysis.tuning.replay import TOKENS_REREAD_PER_REQUEST
from inrun.billing import request_cost

# Extra growth understates re-reading, whose requests take the place of some that would have grown too.
_REREAD_MARGIN = 2


def with_tools_back(chain: Chain, tokens: float) -> Chain:
    """They open the prompt, so any hit covers them."""
    return changed(
        chain,
        {s.request.id: Change(-tokens, -tokens * bool(s.request.usage.cache_read)) for s in chain.steps},
    )


def with_outputs_back(
    chain: Chain, outputs: Outputs, limit: int, old_limit: int, refetched_share: float, largest: float
) -> Chain:
    """A `refetched_share` of the cut results is taken to have come back whole, each for one more request.

    No prompt grows beyond the `largest` that the model is known to take.
    """
    changes, back, earlier = {}, 0.0, 0.0
    for before, step in pairwise(chain.steps):
        cuts = []
        if results := outputs.get(before.request.id):
            sizes = (each.chars_back(limit, old_limit) for each in results.long)
            cuts = [chars / results.chars_per_token for chars in sizes if chars]
        # Which results a compaction or a rewind took is not known, so all count as gone.
        back = (
            0 if step.compaction or step.prompt < before.prompt else back + sum(cuts) * (1 - refetched_share)
        )
        more = min(back, max(0, largest - step.prompt))
        trips = refetched_share * len(cuts) * step.prompt * step.rates.read
        changes[step.request.id] = Change(-more, -min(more, earlier) * step.rates.hit_share, added=-trips)
        earlier = more
    return changed(chain, changes)


def without_compactions(chain: Chain, window: int, cost: CompactionCost) -> Chain | None:
    """Without those that the host made by itself within that `window`. None if there are none.

    What was read again after each goes too, with its requests.
    """
    changes: dict[str, Change] = {}
    undone: set[str] = set()
    more = to_reread = 0.0
    for index, (before, step) in enumerate(pairwise(chain.steps), 1):
        # A host that goes by the last request's size has sent one beyond its window.
        was_within = chain.steps[max(0, index - 2)].request.usage.prompt <= window
        if step.compaction and step.compaction.automatic and was_within:
            undone.add(step.request.id)
            carried = before.prompt + more
            more, to_reread = max(0, carried - step.prompt), _REREAD_MARGIN * reread_after(chain.steps, index)
            is_warm = step.same_model and step.gap <= step.life
            read = step.request.usage.cache_read - step.change.fewer_read
            more_read = max(0, carried * chain.warm_share - read) if is_warm else 0
            changes[step.request.id] = Change(-more, -more_read, added=-_summary(chain, before, step, cost))
        elif step.compaction:
            more = to_reread = 0
        elif more:
            reread = min(to_reread, more, max(0, step.prompt - before.prompt))
            more, to_reread, more_read = more - reread, to_reread - reread, more * step.rates.hit_share
            trips = min(1, reread / TOKENS_REREAD_PER_REQUEST) * (step.prompt + more) * step.rates.read
            changes[step.request.id] = Change(-more, -more_read, added=-trips)
    return _uncompacted(chain, changes, undone) if undone else None


def _uncompacted(chain: Chain, changes: Changes, undone: set[str]) -> Chain:
    steps = [replace(s, compaction=None) if s.request.id in undone else s for s in chain.steps]
    return changed(replace(chain, steps=steps), changes)


def _summary(chain: Chain, before: ChainLink, step: ChainLink, cost: CompactionCost) -> float:
    """The billed tokens of the request for it, which was paid for even where the host records none."""
    if recorded := [each for each in chain.sides if before.request.at <= each.at <= step.request.at]:
        return sum(request_cost(each.usage, step.price).billed_tokens for each in recorded)
    rate = step.rates.read if step.gap <= step.life else step.rates.write
    return before.prompt * rate + cost.summary * step.rates.output
