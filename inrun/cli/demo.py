"""`inrun demo`."""

from typing import Any

from inrun.cli.options import Json


def demo(as_json: Json = False) -> None:
    """Run a scripted task on your coding agent, with and without inrun, and compare the bills.

    It needs no key or network, and works in a scratch home.
    """
    from inrun.cli.output import print_json, say, tell
    from inrun.proof import find_hosts
    from inrun.proof.demo import ABOUT_THE_TASK, run_demo

    hosts = find_hosts(warn=tell)
    tried = [host for host in hosts if not host.kind.untried(host.version)] or hosts
    for host in (host for host in hosts if host not in tried):
        tell(f"Left out: {host.kind.untried(host.version)}")
    reports = [run_demo(host, tell) for host in tried]
    if as_json:
        print_json({"task": ABOUT_THE_TASK, "hosts": reports})
        return
    for report in reports:
        _print(report)
    say(f"\n{ABOUT_THE_TASK}")
    say("`inrun setup` shows what it would save on your own history.")


def _print(report: dict[str, Any]) -> None:
    from inrun.cli.output import print_table, say

    example = report["example"]
    say(f"\n{report['title']} {report['version']}", "bold")
    say(
        f"A re-read after an edit, as the model saw it "
        f"({example['folded_chars']:,} characters in place of {example['whole_chars']:,}):\n"
    )
    for line in example["text"].split("\n"):
        say(f"    {line}".rstrip(), "cyan" if line.startswith("[inrun") else "")
    if example["note"]:
        say("\nAnd beside it, as a note from inrun's hook:\n")
        say(f"    {example['note']}", "cyan")
    say()
    print_table(
        ["", "Requests", "Input tokens", "Billed input", "Input cost"],
        [["Plain", *_figures(report["plain"])], ["With inrun", *_figures(report["optimized"])]],
        numbers_from=1,
    )
    say(f"\nWith inrun, the input bill is {report['billed_ratio']:.0%} of the plain one.", "bold")
    model, is_priced = report["plain"]["model"], report["plain"]["input_usd"] is not None
    price = f"the cost is at the API price of {model}" if is_priced else f"inrun has no price for {model}"
    say(f"Billed input weighs cache reads and writes by the model's prices; {price}.")


def _figures(bill: dict[str, Any]) -> list[str]:
    from inrun.cli.output import dollars

    counts = [f"{bill[name]:,}" for name in ("requests", "input_tokens", "billed_input_tokens")]
    return [*counts, "unpriced" if bill["input_usd"] is None else dollars(bill["input_usd"])]
