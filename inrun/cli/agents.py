"""`inrun agents` and `inrun audit`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inrun.cli.options import HistoryPath, Json, Project, SessionSpec, Since, Until

if TYPE_CHECKING:
    from inrun.analysis.checks.findings import Levels
    from inrun.history.agent_runs import SubagentRun

app = typer.Typer(no_args_is_help=True, help="List subagent runs, and say which results to distrust.")


class Least(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


LeastSeverity = Annotated[Least, typer.Option("--severity", help="Show findings of this severity and up.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 on a high finding.")]


@app.command()
def stats(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Add up the runs by type, state and finding."""
    from inrun.cli.agents_text import print_stats
    from inrun.cli.output import print_json
    from inrun.history.agent_runs import stats_json

    levels = _levels()
    (print_json if as_json else print_stats)(stats_json(_runs(path, since, until, project, as_json), levels))


@app.command("list")
def list_runs(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List each run with its state, duration, tokens and cost."""
    from inrun.cli.agents_text import print_runs
    from inrun.cli.output import print_json
    from inrun.history.agent_runs import run_json

    levels = _levels()
    rows = [run_json(run, levels) for run in _runs(path, since, until, project, as_json)]
    (print_json if as_json else print_runs)({"runs": rows})


@app.command()
def show(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its start or end.")],
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show one run: its prompt, what the agent really did, its result and its findings."""
    from inrun.cli.agents_text import print_run
    from inrun.cli.output import print_json
    from inrun.history.agent_runs import detail_json, find_run

    levels = _levels()
    found = find_run(_runs(path, since, until, project, as_json), run)
    (print_json if as_json else print_run)(detail_json(found, levels))


@app.command()
def check(
    path: HistoryPath = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    severity: LeastSeverity = Least.MEDIUM,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Say which results deserve a second look."""
    from inrun.cli.agents_text import print_check
    from inrun.cli.output import print_json
    from inrun.history.agent_runs import check_json

    levels = _levels()
    report = check_json(_runs(path, since, until, project, as_json), levels, severity.value)
    (print_json if as_json else print_check)(report)
    _exit_on_high(report["findings"], strict)


def audit(
    spec: SessionSpec = None,
    severity: LeastSeverity = Least.MEDIUM,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Check what one session's agents claimed against what they did."""
    from inrun.analysis.checks.audit import audit_json
    from inrun.cli.agents_text import print_audit
    from inrun.cli.output import print_json, tell
    from inrun.history import find_session, load
    from inrun.settings import Folders

    levels = _levels()
    session = load(find_session(Folders.of_user(), spec, tell))
    report = audit_json(session, levels, severity.value)
    (print_json if as_json else print_audit)(report)
    _exit_on_high(report["findings"] + report["subagent_findings"], strict)


def _levels() -> "Levels":
    from inrun.analysis.checks.catalog import levels_from
    from inrun.errors import InrunError
    from inrun.settings import Folders
    from inrun.settings.loading import file_options

    settings = file_options().checks
    try:
        return levels_from(settings)
    except InrunError as error:
        raise InrunError(f"{Folders.of_user().settings}: {error}") from error


def _runs(
    path: Path | None, since: str | None, until: str | None, project: str | None, as_json: bool
) -> list["SubagentRun"]:
    from functools import cache

    from inrun.cli.output import say_hint, tell
    from inrun.history import Filters, catalog
    from inrun.history.agent_runs import runs_of
    from inrun.settings import Folders

    @cache
    def started(host: str) -> list[float] | None:
        if path:
            return None
        from inrun.install.host_processes import host_processes

        return [process.started for process in host_processes() if process.host == host]

    folders, filters = Folders.of_user(), Filters.parse(since, until, project)
    runs = runs_of(folders, catalog(folders, path, tell=tell), filters, lambda entry: started(entry.host))
    if not runs:
        say_hint(filters.hint, as_json)
    return runs


def _exit_on_high(findings: list[dict[str, Any]], strict: bool) -> None:
    if strict and any(finding["severity"] == "high" for finding in findings):
        raise typer.Exit(1)
