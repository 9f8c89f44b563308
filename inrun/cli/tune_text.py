"""What `inrun tune` found or did, as text."""

from collections.abc import Callable, Sequence
from typing import Any

from inrun.advice.tune.suggestions import LEAST_GAIN_PCT
from inrun.cli.edit_outcomes import outcomes_json, print_outcomes
from inrun.cli.output import dollars, print_json, print_table, say
from inrun.edits import Outcome
from inrun.hosts import host_named

_Json = dict[str, Any]
_MOST_UNUSED = 12
# What fits in 80 columns beside the figures.
_LONGEST_SETTING = 32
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
        say("\nNothing was changed. --apply writes the window and the cache's life; --revert undoes that.")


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
        say(f"{_title(host)}: {', '.join(host['settings'])}, changed {host['changed']}", "bold")
        sides = host["before"], host["after"]
        rows = [
            [title, *("" if side[key] is None else words(side[key]) for side in sides)]
            for key, (title, words) in _CHECKED.items()
        ]
        print_table(["", "Before", "After"], rows, 1)
        say("" if host["after"]["requests"] else "No session has begun since the change.\n")
    say(report["note"])


def _print_suggestions(report: _Json) -> None:
    for host in report["hosts"]:
        if own := [each for each in report["suggestions"] if each["host"] == host["host"]]:
            say(_title(host), "bold")
            _print_settings(own)
    total, lossless = report["total"], report["lossless_total"]
    money = "" if total["saved_usd"] is None else f", about {dollars(total['saved_usd'])}"
    say(f"Replayed together: {_range(total)} of {len(report['sessions']):,} session(s){money}.", "bold")
    if lossless and lossless != total:
        say(f"Without losing any context: {_range(lossless)}.")
    in_dollars = all(each["unit"] == "usd" for each in (total, *report["suggestions"]))
    basis = "at API prices" if in_dollars else "in billed tokens where prices are missing"
    say(f"These are estimates {basis}. A row is a share of that agent's bill under today's settings.")
    compacting = {each["host"] for each in report["suggestions"] if each["kind"] == "window"}
    for host in report["hosts"]:
        if host["host"] in compacting:
            cost = host["compaction"]
            basis = f"{cost['learned_from']} of yours" if cost["learned_from"] else "defaults"
            reread = " to ".join(dict.fromkeys(f"{tokens:,}" for tokens in cost["reread_tokens"]))
            say(
                f"A compaction, in which {_title(host)} sums up a full context, is charged a summary of "
                f"{cost['summary_tokens']:,} tokens, a cache rebuild "
                f"and {reread} tokens of re-reading (from {basis})."
            )


def _title(row: _Json) -> str:
    return host_named(row["host"]).title


def _print_settings(suggestions: list[_Json]) -> None:
    rows, notes = [], []
    for number, each in enumerate(suggestions, 1):
        name = each["setting"] if len(each["setting"]) <= _LONGEST_SETTING else each["kind"]
        rows.append([f"{number}. {name}", _value(each["now"]), _value(each["value"]), _range(each)])
        notes.append(f"{number}. {each['setting']}: {each['price']}.")
        if worst := each["worst_session"]:
            notes.append(f"   The worst session, {worst['id'][:12]}, {_outcome(worst)}.")
    print_table(["Setting", "Now", "Suggested", "Saves"], rows, 1)
    say("\n" + "\n".join(notes) + "\n")
    for number, each in enumerate(suggestions, 1):
        if each["gentler"]:
            say(f"Gentler windows for {number}, which lose less detail:")
            _print_windows(each)


def _print_windows(suggestion: _Json) -> None:
    rows = [
        [
            _value(each["value"]) + " (suggested)" * (each is suggestion),
            _range(each),
            f"{each['more_compactions']:,}",
            _outcome(each["worst_session"]) if each["worst_session"] else "",
        ]
        for each in (suggestion, *suggestion["gentler"])
    ]
    print_table(["Window, in tokens", "Saves", "More compactions", "Worst session"], rows, 1)
    example = suggestion["gentler"][0]["value"]
    say(f"To take one: inrun tune --apply --only {suggestion['host']}:window --window {example}\n")


def _outcome(session: _Json) -> str:
    return f"{'loses' if session['saved_pct'] < 0 else 'saves'} {abs(session['saved_pct']):.1f}%"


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
    say("\nNever used, and still sent. To turn one off: inrun tune --apply --only NAME")
    # One of unknown size comes first: it is an MCP server, and those are often the largest.
    largest = sorted(unused, key=lambda each: (each["tokens"] is not None, -(each["saved_pct"] or 0)))
    rows = [
        [_title(each), each["name"], "unknown", ""]
        if each["tokens"] is None
        else [_title(each), each["name"], f"{each['tokens']:,}", f"{each['saved_pct']:.2f}%"]
        for each in largest[:_MOST_UNUSED]
    ]
    print_table(["Agent", "Name", "Tokens", "Saves"], rows, 2)
    say(
        f"And {len(unused) - len(rows):,} smaller ones, which --json lists.\n"
        if len(unused) > len(rows)
        else ""
    )


def _print_applied(applied: _Json) -> None:
    for text in applied["diffs"]:
        say(f"\n{text.rstrip()}")
    if others := applied["beside_turn_off"]:
        say(
            f"\nBeside what you turned off, --apply also wrote {', '.join(others)}. "
            "To go without: `inrun tune --revert`, then `inrun tune --apply --only NAME`.",
            "yellow",
        )
    if applied["files"]:
        say("\nWritten. Restart any agent that is running. Later, --check compares and --revert undoes.")
    else:
        say("\nNothing was changed.")
