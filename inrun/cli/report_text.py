"""A session's spending, as tables."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from inrun.analysis.rebuilds import Cause, Rebuild
from inrun.analysis.spending import ESTIMATED_PARTS, Part, ResultGroup, Spending, SubagentCost
from inrun.analysis.trims import TrimOutcome
from inrun.billing import Cost
from inrun.billing.gaps import marked
from inrun.cli.output import print_table, say
from inrun.cli.price_sources import say_price_sources
from inrun.redact import redact
from inrun.trace import MAIN, Session

Row = TypeVar("Row", ResultGroup, SubagentCost, Rebuild)

_MOST_ROWS = 8
_NAME_WIDTH = 60
_PARTS: dict[Part, str] = {
    "prefix": "Fixed prefix: system prompt, tools, memory",
    "results": "Carrying tool results",
    "conversation": "Carrying prompts, answers and tool inputs",
    "unrecorded": "Carrying images, reminders and other unrecorded input",
    "rebuilds": "Cache rebuilds",
    "output": "Output, with reasoning",
    "web_searches": "Web searches",
    "subagents": "Subagents",
    "side_requests": "Side requests: summaries, advisors",
    "host_only": "Only in the host's own total",
}
_CAUSES: dict[Cause, str] = {
    "model_switch": "Model switch",
    "compaction": "Compaction",
    "trim": "inrun trimmed old context",
    "rewind": "Rewind",
    "clearing": "Old results were cleared",
    "changed_prefix": "Earlier text changed: tools, memory or thinking",
    "provider_miss": "The provider's cache missed",
}


def print_report(session: Session, spending: Spending) -> None:
    say(f"Session {session.id} ({session.host})", "bold")
    about = [_short(redact(session.title)), redact(session.project), _time(session.started, "%Y-%m-%d %H:%M")]
    say(", ".join(filter(None, about)))
    if not spending.requests:
        say("No request was billed in this session.")
        return
    usage = spending.usage
    say(
        f"{spending.requests:,} request(s), {usage.prompt:,} tokens in "
        f"({usage.cache_read / max(1, usage.prompt):.0%} from the cache), "
        f"{usage.output + usage.reasoning:,} out\n"
    )
    scale = _Scale(spending)
    _print_parts(spending, scale)
    _print_results("Results by tool", spending.tools, scale)
    _print_results("Results by file", spending.files, scale, folder=session.project)
    _print_results("Results by command", spending.commands, scale)
    _print_subagents(spending.subagents, scale)
    _print_rebuilds(spending.rebuilds, scale)
    _print_trims(spending.trims, scale)
    _print_notes(session, spending, scale)


class _Scale:
    """Dollars, unless they would leave some of the session out."""

    def __init__(self, spending: Spending) -> None:
        self.in_dollars = spending.total.usd > 0 and not spending.unpriced_models
        self.headings = ["Cost" if self.in_dollars else "Billed tokens", "Share"]
        self._digits = 2 if spending.total.usd >= 1 else 4
        self._total = self.steps(spending.total)

    def steps(self, cost: Cost) -> float:
        """In units of the last digit shown."""
        return cost.usd * 10.0**self._digits if self.in_dollars else cost.billed_tokens

    def cells(self, steps: float, estimated: bool = False) -> list[str]:
        amount = f"${steps / 10**self._digits:,.{self._digits}f}" if self.in_dollars else f"{steps:,.0f}"
        if self.in_dollars and 0 < steps < 1:
            return [f"<${10**-self._digits:.{self._digits}f}", "0%"]
        return [f"{'~' * estimated}{amount}", f"{steps / (self._total or 1):.0%}"]

    def of_rows(self, rows: Sequence[Row], estimated: bool = False) -> list[str]:
        return self.cells(sum(self.steps(row.cost) for row in rows), estimated)

    def dearest(self, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
        """Those to show and the others, which are never just one."""
        ordered = sorted(rows, key=lambda row: -self.steps(row.cost))
        shown = _MOST_ROWS if len(rows) > _MOST_ROWS + 1 else len(rows)
        return ordered[:shown], ordered[shown:]


def _rounded_to_their_sum(amounts: Sequence[float]) -> list[int]:
    rounded = [int(amount) for amount in amounts]
    by_remainder = sorted(range(len(amounts)), key=lambda index: rounded[index] - amounts[index])
    for index in by_remainder[: round(sum(amounts)) - sum(rounded)]:
        rounded[index] += 1
    return rounded


def _print_parts(spending: Spending, scale: _Scale) -> None:
    names = sorted(spending.parts, key=lambda name: -scale.steps(spending.parts[name]))
    amounts = _rounded_to_their_sum([scale.steps(spending.parts[name]) for name in names])
    labels = {**_PARTS, "prefix": f"{_PARTS['prefix']} (~{spending.prefix_tokens:,} tokens)"}
    rows = [
        [labels[name], *scale.cells(amount, name in ESTIMATED_PARTS)]
        for name, amount in zip(names, amounts, strict=True)
        if amount
    ]
    total = ["In all", marked(scale.cells(sum(amounts))[0], spending.lower_bound), "100%"]
    print_table(["Where it went", *scale.headings], [*rows, total], numbers_from=1)


def _print_section(headings: list[str], rows: list[list[str]], numbers_from: int = 1) -> None:
    if rows:
        say()
        print_table(headings, rows, numbers_from)


def _print_results(title: str, groups: list[ResultGroup], scale: _Scale, folder: str = "") -> None:
    def row(name: str, of: list[ResultGroup]) -> list[str]:
        calls, tokens = sum(group.calls for group in of), sum(group.tokens for group in of)
        return [name, f"{calls:,}", f"~{tokens:,}", *scale.of_rows(of, estimated=True)]

    def name(group: ResultGroup) -> str:
        return _short(group.name.removeprefix(f"{folder}/") if folder else group.name)

    shown, others = scale.dearest(groups)
    rows = [row(name(group), [group]) for group in shown]
    rows += [row(f"{len(others):,} others", others)] if others else []
    _print_section([title, "Calls", "Tokens", *scale.headings], rows)


def _print_subagents(subagents: list[SubagentCost], scale: _Scale) -> None:
    def row(name: str, of: list[SubagentCost]) -> list[str]:
        return [name, f"{sum(subagent.requests for subagent in of):,}", *scale.of_rows(of)]

    def name(subagent: SubagentCost) -> str:
        words = ": ".join(filter(None, [subagent.type, subagent.description]))
        return _short(words or subagent.id) + " (partly recorded)" * subagent.partial

    shown, others = scale.dearest(subagents)
    rows = [row(name(subagent), [subagent]) for subagent in shown]
    rows += [row(f"{len(others):,} others", others)] if others else []
    _print_section(["Subagent", "Requests", *scale.headings], rows)


def _print_rebuilds(rebuilds: list[Rebuild], scale: _Scale) -> None:
    rows = [
        [
            _time(rebuild.at, "%b %d %H:%M"),
            _cause(rebuild) + " (in a subagent's cost)" * (rebuild.agent != MAIN),
            f"{rebuild.tokens:,}",
            *scale.of_rows([rebuild]),
        ]
        for rebuild in rebuilds
    ]
    _print_section(["Cache rebuild", "Likely cause", "Tokens", *scale.headings], rows, numbers_from=2)


def _print_trims(trims: list[TrimOutcome], scale: _Scale) -> None:
    def row(name: str, of: list[TrimOutcome]) -> list[str]:
        results, inputs = sum(len(t.removal.calls) for t in of), sum(len(t.removal.inputs) for t in of)
        cost, gain = sum(scale.steps(t.cost) for t in of), sum(scale.steps(t.gain) for t in of)
        amounts = [scale.cells(cost)[0], scale.cells(gain, estimated=True)[0]]
        return [name, f"{results:,}", f"{inputs:,}", f"~{sum(t.tokens for t in of):,}", *amounts]

    rows = [
        row(_time(trim.removal.at, "%b %d %H:%M") + " (subagent)" * (trim.agent != MAIN), [trim])
        for trim in trims
    ]
    rows += [row("All trims", trims)] if len(trims) > 1 else []
    _print_section(["Trim", "Results", "Inputs", "Tokens", "Its rebuild", "Spared since"], rows)


def _print_notes(session: Session, spending: Spending, scale: _Scale) -> None:
    say("\n~ marks an estimated split. A result costs on every request until it leaves the context.")
    if scale.in_dollars:
        say("Cost is an estimate at API prices.")
    else:
        say("Billed tokens are weighted by price; with none, a cache read is 0.1, a write 1.25, output 5.")
    if spending.unpriced_models:
        priced = f" The other models cost ${spending.total.usd:,.4f}." if spending.total.usd else ""
        say(f"Unpriced: {', '.join(spending.unpriced_models)}.{priced} The settings file can give a price.")
    say_price_sources(spending.price_sources)
    if session.host_cost_usd is not None:
        say(f"The host's own total is ${session.host_cost_usd:,.4f}.")
    if spending.output_undercounted:
        say("The host recorded fewer output tokens than the answers hold, so output really cost more.")
    if spending.unrecorded_subagents:
        say(
            f"{spending.unrecorded_subagents:,} subagent run(s) left no usage here, and are not in Subagents."
        )
    if spending.inherited_requests:
        say(f"{spending.inherited_requests:,} inherited request(s) were billed to an earlier session.")


def _cause(rebuild: Rebuild) -> str:
    if rebuild.cause != "idle":
        return _CAUSES[rebuild.cause]
    return f"Idle for {_duration(rebuild.idle_seconds)}; the cache lasts {_duration(rebuild.cache_life or 0)}"


def _duration(seconds: float) -> str:
    unit, size = next((u, s) for u, s in (("d", 86400), ("h", 3600), ("min", 60), ("s", 0)) if seconds >= s)
    return f"{round(seconds / (size or 1), 1):g} {unit}"


def _time(at: float, form: str) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime(form) if at else ""


def _short(text: str) -> str:
    """Both ends stay: a path is known by its last part, and so is a command that starts with `cd`."""
    text, head = " ".join(text.split()), _NAME_WIDTH // 3
    return text if len(text) <= _NAME_WIDTH else f"{text[:head]}…{text[head + 1 - _NAME_WIDTH :]}"
