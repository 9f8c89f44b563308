"""What the agents of the load case do. All use the same paths, and each makes edits of its own."""

import json
from dataclasses import dataclass

from bench.history import tool_calls
from inrun.probe.prompt import Json

_TOKENS_BEFORE_IT_REPEATS = 700_000
_CALLS_PER_FILE = 8
# About 170,000 tokens, where a host with a 200k window compacts.
_CALLS_PER_EPOCH = 150
_MARK_OF_AN_EDIT = "# checked"


@dataclass(frozen=True)
class Shift:
    """One agent's part. Times are in seconds; `start` is since 1970."""

    number: int
    start: float
    pace: float
    calls: int

    @property
    def compactions(self) -> list[int]:
        """The steps before which it compacts. Agents do so at different times."""
        first = _CALLS_PER_EPOCH - self.number * 7 % (_CALLS_PER_EPOCH - _CALLS_PER_FILE)
        return list(range(first, self.calls, _CALLS_PER_EPOCH))


class Work:
    def __init__(self, project: str) -> None:
        calls = tool_calls(project, _TOKENS_BEFORE_IT_REPEATS)
        self.templates = [json.dumps(call) for call in calls[: len(calls) - len(calls) % _CALLS_PER_FILE]]

    def order(self, shift: Shift) -> list[int]:
        """The template of each step."""
        first = shift.number * _CALLS_PER_FILE
        return [(first + step) % len(self.templates) for step in range(shift.calls)]

    def signature(self, shift: Shift) -> tuple[str, str]:
        """What to replace in a template, and by what."""
        return _MARK_OF_AN_EDIT, f"{_MARK_OF_AN_EDIT} by agent {shift.number}"

    def plan(self, shift: Shift) -> Json:
        """For a driver, in milliseconds."""
        times = {"start": shift.start * 1000, "pace": shift.pace * 1000, "compactions": shift.compactions}
        return times | {"order": self.order(shift), "signature": self.signature(shift)}

    def call(self, shift: Shift, template: int) -> Json:
        """In OpenCode's form."""
        return json.loads(self.templates[template].replace(*self.signature(shift)))


@dataclass
class Outcome:
    """Of one agent. `wrong` counts results that do not rebuild, and `changed` those sent in two forms."""

    milliseconds: list[float]
    folded_steps: list[int]
    wrong: int
    changed: int = 0
