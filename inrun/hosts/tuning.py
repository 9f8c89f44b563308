"""What a host says about those of its settings that change the bill."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from inrun.analysis.tuning import OutputsOf, Warming
from inrun.edits import ListItem, Setting
from inrun.trace.digest import Billed

# The name of what `inrun tune` wrote, in the journal of edits.
FEATURE = "tune"
LIFETIME_NAMES = {300: "5m", 3600: "1h"}


def settings_at(file: Path, config: object, pattern: str, only: object = None) -> list[Setting]:
    """`pattern` has keys between dots, and `*` for any key. With `only`, just those of that value."""
    found = [Setting(file, (), config)]
    for wanted in pattern.split("."):
        found = [
            Setting(file, (*outer.keys, key), value)
            for outer in found
            if isinstance(outer.value, dict)
            for key, value in outer.value.items()
            if wanted in ("*", key)
        ]
    return [each for each in found if only is None or each.value == only]


@dataclass(frozen=True)
class WindowDial:
    """In tokens. Of its `changes`, the first is the setting."""

    now: int
    margin: int
    changes: Callable[[int], list[Setting]]
    margin_share: float = 0

    def compacts_at(self, window: int) -> int:
        return window - max(self.margin, int(window * self.margin_share))


@dataclass(frozen=True)
class LifetimeDial:
    """In seconds. `now` is None where only history shows it."""

    now: int | None
    changes: Callable[[int], list[Setting]]


@dataclass(frozen=True)
class WarmingDial:
    """The host's own pings. None is off."""

    now: Warming | None
    changes: Callable[[Warming | None], list[Setting]]


@dataclass(frozen=True)
class OutputDial:
    """The most of one tool result, in the setting's own unit. `outputs_of` is a module's own function.

    `tried` are the limits worth a replay, and `loss` follows the number of results that one would cut.
    """

    now: int
    changes: Callable[[int], list[Setting]]
    outputs_of: OutputsOf
    tried: tuple[int, ...]
    loss: str


class Tuning(Protocol):
    """A scope is what one window and one lifetime apply to. A dial is None where the host would not obey."""

    name: str
    title: str
    # The oldest version on which the settings were seen to work.
    oldest: tuple[int, int, int]
    # See `analysis.tuning.Window`.
    counts_new_results: bool
    keeps_new_results: bool
    results_cut_to: int | None
    lifetime_reaches_subagents: bool
    records_lifetime: bool

    def scope_of(self, request: Billed) -> str: ...

    def window(self, scope: str) -> WindowDial | None:
        """Raises InrunError if the host does not say which is in force."""

    def lifetime(self, scope: str) -> LifetimeDial | None: ...

    def warming(self) -> WarmingDial | None: ...

    def output(self) -> OutputDial | None: ...

    def overridden_by(self, change: Setting | ListItem, project: str) -> str | None:
        """The project's or the administrator's file that would leave this change without effect there."""

    def profiles_over(self, change: Setting | ListItem) -> list[str]:
        """The files that beat this change only in runs that ask for them, which history does not show."""

    def configured_extras(self) -> dict[str, int | None]:
        """Those that the host's files show and its history does not, with their tokens if known."""

    def is_used(self, extra: str, used: Set[str]) -> bool: ...

    def switch(self, extra: str) -> Setting | ListItem | None:
        """What turns it off. None if it is off, cannot be turned off, or the agent depends on it."""
