"""What inrun changed in a request that reached the model."""

from msgspec import Struct

from inrun.trace.usage import Charges, Usage


class Carried(Struct, frozen=True, omit_defaults=True):
    """Characters that a request holds, or lacks, because of inrun.

    The `observed` ones are what `--optimize` would have done. `for_refetch` marks a request that
    was made only because the agent asked for folded or trimmed lines. `arrived` is the size, as sent,
    of the results that are new in it, from which follows how many characters make a token.
    """

    folded: int = 0
    refetched: int = 0
    trimmed: int = 0
    refetched_trims: int = 0
    block: int = 0
    observed_folded: int = 0
    observed_block: int = 0
    for_refetch: bool = False
    arrived: int = 0
    # Beside a new trim, which takes older folds with it: the part of `folded` that is new.
    newly_folded: int = 0
    # Definitions of tools that it lacks, and what searches for those tools have brought back.
    deferred: int = 0
    searched: int = 0
    for_search: bool = False


class SentRequest(Struct, frozen=True):
    """`unfolded`: a result that had gone out shortened went out whole, though its sources were there."""

    id: str
    at: float
    epoch: str
    provider: str
    model: str
    usage: Usage
    carried: Carried
    block_hash: str = ""
    unfolded: bool = False
    # The size of prompt at which the host compacts; 0 if unknown.
    compacts_at: int = 0
    charges: Charges | None = None
    # The keys of the trims that it was the first to go out with, where the host's history cannot tell.
    newly_trimmed: tuple[str, ...] = ()
