"""Adds up one metric's waste over a session's agents."""

from inrun.analysis.score.model import Offender, OffenderKind, amount
from inrun.billing import Cost
from inrun.redact import redact
from inrun.trace import ToolCall


class Tally:
    """The metric's value is made from `part` and `whole`, each in the metric's own unit."""

    def __init__(self) -> None:
        self.part = self.whole = 0.0
        self.win_back = Cost()
        self._rows: dict[tuple[OffenderKind, str], tuple[int, float, Cost]] = {}

    @property
    def share(self) -> float | None:
        return self.part / self.whole if self.whole else None

    def blame(self, kind: OffenderKind, name: str, tokens: float, cost: Cost, count: int = 1) -> None:
        if tokens > 0 or cost.billed_tokens > 0:
            counted, earlier_tokens, earlier_cost = self._rows.get((kind, name), (0, 0, Cost()))
            self._rows[kind, name] = counted + count, earlier_tokens + tokens, earlier_cost + cost
            self.win_back += cost

    def blame_call(self, call: ToolCall, tokens: float, cost: Cost) -> None:
        if call.kind == "command":
            self.blame("command", call.target, tokens, cost)
        elif call.kind == "read" and call.target:
            self.blame("file", call.target, tokens, cost)
        else:
            self.blame("tool", f"{call.tool} {call.target}".strip(), tokens, cost)

    def offenders(self, total: Cost) -> list[Offender]:
        offenders = (
            Offender(kind, redact(name), count, round(tokens), cost)
            for (kind, name), (count, tokens, cost) in self._rows.items()
        )
        return sorted(offenders, key=lambda each: (-amount(each.win_back, total), -each.tokens, each.name))
