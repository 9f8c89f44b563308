"""Billed input of a 40-step session on each real host, against the plain host."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bench.figure import Figure
from bench.pinned import pinned_hosts
from bench.sources import line_to_edit, ordinary_modules, with_a_line_added
from inrun.cli.output import tell
from inrun.errors import InrunError
from inrun.probe import Action, Bash, Edit, Read, Sandbox
from inrun.proof import Comparison, Task, compare
from inrun.proof.server import folders_in
from inrun.server_client import ask

_TARGET_WITH_REREADS = {"opencode": 0.70, "claude-code": 0.66}
_TARGET_WITHOUT_REREADS = 1.01
_TARGET_DEFERRING = 0.96
_FILES = 10
_FILES_AT_A_TIME = 5
_RANGE_LINES = 60

_RUN_TESTS = Bash("python3 -m unittest -q")
_TEST_FILE = """import compileall
import unittest


class Sources(unittest.TestCase):
    def test_compile(self):
        self.assertTrue(compileall.compile_dir("src", quiet=1, force=True))
"""


def measure() -> Iterator[Figure]:
    sources = source_files()
    files = {**sources, "test_sources.py": _TEST_FILE}
    heavy, light = steps(sources, rereads=True), steps(sources, rereads=False)
    # The earlier session takes its edits back, so that the second starts from the same files.
    undone = [Edit(step.path, step.new, step.old) for step in light if isinstance(step, Edit)]
    for host in pinned_hosts():
        target = _TARGET_WITH_REREADS[host.kind.name]
        yield billed_figure(
            f"{host}: billed input, 12 re-reads", compare(host, Task(files, heavy), tell), target
        )

        first = compare(host, Task(files, light), tell)
        yield billed_figure(f"{host}: no re-reads", first, _TARGET_WITHOUT_REREADS)

        second = compare(host, Task(files, light, earlier_sessions=[[*light, *undone]]), tell)
        if "<inrun-working-set>" not in second.optimized.requests[-1].prompt.text:
            raise InrunError(f"The second session on {host} had no working-set block.")
        yield billed_figure(f"{host}: no re-reads, second session", second, _TARGET_WITHOUT_REREADS)


def measure_deferring() -> Iterator[Figure]:
    """With the tools' definitions in no cache, and then where an earlier session has left them in one."""
    sources = source_files()
    files, look = {**sources, "test_sources.py": _TEST_FILE}, [Bash("ls")]
    cold = Task(
        files,
        steps(sources, rereads=False),
        flags=["--defer-tools"],
        history=[look] * 3,
        wait_for_server=_until_deferring,
    )
    for host in pinned_hosts():
        if host.kind.name == "claude-code":
            for name, task in (("", cold), (", second session", replace(cold, earlier_sessions=[look]))):
                title = f"{host}: no re-reads, --defer-tools{name}"
                yield billed_figure(title, compare(host, task, tell), _TARGET_DEFERRING)


def _until_deferring(sandbox: Sandbox) -> None:
    folders, end = folders_in(sandbox), time.monotonic() + 60
    while not (deferring := (ask(folders, "GET", "/status") or {})["deferring"])["deferred"]:
        if time.monotonic() > end:
            raise InrunError(f"No tool is deferred: {deferring['why_none']}.")
        time.sleep(0.1)


def source_files() -> dict[str, str]:
    return {f"src/{name}": text for name, text in islice(ordinary_modules().items(), _FILES)}


def steps(sources: dict[str, str], *, rereads: bool) -> list[Action]:
    """Reads five files and works on each, twice over. Without re-reads a short command stands in for each."""

    def look_again(read: Read) -> Action:
        return read if rereads else Bash(f"wc -l {read.path}")

    paths = list(sources)
    actions: list[Action] = []
    for start in range(0, len(paths), _FILES_AT_A_TIME):
        group = paths[start : start + _FILES_AT_A_TIME]
        actions += [Read(path) for path in group]
        for index, path in enumerate(group):
            number, line = line_to_edit(sources[path], (index + 1) / (len(group) + 1))
            around_the_edit = Read(path, max(1, number - _RANGE_LINES // 2), _RANGE_LINES)
            actions.append(Edit(path, line, with_a_line_added(line)))
            actions.append(look_again(around_the_edit if path == group[-1] else Read(path)))
            if index % 2 == 0:
                actions.append(_RUN_TESTS)
        actions += [look_again(Read(group[0])), Bash(f"grep -n 'def ' {group[1]}")]
    return actions


def billed_figure(name: str, comparison: Comparison, target: float) -> Figure:
    plain, optimized = comparison.plain.usage.billed_input, comparison.optimized.usage.billed_input
    if comparison.optimized.savings is None:
        raise InrunError(f"{name}: inrun did not see the session.")
    estimate = comparison.optimized.savings["billed_tokens_saved"]
    return Figure(
        name,
        f"{comparison.billed_ratio:.3f}",
        f"at most {target:.2f}",
        comparison.billed_ratio <= target,
        f"{optimized:,.0f} against {plain:,.0f}; {len(comparison.folded)} results shortened; "
        f"saved {plain - optimized:,.0f}, `inrun savings` says {estimate:,}",
    )
