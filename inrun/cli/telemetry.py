"""`inrun telemetry`."""

import stat

import typer

from inrun.errors import InrunError
from inrun.settings import Folders

app = typer.Typer(
    no_args_is_help=True, help="Have Claude Code report every request, hidden ones too, to inrun."
)


@app.command()
def on() -> None:
    """Send Claude Code's OpenTelemetry logs to the inrun server on this machine."""
    from inrun.cli.output import say, tell
    from inrun.hosts import telemetry
    from inrun.server_client import ask
    from inrun.settings.loading import load_options

    folders = Folders.of_user()
    server = ask(folders, "GET", "/status")
    port = server.get("port") if server else load_options({}).port
    if not port:
        # Whoever holds a taken port would get the logs.
        cause = server.get("port_error") if server else "With port 0, only a running server knows its port."
        raise InrunError(f"{cause or 'The server has no port.'} Restart the server, then try again.")
    changed, file = telemetry().turn_on(folders, port), telemetry().settings_file()
    say(f"Wrote {file}. Restart Claude Code." if changed else "Already on; no file changed.")
    say(f"Claude Code reports its requests to 127.0.0.1:{port}, and `inrun sources` shows them.")
    if not server:
        say("They are kept only while the server runs, and it is not running. `inrun setup` starts it.")
    # A link often leads into a repository of dotfiles.
    if file.is_symlink() or file.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        tell(
            f"Warning: {file} is a link or readable by others, and now holds a token. "
            "That token can add telemetry on this machine, and read nothing."
        )


@app.command()
def off() -> None:
    """Take inrun's exporter out of Claude Code's settings. What was recorded stays."""
    from inrun.cli.edit_outcomes import exit_if_any_failed, print_outcomes
    from inrun.cli.output import say
    from inrun.hosts import telemetry

    outcomes = telemetry().turn_off(Folders.of_user())
    print_outcomes(outcomes)
    exit_if_any_failed(outcomes)
    say("Restart Claude Code." if outcomes else "inrun had not turned telemetry on; no file changed.")
