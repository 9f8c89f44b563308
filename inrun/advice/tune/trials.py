"""Replays one host's history under a choice of settings, against what that host does now."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from inrun.advice.tune.extras import Extra
from inrun.analysis.tuning import (
    FIVE_MINUTES,
    HOUR,
    Bill,
    Chain,
    CompactionCost,
    Scenario,
    Window,
    chains_of,
    compaction_costs,
    replay,
    write_rate,
)
from inrun.billing import Cost
from inrun.errors import InrunError
from inrun.history import Billed, Entry
from inrun.hosts.tuning import LIFETIME_NAMES, Tuning, WindowDial
from inrun.prices import Price
from inrun.trace import MAIN

_MOST_UNPRICED = 0.1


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
    """Percentages of the whole bill: in dollars, or, with `usd` None, in billed tokens.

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
        in_dollars = is_priced(totals[0][0].cost)
        shares = [_saved_pct(now.cost, then.cost, in_dollars) for now, then in totals]
        usd = sum(now.cost.usd - then.cost.usd for now, then in totals) / len(totals)
        changed = [
            (session, _saved_pct(now.cost, case.then[session].cost, in_dollars and is_priced(now.cost)))
            for case in cases
            for session, now in case.now.items()
            if now != case.then[session]
        ]
        return cls(
            min(shares),
            max(shares),
            usd if in_dollars else None,
            max(then.compactions - now.compactions for now, then in totals),
            min(changed, key=lambda each: each[1], default=None),
        )


def is_priced(cost: Cost) -> bool:
    """Whether its dollars can stand for the whole."""
    return cost.usd > 0 and cost.unpriced_tokens <= _MOST_UNPRICED * cost.billed_tokens


def _saved_pct(now: Cost, then: Cost, in_dollars: bool) -> float:
    if in_dollars:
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
        with_windows: bool = True,
    ) -> None:
        """Finding a window may start the host."""
        self._tuning, self._entries = tuning, entries
        self._chains = {
            entry.id: chains_of(entry.requests, entry.compactions, price_of, tuning.records_lifetime)
            for entry in entries
        }
        chains = [chain for own in self._chains.values() for chain in own if chain.steps]
        self._scopes = {c: tuning.scope_of(max(c.steps, key=lambda s: s.prompt).request) for c in chains}
        scopes = sorted(set(self._scopes.values()))
        self.windows: dict[str, WindowDial] = {}
        self.window_failure: str | None = None
        try:
            self.windows = {
                scope: dial for scope in scopes if with_windows and (dial := tuning.window(scope))
            }
        except (InrunError, OSError) as failure:
            self.window_failure = str(failure)
        self.lifetimes = {scope: life for scope in scopes if (life := tuning.lifetime(scope))}
        # Where another file beats the user's setting, a chain stays as it was recorded.
        self._overridden: set[tuple[str, Chain]] = set()
        # Those sessions, by setting and file.
        self.overrides: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for entry in entries:
            self._find_overrides(entry)
        self.costs = compaction_costs(chains, reread)
        by_age = sorted(filter(self._obeys_lifetime, chains), key=lambda chain: chain.steps[-1].request.at)
        latest = {self._scopes[chain]: chain.last_life for chain in by_age}
        self.now = Choice(
            {scope: dial.now for scope, dial in self.windows.items()},
            {scope: dial.now or latest[scope] for scope, dial in self.lifetimes.items() if scope in latest},
        )
        self._replayed: dict[tuple[Chain, Scenario], Bill] = {}
        self._bills_now = [self._bills(self.now, cost) for cost in self.costs]

    @property
    def bill(self) -> Cost:
        return sum(self._bills_now[0].values(), Bill()).cost

    def hourly_surcharge(self, scope: str) -> float:
        """What an hour's writes cost beyond five-minute ones, as a share of those."""
        steps = [
            s for c, own in self._scopes.items() if own == scope and self._obeys_lifetime(c) for s in c.steps
        ]
        hour, short = (
            sum(step.request.usage.cache_write * write_rate(step, life) for step in steps)
            for life in (HOUR, FIVE_MINUTES)
        )
        return hour / short - 1 if short else 0

    def cases(self, choice: Choice) -> list[Case]:
        bills = (self._bills(self.now | choice, cost) for cost in self.costs)
        return list(map(Case, self._bills_now, bills))

    def saving(self, choice: Choice) -> Saving:
        return Saving.of(self.cases(choice))

    def as_recorded(self) -> dict[str, Bill]:
        return self._bills(Choice(), self.costs[0])

    def _find_overrides(self, entry: Entry) -> None:
        for chain in (chain for chain in self._chains[entry.id] if chain.steps):
            scope = self._scopes[chain]
            window, lifetime = self.windows.get(scope), self.lifetimes.get(scope)
            changes = {
                "window": window and window.changes(window.now),
                "lifetime": lifetime and lifetime.changes(HOUR),
            }
            for kind, own in changes.items():
                if own and (file := self._tuning.overridden_by(own[0], entry.project)):
                    self._overridden.add((kind, chain))
                    self.overrides[".".join(own[0].keys), file].add(entry.id)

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
        size = None if ("window", chain) in self._overridden else choice.windows.get(scope)
        if size and chain.peak >= (at := self.windows[scope].compacts_at(size)):
            host = self._tuning
            window = Window(at, cost, host.counts_new_results, host.results_cut_to, host.keeps_new_results)
        lifetime = choice.lifetimes.get(scope) if self._obeys_lifetime(chain) else None
        # A subagent has tools of its own, which history does not list.
        return Scenario(window, lifetime, dropped if chain.agent == MAIN else 0)

    def _obeys_lifetime(self, chain: Chain) -> bool:
        # A model with a life of its own, such as GPT's half hour behind a gateway, ignores the marks.
        if chain.last_life not in LIFETIME_NAMES or ("lifetime", chain) in self._overridden:
            return False
        return chain.agent == MAIN or self._tuning.lifetime_reaches_subagents
