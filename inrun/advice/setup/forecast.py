"""What each level would have saved on the user's history, with all of its levers in one bill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from inrun.advice.setup.levels import tuned_kinds
from inrun.advice.tune.installed import Installed, installed
from inrun.advice.tune.proposal import DEFAULT_MIN_WINDOW, Sizing, why_not_tuned
from inrun.advice.tune.record import Written, not_taken_back
from inrun.advice.tune.serving import Served
from inrun.advice.tune.suggestions import LEAST_GAIN_PCT, USUAL_BAR, Bar, Suggestion
from inrun.advice.tune.trials import Case, Choice, Saving, Trials, joined
from inrun.billing import Cost
from inrun.errors import InrunError
from inrun.history import Entry, PriceList
from inrun.history.levers import EngineRuns, Variant, can_ping, deferred_in, levers_on, run_engine
from inrun.history.pauses import ping_policies
from inrun.hosts.protocol import Host
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.settings import Folders, Level, Options
from inrun.settings.opt_out import opted_out_by

NEAR_THE_BEST_POINTS = 3
# Who asks for the most gets smaller gains too.
_BAR_AT_MAX = Bar(least_pct=1, takes_the_most=True)
_VARIANTS = [Variant(*each) for each in product((None, *LIFETIME_NAMES), (False, True), (False, True))]
_UNTRIMMED = Variant(untrimmed=True)
# Gets what is being done, and how many of how many sessions are done.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Offer:
    """If `cautious`, the agent fetches again a share of what it lost; `at_best`, none. None: no history.

    `settings` are the hosts' own that it writes, each with the choice that it would replace.
    `outworn` are those of an earlier set-up that would now lose money.
    """

    level: Level
    keep_warm: bool
    cautious: Saving | None
    at_best: Saving | None
    settings: list[tuple[Suggestion, Choice]]
    outworn: list[Written]

    @property
    def pct(self) -> float:
        return self.cautious.pct if self.cautious else 0


class Forecast:
    """`known` is all history, and `entries` its part to replay. Savings are against no set-up at all."""

    def __init__(
        self,
        folders: Folders,
        hosts: Sequence[Host],
        entries: Sequence[Entry],
        known: Sequence[Entry],
        options: Options,
        tell: Callable[[str], None] | None = None,
        progress: Progress = lambda *_: None,
    ) -> None:
        self.notes: list[str] = []
        self.hosts: list[HostForecast] = []
        for host in hosts:
            if not (own := [entry for entry in entries if entry.host == host.name and entry.requests]):
                continue
            try:
                found = installed(folders, host.name)
            except InrunError as failure:
                self.notes.append(f"{host.title} is left out of the figures. {failure}")
                continue
            self.hosts.append(HostForecast(folders, host, found, own, known, options, tell, progress))
            self.notes += self.hosts[-1].notes

    @property
    def bill(self) -> Cost:
        return sum((host.bill for host in self.hosts), Cost())

    def offer(self, level: Level, keep_warm: bool) -> Offer:
        if not self.hosts:
            return Offer(level, keep_warm, None, None, [], [])
        parts = [host.at(level, keep_warm) for host in self.hosts]
        cases = joined(host.cases(part.choice) for host, part in zip(self.hosts, parts, strict=True))
        cautious, at_best = (Saving.of([case]) for case in cases)
        settings = [each for part in parts for each in part.settings]
        outworn = [each for part in parts for each in part.outworn]
        return Offer(level, keep_warm, cautious, at_best, settings, outworn)

    def pings_if_they_pay(self, level: Level) -> Offer | None:
        if not any(host.can_ping for host in self.hosts):
            return None
        with_pings = self.offer(level, True)
        return with_pings if with_pings.pct - self.offer(level, False).pct >= LEAST_GAIN_PCT else None


def gentlest_near_the_best(offers: Sequence[Offer]) -> Level:
    best = max(offer.pct for offer in offers)
    return next(offer.level for offer in offers if offer.pct >= best - NEAR_THE_BEST_POINTS)


class _PartOfAnOffer(NamedTuple):
    """`choice` is all that is then in force."""

    settings: list[tuple[Suggestion, Choice]]
    outworn: list[Written]
    choice: Choice


class HostForecast:
    def __init__(
        self,
        folders: Folders,
        host: Host,
        found: Installed,
        entries: Sequence[Entry],
        known: Sequence[Entry],
        options: Options,
        tell: Callable[[str], None] | None,
        progress: Progress,
    ) -> None:
        self.host, self.entries = host, entries
        self._folders, self._trim_when, self._progress = folders, options.trim_when, progress
        self._served = [entry for entry in entries if host.hooks and not opted_out_by(entry.project)]
        self.can_ping = bool(self._served) and can_ping(folders, host.name)
        self._policies = ping_policies(self._served, known, options.keep_warm_usd) if self.can_ping else {}
        self._deferred = deferred_in(folders, self._served, known, tell, as_of_today=True)

        obstacle = why_not_tuned(found, entries) if found.version else f"{host.title} is not on PATH."
        self._is_tuned = obstacle is None
        self.notes = [f"{obstacle} Its own settings stay as they are."] if obstacle else []
        trials_at = partial(
            Trials,
            found.tuning,
            entries,
            reread=None,
            with_windows=self._is_tuned,
            served=Served(policies=self._policies),
            with_outputs=self._is_tuned,
        )
        self._sizing = Sizing(trials_at)
        now = self._sizing.trials.now
        # What an earlier set-up wrote, and the user has left.
        self._earlier = [
            each
            for each in not_taken_back(folders)
            if each.by_setup and each.host == host.name
            if now | Choice.of_dials(each.after) == now | Choice()
        ]
        self.plain = self._sizing.trials.given(_undoing(self._earlier))

    @property
    def bill(self) -> Cost:
        return self.plain.bill

    def at(self, level: Level, keep_warm: bool) -> _PartOfAnOffer:
        kinds, trials = tuned_kinds(level), self._sizing.trials
        pings = keep_warm and self.can_ping
        choice = Choice(pings=pings, runs=self._runs_at(level, pings))
        choice |= _undoing([each for each in self._earlier if each.kind not in kinds])
        # History cannot show what a window or a limit saved in it, but it can for a cache's life.
        lives = [each for each in self._earlier if each.kind == "lifetime" and self._is_tuned]
        outworn = [each for each in lives if trials.given(choice).saving(_undoing([each])).low_pct > 0]
        choice |= _undoing(outworn)
        bar, chosen = _BAR_AT_MAX if level is Level.MAX else USUAL_BAR, list[Suggestion]()
        # Each is sized on what the ones before have left. A smaller context can change which life pays.
        for kind in (*kinds, "lifetime") if self._is_tuned else ():
            if all(each.kind != kind for each in chosen):
                chosen += self._sizing.suggestions(self.host.name, DEFAULT_MIN_WINDOW, (), choice, kind, bar)[
                    0
                ]
                choice = reduce(or_, (each.choice for each in chosen), choice)
        # One that lost only before the window was sized is chosen again.
        again = {each.setting for each in chosen} & {each.setting for each in outworn}
        return _PartOfAnOffer(
            [(each, trials.now) for each in chosen if each.setting not in again],
            [each for each in outworn if each.setting not in again],
            trials.now | choice,
        )

    def cases(self, choice: Choice) -> list[Case]:
        """The cautious one, and the best."""
        _, dear = self.plain.cases(choice | Choice(cautious=True))
        return [dear, self.plain.best_case(choice)]

    def _runs_at(self, level: Level, pings: bool) -> EngineRuns:
        if level is Level.LOSSLESS:
            return {s: dict.fromkeys(_VARIANTS, own[_UNTRIMMED]) for s, own in self._runs.items()}
        return self._runs_with_pings if pings else self._runs

    @cached_property
    def _runs(self) -> EngineRuns:
        return self._replay("", [_UNTRIMMED, *(each for each in _VARIANTS if not each.pings)])

    @cached_property
    def _runs_with_pings(self) -> EngineRuns:
        """Apart, since few users need them."""
        pinged = self._replay(" with pings", [each for each in _VARIANTS if each.pings])
        return {
            session: {**own, **pinged[session]} for session, own in self._runs.items() if session in pinged
        }

    def _replay(self, how: str, variants: Sequence[Variant]) -> EngineRuns:
        levers = levers_on(self._folders, self.host.name, Options(trim_all=True, trim_when=self._trim_when))
        progress = partial(self._progress, f"Replaying {self.host.title}{how}")
        prices = PriceList()
        return run_engine(self._served, levers, variants, prices.of, self._deferred, self._policies, progress)


def _undoing(written: Sequence[Written]) -> Choice:
    return reduce(or_, (Choice.of_dials(each.before) for each in written), Choice())
