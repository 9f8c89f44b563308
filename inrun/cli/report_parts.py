"""What a session's report and a period's print alike."""

import textwrap
from collections.abc import Mapping, Sequence

from inrun.analysis.spending import ESTIMATED_PARTS, Part
from inrun.billing import Cost
from inrun.billing.gaps import marked
from inrun.cli.output import print_table, printable, say, table_width

_PARTS: dict[Part, str] = {
    "prefix": "System prompt, tool list and memory",
    "results": "Carrying tool results",
    "conversation": "Carrying prompts, answers and tool inputs",
    "unrecorded": "Carrying images, reminders and other unrecorded input",
    "rebuilds": "Cache rebuilds",
    "output": "Output, with reasoning",
    "web_searches": "Web searches",
    "subagents": "Subagents",
    "side_requests": "Side requests: summaries, advisors",
    "host_only": "Only in the agent's own total",
}


class Scale:
    """Dollars, or else billed tokens."""

    def __init__(self, total: Cost, in_dollars: bool) -> None:
        self.in_dollars = in_dollars
        self.headings = ["Cost" if in_dollars else "Billed tokens", "Share"]
        self._digits = 2 if total.usd >= 1 else 4
        self._total = self.steps(total)

    def steps(self, cost: Cost) -> float:
        """In units of the last digit shown."""
        return cost.usd * 10.0**self._digits if self.in_dollars else cost.billed_tokens

    def cells(self, steps: float, estimated: bool = False) -> list[str]:
        amount = f"${steps / 10**self._digits:,.{self._digits}f}" if self.in_dollars else f"{steps:,.0f}"
        if self.in_dollars and 0 < steps < 1:
            return [f"<${10**-self._digits:.{self._digits}f}", "0%"]
        return [f"{'~' * estimated}{amount}", f"{steps / (self._total or 1):.0%}"]


def print_parts(parts: Mapping[Part, Cost], scale: Scale, lower_bound: bool, prefix_tokens: int = 0) -> None:
    names = sorted(parts, key=lambda name: -scale.steps(parts[name]))
    amounts = _rounded_to_their_sum([scale.steps(parts[name]) for name in names])
    labels = {**_PARTS, "prefix": _PARTS["prefix"] + f" (~{prefix_tokens:,} tokens)" * bool(prefix_tokens)}
    rows = [
        [labels[name], *scale.cells(amount, name in ESTIMATED_PARTS)]
        for name, amount in zip(names, amounts, strict=True)
        if amount
    ]
    total = ["In all", marked(scale.cells(sum(amounts))[0], lower_bound), "100%"]
    print_table(["Where it went", *scale.headings], [*rows, total], numbers_from=1, wrap=[0])


def say_how_to_read(scale: Scale) -> None:
    say()
    say_wrapped(
        "~ marks an estimate. Text is carried, and paid for, on every request until it leaves the context. "
        "A cache rebuild pays in full again for text that had been cached."
    )
    if scale.in_dollars:
        say("Cost is an estimate at API prices; a subscription is billed differently.")
    else:
        say_wrapped(
            "Billed tokens are weighted by price; with none, a cache read is 0.1, a write 1.25, output 5."
        )


def say_wrapped(text: str, first: str = "", indent: str = "") -> None:
    lines = textwrap.wrap(
        printable(text), table_width(), initial_indent=first, subsequent_indent=indent, break_on_hyphens=False
    )
    say("\n".join(lines))


def _rounded_to_their_sum(amounts: Sequence[float]) -> list[int]:
    rounded = [int(amount) for amount in amounts]
    by_remainder = sorted(range(len(amounts)), key=lambda index: rounded[index] - amounts[index])
    for index in by_remainder[: round(sum(amounts)) - sum(rounded)]:
        rounded[index] += 1
    return rounded
