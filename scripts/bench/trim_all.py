"""Billed input of a long Claude Code session with `--trim-all`, against the plain host."""

from collections.abc import Iterator
from itertools import islice

from bench.billed import billed_figure
from bench.figure import Figure
from bench.pinned import pinned_hosts
from bench.sources import line_to_edit, ordinary_modules, with_a_line_added
from inrun.cli.output import tell
from inrun.errors import InrunError
from inrun.hosts import claude
from inrun.probe import Action, Bash, Edit, Read, Reply, Write
from inrun.proof import Comparison, Task, compare

_TARGET = 0.65
_LARGEST_ERROR = 0.03
_FILES = 20
_RANGE_LINES = 60
_TESTED_NAMES = 8
_THOUGHT = "Before I go on with {name}, I should weigh what its callers expect against what it does today. "


def measure() -> Iterator[Figure]:
    files = {f"src/{name}": text for name, text in islice(ordinary_modules().items(), _FILES)}
    if len(files) < _FILES:
        raise InrunError(f"This Python has fewer than {_FILES} modules of ordinary size.")
    steps = [step for path, text in files.items() for step in _work_on(path, text)]
    for host in pinned_hosts():
        if host.kind.name == claude.NAME:
            comparison = compare(host, Task(files, steps, flags=["--trim-all"]), tell)
            if any(request.rejection or request.kind != "turn" for request in comparison.optimized.requests):
                raise InrunError(f"On {host}, a trim cost a request.")
            yield billed_figure(f"{host}: {len(steps)} steps with --trim-all", comparison, _TARGET)
            yield _error_figure(f"{host}: error of `savings` on that run", comparison)


def _work_on(path: str, text: str) -> list[Reply]:
    """Nine steps. Three of them come after some 300 tokens of thinking."""
    name = path.removeprefix("src/").removesuffix(".py")
    (number, first), (_, second) = line_to_edit(text, 1 / 3), line_to_edit(text, 2 / 3)

    def thought_out(words: str, action: Action) -> Reply:
        return Reply(words, [action], thinking=_THOUGHT.format(name=name) * 12)

    return [
        thought_out(
            f"Next is {name}. I will look at what it defines.", Bash(f"grep -n 'def \\|^class ' {path}")
        ),
        Reply(calls=[Read(path)]),
        thought_out("Two lines need a comment.", Edit(path, first, with_a_line_added(first))),
        Reply(calls=[Edit(path, second, with_a_line_added(second))]),
        Reply(calls=[Read(path, max(1, number - _RANGE_LINES // 2), _RANGE_LINES)]),
        thought_out("Now a test for it.", Write(f"test_{name}.py", _test_file(path, text))),
        Reply(calls=[Bash(f"python3 -m unittest -v test_{name} 2>&1 | grep -v '^Ran '")]),
        Reply(calls=[Bash(f"grep -c '# checked' {path}")]),
        Reply(f"{name} is done, and its tests pass.", [Bash(f"wc -l {path} test_{name}.py")]),
    ]


def _test_file(path: str, text: str) -> str:
    words = sorted({word for word in text.split() if word.isidentifier() and len(word) > 6})[:_TESTED_NAMES]
    cases = "".join(
        f"\n    def test_mentions_{word}(self):\n"
        f"        text = Path({path!r}).read_text(encoding='utf-8')\n"
        f"        self.assertIn({word!r}, text)\n"
        for word in words
    )
    return f"import unittest\nfrom pathlib import Path\n\n\nclass Source(unittest.TestCase):{cases}"


def _error_figure(name: str, comparison: Comparison) -> Figure:
    measured = comparison.plain.usage.billed_input - comparison.optimized.usage.billed_input
    error = (comparison.optimized.savings or {})["billed_tokens_saved"] / measured - 1
    return Figure(name, f"{error:+.1%}", f"within {_LARGEST_ERROR:.0%}", abs(error) <= _LARGEST_ERROR)
