"""Fail, fix, pass: a check that failed, the changes that followed, and the run that passed."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inrun.analysis.timeline.events import Event

# A check that never passes would else claim every later edit of the session.
_MOST_FIXES = 200


def loops_in(failed: Sequence[Event], seqs: Mapping[str, int], edited: Iterable[int]) -> list[dict[str, Any]]:
    """Groups the failures of each check by the pass that ended them, if `seqs` has that one's id."""
    edits = set(edited)
    loops: dict[tuple[str, int | None], dict[str, Any]] = {}
    for event in failed:
        failure = event["failure"]
        if check := failure["check"]:
            passed = seqs.get(failure["passed_by"])
            new = {"agent": event["agent"], "command": check, "failed": [], "passed": passed}
            loops.setdefault((check, passed), new)["failed"].append(event["seq"])
            edits.update(seqs[fix] for fix in failure["fixed_by"] if passed and fix in seqs)
    changes = sorted(edits)
    for loop in loops.values():
        first, last = (
            bisect(changes, loop["failed"][0]),
            bisect(changes, loop["passed"] or loop["failed"][-1]),
        )
        loop["fixes"] = changes[first : min(last, first + _MOST_FIXES)]
    return [loop for loop in loops.values() if loop["fixes"]]
