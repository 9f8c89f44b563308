"""`inrun replay`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from inrun.cli.options import HistoryPath, Json, Project, Since, Until
from inrun.settings import TrimWhen


def replay(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    trim: Annotated[bool, typer.Option("--trim", help="Also remove old results, on OpenCode.")] = False,
    trim_all: Annotated[
        bool, typer.Option("--trim-all", help="Also remove old results, inputs and thinking.")
    ] = False,
    trim_when: Annotated[TrimWhen, typer.Option(help="As for `inrun serve`.")] = TrimWhen.PAYS,
    defer_tools: Annotated[
        bool, typer.Option("--defer-tools", help="Also load unused tools only when needed, on Claude Code.")
    ] = False,
    keep_warm: Annotated[
        bool,
        typer.Option("--keep-warm", help="Also ping paused caches, on Claude Code, with either cache life."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Show what inrun would have saved in your recorded sessions."""
    from inrun.cli.output import print_json, say, say_hint, tell
    from inrun.history import Filters, catalog
    from inrun.history.replaying import replay_report
    from inrun.settings import Folders, Options
    from inrun.settings.loading import load_options

    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    entries = catalog(folders, path, filters, tell)
    # What was used outside the filters would not have been deferred, and pauses there count too.
    unfiltered = catalog(folders, path) if filters != Filters() else []
    options = Options(trim=trim, trim_all=trim_all, trim_when=trim_when, defer_tools=defer_tools)
    if keep_warm:
        options = replace(options, keep_warm=True, keep_warm_usd=load_options({}).keep_warm_usd)
    report = replay_report(folders, entries, options, unfiltered, tell)
    if as_json:
        print_json(report)
    elif report["sessions"]:
        _print(report)
    else:
        say("Found no session to replay.")
    if not report["sessions"]:
        say_hint(filters.hint, as_json)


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
    headings = ["Agent", "Folds", "File characters", "Other characters", "Input bill", "Money"]
    print_table(headings, rows, 1, minor=["Other characters", "File characters"])
    say(f"\nWhat inrun would have saved in {len(report['sessions']):,} session(s), estimated at API prices.")
    say("A fold puts a short note in place of lines that the agent already has.")
    say("The notes are paid for here; asking for folded lines again is not.")
    for words in report["not_folded"].values():
        say(f"{words}, so no saving is counted there.")
    if report["deferring"]:
        say(_deferring_words(report["deferring"], totals))
    if totals["trims"]:
        say(
            f"It trims {totals['trims']:,} results and inputs, "
            f"after paying to fill the cache again and for {totals['rereads']:,} re-read(s).\n"
        )
        rows = [
            [host, case, f"{row['billed_input_saved_pct']:.1f}%", f"{row['median_session_pct']:.1f}%"]
            for host, figures in report["hosts"].items()
            for case, row in (("A fifth", figures["if_refetched"]), ("None", figures))
            if figures["trims"]
        ]
        print_table(["Agent", "Results fetched again", "Input bill", "Median session"], rows, 2)
        say()
    if report["keep_warm"] == []:
        say("No session here could have had pings, which need Claude Code with inrun's mod.")
    for each in report["keep_warm"] or ():
        _print_pings(each)
    for name in ("best", "worst") if report["best"] else ():
        say(f"The {name} session: {report[name]['billed_input_saved_pct']:+.1f}% ({report[name]['id']}).")
    say(
        f"Listing recent files in the prompt (--working-set) would have cost up to "
        f"{totals['working_set_cost_pct']:.2f}%."
    )
    if totals["unpriced_pct"]:
        say(f"Money leaves out the {totals['unpriced_pct']:.0f}% of input whose model has no known price.")
    if unkept := totals["unkept_subagent_runs"]:
        say(f"{unkept:,} subagent run(s) are missing or partial, since they were not kept on disk.")
    if report["sessions_gone"]:
        say(f"{report['sessions_gone']:,} older session(s) are left out, since their files are gone.")


def _print_pings(sized: dict[str, Any]) -> None:
    from inrun.cli.output import dollars, print_table, say

    lives = {None: "As recorded", "5m": "Five minutes", "1h": "An hour"}
    shares = ("billed_input_saved_pct", "median_session_pct", "worst_session_pct")
    rows = [
        [
            lives[row.get("lifetime")],
            f"{row['pings']:,}",
            dollars(row["pings_usd"]),
            *(f"{row[share]:.1f}%" for share in shares),
        ]
        for row in (sized["without_pings"], *sized["with_pings"])
    ]
    say(f"\nSaved on {sized['host']} with all of this, first without pings:")
    print_table(["Cache life", "Pings", "Their cost", "Input bill", "Median session", "Worst"], rows, 1)
    setting = " `inrun tune` can set that life once --keep-warm is on." if sized["lifetime"] else ""
    say(
        f"The other figures are with pings and the best life: {lives[sized['lifetime']].lower()}.{setting} "
        f"Pings stop at {dollars(sized['usd_a_day'])} a day, and those after a session's last prompt are "
        "charged. On a subscription they count against the plan, and their worth there is unknown.\n"
    )


def _deferring_words(counts: dict[str, int], totals: dict[str, Any]) -> str:
    words = (
        f"Deferring tools in {counts['sessions']:,} session(s) is {totals['deferring_saved_pct']:.2f}% of "
        f"the input bill, after paying for {totals['tool_searches']:,} tool search(es)."
    )
    if standing_down := counts["sessions_standing_down"]:
        words += f" {standing_down:,} had too little history before them, or no unused tool."
    if assumed := counts["sessions_with_assumed_tools"]:
        words += (
            f" {assumed:,} do not record their tools, and are assumed to have had today's, and tool search. "
            "Older versions had other tools, so for them this is what the same work would save now."
        )
    return words
