"""Puts the commands together."""

from typing import Annotated

import typer

from inrun import __version__
from inrun.cli import (
    agents,
    completion,
    demo,
    handoff,
    install_preload,
    memory,
    open_page,
    plan_limits,
    replay,
    report,
    savings,
    score,
    serve,
    service,
    sessions,
    setup,
    sources,
    status,
    telemetry,
    tune,
    uninstall,
    verify,
)
from inrun.cli.command_list import CommandsInSections
from inrun.cli.failure import failure_as_one_line
from inrun.cli.upgrading import mark_as_redacted, note_changed_settings, redact_what_is_stored
from inrun.settings import Folders

# Typer's own --install-completion edits shell files in a way that `uninstall` could not take back.
# Its boxed help leaves a flag's description a third of the line.
app = typer.Typer(
    cls=CommandsInSections, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    setup.setup,
    demo.demo,
    serve.serve,
    status.status,
    savings.savings,
    plan_limits.limits,
    sessions.sessions,
    report.report,
    agents.audit,
    score.score,
    replay.replay,
    tune.tune,
    memory.memory,
    handoff.handoff,
    sources.sources,
    install_preload.install_preload,
    verify.verify,
    completion.completion,
    uninstall.uninstall,
):
    app.command()(command)
app.command("optimize", hidden=True)(memory.memory)  # Its released name.
app.add_typer(agents.app, name="agents")
app.command("open")(open_page.open_page)
app.add_typer(service.app, name="service")
app.add_typer(telemetry.app, name="telemetry")


def _print_version(context: typer.Context, asked: bool) -> None:
    if asked and not context.resilient_parsing:  # Completion parses the line too.
        print(f"inrun {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Makes coding agents, such as Claude Code and OpenCode, cheaper while they run.

    Start with `inrun setup`. `inrun COMMAND --help` explains a command.
    """
    if context.invoked_subcommand is None:
        from inrun.cli.at_a_glance import at_a_glance

        at_a_glance()
    elif not context.resilient_parsing:
        folders = Folders.of_user()
        if folders.data.exists():
            redact_what_is_stored(folders)
            note_changed_settings(folders)
        else:
            context.call_on_close(lambda: mark_as_redacted(folders))


def run() -> None:
    completion.answer_shells()
    with failure_as_one_line():
        app(prog_name="inrun")
