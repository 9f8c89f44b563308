"""`inrun tune`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from inrun.cli.options import HistoryPath, Json, Project, Since, Until
from inrun.errors import InrunError
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.advice.tune.proposal import Proposal


def tune(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    min_window: Annotated[
        int, typer.Option(min=100_000, metavar="TOKENS", help="The smallest compaction window to suggest.")
    ] = 200_000,
    window: Annotated[
        int | None,
        typer.Option(min=100_000, metavar="TOKENS", help="Take this window in place of the one suggested."),
    ] = None,
    reread: Annotated[
        int | None,
        typer.Option(min=0, metavar="TOKENS", help="What an agent reads again after each compaction."),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the window and the cache lifetime.")] = False,
    turn_off: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --apply: a tool, MCP server or skill. Can be repeated."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING",
            help="With --apply: this suggestion, or this tool off, and nothing else. Can be repeated.",
        ),
    ] = None,
    keep_warm: Annotated[
        bool, typer.Option("--keep-warm", help="Size the settings as if keep-warm pings were on.")
    ] = False,
    revert: Annotated[bool, typer.Option("--revert", help="Undo all that --apply wrote.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Compare real costs before and after.")] = False,
    as_json: Json = False,
) -> None:
    """Size your agent's own settings on your history: compaction, cache, tool output, unused tools."""
    from inrun.advice.in_force import options_in_force
    from inrun.advice.tune import applying, checking
    from inrun.advice.tune.as_json import proposal_json
    from inrun.advice.tune.proposal import propose
    from inrun.cli import tune_text
    from inrun.cli.edit_outcomes import exit_if_any_failed
    from inrun.cli.output import print_json, say_hint, tell
    from inrun.history import Filters, catalog

    if apply + revert + check > 1:
        raise InrunError("Give only one of --apply, --revert and --check.")
    if (turn_off or only) and not apply:
        raise InrunError(f"--{'only' if only else 'turn-off'} changes a setting, so it needs --apply.")
    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    if revert:
        outcomes = applying.revert(folders)
        tune_text.print_reverted(outcomes, as_json)
        exit_if_any_failed(outcomes)
        return
    mend_tuned_settings(folders)
    entries = catalog(folders, path, filters, tell)
    if not entries:
        say_hint(filters.hint, as_json)
    if check:
        (print_json if as_json else tune_text.print_check)(checking.check(folders, entries))
        return
    options = options_in_force(folders)
    if keep_warm and apply and not options.keep_warm:
        raise InrunError(
            "A cache life that is sized for pings loses money without them, so nothing was written. "
            "Run `inrun setup --keep-warm`, which turns on both."
        )
    # The settings hold everywhere, so what is used outside the filters is still needed.
    unfiltered = catalog(folders, path) if filters != Filters() else []
    proposal = propose(
        folders,
        entries,
        unfiltered=unfiltered,
        min_window=min_window,
        reread=reread,
        tell=tell,
        options=replace(options, keep_warm=keep_warm or options.keep_warm),
    )
    if window:
        _take_window(proposal, window)
    report = proposal_json(proposal)
    if apply:
        done = applying.apply(folders, proposal, turn_off or [], only or [])
        report["applied"] = {
            "files": list(map(str, done.files)),
            "diffs": done.diffs,
            "by_hand": done.by_hand,
            "beside_turn_off": _written_unasked(folders, proposal) if turn_off and not only else [],
        }
    (print_json if as_json else tune_text.print_proposal)(report)
    if apply and (failures := [*proposal.unreadable, *done.by_hand]):
        raise InrunError(" ".join(failures))


def _take_window(proposal: "Proposal", size: int) -> None:
    from inrun.advice.tune.suggestions import with_window

    for host in proposal.hosts:
        host.suggestions[:] = with_window(host.suggestions, host.trials, size)
    if not any(each.kind == "window" for each in proposal.suggestions):
        raise InrunError(
            f"--window {size} replaces no suggested window, or is no smaller than the one in force. "
            "`inrun tune` shows what pays; try --min-window for smaller ones."
        )


def _written_unasked(folders: Folders, proposal: "Proposal") -> list[str]:
    from inrun.edits import Editor
    from inrun.hosts.tuning import FEATURE

    written = Editor(folders.journal).patches(FEATURE)
    return [
        each.setting for each in proposal.suggestions if not each.needs_naming and each.changes[0] in written
    ]


def mend_tuned_settings(folders: Folders) -> None:
    """A failure is only told, since the command that found it can go on."""
    from inrun.cli.output import tell
    from inrun.hosts import all_hosts

    for host in all_hosts():
        try:
            for line in host.mend_tuning(folders) if host.mend_tuning else ():
                tell(f"{host.title}: {line}")
        except InrunError as error:
            tell(f"{host.title}: its settings were not checked. {error}")
