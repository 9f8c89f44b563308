"""A name that a release had in a package's `__all__` keeps working."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

RELEASED = (Path(__file__).parents[1] / "fixtures/released-names.txt").read_text().splitlines()


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line.split()[0])
def test_each_is_still_exported(line):
    package, *names = line.split()
    module = import_module(package)
    assert set(names) <= set(module.__all__)
    abstract = {name for name in names if inspect.isabstract(getattr(module, name))}
    assert abstract <= {"Action", "Host"}
