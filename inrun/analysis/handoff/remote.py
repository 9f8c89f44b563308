"""How the branches stand to their remote, by what git printed."""

import re

from msgspec import Struct

from inrun.analysis.handoff.excerpts import excerpt

_MOST_NAMED = 3
_PUSHED = re.compile(
    r"^[ +*]*+(?:[0-9a-f]{7,40}\.\.\.?([0-9a-f]{7,40})|\[new branch\]) +(\S+) -> (\S+)", re.MULTILINE
)
_TRACKING = re.compile(
    r"^Your branch (?:and '[^/'\s]+/(\S+)' have diverged|is [a-z -]+ '[^/'\s]+/(\S+)')", re.MULTILINE
)
_REBASED = re.compile(r"Successfully rebased and updated refs/heads/(\S+)\.")


class Pushed(Struct, frozen=True):
    """`tip` is empty for a new branch."""

    tip: str
    branch: str


class Diverged(Struct, frozen=True):
    """Unless it was `rebased` here, the remote may hold someone else's work."""

    branch: str
    rebased: bool


class Remote:
    def __init__(self) -> None:
        self._pushes: list[Pushed] = []
        self._diverged: dict[str, None] = {}
        self._rebased: set[str] = set()

    @property
    def pushes(self) -> list[Pushed]:
        return [Pushed(each.tip, excerpt(each.branch, 120)) for each in self._pushes[-_MOST_NAMED:]]

    @property
    def diverged(self) -> list[Diverged]:
        latest = list(self._diverged)[-_MOST_NAMED:]
        return [Diverged(excerpt(branch, 120), branch in self._rebased) for branch in latest]

    def take_status(self, result: str) -> None:
        for diverged, in_line in _TRACKING.findall(result):
            if diverged:
                self._diverged[diverged] = None
            else:
                self._settle(in_line)

    def take_rebase(self, result: str) -> None:
        for branch in _REBASED.findall(result):
            # It may have been rebased onto its own remote.
            self._diverged.pop(branch, None)
            self._rebased.add(branch)

    def take_push(self, result: str) -> list[tuple[str, str]]:
        """The tip and the local name of each branch that went."""
        found = _PUSHED.findall(result)
        for tip, _, branch in found:
            self._settle(branch)
            if Pushed(tip, branch) not in self._pushes[-len(found) :]:
                self._pushes.append(Pushed(tip, branch))
        return [(tip, local) for tip, local, _ in found]

    def forget_divergence(self) -> None:
        self._diverged.clear()

    def _settle(self, branch: str) -> None:
        self._diverged.pop(branch, None)
        self._rebased.discard(branch)
