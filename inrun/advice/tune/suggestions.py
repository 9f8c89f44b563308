"""Picks the value of each setting that is worth suggesting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from inrun.advice.tune.extras import Extra
from inrun.advice.tune.trials import Choice, Saving, Trials
from inrun.analysis.tuning import FIVE_MINUTES, HOUR, Warming
from inrun.edits import ListItem, Setting, TomlSetting
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.trace.extras import kind_of, name_of

LEAST_GAIN_PCT = 2
LOSSY_KINDS = ("window", "output")
_WINDOWS = (100_000, 120_000, 150_000, 200_000, 250_000, 300_000, 400_000, 600_000)
# Each leaves a minute of a five-minute cache's life.
_WARMINGS = [Warming(240, minutes * 60) for minutes in (5, 10, 15, 20, 30, 45, 60)]
_NOUNS = {"tool": "tool", "mcp": "MCP server", "skill": "skill"}


@dataclass(frozen=True)
class Suggestion:
    """`kind` is window, lifetime, warming, output or a kind of extra. `price` is what the user gives up."""

    host: str
    kind: str
    setting: str
    now: object
    value: object
    saving: Saving
    price: str
    choice: Choice
    changes: Sequence[Setting | ListItem]

    @property
    def is_lossless(self) -> bool:
        return self.kind not in LOSSY_KINDS

    @property
    def needs_naming(self) -> bool:
        """Whether a bare `--apply` leaves it alone."""
        return self.kind not in ("window", "lifetime")


@dataclass(frozen=True)
class Bar:
    """A setting pays if it saves `least_pct`, and loses in neither case."""

    least_pct: float = LEAST_GAIN_PCT
    takes_the_most: bool = False

    def pays(self, saving: Saving) -> bool:
        return saving.pct >= self.least_pct and saving.low_pct > 0

    def size_among(self, savings: Mapping[int, Saving]) -> int | None:
        """A larger limit loses less detail, so it is the largest from which no further step would pay.

        If it `takes_the_most`, it is the one that saves most in the dear case.
        """
        if not (paying := {size: saving for size, saving in savings.items() if self.pays(saving)}):
            return None
        if self.takes_the_most:
            return max(paying, key=lambda size: (paying[size].low_pct, size))
        bills = {size: 100 - saving.pct for size, saving in paying.items()}
        lowest = min(bills.values())
        return max(size for size, bill in bills.items() if bill * (1 - self.least_pct / 100) < lowest)


USUAL_BAR = Bar()


def suggestions_for(
    host: str,
    trials: Trials,
    unused: Sequence[Extra],
    min_window: int,
    kind: str | None = None,
    bar: Bar = USUAL_BAR,
) -> list[Suggestion]:
    """Of one `kind`, or of all."""
    by_kind = {
        "lifetime": _lifetimes(host, trials, bar),
        "warming": _warming(host, trials),
        "unused": _unused(host, trials, unused),
        "window": _windows(host, trials, min_window, bar),
        "output": _output(host, trials, bar),
    }
    return [each for own, found in by_kind.items() if kind in (None, own) for each in found]


def _output(host: str, trials: Trials, bar: Bar) -> Iterator[Suggestion]:
    if not (dial := trials.output):
        return
    savings = {size: trials.saving(Choice(output_limit=size)) for size in dial.tried if size < dial.now}
    if size := bar.size_among(savings):
        changes, choice = dial.changes(size), Choice(output_limit=size)
        price = f"{trials.results_cut(size):,} {dial.loss}"
        yield Suggestion(
            host, "output", key_of(changes[0]), dial.now, size, savings[size], price, choice, changes
        )


def _windows(host: str, trials: Trials, least: int, bar: Bar) -> Iterator[Suggestion]:
    for scope, dial in trials.windows.items():
        sizes = (size for size in {least, *_WINDOWS} if least <= size < dial.now)
        savings = {size: trials.saving(Choice(windows={scope: size})) for size in sizes}
        if size := bar.size_among(savings):
            yield _window(host, trials, scope, size)


def _window(host: str, trials: Trials, scope: str, size: int) -> Suggestion:
    dial, choice = trials.windows[scope], Choice(windows={scope: size})
    saving, changes = trials.saving(choice), dial.changes(size)
    price = {0: "Earlier compactions, which lose detail", 1: "1 more compaction, which loses detail"}.get(
        max(0, saving.more_compactions),
        f"{saving.more_compactions:,} more compactions, each of which loses detail",
    )
    return Suggestion(host, "window", key_of(changes[0]), dial.now, size, saving, price, choice, changes)


def gentler_windows(suggestion: Suggestion, trials: Trials) -> list[Suggestion]:
    """The larger ones that still change the bill, even for the worse."""
    larger = (
        _window(suggestion.host, trials, scope, size)
        for scope, suggested in suggestion.choice.windows.items()
        for size in _WINDOWS
        if suggested < size < trials.windows[scope].now
    )
    return [each for each in larger if each.saving.worst]


def with_window(suggestions: Sequence[Suggestion], trials: Trials, size: int) -> list[Suggestion]:
    """With that size for each window, but for one that is no larger already."""
    windows = (
        _window(each.host, trials, scope, size)
        for each in suggestions
        for scope in each.choice.windows
        if size < trials.windows[scope].now
    )
    return [*(each for each in suggestions if each.kind != "window"), *windows]


def _lifetimes(host: str, trials: Trials, bar: Bar) -> Iterator[Suggestion]:
    for scope, now in trials.now.lifetimes.items():
        other = FIVE_MINUTES if now == HOUR else HOUR
        choice = Choice(lifetimes={scope: other})
        if bar.pays(saving := trials.saving(choice)):
            surcharge = trials.hourly_surcharge(scope)
            price = (
                f"Cache writes cost {surcharge:.0%} more, so a session without pauses loses"
                if other == HOUR
                else "Keep --keep-warm on: without a ping, a pause of over five minutes rebuilds the cache"
                if trials.now.pings
                else "A pause of over five minutes rebuilds the cache"
            )
            changes = trials.lifetimes[scope].changes(other)
            names = LIFETIME_NAMES[now], LIFETIME_NAMES[other]
            yield Suggestion(host, "lifetime", key_of(changes[0]), *names, saving, price, choice, changes)


def _warming(host: str, trials: Trials) -> Iterator[Suggestion]:
    if not (dial := trials.warming):
        return
    savings = {each: trials.saving(Choice(warming=each or False)) for each in (None, *_WARMINGS)}
    best = max(savings, key=lambda each: savings[each].pct)
    if USUAL_BAR.pays(savings[best]):
        price = "It spends money after every prompt, also the last" if best else "A pause rebuilds the cache"
        changes, choice = dial.changes(best), Choice(warming=best or False)
        now, value = (dial.changes(each)[0].value for each in (dial.now, best))
        yield Suggestion(
            host, "warming", key_of(changes[0]), now, value, savings[best], price, choice, changes
        )


def _unused(host: str, trials: Trials, unused: Sequence[Extra]) -> Iterator[Suggestion]:
    for kind, noun in _NOUNS.items():
        choice = Choice(off=[extra for extra in unused if kind_of(extra.name) == kind and extra.tokens])
        if choice.off and USUAL_BAR.pays(saving := trials.saving(choice)):
            switches = [extra.switch for extra in choice.off]
            setting = _shared_key(switches)
            names = [
                s.item if isinstance(s, ListItem) and isinstance(s.item, str) else name_of(e.name)
                for e, s in zip(choice.off, switches, strict=True)
            ]
            price = f"The agent loses {len(names):,} {noun}{'s' * (len(names) > 1)} that it never used"
            yield Suggestion(host, kind, setting, "on", names, saving, price, choice, switches)


def _shared_key(switches: Sequence[Setting | ListItem]) -> str:
    """The list or table that holds them all, or else their own keys."""
    first = switches[0]
    if isinstance(first, ListItem):
        return key_of(first)
    if isinstance(first, TomlSetting):
        return ", ".join(map(key_of, switches))
    return ".".join(first.keys[:-1])


def key_of(change: Setting | ListItem) -> str:
    return ".".join(change.keys)
