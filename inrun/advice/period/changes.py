"""What each change that is not yet in force would have saved, by itself, in `tune`'s replay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from inrun.advice.period.kept_changes import WorthChanging
from inrun.advice.period.sample import engine_runs, sample_of
from inrun.advice.tune.proposal import HostProposal, propose
from inrun.advice.tune.suggestions import LEAST_GAIN_PCT, Suggestion
from inrun.advice.tune.trials import Choice, Trials
from inrun.billing import Cost
from inrun.history import Entry
from inrun.history.levers import Variant
from inrun.hosts import host_named
from inrun.hosts.executables import without_starting_hosts
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.settings import Folders, Options

# About a second of the engine's time.
SAMPLE_BYTES = 20_000_000
# Sizing a limit on tool output reads every session once more.
_MOST_BYTES_FOR_OUTPUTS = 100_000_000

_LOSSLESS = WorthChanging(
    "lossless",
    "Stop paying for repeated text and unused tools",
    "inrun setup --level lossless",
    "No status lines in the agent panel; one more request when an unused tool is needed after all",
)
_BALANCED = WorthChanging(
    "balanced",
    "Trim old context, and stop paying for repeated text and unused tools",
    "inrun setup --level balanced",
    "Old thinking is dropped; old results and inputs must be fetched again",
    loses_context=True,
)
_KEEP_WARM = WorthChanging(
    "keep-warm",
    "Keep the cache warm through pauses",
    "inrun setup --keep-warm",
    "Pings cost money even if you never come back, and count against a plan's limits",
)
_TITLES = {
    "window": "Have {} summarise its context sooner",
    "lifetime": "Change how long {}'s cache lasts",
    "warming": "Change how {} keeps its cache warm",
    "output": "Have {} cut long tool output",
    "tool": "Turn off {}'s unused tools",
    "mcp": "Turn off {}'s unused MCP servers",
    "skill": "Turn off {}'s unused skills",
}


@dataclass(frozen=True)
class _Candidate:
    """`options` are inrun's own levers after the change, and `choice` is the rest of it."""

    change: WorthChanging
    options: Options
    choice: Choice


def changes_for(
    folders: Folders, entries: Sequence[Entry], known: Sequence[Entry], options: Options, edition: object
) -> list[WorthChanging]:
    """`entries` hold the period's requests, and `known` all. `options` are those in force."""
    without_engine = Options(keep_warm=options.keep_warm, keep_warm_usd=options.keep_warm_usd)
    changes: dict[str, WorthChanging] = {}
    sizes_outputs = sum(entry.size for entry in entries) <= _MOST_BYTES_FOR_OUTPUTS
    with without_starting_hosts():
        hosts = propose(
            folders, entries, unfiltered=known, options=without_engine, with_outputs=sizes_outputs
        ).hosts
        folding = sum(bool(host_named(host.host.tuning.name).folding) for host in hosts)
        for host in hosts:
            replays = _Replays(folders, host, known, options, edition, SAMPLE_BYTES / max(1, folding))
            for candidate in _candidates(host, options):
                saved, is_sampled = replays.saved_by(candidate)
                so_far = changes.get(candidate.change.name, candidate.change)
                changes[so_far.name] = replace(
                    so_far, saved=so_far.saved + saved, sampled=so_far.sampled or is_sampled
                )
    return list(changes.values())


def _candidates(host: HostProposal, options: Options) -> Iterator[_Candidate]:
    by_kind: dict[str, list[Suggestion]] = {}
    for suggestion in host.suggestions:
        by_kind.setdefault(suggestion.kind, []).append(suggestion)
    choices = {kind: reduce(or_, (each.choice for each in own)) for kind, own in by_kind.items()}
    life, lossless = choices.get("lifetime", Choice()), replace(options, optimize=True, defer_tools=True)
    if not (options.optimize and options.trim_all):
        # What is on already is no part of the figure.
        balanced = replace(_BALANCED, title="Trim old context") if options.optimize else _BALANCED
        yield _Candidate(balanced, replace(lossless, trim_all=True), life)
    # With trimming on, that level would be a step down.
    if not (options.optimize and (options.defer_tools or options.trim or options.trim_all)):
        yield _Candidate(_LOSSLESS, replace(lossless, trim=False, trim_all=False), life)
        choices.pop("lifetime", None)
    if options.optimize and options.defer_tools:
        choices.pop("tool", None)
    if not options.keep_warm and host.pings and host.pings[1].pct >= LEAST_GAIN_PCT:
        lives = [seconds for seconds, name in LIFETIME_NAMES.items() if name == host.pings[0]]
        lifetimes = {scope: seconds for scope in host.trials.now.lifetimes for seconds in lives}
        yield _Candidate(_KEEP_WARM, options, Choice(lifetimes=lifetimes, pings=True))
    for kind, choice in choices.items():
        first = by_kind[kind][0]
        change = WorthChanging(
            f"{first.host}:{kind}",
            _TITLES[kind].format(host.host.tuning.title),
            f"inrun tune --apply --only {first.host}:{kind}",
            "; ".join(dict.fromkeys(each.price for each in by_kind[kind])),
            loses_context=not first.is_lossless,
        )
        yield _Candidate(change, options, choice)


class _Replays:
    """One host's. Settings are replayed on every session; what the engine adds to that, on the sample."""

    def __init__(
        self,
        folders: Folders,
        host: HostProposal,
        known: Sequence[Entry],
        options: Options,
        edition: object,
        most_bytes: float,
    ) -> None:
        self._folders, self._known, self._options, self._edition = folders, known, options, edition
        self._trials, name = host.trials, host.host.tuning.name
        costs = {session: bill.cost.billed_tokens for session, bill in host.trials.as_recorded().items()}
        self._weights = sample_of(host.entries, costs, most_bytes) if host_named(name).folding else {}
        self._is_partial = len(self._weights) < sum(map(bool, costs.values()))
        self._sample = [entry for entry in known if entry.host == name and entry.id in self._weights]
        self._of_sample = host.trials.among([entry for entry in host.entries if entry.id in self._weights])
        self._served = self._of_sample.given(self._with_engine(options, Choice()))

    def saved_by(self, candidate: _Candidate) -> tuple[Cost, bool]:
        """And whether that rests on a sample."""
        saved = sum(_savings(self._trials, candidate.choice).values(), Cost())
        if not (self._sample and candidate.options.optimize):
            return saved, False
        plain = _savings(self._of_sample, candidate.choice)
        served = _savings(self._served, self._with_engine(candidate.options, candidate.choice))
        added = ((served[session] - plain[session]) * weight for session, weight in self._weights.items())
        return sum(added, saved), self._is_partial

    def _with_engine(self, options: Options, choice: Choice) -> Choice:
        if not (self._sample and options.optimize):
            return choice
        then = self._trials.now | choice
        lives = set(then.lifetimes.values())
        variant = Variant(lives.pop() if len(lives) == 1 else None, bool(then.pings), cautious=True)
        runs = engine_runs(self._folders, self._sample, self._known, options, variant, self._edition)
        return choice | Choice(runs=runs)


def _savings(trials: Trials, choice: Choice) -> dict[str, Cost]:
    """By session, midway between the cheap case and the dear one."""
    cases = trials.cases(choice)
    return {
        session: sum((case.now[session].cost - case.then[session].cost for case in cases), Cost())
        * (1 / len(cases))
        for session in cases[0].now
    }
