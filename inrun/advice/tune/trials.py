"""Replays one host's history under a choice of settings, against what that host does now."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import astuple, dataclass, field, replace
from statistics import median
from typing import Literal

from inrun.advice.tune.extras import Extra
from inrun.advice.tune.record import Dials
from inrun.advice.tune.serving import Served
from inrun.analysis.tuning import (
    FIVE_MINUTES,
    HOUR,
    Bill,
    Chain,
    CompactionCost,
    Outputs,
    Pinger,
    PingSpending,
    Scenario,
    Shortened,
    Warming,
    Window,
    chains_of,
    changed,
    compaction_costs,
    cut_outputs,
    replay,
    write_rate,
)
from inrun.billing import Cost
from inrun.billing.pings import PingPolicy
from inrun.errors import InrunError
from inrun.history import Billed, Entry
from inrun.history.levers import CAUTIOUS_SHARE, EngineRun, EngineRuns, Variant
from inrun.history.output_sizes import output_sizes
from inrun.hosts.tuning import Tuning, WindowDial
from inrun.prices import Price
from inrun.settings import Folders
from inrun.trace import MAIN

_NOT_SERVED = Served()


@dataclass(frozen=True)
class Choice:
    """Windows and lifetimes by scope. What it leaves out stays as it is.

    `warming` is the host's own pings, with False for none. The rest is inrun's: its `pings`, and its
    engine's `runs`, of which the `cautious` ones fetch a share of the trimmed results again.
    """

    windows: Mapping[str, int] = field(default_factory=dict)
    lifetimes: Mapping[str, int] = field(default_factory=dict)
    off: Sequence[Extra] = ()
    warming: Warming | Literal[False] | None = None
    pings: bool | None = None
    runs: EngineRuns | None = None
    cautious: bool = False
    output_limit: int | None = None

    def __or__(self, other: "Choice") -> "Choice":
        return Choice(
            {**self.windows, **other.windows},
            {**self.lifetimes, **other.lifetimes},
            [*self.off, *other.off],
            self.warming if other.warming is None else other.warming,
            self.pings if other.pings is None else other.pings,
            self.runs if other.runs is None else other.runs,
            self.cautious or other.cautious,
            other.output_limit or self.output_limit,
        )

    def as_dials(self) -> Dials:
        warming = None if self.warming is None else list(astuple(self.warming)) if self.warming else []
        off = [extra.name for extra in self.off]
        return Dials(dict(self.windows), dict(self.lifetimes), self.output_limit, warming, off)

    @classmethod
    def of_dials(cls, dials: Dials) -> "Choice":
        """Without the extras, whose sizes are not stored."""
        choice = cls(dials.windows, dials.lifetimes, output_limit=dials.output_limit)
        if dials.warming is None:
            return choice
        return replace(choice, warming=Warming(*dials.warming) if dials.warming else False)


@dataclass(frozen=True)
class Case:
    """Each session's bill, under one guess at what the agent reads again."""

    now: Mapping[str, Bill]
    then: Mapping[str, Bill]


@dataclass(frozen=True)
class Saving:
    """Percentages of the whole bill: in dollars, or, with `usd` None, in billed tokens.

    `worst` is the session that loses most or gains least, among those that change, with its own percentage.
    `median_pct` and `least_pct` are of all sessions that cost anything.
    """

    low_pct: float
    high_pct: float
    usd: float | None
    more_compactions: int
    worst: tuple[str, float] | None
    median_pct: float
    least_pct: float
    billed_tokens: float

    @property
    def pct(self) -> float:
        return (self.low_pct + self.high_pct) / 2

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Saving":
        totals = [(sum(case.now.values(), Bill()), sum(case.then.values(), Bill())) for case in cases]
        in_dollars = is_priced(totals[0][0].cost)
        shares = [_saved_pct(now.cost, then.cost, in_dollars) for now, then in totals]
        usd = sum(now.cost.usd - then.cost.usd for now, then in totals) / len(totals)
        sessions = [
            (session, _saved_pct(now.cost, then.cost, in_dollars and is_priced(now.cost)), now != then)
            for case in cases
            for session, now in case.now.items()
            if (then := case.then[session]).cost.billed_tokens
        ]
        changing = [(session, pct) for session, pct, differs in sessions if differs]
        return cls(
            min(shares),
            max(shares),
            usd if in_dollars else None,
            max(then.compactions - now.compactions for now, then in totals),
            min(changing, key=lambda each: each[1], default=None),
            median([pct for _, pct, _ in sessions] or [0]),
            min((pct for _, pct, _ in sessions), default=0),
            sum(now.cost.billed_tokens - then.cost.billed_tokens for now, then in totals) / len(totals),
        )


def is_priced(cost: Cost) -> bool:
    """Whether its dollars can stand for the whole."""
    return cost.is_priced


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
        served: Served = _NOT_SERVED,
        with_outputs: bool = False,
    ) -> None:
        """Finding a window may start the host. `with_outputs`, it reads those sessions that are new."""
        self._tuning, self._entries, self.served = tuning, entries, served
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
        self.warming = tuning.warming()
        self.output = tuning.output() if with_outputs else None
        self._outputs: dict[str, Outputs] = {}
        if self.output:
            self._outputs = output_sizes(Folders.of_user(), entries, self.output.outputs_of)
        # In the dear case, the agent fetches some of the cut results again.
        self._refetched_shares = 0, 0 if reread == 0 else CAUTIOUS_SHARE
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
            warming=self.warming.now if self.warming else None,
            pings=served.pings,
            runs=served.runs,
            output_limit=self.output.now if self.output else None,
        )
        self._cut: dict[tuple[Chain, int, float], Chain] = {}
        self._changed: dict[tuple[Chain, EngineRun], Chain] = {}
        self._replayed: dict[tuple[Chain, Scenario], Bill] = {}
        self._bills_now = self._bills_in_both_cases(self.now)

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

    def among(self, entries: Sequence[Entry]) -> "Trials":
        """Some of its sessions, with what was learned from them all."""
        other = copy(self)
        other._entries = entries
        return other.given(Choice())

    def given(self, choice: Choice) -> "Trials":
        """The same history, as if that choice were in force."""
        other = copy(self)
        other.now = self.now | choice
        other._bills_now = self._bills_in_both_cases(other.now)
        return other

    def cases(self, choice: Choice) -> list[Case]:
        return list(map(Case, self._bills_now, self._bills_in_both_cases(self.now | choice)))

    def best_case(self, choice: Choice) -> Case:
        """The agent reads nothing again, even after a compaction."""
        cost = replace(self.costs[0], reread=0)
        return Case(self._bills(self.now, cost), self._bills(self.now | choice, cost))

    def saving(self, choice: Choice) -> Saving:
        return Saving.of(self.cases(choice))

    def as_recorded(self) -> dict[str, Bill]:
        return self._bills(Choice(), self.costs[0])

    def results_cut(self, limit: int) -> int:
        """How many of the recorded results are longer."""
        obeying = [
            s
            for s, chains in self._chains.items()
            if any(("output", c) not in self._overridden for c in chains)
        ]
        outputs = (each for s in obeying for own in self._outputs.get(s, {}).values() for each in own.long)
        return sum(each.chars_cut(limit) > 0 for each in outputs)

    def _find_overrides(self, entry: Entry) -> None:
        for chain in (chain for chain in self._chains[entry.id] if chain.steps):
            scope = self._scopes[chain]
            window, lifetime = self.windows.get(scope), self.lifetimes.get(scope)
            changes = {
                "window": window and window.changes(window.now),
                "lifetime": lifetime and lifetime.changes(HOUR),
                "warming": self.warming and self.warming.changes(None),
                "output": self.output and self.output.changes(self.output.now),
            }
            for kind, own in changes.items():
                if own and (file := self._tuning.overridden_by(own[0], entry.project)):
                    self._overridden.add((kind, chain))
                    self.overrides[".".join(own[0].keys), file].add(entry.id)

    def _bills_in_both_cases(self, choice: Choice) -> list[dict[str, Bill]]:
        if choice.pings and not choice.output_limit and not self._reaches_a_window(choice):
            # The cases cannot differ, and a replay with pings is never found done.
            return [self._bills(choice, self.costs[0])] * len(self.costs)
        return [self._bills(choice, *case) for case in zip(self.costs, self._refetched_shares, strict=True)]

    def _reaches_a_window(self, choice: Choice) -> bool:
        return any(
            self._scenario(entry, chain, choice, self.costs[0]).window
            for entry in self._entries
            for chain in self._chains[entry.id]
        )

    def _bills(self, choice: Choice, cost: CompactionCost, refetched: float = 0) -> dict[str, Bill]:
        spent: PingSpending = {}
        return {
            entry.id: sum(
                (self._bill(entry, c, choice, cost, refetched, spent) for c in self._chains[entry.id]), Bill()
            )
            for entry in self._entries
        }

    def _bill(
        self,
        entry: Entry,
        chain: Chain,
        choice: Choice,
        cost: CompactionCost,
        refetched: float,
        spent: PingSpending,
    ) -> Bill:
        scenario = self._scenario(entry, chain, choice, cost)
        limit = None if ("output", chain) in self._overridden else choice.output_limit
        pings = isinstance(scenario.pinger, PingPolicy)
        recorded, run = chain, None
        if runs := (choice.runs or {}).get(entry.id):
            # Subagents are the same in all variants of the main agent's cache.
            run = runs[Variant(scenario.lifetime, pings, choice.cautious)]
            if (chain, run) not in self._changed:
                self._changed[chain, run] = changed(chain, run.changes)
            chain = self._changed[chain, run]
        if limit and (outputs := self._outputs.get(entry.id)):
            if (key := (chain, limit, refetched)) not in self._cut:
                engine = (run.changes, run.shortened) if run else ({}, Shortened())
                self._cut[key] = changed(chain, cut_outputs(recorded, outputs, limit, refetched, *engine))
            chain = self._cut[key]
        if pings:  # They depend on what other sessions have spent.
            return replay(chain, scenario, spent)
        if (chain, scenario) not in self._replayed:
            self._replayed[chain, scenario] = replay(chain, scenario)
        return self._replayed[chain, scenario]

    def _scenario(self, entry: Entry, chain: Chain, choice: Choice, cost: CompactionCost) -> Scenario:
        """Leaves out what cannot matter to this chain, so that most replays are found done."""
        if (scope := self._scopes.get(chain)) is None:
            return Scenario()
        window = None
        size = None if ("window", chain) in self._overridden else choice.windows.get(scope)
        if size and chain.peak >= (at := self.windows[scope].compacts_at(size)):
            host = self._tuning
            window = Window(at, cost, host.counts_new_results, host.results_cut_to, host.keeps_new_results)
        lifetime = choice.lifetimes.get(scope) if self._obeys_lifetime(chain) else None
        if chain.agent != MAIN:
            # A subagent gets no pings, and has tools of its own, which history does not list.
            return Scenario(window, lifetime)
        dropped = sum(extra.tokens_in(entry) for extra in choice.off)
        return Scenario(window, lifetime, dropped, self._pinger(entry, chain, choice))

    def _pinger(self, entry: Entry, chain: Chain, choice: Choice) -> Pinger | None:
        if choice.pings and chain.has_a_set_life and (policy := (self.served.policies or {}).get(entry.id)):
            return policy
        return None if ("warming", chain) in self._overridden else choice.warming or None

    def _obeys_lifetime(self, chain: Chain) -> bool:
        if not chain.has_a_set_life or ("lifetime", chain) in self._overridden:
            return False
        return chain.agent == MAIN or self._tuning.lifetime_reaches_subagents
