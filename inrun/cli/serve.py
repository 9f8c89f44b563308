"""`inrun serve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from inrun.cli.serve_flags import Flags, with_serve_flags
from inrun.cli.tune import mend_tuned_settings
from inrun.errors import InrunError
from inrun.settings import Folders, HostChoice, Options, SuggestMode, WorkingSetMode

if TYPE_CHECKING:
    from inrun.hosts.protocol import Host


@with_serve_flags
def serve(
    flags: Flags,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
    revived: Annotated[bool, typer.Option("--revived", hidden=True)] = False,
) -> None:
    """Install the hooks and run the server that they call."""
    import logging
    from contextlib import ExitStack

    from inrun.cli.output import PINGS_ON_A_PLAN, say, tell
    from inrun.cli.server_version import naming_another_version
    from inrun.logs import log_to_file
    from inrun.prices import own_prices
    from inrun.server import run
    from inrun.server.address import page_address
    from inrun.server.lock import server_lock
    from inrun.server.metrics.config import export_of
    from inrun.server.status import Port
    from inrun.settings.loading import load_options

    folders, log = Folders.of_user(), logging.getLogger(__name__)
    log_to_file(folders)
    with ExitStack() as held:
        try:
            options = load_options(flags)
            export = export_of(folders, options)
            own_prices()  # Only to tell of a bad one now.
            with naming_another_version(folders):
                held.enter_context(server_lock(folders))
            served = []
            # The session whose hook started it would reload a hook or a setting that changed.
            if not revived:
                served = _install_hooks(folders, options.host)
                _upgrade_the_rest(folders)
                mend_tuned_settings(folders)
        except InrunError as error:
            if not supervised:
                raise
            # A restart would not mend this, and success is the only status that launchd does not restart.
            log.error("Not started: %s", error)
            return
        if options.optimize and options.working_set is WorkingSetMode.LIVE:
            tell(
                "Warning: --working-set live changes the system prompt during a run. On a model with a "
                "prompt cache each change rewrites the whole conversation, which can cost several times the "
                "plain bill."
            )
        if options.suggest is SuggestMode.FREE:
            tell(
                "When advice is asked for and no local model gives it, --suggest free sends a redacted "
                "digest off this machine. `inrun score --show-digest` prints one."
            )
        if (options.trim or options.trim_all) and not options.optimize:
            tell(f"Warning: --trim{'-all' if options.trim_all else ''} does nothing without --optimize.")
        if options.defer_tools and not options.optimize:
            tell("Warning: --defer-tools does nothing without --optimize.")
        if options.keep_warm:
            tell(
                f"--keep-warm spends up to ${options.keep_warm_usd:g} a day and one ping more, while you are "
                f"away. {PINGS_ON_A_PLAN}"
            )
        mode = _mode(folders, options, served)

        def announce(port: Port) -> None:
            if port.error:
                log.warning("%s", port.error)
                tell(f"Warning: {port.error} Folding works without it, but not the page or telemetry.")
            elif supervised:  # A service's output is a log, where the token must not be.
                say(f"Listening on 127.0.0.1:{port.number}. `inrun open` opens the page.")
            elif port.number:
                say(f"The page is at {page_address(folders, port.number)}")
            log.info("Ready: %s.", mode)
            say(f"inrun is ready: {mode}.{'' if supervised else ' Ctrl-C stops it.'}")

        run.serve(folders, options, export, on_ready=announce)
        log.info("Stopped.")


def _install_hooks(folders: Folders, choice: HostChoice | None) -> "list[Host]":
    """Returns the hosts that have them. One whose files cannot be changed does not stop the others."""
    from inrun.cli.output import say, tell
    from inrun.hosts import all_hosts
    from inrun.hosts.deployed import hosts_to_serve

    for host in all_hosts():
        if host.name == choice and host.not_folded:
            tell(f"{host.not_folded}, so there are no hooks to install. Its history is read all the same.")
            return []
    chosen = [host.hooks(folders) for host in hosts_to_serve(folders, choice) if host.hooks]
    if not chosen:
        titles = " nor ".join(host.title for host in all_hosts() if host.hooks)
        tell(f"Found neither {titles}. To install the hooks anyway, name one with --host.")
    served = []
    for hooks in chosen:
        title = hooks.kind.title
        try:
            changed = hooks.install()
        except InrunError as error:
            if len(chosen) == 1:
                raise
            tell(f"{title}: not installed. {error}")
            continue
        for path in changed:
            say(f"{title}: wrote {path}")
        say(
            f"{title}: {'restart it to load the hooks' if changed else 'no file changed, no restart needed'}."
        )
        for caveat in hooks.caveats():
            say(f"{title}: {caveat}")
        served.append(hooks.kind)
    return served


def _mode(folders: Folders, options: Options, served: "list[Host]") -> str:
    """What the server does, claimed only for the versions that inrun has been run on."""
    from inrun.cli.output import tell
    from inrun.install.coverage import untried_hosts

    untried = untried_hosts(folders, served)
    for warning in untried.values():
        tell(f"Warning: {warning}")
    if not options.optimize:
        return f"{'keeping caches warm' if options.keep_warm else 'observing only'}; add --optimize to fold"
    work = "folding re-reads"
    if options.trim_all:
        work += " and trimming old results, inputs and thinking"
    elif options.trim:
        work += " and trimming old results"
    if options.defer_tools:
        work += " and deferring unused tools"
    if options.keep_warm:
        work += " and keeping caches warm"
    if not untried:
        return work
    tried = " and ".join(host.title for host in served if host.name not in untried)
    return (
        f"{work} on {tried} only"
        if tried
        else "no coding agent here is of a version that it is known to work on"
    )


def _upgrade_the_rest(folders: Folders) -> None:
    """Folding needs neither the preload nor completion, so a failure is only told."""
    from inrun.cli.output import say, tell
    from inrun.hosts import all_hosts
    from inrun.install.completion import upgrade_completion
    from inrun.install.upgrade import upgrade_preload

    for host in all_hosts():
        try:
            for path in upgrade_preload(folders, host.summaries()) if host.summaries else ():
                say(f"{host.title}: updated {path}, for its next start")
        except InrunError as error:
            tell(f"{host.title}: the preload was not updated. {error}")
    try:
        for path in upgrade_completion(folders):
            say(f"Completion: updated {path}")
    except InrunError as error:
        tell(f"Completion was not updated. {error}")
