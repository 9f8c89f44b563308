"""Replays one host's history under a choice of settings, against what that host does now."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from inrun.advice.tune.extras import Extra
from inrun.analysis.tuning import (
    Bill,
    Chain,
    CompactionCost,
    Scenario,
    Window,
    chains_of,
    compaction_costs,
    replay,
)
from inrun.billing import Cost
from inrun.history import Billed, Entry
from inrun.hosts.tuning import Tuning
from inrun.prices import Price
from inrun.trace import MAIN


@dataclass(frozen=True)
class Choice:
    """Windows and lifetimes by scope. What it leaves out stays as it is."""

    windows: Mapping[str, int] = field(default_factory=dict)
    lifetimes: Mapping[str, int] = field(default_factory=dict)
    off: Sequence[Extra] = ()

    def __or__(self, other: "Choice") -> "Choice":
        windows, lifetimes = {**self.windows, **other.windows}, {**self.lifetimes, **other.lifetimes}
        return Choice(windows, lifetimes, [*self.off, *other.off])


@dataclass(frozen=True)
class Case:
    """Each session's bill, under one guess at the cost of a compaction."""

    now: Mapping[str, Bill]
    then: Mapping[str, Bill]


@dataclass(frozen=True)
class Saving:
    """Percentages of the whole bill: in dollars, or in billed tokens if no model has a price.

    `worst` is the session that loses most or gains least, among those that change, with its own percentage.
    """

    low_pct: float
    high_pct: float
    usd: float | None
    more_compactions: int
    worst: tuple[str, float] | None

    @property
    def pct(self) -> float:
        return (self.low_pct + self.high_pct) / 2

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Saving":
        totals = [(sum(case.now.values(), Bill()), sum(case.then.values(), Bill())) for case in cases]
        shares = [_saved_pct(now.cost, then.cost) for now, then in totals]
        usd = sum(now.cost.usd - then.cost.usd for now, then in totals) / len(totals)
        changed = [
            (session, _saved_pct(now.cost, case.then[session].cost))
            for case in cases
            for session, now in case.now.items()
            if now != case.then[session]
        ]
        return cls(
            min(shares),
            max(shares),
            usd if totals[0][0].cost.usd else None,
            max(then.compactions - now.compactions for now, then in totals),
            min(changed, key=lambda each: each[1], default=None),
        )


def _saved_pct(now: Cost, then: Cost) -> float:
    if now.usd:
        return 100 * (1 - then.usd / now.usd)
    return 100 * (1 - then.billed_tokens / now.billed_tokens) if now.billed_tokens else 0


def joined(hosts: Iterable[Sequence[Case]]) -> list[Case]:
    """Several hosts' cases as those of one history."""
    return [
        Case(
            {session: bill for case in alike for session, bill in case.now.items()},
            {session: bill for case in alike for session, bill in case.then.items()},
        )
        for alike in zip(*hosts, strict=True)
    ]


class Trials:
    def __init__(
        self,
        tuning: Tuning,
        entries: Sequence[Entry],
        price_of: Callable[[Billed], Price | None],
        reread: int | None,
    ) -> None:
        self._tuning, self._entries = tuning, entries
        self._chains = {
            entry.id: chains_of(entry.requests, entry.compactions, price_of, tuning.records_lifetime)
            for entry in entries
        }
        chains = [chain for own in self._chains.values() for chain in own if chain.steps]
        self._scopes = {c: tuning.scope_of(max(c.steps, key=lambda s: s.prompt).request) for c in chains}
        scopes = sorted(set(self._scopes.values()))
        self.windows = {scope: dial for scope in scopes if (dial := tuning.window(scope))}
        self.lifetimes = {scope: life for scope in scopes if (life := tuning.lifetime(scope))}
        self.costs = compaction_costs(chains, reread)
        by_age = sorted(filter(self._obeys_lifetime, chains), key=lambda chain: chain.steps[-1].request.at)
        latest = {self._scopes[chain]: chain.last_life for chain in by_age}
        self.now = Choice(
            {scope: dial.now for scope, dial in self.windows.items()},
            {scope: dial.now or latest[scope] for scope, dial in self.lifetimes.items() if scope in latest},
        )
        self._replayed: dict[tuple[Chain, Scenario], Bill] = {}
        self._bills_now = [self._bills(self.now, cost) for cost in self.costs]

    def cases(self, choice: Choice) -> list[Case]:
        bills = (self._bills(self.now | choice, cost) for cost in self.costs)
        return list(map(Case, self._bills_now, bills))

    def saving(self, choice: Choice) -> Saving:
        return Saving.of(self.cases(choice))

    def as_recorded(self) -> dict[str, Bill]:
        return self._bills(Choice(), self.costs[0])

    def _bills(self, choice: Choice, cost: CompactionCost) -> dict[str, Bill]:
        bills = {}
        for entry in self._entries:
            dropped = sum(extra.tokens_in(entry) for extra in choice.off)
            keys = [(chain, self._scenario(chain, choice, cost, dropped)) for chain in self._chains[entry.id]]
            for key in keys:
                if key not in self._replayed:
                    self._replayed[key] = replay(*key)
            bills[entry.id] = sum((self._replayed[key] for key in keys), Bill())
        return bills

    def _scenario(self, chain: Chain, choice: Choice, cost: CompactionCost, dropped: int) -> Scenario:
        """Leaves out what cannot matter to this chain, so that most replays are found done."""
        if (scope := self._scopes.get(chain)) is None:
            return Scenario()
        window = None
        if (size := choice.windows.get(scope)) and chain.peak >= (
            at := self.windows[scope].compacts_at(size)
        ):
            host = self._tuning
            window = Window(at, cost, host.counts_new_results, host.results_cut_to, host.keeps_new_results)
        lifetime = choice.lifetimes.get(scope) if self._obeys_lifetime(chain) else None
        # A subagent has tools of its own, which history does not list.
        return Scenario(window, lifetime, dropped if chain.agent == MAIN else 0)

    def _obeys_lifetime(self, chain: Chain) -> bool:
        return chain.agent == MAIN or self._tuning.lifetime_reaches_subagents
