"""What `inrun setup` reports, as JSON and in words."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from inrun.advice.setup.carrying_out import Done, Plan, needs_wrapper
from inrun.advice.setup.forecast import NEAR_THE_BEST_POINTS, Forecast, Offer
from inrun.advice.setup.published import PUBLISHED
from inrun.advice.tune.trials import Saving, is_priced
from inrun.cli.output import PINGS_ON_A_PLAN, dollars, print_table, say, say_wrapped
from inrun.cli.verify import print_checks
from inrun.edits import Preview
from inrun.hosts import host_named
from inrun.hosts.checks import Check, State, result_of
from inrun.hosts.protocol import Host
from inrun.install.coverage import scan, untried_hosts
from inrun.install.service import SCRIPT
from inrun.redact import redact
from inrun.settings import Folders, Level

Json = dict[str, Any]

_TURNS_ON = {
    Level.LOSSLESS: "Sends a note for text that the agent can already see, holds back unused tools, stops "
    "hidden summary calls, and sets the cache life that pays.",
    Level.BALANCED: "Also trims old context when that pays.",
    Level.MAX: "Also compacts earlier and limits tool output, where that pays.",
}
_GIVES_UP = {
    Level.LOSSLESS: "the agent panel's status lines; one more request when a deferred tool is needed",
    Level.BALANCED: "old thinking; old results and inputs must be fetched again",
    Level.MAX: "more summaries, which lose detail; long outputs are cut",
}
_NOT_MEASURED = "The effect of balanced and max on the quality of the agent's work is not measured."
_LONGEST_NEW_FILE_SHOWN = 40
_CONCLUSIONS = {
    "pass": "Verified.",
    "fail": "It is set up, but a check failed. Fix that, then run `inrun verify`.",
    "unknown": "It is set up, but could not be proved. `inrun verify` tries again.",
}


def offers_json(
    hosts: Sequence[Host],
    forecast: Forecast,
    offers: Sequence[Offer],
    in_force: Level | None,
    suggested: Level | None,
) -> Json:
    bill = forecast.bill
    return {
        "hosts": [host.name for host in hosts],
        "history": {
            "sessions": sum(len(each.entries) for each in forecast.hosts),
            "usd": round(bill.usd, 4) if is_priced(bill) else None,
            "billed_tokens": round(bill.billed_tokens),
        },
        "levels": [_offer_json(offer) for offer in offers],
        "published": None if forecast.hosts else PUBLISHED,
        "in_force": in_force,
        "suggested": suggested,
        "notes": [*_notes_on(hosts), *forecast.notes],
    }


def _notes_on(hosts: Sequence[Host]) -> list[str]:
    notes = [f"{host.not_folded}: only `max` changes it." for host in hosts if host.not_folded]
    notes += [
        f"This {host.title} has no switch for its summaries, so inrun puts a wrapper on your PATH that "
        "preloads a script. That changes the client's behaviour: check your terms of service."
        for host in hosts
        if needs_wrapper(host)
    ]
    return notes + list(untried_hosts(Folders.of_user(), hosts).values())


def _offer_json(offer: Offer) -> Json:
    return {
        "level": offer.level,
        "keep_warm": offer.keep_warm,
        "cautious": _saving_json(offer.cautious),
        "at_best": _saving_json(offer.at_best),
        "settings": [
            {"host": s.host, "kind": s.kind, "setting": s.setting, "now": s.now, "value": s.value}
            for s, _ in offer.settings
        ],
        "gives_up": _GIVES_UP[offer.level],
    }


def _saving_json(saving: Saving | None) -> Json | None:
    if saving is None:
        return None
    return {
        "saved_pct": round(saving.pct, 2),
        "saved_usd": None if saving.usd is None else round(saving.usd, 4),
        "saved_billed_tokens": round(saving.billed_tokens),
        "median_session_pct": round(saving.median_pct, 2),
        "worst_session_pct": round(saving.least_pct, 2),
        "more_compactions": saving.more_compactions,
    }


def print_offers(report: Json, since: str, has_older_history: bool) -> None:
    say(f"Found {', '.join(host_named(name).title for name in report['hosts'])}.")
    period = "the last 30 days" if since == "30d" else f"the period from {since}"
    if report["published"]:
        older = " `--since` replays older sessions." * has_older_history
        say_wrapped(f"There is no history from {period} to replay.{older}")
        _print_published(report["published"])
    else:
        _print_figures(report, period)
    for offer in report["levels"]:
        level = offer["level"]
        say(f"\n{level}{' (in force)' * (level is report['in_force'])}", "bold")
        settings = map(_setting_words, offer["settings"])
        for line in (_TURNS_ON[level], *settings, f"Gives up: {offer['gives_up']}."):
            say_wrapped(line, indent=2)
    say()
    for note in (_NOT_MEASURED, *report["notes"]):
        say_wrapped(note)


def _print_figures(report: Json, period: str) -> None:
    history = report["history"]
    cost = f"{history['billed_tokens']:,} billed tokens; too many have no price to give dollars"
    if history["usd"] is not None:
        cost = f"{dollars(history['usd'])} at API prices"
    say_wrapped(f"Your {history['sessions']:,} session(s) of {period} come to {cost}. Saved, had it been on:")
    say()
    rows = [
        [
            f"{'*' if each['level'] is report['suggested'] else ' '} {each['level']}",
            _saved(each["cautious"]),
            _saved(each["at_best"]),
            f"{each['cautious']['median_session_pct']:.1f}%",
            f"{each['cautious']['worst_session_pct']:.1f}%",
        ]
        for each in report["levels"]
    ]
    print_table(["  Level", "Cautious", "At best", "Median session", "Worst session"], rows, 1)
    say()
    say(f"* The gentlest level within {NEAR_THE_BEST_POINTS} points of the best.")
    say_wrapped(
        "Cautious: the agent fetches a fifth of the lost text again; the last two columns assume that too. "
        "Hidden summary calls are not in your history, so stopping them comes on top."
        + " These include the pings of --keep-warm." * report["levels"][0]["keep_warm"]
        + " Sessions that inrun has already made cheaper show less." * bool(report["in_force"])
    )


def _saved(saving: Json) -> str:
    share = f"{saving['saved_pct']:.1f}%"
    return share if saving["saved_usd"] is None else f"{dollars(saving['saved_usd'])} ({share})"


def _print_published(published: Json) -> None:
    say_wrapped("These are the published figures, not yours: the bill saved on 80 public sessions, replayed.")
    say()
    rows = [[level, *(_range(*own[level]) for own in published.values())] for level in Level]
    print_table(["Level", *(host_named(name).title for name in published)], rows, 1)
    say("\nThe cautious figure comes first. Run `inrun setup` again once you have history.")


def _range(cautious: float, at_best: float) -> str:
    return " to ".join(dict.fromkeys([f"{cautious:.1f}%", f"{at_best:.1f}%"]))


def _setting_words(setting: Json) -> str:
    now, value = (
        f"{each:,}" if isinstance(each, int) else each for each in (setting["now"], setting["value"])
    )
    return f"{host_named(setting['host']).title}: {setting['setting']} from {now} to {value}."


def print_pings(without: Offer, with_pings: Offer, usd_a_day: float) -> None:
    say()
    say_wrapped(
        "A ping can keep a paused session's cache alive. Pings spend money while you are away, "
        f"up to {dollars(usd_a_day)} a day and one ping more. {PINGS_ON_A_PLAN}"
    )
    say()
    rows = [
        [
            name,
            _saved(figures),
            f"{figures['median_session_pct']:.1f}%",
            f"{figures['worst_session_pct']:.1f}%",
        ]
        for name, offer in (("Without pings", without), ("With --keep-warm", with_pings))
        if (figures := _saving_json(offer.cautious))
    ]
    print_table([without.level, "Cautious", "Median session", "Worst session"], rows, 1)


def diffs_of(previews: Sequence[Preview]) -> list[str]:
    return [redact(preview.diff()).replace("\r\n", "\n") for preview in previews]


def print_diffs(report: Json) -> None:
    if (diffs := report["diffs"]) is not None:
        say("".join(f"\n{_in_brief(diff)}" for diff in diffs))
        say(f"Dry run of `{report['level']}`: {len(diffs)} file(s) would change.")


def _in_brief(diff: str) -> str:
    """The source of inrun's own hooks would bury the changes to the user's files."""
    lines = diff.splitlines(keepends=True)
    if not diff.startswith("--- /dev/null") or len(lines) <= _LONGEST_NEW_FILE_SHOWN:
        return diff
    return "".join(lines[:3]) + "(a new file; --json has its text)\n"


def done_json(plan: Plan, offer: Offer, done: Done) -> Json:
    return {
        "applied": True,
        "files": list(map(str, done.changed)),
        "settings": _offer_json(offer)["settings"],
        "taken_back": [{"host": each.host, "setting": each.setting} for each in plan.taken_back],
        "left_by_tune": [{"host": each.host, "setting": each.setting} for each in plan.lossy_but_tuned],
        "server": {"pid": done.pid, "kept_by": plan.manager.name, "replaced_pid": done.stopped},
        "needs_new_terminal": plan.needs_wrapper and bool(done.changed),
        "path_line": plan.path_line,
    }


def print_done(report: Json) -> None:
    files, server = len(report["files"]), report["server"]
    pings = ", with --keep-warm" * report["keep_warm"]
    say(f"\n`{report['level']}` is on{pings}. {f'{files} file(s)' if files else 'No file'} changed.", "bold")
    for each in report["settings"]:
        say_wrapped(_setting_words(each))
    for each in report["taken_back"]:
        say_wrapped(f"{host_named(each['host']).title}: {each['setting']} is your own again.")
    for each in report["left_by_tune"]:
        say_wrapped(
            f"{host_named(each['host']).title}: {each['setting']} loses detail, but stays, since you "
            "chose it with `inrun tune`. `inrun tune --revert` undoes it."
        )
    if server["replaced_pid"]:
        say(f"Stopped the server that was running (pid {server['replaced_pid']}).")
    kept = f"{server['kept_by']} keeps it running"
    if server["kept_by"] == SCRIPT.name:
        kept = "If it ends, `inrun service start` starts it again"
        if any(host_named(name).hooks for name in report["hosts"]):
            kept = "If it ends, your agent's next session starts it again"
    say_wrapped(f"The server is running (pid {server['pid']}). {kept}.")


def proof_json(folders: Folders, checks: Sequence[Check], hosts: Sequence[Host], has_changed: bool) -> Json:
    names = {host.name for host in hosts}
    running = [row for row in scan(folders) if row.host in names] if has_changed else []
    return {
        "result": result_of(checks),
        "checks": [asdict(check) for check in checks],
        "restart": [{"host": row.host, "pid": row.pid, "role": row.role} for row in running],
    }


def print_proof(report: Json) -> None:
    say()
    if report["checks"]:
        print_checks(filter(_is_news, report["checks"]))
        say()
        say_wrapped(_CONCLUSIONS[report["result"]], style="bold")
    else:
        say("There is nothing to prove, as inrun has no hooks in this coding agent.")
    if report["path_line"]:
        say(f"Add this to your shell's start-up file:\n    {report['path_line']}")
    if report["needs_new_terminal"]:
        say("Open a new terminal, so that it has the wrapper on its PATH.")
    for name in dict.fromkeys(row["host"] for row in report["restart"]):
        own = ", ".join(f"{row['role']} {row['pid']}" for row in report["restart"] if row["host"] == name)
        say_wrapped(f"Restart {host_named(name).title}, which is running ({own}).")
    if not report["restart"]:
        say("Nothing needs a restart.")
    say("`inrun` shows what it has saved, and `inrun uninstall` undoes it all.")


def _is_news(check: Json) -> bool:
    """What was proved, and what went wrong. The processes to restart are listed apart."""
    is_proof = check["name"] in ("fold", "prefix", "summaries")
    is_fault = check["state"] not in (State.PASS, State.SKIP) and check["name"] != "processes"
    return is_fault or (is_proof and bool(check["state"] == State.PASS))
