"""The reports of `inrun agents` and `inrun audit`, as text."""

from collections import Counter
from datetime import datetime
from typing import Any

from inrun.cli.output import MORE_WHEN_WIDER, print_table, say, total_dollars

Json = dict[str, Any]

_STATES = {"running": "still running"}
_STYLES = {"high": "bold red", "medium": "yellow", "low": "dim"}
_ID_CHARS = 10
_NO_RUNS = "Found no runs of subagents. `inrun sessions` shows which sessions were read."


def print_runs(report: Json) -> None:
    runs = report["runs"]
    if not runs:
        say(_NO_RUNS)
        return
    endings = Counter(run["id"][-_ID_CHARS:] for run in runs)
    rows = [
        [
            run["id"][-_ID_CHARS:]
            if endings[run["id"][-_ID_CHARS:]] == 1
            else _full_name(run["session"], run["id"]),
            _local(run["started"]),
            run["type"],
            run["state"],
            _duration(run["seconds"]),
            f"{run['result_chars']:,}",
            *_spent(run),
            run["findings"][0]["severity"] if run["findings"] else "" if run["checkable"] else "not checked",
            run["description"],
        ]
        for run in runs
    ]
    headings = [
        "Run",
        "Started",
        "Type",
        "State",
        "Time",
        "Result",
        "Tokens",
        "Cost",
        "Finding",
        "Description",
    ]
    minor = ["Result", "Tokens", "Time", "Started", "State", "Type", "Description"]
    left_out = print_table(headings, rows, numbers=range(4, 8), minor=minor, cut=["Description"])
    say("\nA dash: not recorded. `inrun agents show RUN` has one run in full.")
    if "Result" not in left_out:
        say("Result is in characters.")
    if left_out:
        say(MORE_WHEN_WIDER)


def print_stats(report: Json) -> None:
    if not report["runs"]:
        say(_NO_RUNS)
        return
    rows = [
        [
            row["type"],
            f"{row['runs']:,}",
            f"{row['flagged']:,}" if row["flagged"] or row["not_checkable"] < row["runs"] else "-",
            f"{row['not_checkable']:,}",
            _duration(row["median_seconds"]),
            *_spent(row),
        ]
        for row in (*report["types"], {**report, "type": "In all"})
    ]
    print_table(
        ["Type", "Runs", "Flagged", "Not checked", "Median time", "Tokens", "Cost"],
        rows,
        1,
        minor=["Median time", "Tokens"],
    )
    say()
    _print_counts(report)
    if report["not_checkable"]:
        say(_not_checked(report["not_checkable"]))
    if report["checks"]:
        say(f"Findings: {', '.join(f'{name} {count:,}' for name, count in report['checks'].items())}.")
    say(f"Flagged runs have a medium or high finding. {report['note']}")


def print_check(report: Json) -> None:
    if not report["runs"]:
        say(_NO_RUNS)
        return
    for finding in report["findings"]:
        name = _full_name(finding["session"], finding["run"])
        _print_finding(finding, f"{finding['description']}  ({_local(finding['at'])}, run {name})")
    _print_counts(report)
    say(f"{_verdict(report['findings'], report['runs'], report['not_checkable'])} {report['note']}")


def print_run(run: Json) -> None:
    tokens, cost = _spent(run)
    say(run["description"], "bold")
    say(f"Run {run['id']} of session {run['session']}, started {_local(run['started'])}")
    state = _STATES.get(run["state"], run["state"])
    say(f"{run['type']}, {state}. Time {_duration(run['seconds'])}, tokens {tokens}, cost {cost}")
    say("\nPrompt", "bold")
    say(run["prompt"])
    say("\nWhat it did", "bold")
    if run["actions"]:
        inside = f"{run['project']}/" if run["project"].strip("/") else ""
        rows = [
            [each["tool"], _outcome(each), each["target"].removeprefix(inside)] for each in run["actions"]
        ]
        print_table(["Tool", "Outcome", "Target"], rows, wrap=["Target"])
    if not run["checkable"]:
        say("Its transcript, or that of an agent that it started, is missing or partial.")
    elif not run["actions"]:
        say("It called no tool.")
    say("\nResult", "bold")
    say(f"{run['result'] or '(none)'}\n")
    for finding in run["findings"]:
        _print_finding(finding, "")
    say(f"{_verdict(run['findings'], 1, not run['checkable'])} {run['note']}")


def print_audit(report: Json) -> None:
    for finding in report["findings"]:
        _print_finding(finding, f"the main agent's report of {_local(finding['at'])}")
    for finding in report["subagent_findings"]:
        _print_finding(finding, f"subagent run {finding['run']}")
    say(
        f"Session {report['session']}: {len(report['findings'])} finding(s) in {report['reports']} "
        f"report(s) of the main agent."
    )
    if report["partly_checked"]:
        say(
            f"{report['partly_checked']} of them could be checked only in part: "
            "a subagent's transcript is not whole."
        )
    if report["runs"]:
        say(f"Subagents: {_verdict(report['subagent_findings'], report['runs'], report['not_checkable'])}")
    say(report["note"])


def _print_finding(finding: Json, where: str) -> None:
    say(f"{finding['severity']}  {finding['check']}  {where}".rstrip(), _STYLES[finding["severity"]])
    say(f"  {finding['evidence']}\n  {finding['advice']}\n")


def _print_counts(report: Json) -> None:
    states = (f"{count:,} {_STATES.get(state, state)}" for state, count in report["states"].items() if count)
    say(f"{report['runs']:,} run(s): {', '.join(states)}.")


def _verdict(findings: list[Json], runs: int, not_checkable: int) -> str:
    """A run whose claims could not be checked is never among those without findings."""
    if not not_checkable:
        return f"{len(findings):,} finding(s) in {runs:,} run(s)."
    if findings:
        return f"{len(findings):,} finding(s). {_not_checked(not_checkable)}"
    checked = runs - not_checkable
    clean = f"0 finding(s) in the {checked:,} run(s) that could be checked. " if checked else ""
    return clean + _not_checked(not_checkable)


def _not_checked(runs: int) -> str:
    return f"The claims of {runs:,} run(s) could not be checked without a whole transcript."


def _outcome(action: Json) -> str:
    if action["tests"]:
        return f"tests {action['tests']}"
    return f"exit {action['exit_code']}" if action["exit_code"] else str(action["state"])


def _full_name(session: str, run: str) -> str:
    return f"{session[:12]}:{run}"


def _spent(row: Json) -> list[str]:
    if row["tokens"] is None:
        return ["-", "-"]
    return [f"{row['tokens']:,}", total_dollars(row["cost_usd"], row["lower_bound"])]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def _local(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}"
