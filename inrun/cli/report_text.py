"""A session's spending, as tables."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from inrun.analysis.rebuilds import Rebuild, cause_words
from inrun.analysis.spending import ResultGroup, Spending, SubagentCost
from inrun.analysis.trims import TrimOutcome
from inrun.cli.output import print_table, say
from inrun.cli.price_sources import say_price_sources
from inrun.cli.report_parts import Scale, print_parts, say_how_to_read, say_wrapped
from inrun.redact import redact
from inrun.trace import MAIN, Session

Row = TypeVar("Row", ResultGroup, SubagentCost, Rebuild)

_MOST_ROWS = 8
_NAME_WIDTH, _TITLE_WIDTH = 44, 78


def print_report(session: Session, spending: Spending) -> None:
    say(f"Session {session.id} ({session.host})", "bold")
    about = [
        _short(redact(session.title), _TITLE_WIDTH),
        redact(session.project),
        _time(session.started, "%Y-%m-%d %H:%M"),
    ]
    say_wrapped(", ".join(filter(None, about)))
    if not spending.requests:
        say("No request was billed in this session.")
        return
    usage = spending.usage
    say_wrapped(
        f"{spending.requests:,} request(s), {usage.prompt:,} tokens in "
        f"({usage.cache_read / max(1, usage.prompt):.0%} from the cache), "
        f"{usage.output + usage.reasoning:,} out"
    )
    say()
    scale = _Scale(spending)
    print_parts(spending.parts, scale, spending.lower_bound, spending.prefix_tokens)
    _print_results("Results by tool", spending.tools, scale, str)
    _print_results("Results by file", spending.files, scale, partial(_short_path, session.project))
    _print_results("Results by command", spending.commands, scale, _short)
    _print_subagents(spending.subagents, scale)
    _print_rebuilds(spending.rebuilds, scale)
    _print_trims(spending.trims, scale)
    _print_notes(session, spending, scale)


class _Scale(Scale):
    """Dollars, unless they would leave some of the session out."""

    def __init__(self, spending: Spending) -> None:
        super().__init__(spending.total, spending.total.usd > 0 and not spending.unpriced_models)

    def of_rows(self, rows: Sequence[Row], estimated: bool = False) -> list[str]:
        return self.cells(sum(self.steps(row.cost) for row in rows), estimated)

    def dearest(self, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
        """Those to show and the others, which are never just one."""
        ordered = sorted(rows, key=lambda row: -self.steps(row.cost))
        shown = _MOST_ROWS if len(rows) > _MOST_ROWS + 1 else len(rows)
        return ordered[:shown], ordered[shown:]


def _print_section(
    headings: list[str], rows: list[list[str]], numbers_from: int = 1, minor: Sequence[str] = ()
) -> None:
    if rows:
        say()
        print_table(headings, rows, numbers_from, minor=minor, wrap=["Likely cause", "Subagent"])


def _print_results(
    title: str, groups: list[ResultGroup], scale: _Scale, shorten: Callable[[str], str]
) -> None:
    def row(name: str, of: list[ResultGroup]) -> list[str]:
        calls, tokens = sum(group.calls for group in of), sum(group.tokens for group in of)
        return [name, f"{calls:,}", f"~{tokens:,}", *scale.of_rows(of, estimated=True)]

    shown, others = scale.dearest(groups)
    rows = [row(shorten(group.name), [group]) for group in shown]
    rows += [row(f"{len(others):,} others", others)] if others else []
    _print_section([title, "Calls", "Tokens", *scale.headings], rows, minor=["Calls", "Tokens"])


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
            cause_words(rebuild) + " (in a subagent's cost)" * (rebuild.agent != MAIN),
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
    _print_section(
        ["Trim", "Results", "Inputs", "Tokens", "Its rebuild", "Spared since"],
        rows,
        minor=["Inputs", "Results"],
    )


def _print_notes(session: Session, spending: Spending, scale: _Scale) -> None:
    say_how_to_read(scale)
    if spending.unpriced_models:
        priced = f" The other models cost ${spending.total.usd:,.4f}." if spending.total.usd else ""
        say_wrapped(
            f"Unpriced: {', '.join(spending.unpriced_models)}.{priced} The settings file can give a price."
        )
    say_price_sources(spending.price_sources)
    if session.host_cost_usd is not None:
        say(f"The agent's own total is ${session.host_cost_usd:,.4f}.")
    if spending.output_undercounted:
        say_wrapped(
            "The agent recorded fewer output tokens than the answers hold, so output really cost more."
        )
    if spending.unrecorded_subagents:
        say_wrapped(
            f"{spending.unrecorded_subagents:,} subagent run(s) left no usage here, and are not in Subagents."
        )
    if spending.inherited_requests:
        say_wrapped(
            f"{spending.inherited_requests:,} request(s) copied from an earlier session were billed there."
        )


def _time(at: float, form: str) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime(form) if at else ""


def _short_path(project: str, path: str) -> str:
    """Leading folders give way, and the file's name stays whole."""
    path = path.removeprefix(f"{project}/") if project else path
    while len(path) > _NAME_WIDTH and (rest := path.removeprefix("…/").partition("/")[2]):
        path = f"…/{rest}"
    return path


def _short(text: str, width: int = _NAME_WIDTH) -> str:
    """Both ends stay: a command that starts with `cd` is known by its last part."""
    text, head = " ".join(text.split()), width // 3
    return text if len(text) <= width else f"{text[:head]}…{text[head + 1 - width :]}"
