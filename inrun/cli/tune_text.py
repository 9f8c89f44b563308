"""What `inrun tune` found or did, as text."""

from collections.abc import Callable, Sequence
from typing import Any

from inrun.advice.tune.suggestions import LEAST_GAIN_PCT
from inrun.cli.edit_outcomes import outcomes_json, print_outcomes
from inrun.cli.output import dollars, print_json, print_table, say
from inrun.edits import Outcome

_Json = dict[str, Any]
_MOST_UNUSED = 12
_CHECKED: dict[str, tuple[str, Callable[[Any], str]]] = {
    "sessions": ("Sessions", "{:,}".format),
    "requests": ("Requests", "{:,}".format),
    "usd_per_request": ("Cost per request", dollars),
    "billed_tokens_per_request": ("Billed tokens per request", "{:,}".format),
    "mean_context": ("Mean context", "{:,}".format),
    "largest_context": ("Largest context", "{:,}".format),
    "compactions": ("Compactions", "{:,}".format),
    "compactions_per_100_requests": ("Compactions per 100 requests", "{:.2f}".format),
}


def print_proposal(report: _Json) -> None:
    if report["suggestions"]:
        _print_suggestions(report)
    elif report["sessions"]:
        say(f"Nothing to suggest: this history shows no setting that would save {LEAST_GAIN_PCT}%.")
    else:
        say("Nothing to suggest: found no session to replay.")
    _print_unused(report["unused"])
    for note in report["notes"]:
        say(note)
    if "applied" in report:
        _print_applied(report["applied"])
    elif report["suggestions"]:
        say("\nNothing was changed. --apply writes the window and the lifetime; --revert undoes that.")


def print_reverted(outcomes: Sequence[Outcome], as_json: bool) -> None:
    if as_json:
        print_json({"reverted": outcomes_json(outcomes)})
        return
    print_outcomes(outcomes)
    if any(outcome.action != "kept" for outcome in outcomes):
        say("Restart any agent that is running.")
    else:
        say("Nothing was reverted." if outcomes else "There was nothing to revert.")


def print_check(report: _Json) -> None:
    for host in report["hosts"]:
        say(f"{host['host']}: {', '.join(host['settings'])}, changed {host['changed']}", "bold")
        sides = host["before"], host["after"]
        rows = [
            [title, *("" if side[key] is None else words(side[key]) for side in sides)]
            for key, (title, words) in _CHECKED.items()
        ]
        print_table(["", "Before", "After"], rows, 1)
        say("" if host["after"]["requests"] else "No session has begun since the change.\n")
    say(report["note"])


def _print_suggestions(report: _Json) -> None:
    headings = ["Host", "Setting", "Now", "Suggested", "Saves", "Worst session", "The price"]
    print_table(headings, map(_row, report["suggestions"]), wrap=["The price"])
    total, lossless = report["total"], report["lossless_total"]
    money = "" if total["saved_usd"] is None else f", about {dollars(total['saved_usd'])}"
    say(f"\nReplayed together: {_range(total)} of {len(report['sessions']):,} session(s){money}.", "bold")
    if lossless and lossless != total:
        say(f"Without losing any context: {_range(lossless)}.")
    in_dollars = all(each["unit"] == "usd" for each in (total, *report["suggestions"]))
    basis = "at API prices" if in_dollars else "in billed tokens where prices are missing"
    say(f"These are estimates {basis}. A row is a share of its host's bill under today's settings.")
    compacting = {each["host"] for each in report["suggestions"] if each["kind"] == "window"}
    for host in report["hosts"]:
        if host["host"] in compacting:
            cost = host["compaction"]
            basis = f"{cost['learned_from']} of yours" if cost["learned_from"] else "defaults"
            reread = " to ".join(dict.fromkeys(f"{tokens:,}" for tokens in cost["reread_tokens"]))
            say(
                f"A compaction on {host['host']} is charged a summary of {cost['summary_tokens']:,} tokens, "
                f"a cache rebuild and {reread} tokens of re-reading (from {basis})."
            )


def _row(suggestion: _Json) -> list[str]:
    worst = suggestion["worst_session"]
    verb = "loses" if worst["saved_pct"] < 0 else "saves"
    return [
        suggestion["host"],
        suggestion["setting"],
        _value(suggestion["now"]),
        _value(suggestion["value"]),
        _range(suggestion),
        f"{verb} {abs(worst['saved_pct']):.1f}% ({worst['id'][:12]})",
        suggestion["price"],
    ]


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"{len(value):,} off"
    if isinstance(value, dict):
        return f"for {value['duration']}"
    if value is False:
        return "off"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _range(saving: _Json) -> str:
    return " to ".join(dict.fromkeys(f"{saving[f'saved_pct_{end}']:.1f}" for end in ("low", "high"))) + "%"


def _print_unused(unused: list[_Json]) -> None:
    if not unused:
        return
    say("\nNever used, and still sent. To turn one off: --apply --turn-off NAME")
    # One of unknown size comes first: it is an MCP server, and those are often the largest.
    largest = sorted(unused, key=lambda each: (each["tokens"] is not None, -(each["saved_pct"] or 0)))
    rows = [
        [each["host"], each["name"], "unknown", ""]
        if each["tokens"] is None
        else [each["host"], each["name"], f"{each['tokens']:,}", f"{each['saved_pct']:.2f}%"]
        for each in largest[:_MOST_UNUSED]
    ]
    print_table(["Host", "Name", "Tokens", "Saves"], rows, 2)
    say(
        f"And {len(unused) - len(rows):,} smaller ones, which --json lists.\n"
        if len(unused) > len(rows)
        else ""
    )


def _print_applied(applied: _Json) -> None:
    for text in applied["diffs"]:
        say(f"\n{text.rstrip()}")
    if applied["files"]:
        say("\nWritten. Restart any agent that is running. Later, --check compares and --revert undoes.")
    else:
        say("\nNothing was changed.")
