"""All that `inrun tune` has to say about a history."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from operator import or_

from inrun.advice.tune.extras import Extra, extras_of
from inrun.advice.tune.installed import Installed, installed
from inrun.advice.tune.serving import Served, served
from inrun.advice.tune.suggestions import LEAST_GAIN_PCT, USUAL_BAR, Bar, Suggestion, key_of, suggestions_for
from inrun.advice.tune.trials import Case, Choice, Saving, Trials, is_priced, joined
from inrun.analysis.tuning import HOUR
from inrun.billing import UNIT_PRICE, Cost
from inrun.errors import InrunError, UnreadableSettingsError
from inrun.history import Billed, Entry, PriceList
from inrun.history.deferrals import deferral_now
from inrun.hosts import host_named
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.prices import Price
from inrun.settings import Folders, Options
from inrun.trace.extras import kind_of, name_of

DEFAULT_MIN_WINDOW = 200_000
FEWEST_REQUESTS = 20
_FEW_SESSIONS = 5
_MOST_NAMED = 3
# The least that a listed model charges for a cache read, as a share of its input price.
_CHEAPEST_READ = 0.025


@dataclass(frozen=True)
class HostProposal:
    host: Installed
    entries: Sequence[Entry]
    trials: Trials
    extras: list[Extra]
    suggestions: list[Suggestion]

    @property
    def unused(self) -> list[Extra]:
        return [extra for extra in self.extras if not extra.used]

    def cases(self, wanted: Callable[[Suggestion], bool]) -> list[Case]:
        left_out = self.lesser_way_to_stay_warm
        choices = (s.choice for s in self.suggestions if wanted(s) and s not in left_out)
        return self.trials.cases(reduce(or_, choices, Choice()))

    @property
    def lesser_way_to_stay_warm(self) -> list[Suggestion]:
        """The host's pings and an hour's cache do one job, so only the better of them counts."""
        warming = [each for each in self.suggestions if each.choice.warming]
        hours = [each for each in self.suggestions if HOUR in each.choice.lifetimes.values()]
        return min(warming, hours, key=lambda own: sum(each.saving.pct for each in own))

    @cached_property
    def pings(self) -> tuple[str | None, Saving] | None:
        """The best cache life under inrun's pings, and what the two save against the best without pings."""
        trials = self.trials
        if not trials.served.policies:
            return None
        ways: list[tuple[str | None, dict[str, int]]] = [
            (name, dict.fromkeys(trials.now.lifetimes, life)) for life, name in LIFETIME_NAMES.items()
        ]
        if not trials.now.lifetimes:
            ways = [(None, {})]

        def best(pings: bool) -> tuple[str | None, list[Case]]:
            tried = [(name, trials.cases(Choice(lifetimes=own, pings=pings))) for name, own in ways]
            return max(tried, key=lambda each: Saving.of(each[1]).pct)

        (_, without), (life, with_pings) = best(False), best(True)
        return life, Saving.of([Case(a.then, b.then) for a, b in zip(without, with_pings, strict=True)])


@dataclass
class Proposal:
    hosts: list[HostProposal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Why a host's settings could not be read, and so cannot be changed.
    unreadable: list[str] = field(default_factory=list)

    @property
    def suggestions(self) -> list[Suggestion]:
        return [suggestion for host in self.hosts for suggestion in host.suggestions]

    def together(self, wanted: Callable[[Suggestion], bool] = lambda _: True) -> Saving | None:
        """One replay with them all, as a share of all hosts' bill. Their savings overlap, so no sum."""
        if not any(map(wanted, self.suggestions)):
            return None
        return Saving.of(joined(host.cases(wanted) for host in self.hosts))


class Sizing:
    """Chooses one host's settings. Where prices are missing, only those that pay at either guess at them."""

    def __init__(self, trials_at: Callable[[Callable[[Billed], Price | None]], Trials]) -> None:
        self._trials_at, self._prices = trials_at, PriceList()
        self.trials = trials_at(self._prices.of)
        self.lacks_prices = bool(self.trials.bill.unpriced_tokens) and not is_priced(self.trials.bill)

    def suggestions(
        self,
        host: str,
        min_window: int,
        unused: Sequence[Extra] = (),
        given: Choice | None = None,
        kind: str | None = None,
        bar: Bar = USUAL_BAR,
    ) -> tuple[list[Suggestion], list[str]]:
        """With a note on each that the guess decides. They are sized as if `given` were in force."""
        trials = self.trials.given(given) if given else self.trials
        usual = suggestions_for(host, trials, unused, min_window, kind, bar)
        if not self.lacks_prices:
            return usual, []
        cheap = self._with_cheap_reads.given(given or Choice())
        return _agreed(trials, usual, suggestions_for(host, cheap, unused, min_window, kind, bar))

    @cached_property
    def _with_cheap_reads(self) -> Trials:
        return self._trials_at(lambda request: _with_cheap_reads(self._prices.of(request)))


def propose(
    folders: Folders,
    entries: Sequence[Entry],
    *,
    unfiltered: Sequence[Entry] = (),
    min_window: int = DEFAULT_MIN_WINDOW,
    reread: int | None = None,
    tell: Callable[[str], None] | None = None,
    options: Options | None = None,
    with_outputs: bool = False,
) -> Proposal:
    """What is used in `unfiltered` counts as used. `options` say which of inrun's own levers are on.

    Without `tell`, no tool is sized, and results only `with_outputs`.
    """
    proposal, prices, options = Proposal(), PriceList(), options or Options()
    defers_tools = options.optimize and options.defer_tools
    for name in sorted({entry.host for entry in entries}):
        own = [entry for entry in entries if entry.host == name]
        try:
            host = installed(folders, name)
        except InrunError as failure:
            proposal.notes.append(f"{name} is left out. {failure}")
            if isinstance(failure, UnreadableSettingsError):
                proposal.unreadable.append(str(failure))
            continue
        reason = why_not_tuned(host, own)
        levers = Served() if reason else served(folders, own, unfiltered or own, options, prices.of)
        trials_at = partial(
            Trials,
            host.tuning,
            own,
            reread=reread,
            with_windows=not reason,
            served=levers,
            with_outputs=(with_outputs or bool(tell)) and not reason,
        )
        sizing = Sizing(trials_at)
        trials = sizing.trials
        if reason:
            proposal.notes.append(reason)
            proposal.hosts.append(HostProposal(host, own, trials, [], []))
            continue
        used = set[str]().union(*(entry.used for entry in (*own, *unfiltered) if entry.host == name))
        extras = extras_of(folders, host, own, used, tell)
        if defers_tools and (deferred := _deferred_tools(folders, name, unfiltered or own)):
            extras = [extra for extra in extras if extra.name not in deferred]
            names = ", ".join(map(name_of, deferred))
            proposal.notes.append(f"--defer-tools already keeps these out of new sessions: {names}.")
        unused = [extra for extra in extras if not extra.used]
        suggestions, doubts = sizing.suggestions(name, min_window, unused)
        if sizing.lacks_prices:
            proposal.notes += [_in_tokens(host.tuning.title, trials.bill, own), *doubts]
        proposal.hosts.append(HostProposal(host, own, trials, extras, suggestions))
        proposal.notes += [*_overridden(proposal.hosts[-1]), *_caveats(proposal.hosts[-1])]
        proposal.notes += [*_on_pings(proposal.hosts[-1]), *_on_output_and_profiles(proposal.hosts[-1])]
    return proposal


def _deferred_tools(folders: Folders, host: str, entries: Sequence[Entry]) -> list[str]:
    """Not MCP servers: a deferred one still costs its tools' names, which is what history records."""
    deferral = deferral_now(folders, host_named(host), entries, time.time())
    return [name for name in deferral.extras if kind_of(name) == "tool"] if deferral else []


def why_not_tuned(host: Installed, entries: Sequence[Entry]) -> str | None:
    title, oldest = host.tuning.title, ".".join(map(str, host.tuning.oldest))
    if host.is_too_old:
        return f"{title} is older than {oldest}, the first version known to obey these settings."
    if (requests := sum(len(entry.requests) for entry in entries)) < FEWEST_REQUESTS:
        return f"{title} has too little history: {requests} request(s), of the {FEWEST_REQUESTS} needed."
    return None


def _with_cheap_reads(price: Price | None) -> Price:
    """In billed tokens, so that all models still count alike."""
    if not price or not price.input:
        return replace(UNIT_PRICE, cache_read=_CHEAPEST_READ)
    rates = price.output, price.cache_read, price.cache_write, price.cache_write_1h
    output, read, write, write_1h = (rate / price.input for rate in rates)
    return Price(1, output, read, write, write_1h)


def _agreed(
    trials: Trials, usual: list[Suggestion], cheap: list[Suggestion]
) -> tuple[list[Suggestion], list[str]]:
    """What pays at either guess at the missing prices, and a note on each setting where the two differ."""
    agreed, notes = [], []
    for setting in dict.fromkeys(each.setting for each in (*usual, *cheap)):
        both = [each for each in (*usual, *cheap) if each.setting == setting]
        if len(both) == 2 and both[0].changes == both[1].changes:
            agreed.append(both[0])
            continue
        outcome = "is left out"
        if len(both) == 2 and not both[0].is_lossless:
            larger = max(both, key=lambda each: each.choice.output_limit or max(each.choice.windows.values()))
            agreed.append(replace(larger, saving=trials.saving(larger.choice)))
            outcome = "errs on the large side"
        notes.append(f"{setting} {outcome}: its best value depends on the missing price of a cache read.")
    return agreed, notes


def _in_tokens(title: str, bill: Cost, entries: Sequence[Entry]) -> str:
    models = sorted({model for entry in entries for model in entry.totals.unpriced_models}) or ["free models"]
    return (
        f"{title}'s figures are in billed tokens, not dollars: "
        f"{bill.unpriced_tokens / bill.billed_tokens:.0%} of them have no price ({', '.join(models)}). "
        "Dollars could give other advice; inrun's settings file can give a price."
    )


def _overridden(proposal: HostProposal) -> Iterator[str]:
    overrides = dict(proposal.trials.overrides)
    for extra in proposal.unused:
        for entry in (entry for entry in proposal.entries if entry.project in extra.kept_on):
            overrides.setdefault((f"turning off {extra.name}", extra.kept_on[entry.project]), set()).add(
                entry.id
            )
    by_file = defaultdict(list)
    for setting, file in sorted(overrides):
        by_file[file].append(setting)
    for file, settings in by_file.items():
        sessions = set[str]().union(*(overrides[setting, file] for setting in settings))
        named = ", ".join(settings[:_MOST_NAMED]) + (" and more" if len(settings) > _MOST_NAMED else "")
        yield (
            f"{file} overrides {named}, so no saving from that is counted in "
            f"{len(sessions):,} of {len(proposal.entries):,} session(s)."
        )


def _on_output_and_profiles(proposal: HostProposal) -> Iterator[str]:
    tuning = proposal.host.tuning
    for each in proposal.suggestions:
        if each.kind == "output":
            yield (
                f"{tuning.title}'s limit on tool output is written only by "
                f"`inrun tune --apply --only {each.setting}`. The agent may miss what is cut."
            )
    changes = [change for each in proposal.suggestions for change in each.changes]
    beaten = defaultdict(set)
    for change in (*changes, *(extra.switch for extra in proposal.unused)):
        for file in tuning.profiles_over(change):
            beaten[file].add(key_of(change))
    for file, settings in beaten.items():
        yield (
            f"The profile {file} keeps its own {', '.join(sorted(settings))}. "
            "History does not show which sessions used it, and those would not gain."
        )


def _on_pings(proposal: HostProposal) -> Iterator[str]:
    title, levers = proposal.host.tuning.title, proposal.trials.served
    if levers.runs is not None:
        yield f"{title}'s history is replayed as inrun would now fold, defer and trim it."
    if any(each.kind == "warming" for each in proposal.suggestions):
        choose = " Take it or the hour's cache, not both." * bool(proposal.lesser_way_to_stay_warm)
        yield f"{title}'s warming is written only by `inrun tune --apply --only warming`.{choose}"
    if not proposal.pings:
        return
    pct = proposal.pings[1].pct
    plan = "On a subscription they count against the plan, and their worth there is unknown."
    if levers.pings:
        verb = "lose" if pct < 0 else "save"
        yield (
            f"{title}'s figures include the pings of --keep-warm. "
            f"With the best cache life either way, they {verb} {abs(pct):.1f}%. {plan}"
        )
    elif pct >= LEAST_GAIN_PCT:
        yield (
            f"Pings that keep {title}'s cache warm could save {pct:.1f}% beyond its best cache life: "
            f"see `inrun tune --keep-warm`. {plan}"
        )


def _caveats(proposal: HostProposal) -> list[str]:
    title, sessions = proposal.host.tuning.title, len(proposal.entries)
    failure = proposal.trials.window_failure
    caveats = {
        f"{title} was not found, so your history stands in for its defaults and --apply leaves it alone.": (
            proposal.host.version is None
        ),
        f"{title}'s window is left out: compaction is off or overridden, or no model's limit is known.": (
            not proposal.trials.windows and not failure
        ),
        f"{title}'s window is left out, since it did not say which is in force: {failure}": bool(failure),
        f"{title}'s figures rest on only {sessions} session(s).": (
            bool(proposal.suggestions) and sessions < _FEW_SESSIONS
        ),
    }
    return [caveat for caveat, holds in caveats.items() if holds]
