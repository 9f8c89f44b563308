"""`inrun install-preload`."""

from typing import Annotated

import typer

from inrun.settings import Folders

_GOOD_TO_KNOW = (
    "The agent panel's 3-5 word status lines will stop.",
    "Cron, CI and editors can start Claude Code without the wrapper, and so without the preload.",
    "A preload changes the client's behaviour, so check your terms of service.",
    "`inrun verify` proves the result, and `inrun uninstall` undoes it.",
)


def install_preload(
    shell: Annotated[
        bool, typer.Option("--shell", help="Put the wrapper on PATH in your shell: bash, zsh or fish.")
    ] = False,
    systemd: Annotated[
        bool, typer.Option("--systemd", help="Add the preload to your systemd user environment.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diffs, and change nothing.")] = False,
) -> None:
    """Turn off Claude Code's agent summaries: a hidden model call per working agent, every 30 seconds."""
    from inrun.cli.output import say
    from inrun.edits import Editor
    from inrun.hosts import all_hosts
    from inrun.install import shells
    from inrun.redact import redact

    folders = Folders.of_user()
    path_line = shells.path_line(shells.user_shell(), folders.bin)
    summaries = next(host.summaries() for host in all_hosts() if host.summaries)
    changes = summaries.changes(folders, for_systemd=systemd)
    if shell:
        changes += shells.path_blocks(shells.user_shell(), folders.bin)

    editor = Editor(folders.journal)
    if dry_run:
        previews = editor.plan(summaries.FEATURE, changes)
        for preview in previews:
            say(redact(preview.diff()).replace("\r\n", "\n"))
        say(f"Dry run: {len(previews)} file(s) would change.")
    else:
        changed = editor.apply(summaries.FEATURE, changes)
        for path in changed:
            say(f"Wrote {path}")
        if not changed:
            say("Already installed; no file changed.")

    method = summaries.method_in_use()
    say(f"\n{method.sentence}", "bold")
    # These flags put the preload to work on any version that loads it.
    if not (method.needs_preload or (method.loads_preload and (shell or systemd))):
        return
    if method.needs_preload and not shell:
        say("\nTo put the wrapper on PATH, run this again with --shell, or add this to your start-up file:")
        say(f"\n    {path_line}")
    if not dry_run:
        say("\nOpen a new terminal, stop the daemon (`claude daemon stop --any`) and restart Claude Code.")
        if systemd:
            say("For systemd, run `systemctl --user daemon-reload` and restart your services.")
    say()
    for note in _GOOD_TO_KNOW:
        say(f"- {note}")
