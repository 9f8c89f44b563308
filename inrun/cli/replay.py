"""`inrun replay`."""

from typing import Annotated, Any

import typer

from inrun.cli.options import HistoryPath, Json, Project, Since, Until
from inrun.settings import TrimWhen


def replay(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    trim: Annotated[bool, typer.Option("--trim", help="Also trim old results, on OpenCode.")] = False,
    trim_all: Annotated[
        bool, typer.Option("--trim-all", help="Trim results, inputs and thinking, on every host.")
    ] = False,
    trim_when: Annotated[TrimWhen, typer.Option(help="As for `inrun serve`.")] = TrimWhen.PAYS,
    defer_tools: Annotated[
        bool, typer.Option("--defer-tools", help="Also defer unused tools, on Claude Code.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the fold engine over recorded sessions: what --optimize would have saved."""
    from inrun.cli.output import print_json, say, tell
    from inrun.history import Filters, catalog
    from inrun.history.replaying import replay_report
    from inrun.settings import Folders, Options

    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    entries = catalog(folders, path, filters, tell)
    # What was used outside the filters would not have been deferred.
    unfiltered = catalog(folders, path) if defer_tools and filters != Filters() else []
    options = Options(trim=trim, trim_all=trim_all, trim_when=trim_when, defer_tools=defer_tools)
    report = replay_report(folders, entries, options, unfiltered, tell)
    if as_json:
        print_json(report)
    elif report["sessions"]:
        _print(report)
    else:
        say("Found no session to replay.")


def _print(report: dict[str, Any]) -> None:
    from inrun.cli.output import print_table, say, total_dollars

    totals = report["totals"]
    rows = [
        [
            name,
            f"{row['folds']:,}",
            f"{row['read_chars_saved']:,} ({row['read_chars_saved_pct']:.1f}%)",
            f"{row['other_chars_saved']:,}",
            f"{row['billed_input_saved_pct']:.2f}%",
            total_dollars(row["usd_saved"], row["lower_bound"]),
        ]
        for name, row in [*report["hosts"].items(), ("In all", totals)]
    ]
    print_table(["Host", "Folds", "Read characters", "Other characters", "Billed input", "Money"], rows, 1)
    say(
        f"\nWhat inrun would have saved in {len(report['sessions']):,} session(s), net of notes: "
        "an estimate at API prices, for an agent that never asks for folded lines again."
    )
    if report["deferring"]:
        say(_deferring_words(report["deferring"], totals))
    if totals["trims"]:
        say(
            f"It trims {totals['trims']:,} results and inputs, "
            f"net of rebuilds and {totals['rereads']:,} re-read(s).\n"
        )
        rows = [
            [host, case, f"{row['billed_input_saved_pct']:.1f}%", f"{row['median_session_pct']:.1f}%"]
            for host, figures in report["hosts"].items()
            for case, row in (("A fifth", figures["if_refetched"]), ("None", figures))
            if figures["trims"]
        ]
        print_table(["Host", "Results fetched again", "Billed input", "Median session"], rows, 2)
        say()
    for name in ("best", "worst") if report["best"] else ():
        say(f"The {name} session: {report[name]['billed_input_saved_pct']:+.1f}% ({report[name]['id']}).")
    say(f"The working set would have cost up to {totals['working_set_cost_pct']:.2f}%; it can be turned off.")
    if totals["unpriced_pct"]:
        say(f"Money leaves out the {totals['unpriced_pct']:.0f}% of input whose model has no known price.")
    if unkept := totals["unkept_subagent_runs"]:
        say(f"{unkept:,} subagent run(s) are missing or partial, since the host did not keep them.")
    if report["sessions_gone"]:
        say(f"{report['sessions_gone']:,} older session(s) are left out, since the host has deleted them.")


def _deferring_words(counts: dict[str, int], totals: dict[str, Any]) -> str:
    words = (
        f"Deferring tools in {counts['sessions']:,} session(s) is {totals['deferring_saved_pct']:.2f}% of "
        f"billed input, net of {totals['tool_searches']:,} tool search(es)."
    )
    if standing_down := counts["sessions_standing_down"]:
        words += f" {standing_down:,} had too little history before them, or no unused tool."
    if assumed := counts["sessions_with_assumed_tools"]:
        words += (
            f" {assumed:,} do not record their tools, and are assumed to have had today's, and tool search. "
            "Older versions had other tools, so for them this is what the same work would save now."
        )
    return words
