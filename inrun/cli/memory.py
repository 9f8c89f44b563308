"""`inrun memory`."""

from pathlib import Path
from typing import Annotated

import typer

from inrun.cli.options import Json
from inrun.errors import InrunError


def memory(
    project: Annotated[
        Path | None,
        typer.Option("--project", metavar="DIR", help="Default: this repository, or else this folder."),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the block, and record the baseline.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Compare the runs since, and roll back if clearly worse.")
    ] = False,
    revert: Annotated[bool, typer.Option("--revert", help="Take the block out again.")] = False,
    as_json: Json = False,
) -> None:
    """Preview lessons from a project's recent runs, as a block for AGENTS.md or CLAUDE.md."""
    from inrun.advice.memory import Memory
    from inrun.cli import memory_text
    from inrun.cli.edit_outcomes import exit_if_any_failed
    from inrun.cli.output import tell
    from inrun.settings import Folders

    if apply + check + revert > 1:
        raise InrunError("Give only one of --apply, --check and --revert.")
    lessons = Memory(Folders.of_user(), project, tell)
    outcomes = []
    if revert:
        outcomes = lessons.revert()
        memory_text.print_revert(lessons.project, outcomes, as_json)
    elif check:
        comparison, outcomes = lessons.check()
        memory_text.print_check(lessons.project, comparison, outcomes, as_json)
    else:
        proposal = lessons.propose()
        changed = lessons.apply(proposal) if apply else []
        memory_text.print_proposal(lessons.project, proposal, changed, as_json)
    exit_if_any_failed(outcomes)
