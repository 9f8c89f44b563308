"""`inrun setup`."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from inrun.cli.options import Json
from inrun.errors import InrunError
from inrun.settings import Folders, HostChoice, Level

if TYPE_CHECKING:
    from inrun.advice.setup.carrying_out import Plan
    from inrun.advice.setup.forecast import Forecast, Offer
    from inrun.hosts.checks import Check
    from inrun.hosts.protocol import Host
    from inrun.settings import Options

_NOTHING_CHANGED = "Nothing was changed."


def setup(
    level: Annotated[
        Level | None,
        typer.Option(
            case_sensitive=False,
            help="lossless loses no context; balanced also trims old context; max also compacts earlier "
            "and cuts long output.",
            show_default="the one in force, or lossless",
        ),
    ] = None,
    keep_warm: Annotated[
        bool | None,
        typer.Option(
            "--keep-warm/--no-keep-warm",
            help="On Claude Code, keep a paused session's cache alive. This spends money while you are away.",
            show_default=False,
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diffs, and change nothing.")] = False,
    since: Annotated[str, typer.Option(metavar="WHEN", help="The history to replay.")] = "30d",
    host: Annotated[
        HostChoice | None, typer.Option(help="The coding agent to set up.", show_default="all that are found")
    ] = None,
    as_json: Json = False,
) -> None:
    """See what each level would save on your history, choose one, and turn it on."""
    from inrun.advice.setup.carrying_out import Plan
    from inrun.advice.setup.forecast import gentlest_near_the_best
    from inrun.advice.setup.levels import level_in_force, switches_in_force
    from inrun.advice.total import total
    from inrun.cli import setup_text as text
    from inrun.cli.output import print_json, tell
    from inrun.hosts.checks import State, result_of
    from inrun.server_client import ask
    from inrun.settings.loading import load_options

    folders, options = Folders.of_user(), load_options({"host": host} if host else {})
    hosts, server = _hosts_found(folders, options), ask(folders, "GET", "/status")
    in_force = level_in_force(folders, server)
    pings = switches_in_force(server)["keep_warm"] if keep_warm is None else keep_warm
    forecast, has_older_history = _forecast(folders, hosts, options, since)
    offers = [forecast.offer(each, pings) for each in Level]
    suggested = gentlest_near_the_best(offers) if forecast.hosts else None
    report = text.offers_json(hosts, forecast, offers, in_force, suggested)
    if not as_json:
        text.print_offers(report, since, has_older_history)

    asks = not (yes or dry_run or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
    chosen = _ask_for_level(level, in_force) if asks else level or in_force or Level.LOSSLESS
    offer = next(each for each in offers if each.level is chosen)
    if asks and keep_warm is None:
        offer = _ask_about_pings(forecast, offer, options)
    plan = Plan(folders, hosts, offer, host)
    report |= {"level": chosen, "keep_warm": offer.keep_warm, "applied": False}
    if dry_run or not (yes or asks):
        report["diffs"] = text.diffs_of(plan.previews()) if dry_run else None
        print_json(report) if as_json else text.print_diffs(report)
        if dry_run:
            return
        raise InrunError(f"{_NOTHING_CHANGED} Run it in a terminal, or add --yes to set up `{chosen}`.")

    try:
        done = plan.carry_out()
    except InrunError as failure:
        raise InrunError(f"{failure}\nThe set-up was not made.") from failure
    except KeyboardInterrupt:
        tell("\nThe set-up was not made.")
        raise
    report |= text.done_json(plan, offer, done)
    if not as_json:
        text.print_done(report)
    checks = _prove(folders, plan) if plan.has_hooks else []
    report |= text.proof_json(folders, checks, hosts, bool(done.changed))
    print_json(report) if as_json else text.print_proof(report)
    with suppress(InrunError):  # On a long history, `inrun` shows the last total and makes none.
        total(folders, wait=True)
    if result_of(checks) is State.FAIL:
        raise typer.Exit(1)


def _hosts_found(folders: Folders, options: "Options") -> "list[Host]":
    from inrun.hosts import all_hosts, any_of_the_hosts
    from inrun.hosts.deployed import hosts_to_serve

    if hosts := hosts_to_serve(folders, options.host):
        return hosts
    commands = "".join(f"\n  {host.install_command}" for host in all_hosts())
    raise InrunError(
        f"Found no {any_of_the_hosts()}. {_NOTHING_CHANGED} Put one on PATH, or install one:{commands}"
    )


def _forecast(
    folders: Folders, hosts: "list[Host]", options: "Options", since: str
) -> "tuple[Forecast, bool]":
    """With whether there are sessions before that time."""
    from inrun.advice.setup.forecast import Forecast
    from inrun.cli.output import show_progress, tell
    from inrun.history import Filters, catalog

    period = Filters.parse(since, None, None)
    known = catalog(folders, tell=tell)
    # A session that began before the period is replayed whole.
    entries = [entry for entry in known if period.holds_time(entry.ended)]
    return Forecast(folders, hosts, entries, known, options, tell, show_progress), len(entries) < len(known)


def _ask_for_level(given: Level | None, in_force: Level | None) -> Level:
    from inrun.cli.output import say

    if given:
        if _confirmed(f"Set up `{given}`?", default=True):
            return given
        raise InrunError(_NOTHING_CHANGED)
    default, levels = in_force or Level.LOSSLESS, list(Level)
    while answer := _answer(f"Which level: lossless, balanced, max, or none? [{default}]"):
        if "none".startswith(answer) or "quit".startswith(answer):
            raise InrunError(_NOTHING_CHANGED)
        for number, level in enumerate(levels, 1):
            if level.startswith(answer) or answer == str(number):
                return level
        say(f"{answer!r} is not one of them.")
    return default


def _ask_about_pings(forecast: "Forecast", offer: "Offer", options: "Options") -> "Offer":
    from inrun.cli.setup_text import print_pings

    if not (with_pings := forecast.pings_if_they_pay(offer.level)):
        return offer
    without = forecast.offer(offer.level, False)
    print_pings(without, with_pings, options.keep_warm_usd)
    return with_pings if _confirmed("Keep caches warm?", default=offer.keep_warm) else without


def _confirmed(question: str, default: bool) -> bool:
    while answer := _answer(f"{question} [{'Y/n' if default else 'y/N'}]"):
        if "yes".startswith(answer) or "no".startswith(answer):
            return answer[0] == "y"
    return default


def _answer(question: str) -> str:
    try:
        return input(f"\n{question} ").strip().lower()
    except (EOFError, KeyboardInterrupt):
        print()
        raise InrunError(_NOTHING_CHANGED) from None


def _prove(folders: Folders, plan: "Plan") -> "list[Check]":
    from inrun.cli.output import tell
    from inrun.proof.verify import run_checks
    from inrun.server_client import ask

    if plan.needs_wrapper:  # As in the next terminal that is opened.
        os.environ["PATH"] = os.pathsep.join([str(folders.bin), *os.get_exec_path()])
    try:
        return run_checks(folders, False, lambda: ask(folders, "GET", "/status"), tell)
    except KeyboardInterrupt:
        tell("\nIt is set up, but not proved. `inrun verify` proves it, and `inrun uninstall` undoes it.")
        raise
