"""What `inrun replay` gives on a folder of real sessions, in all and on each half of them."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from bench.figure import Figure
from inrun.history import catalog
from inrun.history.replaying import replay_report
from inrun.settings import Folders, Options, TrimWhen

_DEFERRING = Options(defer_tools=True)
_COLD = Options(defer_tools=True, trim_all=True, trim_when=TrimWhen.COLD)
_PAYS = Options(defer_tools=True, trim_all=True)
# Name, levers, whether a fifth is fetched again, and the target.
_CASES = {
    "claude-code": [
        ("folding", Options(), False, 1.5),
        ("folding and deferring", _DEFERRING, False, 4.5),
        ("also trimmed when cold", _COLD, False, 10),
        ("also trimmed when it pays", _PAYS, False, 18),
        ("with a fifth fetched again", _PAYS, True, 14),
    ],
    "opencode": [
        ("folding", Options(), False, 4.5),
        ("--trim", Options(trim=True), False, 12),
        ("--trim-all", Options(trim_all=True), False, 18),
        ("with a fifth fetched again", Options(trim_all=True), True, None),
    ],
}


def measure(folder: Path | None) -> Iterator[Figure]:
    if folder is None:
        yield Figure("replay", "not run", detail="it needs --sessions")
        return
    with TemporaryDirectory() as scratch:
        folders = Folders(Path(scratch, "data"), Path(scratch, "config"))
        entries = catalog(folders, folder)
        for host, cases in _CASES.items():
            own = [entry for entry in entries if entry.host == host]
            for name, options, refetched, target in cases if own else ():
                sessions = sorted(replay_report(folders, own, options)["sessions"], key=lambda row: row["id"])
                yield _figure(f"{host}: replay, {name}", sessions, refetched, target, options is _COLD)


def _figure(
    name: str, sessions: list[dict[str, Any]], refetched: bool, target: float | None, none_may_lose: bool
) -> Figure:
    def saved(rows: list[dict[str, Any]]) -> float:
        tokens = sum((row["if_refetched"] if refetched else row)["billed_input_saved_tokens"] for row in rows)
        return float(100 * tokens / max(1, sum(row["billed_input_tokens"] for row in rows)))

    each = [saved([row]) for row in sessions if row["billed_input_tokens"]]
    worst = min(each)
    return Figure(
        name,
        f"{saved(sessions):.2f}%",
        f"at least {target}%{', none losing' * none_may_lose}" if target else "",
        saved(sessions) >= target and not (none_may_lose and worst < 0) if target else None,
        f"{len(sessions)} sessions; by id, the even places {saved(sessions[::2]):.2f}%, "
        f"the odd ones {saved(sessions[1::2]):.2f}%; "
        f"the median session {median(each):.2f}%, the worst {worst:.2f}%",
    )
